/* Holds what a perf consumer is told (head, records, wakeups) against what the hardware did. */
#ifndef SIM_CHECK_PERF_AUX_H
#define SIM_CHECK_PERF_AUX_H

#include <linux/perf_event.h>

#include "sim/check/scoreboard/ledger.h"

struct aux_check;

/*
 * Adds the ring. @pages are its control page and those of the data ring, and must outlive the
 * check. Returns NULL when memory runs out.
 */
struct aux_check *aux_check_create(struct checker *checker, struct ring_layout layout,
				   void *const *pages, size_t page_count);
/* The ring is being unmapped; its ledger stays. Takes NULL. */
void aux_check_destroy(struct aux_check *check);
struct ring_ledger *aux_check_ring(const struct aux_check *check);

/* The reader was woken; it enabled the event. */
void aux_check_woken(struct aux_check *check);
void aux_check_enabled(struct aux_check *check);
/* A data ring that its consumer has paused drops records, as a full one does. */
void aux_check_set_paused(struct aux_check *check, bool paused);
/* It is now this task's copy of an inherited event that should write to the ring. */
void aux_check_set_writer(struct aux_check *check, uint32_t tid);

#define RING_NOWHERE  (-1)
#define RING_ANYWHERE (-2) /* the consumer cannot know */

/*
 * Reads what the driver has published. Call it whenever the driver has returned, before the
 * reader runs. @cpu is where the ring's event, as its consumer has it, should be tracing now.
 */
void aux_check_inspect(struct aux_check *check, int cpu);
/* Only the part that asks whether the event has stalled, which holds at any time. */
void aux_check_inspect_liveness(struct aux_check *check, int cpu);

#endif
