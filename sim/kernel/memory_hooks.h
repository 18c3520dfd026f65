/* The driver's host hooks that need only a profile and physical memory. */
#ifndef SIM_KERNEL_MEMORY_HOOKS_H
#define SIM_KERNEL_MEMORY_HOOKS_H

#include "driver/host.h"
#include "sim/hw/machine/memory.h"
#include "sim/hw/profile.h"

struct memory_host {
	struct host host; /* first, so that a hook can cast its argument */
	struct memory *memory;
	const struct profile *profile;
};

struct cpuid_leaf hook_cpuid(struct host *host, uint32_t leaf, uint32_t subleaf);
void *hook_alloc(struct host *host, size_t size);
void hook_free(struct host *host, void *memory);
void *hook_alloc_pages(struct host *host, unsigned order, enum host_page_use use);
void hook_free_pages(struct host *host, void *pages, unsigned order);
uint64_t hook_virt_to_phys(struct host *host, const void *address);

#define MEMORY_HOOKS                                                    \
	.cpuid = hook_cpuid, .alloc = hook_alloc, .free = hook_free,    \
	.alloc_pages = hook_alloc_pages, .free_pages = hook_free_pages, \
	.virt_to_phys = hook_virt_to_phys

#endif
