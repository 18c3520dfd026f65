/*
 * A run of any length in a fixed number of columns. When they are used up, neighbours merge and
 * each column covers twice the time.
 */
#ifndef SIM_TOOLS_VIEW_HISTORY_H
#define SIM_TOOLS_VIEW_HISTORY_H

#include "sim/check/checker.h"

#define HISTORY_COLUMNS 1024
/* Laps after which the ring's motion is too dense to draw. */
#define CLOSE_UP_LAPS 3

enum loss {
	LOSS_STOP,
	LOSS_OFF,
	LOSS_ERROR,
	LOSS_OVERFLOW,
	LOSS_OVERWRITTEN,
	LOSS_RECORDS,
	LOSS_KINDS,
};

struct column {
	/* Positions in the stream at the column's end; a marker is 0 where there is none. */
	uint64_t position, head, consumed, int_at, stop_at;
	/* Over its whole time. */
	uint64_t unread_peak, fifo_peak, pmi_latency_peak;
	bool has_pmi;
	unsigned losses; /* a bit for each enum loss */
};

struct series {
	struct column columns[HISTORY_COLUMNS];
	size_t count;
	uint64_t origin, cycles_each;
};

struct history {
	struct checker *checker;
	struct series whole;
	struct series close_up; /* the first laps; empty if the run had no more */
	struct column open;	/* the one being filled */
	struct check_stats totals;
	struct ring_sample ring; /* that was opened last */
	uint64_t pmis, stops, fifo_depth;
	bool stopped;
};

/* Its time counts from the cycle @origin. */
void history_start(struct history *history, struct checker *checker, uint64_t fifo_depth,
		   uint64_t origin);
/* The cycle at which it next wants history_advance(). */
uint64_t history_next_due(const struct history *history);
void history_advance(struct history *history, uint64_t now);
void history_event(struct history *history, const struct sim_event *event);
void history_tracing_starts(struct history *history, const struct ring_ledger *ring,
			    uint64_t int_at, uint64_t stop_at);
void history_finish(struct history *history, uint64_t now);

#endif
