/* A cheap look at the present state, for logs, plots and dumps. */
#include "sim/check/internal.h"

struct output_pointers checker_pointers(const struct checker *checker, unsigned cpu)
{
	const struct shadow *shadow = &checker->shadows[cpu];

	return (struct output_pointers){
		.ctl = shadow->ctl,
		.base = shadow->base,
		.index = shadow->index,
		.offset = shadow->offset,
	};
}

struct pulse checker_pulse(struct checker *checker)
{
	const struct ring_ledger *newest = checker->rings;
	struct pulse pulse = { .overflows = checker->overflows };

	for (int cause = 0; cause < DROP_CAUSES; cause++)
		pulse.dropped[cause] = checker->dropped[cause];
	for (unsigned i = 0; i < checker->machine->cpu_count; i++) {
		struct shadow *shadow = &checker->shadows[i];

		pulse.fifo_peak = max_u64(pulse.fifo_peak, shadow->pending_peak);
		shadow->pending_peak = shadow->pending.count;
	}
	for (const struct ring_ledger *ring = newest; ring; ring = ring->next) {
		pulse.overwritten += ring->overwritten;
		pulse.lost += ring->figures.lost;
	}
	if (newest) {
		pulse.ring_size = newest->size;
		pulse.snapshot = newest->snapshot;
		pulse.tracing = newest->tracing;
		pulse.cpu = newest->cpu;
		pulse.position = newest->position;
		pulse.head = ring_figures(newest).head;
		pulse.consumed = newest->consumed;
	}
	return pulse;
}
