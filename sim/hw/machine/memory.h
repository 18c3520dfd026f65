/*
 * Sparse physical memory. A page exists once it is touched or allocated, and starts as zeros.
 * All pages are shared memory, so that they can be mapped a second time, as a ring is.
 */
#ifndef SIM_HW_MACHINE_MEMORY_H
#define SIM_HW_MACHINE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory;

int memory_create(unsigned phys_bits, uint64_t seed, struct memory **result);
void memory_destroy(struct memory *memory);

/* The host's address for @phys, valid to the end of its page. NULL when memory runs out. */
void *memory_at(struct memory *memory, uint64_t phys);
/* The same, but NULL if the page does not exist. */
void *memory_find(const struct memory *memory, uint64_t phys);
/* The aligned word at @phys, without making its page exist. */
uint64_t memory_load(const struct memory *memory, uint64_t phys);
/* The same for any bytes. */
void memory_read(const struct memory *memory, uint64_t phys, void *bytes, size_t count);
/* Returns false, with nothing stored, when memory runs out. */
bool memory_write(struct memory *memory, uint64_t phys, const void *bytes, size_t count);

/*
 * 2^@order pages, aligned to their size, at a seeded physical address that is as likely above
 * 4 GiB as below. They are contiguous for the host too. NULL when memory runs out.
 */
void *memory_alloc(struct memory *memory, unsigned order);
void memory_free(struct memory *memory, void *pages, unsigned order);
uint64_t memory_phys(const struct memory *memory, const void *address);
/* Whether the host's @address lies in a page that exists. */
bool memory_holds(const struct memory *memory, const void *address);

/* Why memory last ran out, as an errno, or 0 if it has not since the last call. */
int memory_take_failure(struct memory *memory);
const char *memory_failure_text(int cause);

/*
 * A memfd, and where in it an address lies, for another process to map. From the first call on,
 * memory ends where `ulimit -f` ends the memfd.
 */
int memory_descriptor(struct memory *memory);
uint64_t memory_offset(const struct memory *memory, const void *address);

/* Maps pages side by side; release the view with munmap(). NULL, with errno, on failure. */
void *memory_view(struct memory *memory, void *const *pages, size_t count, bool writable);

#endif
