/*
 * Copies of the chains of ToPA tables that the CPUs are pointed at. A driver's stores cross no
 * port, so they are found by comparing.
 */
#ifndef SIM_TOOLS_VIEW_CHAINS_H
#define SIM_TOOLS_VIEW_CHAINS_H

#include "sim/base/deque.h"
#include "sim/check/checker.h"

#define KEPT_CHAINS (2 * (size_t)MAX_CPUS)

/* Entries that lie side by side in one page. */
struct chain_piece {
	uint64_t table, index; /* of the first */
	size_t first, count;   /* in the chain */
};

struct chain {
	struct deque pieces;  /* struct chain_piece */
	struct deque entries; /* uint64_t */
	struct deque ends;   /* uint64_t: the bytes of all regions up to each entry, with its own */
	struct deque marked; /* size_t: the entries that have INT or STOP */
};

/* An entry whose INT or STOP is not as it was. In a chain that is new, it had neither. */
struct marker_change {
	uint64_t table, index, before, after;
};

/* Set the last two, and zero the rest. */
struct chains {
	struct chain kept[KEPT_CHAINS];
	size_t next; /* to be replaced */
	struct chain *of_cpu[MAX_CPUS];
	void (*changed)(void *context, const struct device *device,
			const struct marker_change *change);
	void *context;
};

/* Tracing is about to start from @table. */
void chains_select(struct chains *chains, const struct device *device, uint64_t table);
/* Looks for stores to the device's chain, unless that is so long that it waits for a select. */
void chains_glance(struct chains *chains, const struct device *device);
void chains_free(struct chains *chains);

/* The bytes from @at to the end of the first region with @marker, or 0 if none has it. */
uint64_t chain_distance(const struct chain *chain, struct output_pointers at, uint64_t marker);

#endif
