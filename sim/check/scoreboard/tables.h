/* ToPA tables as they stand in memory: the one walk of a chain, for the checker and the views. */
#ifndef SIM_CHECK_SCOREBOARD_TABLES_H
#define SIM_CHECK_SCOREBOARD_TABLES_H

#include "sim/base/spans.h"
#include "sim/base/util.h"
#include "sim/check/checker.h"
#include "sim/hw/msr.h"

struct table_entry {
	uint64_t table, index, value;
	bool hidden; /* the host cannot peek at it, so it reads as 0 */
};

static inline uint64_t entry_address(uint64_t entry)
{
	return entry & ~(PAGE_BYTES - 1);
}

static inline uint64_t entry_size(uint64_t entry)
{
	return PAGE_BYTES << (entry >> 6 & 0xf);
}

struct table_entry tables_read(const struct device *device, uint64_t table, uint64_t index);
/* The entry that output goes to next: after an END, the first of the table that it names. */
struct table_entry tables_next(const struct device *device, struct table_entry entry);

/*
 * The first region with @marker that starts within @limit bytes of output, in bytes from the
 * start of @at's own region. It is empty if there is none.
 */
struct span tables_find_marker(const struct device *device, struct output_pointers at,
			       uint64_t marker, uint64_t limit);

#endif
