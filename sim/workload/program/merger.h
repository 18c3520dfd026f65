/*
 * Merges the channels into one stream, in rounds. A round first notes which threads have asked
 * for something or died, then drains every ring, and only then serves those threads. While the
 * gate keeps a ring from being drained, only what cannot depend on that ring is served.
 */
#ifndef SIM_WORKLOAD_PROGRAM_MERGER_H
#define SIM_WORKLOAD_PROGRAM_MERGER_H

#include "sim/workload/code_file.h"
#include "sim/workload/program/stitcher.h"

#define MERGER_BATCH 512

/* How a round finds threads that died without a word. */
enum roll_call {
	ROLL_CALL_NONE,
	ROLL_CALL_ASK_KERNEL,
	ROLL_CALL_ALL_DEAD,
};

struct merger_thread;

struct merger {
	struct queue *queue;
	struct merger_thread *threads[QUEUE_CHANNELS];
	size_t thread_count;
	size_t drained, visited;    /* threads so far in this round */
	struct channel *unanswered; /* its thread waits until the caller is done with the item */
	struct channel *vacated;    /* the same for an exit, so that nobody learns of it sooner */
	struct gate gate;
	struct thread_id held_back; /* a thread that this round did not drain, or 0 */
	struct request request;
	struct code_file vdso;
	/* The suspect at which a thread died, and the latest of the first process. */
	struct suspect fatal, latest;
	uint32_t first_pid;
	struct retire_group batch[MERGER_BATCH + STITCHER_BURST];
};

/* Takes a zeroed @merger, and gives channel 0 to the first process. */
int merger_init(struct merger *merger, struct queue *queue, uint32_t pid, struct error *error);
void merger_begin_round(struct merger *merger, enum roll_call roll_call);

/* Returns 1 with an item, 0 when the round is over, or a negative errno. */
int merger_next(struct merger *merger, struct workload_item *item, struct error *error);

/* Kills each process that has a channel. */
void merger_kill(const struct merger *merger);
void merger_release(struct merger *merger);

#endif
