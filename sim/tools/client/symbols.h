/* Where a function's code lies in an ELF file. All ranges are of file offsets. */
#ifndef SIM_TOOLS_CLIENT_SYMBOLS_H
#define SIM_TOOLS_CLIENT_SYMBOLS_H

#include <stdint.h>

#include "sim/base/error.h"

/* Which of the functions that share a name is meant; from 1 on, the n-th in order of address. */
#define SYMBOL_ONLY   (-1)
#define SYMBOL_GLOBAL 0

struct symbols;

struct code_range {
	uint64_t start, size;
};

/* Reads both symbol tables of an x86-64 file. @path must outlive the result. */
int symbols_open(const char *path, struct symbols **result, struct error *error);
/* Takes NULL. */
void symbols_close(struct symbols *symbols);

/* Letter case matters. A label with no size has a size of 0. */
int symbols_find(const struct symbols *symbols, const char *name, int which,
		 struct code_range *range, struct error *error);
/* From the start of the first executable segment to the end of the last. */
struct code_range symbols_all_code(const struct symbols *symbols);
/* Translates an address of code, as nm and objdump print it. */
int symbols_offset_of(const struct symbols *symbols, uint64_t address, uint64_t *offset,
		      struct error *error);

#endif
