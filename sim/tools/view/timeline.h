/* Where the rings stood at each of the last events, and at a failure. */
#ifndef SIM_TOOLS_VIEW_TIMELINE_H
#define SIM_TOOLS_VIEW_TIMELINE_H

#include "sim/tools/view/chains.h"

#define TIMELINE_POINTS 4096

enum point_kind {
	POINT_PLAIN,
	POINT_START, /* TraceEn rose */
	POINT_END,   /* it fell */
	POINT_PMI,
	POINT_STOP,
	POINT_RECORD,
};

/* Positions are in the ring's stream. */
struct point {
	const struct ring_ledger *ring;
	uint64_t cycle, position, head, consumed;
	enum point_kind kind;
	uint64_t int_at, stop_at;   /* at a start; 0 for none */
	uint64_t record_size, read; /* the reader is taking the second */
	bool truncated;
};

struct region {
	uint64_t offset, size;
	bool has_int, has_stop;
};

/* All zero is an empty one. */
struct timeline {
	struct point points[TIMELINE_POINTS];
	uint64_t count; /* in all */

	/* Once it has ended */
	bool has_ended, has_finding;
	struct finding finding;
	const struct ring_ledger *ledger; /* that the failure is about, or NULL */
	struct ring_sample ring;
	struct deque regions; /* struct region, of that ring, by the tables that its CPU has */
};

/* Fills in the point's time and positions. It does nothing without a ring, or after the end. */
void timeline_add(struct timeline *timeline, uint64_t cycle, struct point point);
/* A failure. @ring, @chain and @finding may be NULL. Only the first call counts. */
void timeline_end(struct timeline *timeline, uint64_t cycle, const struct ring_ledger *ring,
		  const struct chain *chain, const struct finding *finding);
void timeline_free(struct timeline *timeline);

/* The point that is @age older than the last one, or NULL. */
const struct point *timeline_at(const struct timeline *timeline, uint64_t age);
/* Where in the failure's ring a position lies. */
uint64_t timeline_offset(const struct timeline *timeline, uint64_t position);

#endif
