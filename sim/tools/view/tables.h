/* ToPA tables as they stand in memory, for people to read. */
#ifndef SIM_TOOLS_VIEW_TABLES_H
#define SIM_TOOLS_VIEW_TABLES_H

#include <stdio.h>

#include "sim/check/checker.h"

struct entry_text {
	char text[64];
};

/* Such as "16K at 0x10000 INT STOP", or "END -> 0x20000". */
struct entry_text entry_describe(uint64_t entry);

/* Prints the chain of tables that @at points into, leaving out long runs of plain entries. */
void tables_dump(FILE *stream, const struct device *device, struct output_pointers at);

#endif
