/*
 * Turns one thread's records into retired groups. Where a block went is known only from the
 * record after it, so the latest block is held back. Groups depend only on the instructions that
 * retired, not on how a front end divided them into blocks.
 */
#ifndef SIM_WORKLOAD_PROGRAM_STITCHER_H
#define SIM_WORKLOAD_PROGRAM_STITCHER_H

#include "sim/workload/program/queue.h"

/* The most groups that one record, or the end of the thread, can release. */
#define STITCHER_BURST (2 * BLOCK_RECORDS + 2)

#define SIGNAL_NESTING 16

/* All zero is a thread that has not yet left the kernel. */
struct stitcher {
	struct record held[BLOCK_RECORDS]; /* none while the thread is in the kernel */
	size_t held_count;
	struct retire_group open; /* retired instructions that do not yet fill a group */
	/* For each handler in progress, the instruction that it cut off, or a count of 0. */
	struct record postponed[SIGNAL_NESTING];
	unsigned innermost;
	bool resuming; /* the next block is where a signal handler returned to */
	struct retire_group *out;
};

/*
 * Takes records from *@tail up to @head in @ring, and writes groups at stitcher->out while that
 * is below @limit. Returns false if a record makes no sense.
 */
bool stitcher_feed(struct stitcher *stitcher, const struct record *ring, unsigned *tail,
		   unsigned head, const struct retire_group *limit);

/* Takes the thread into the kernel, if it is not there. @unfinished is as in its channel. */
void stitcher_stop(struct stitcher *stitcher, uint64_t unfinished);

#endif
