#include "sim/tools/view/history.h"

#include "sim/base/util.h"

static struct column merge(struct column earlier, struct column later)
{
	later.unread_peak = max_u64(earlier.unread_peak, later.unread_peak);
	later.fifo_peak = max_u64(earlier.fifo_peak, later.fifo_peak);
	later.pmi_latency_peak = max_u64(earlier.pmi_latency_peak, later.pmi_latency_peak);
	later.has_pmi |= earlier.has_pmi;
	later.losses |= earlier.losses;
	return later;
}

static void halve(struct series *series)
{
	for (size_t i = 0; i < HISTORY_COLUMNS / 2; i++)
		series->columns[i] = merge(series->columns[2 * i], series->columns[2 * i + 1]);
	series->count = HISTORY_COLUMNS / 2;
	series->cycles_each *= 2;
}

static unsigned new_losses(const struct check_stats *before, const struct check_stats *now)
{
	return (unsigned)(now->bytes.dropped[DROP_STOP] != before->bytes.dropped[DROP_STOP])
		       << LOSS_STOP |
	       (unsigned)(now->bytes.dropped[DROP_OFF] != before->bytes.dropped[DROP_OFF])
		       << LOSS_OFF |
	       (unsigned)(now->bytes.dropped[DROP_ERROR] != before->bytes.dropped[DROP_ERROR])
		       << LOSS_ERROR |
	       (unsigned)(now->overflows != before->overflows) << LOSS_OVERFLOW |
	       (unsigned)(now->bytes.overwritten != before->bytes.overwritten) << LOSS_OVERWRITTEN |
	       (unsigned)(now->rings.lost != before->rings.lost) << LOSS_RECORDS;
}

/* Brings the open column up to the present. */
static void observe(struct history *history)
{
	struct check_sample sample = checker_sample(history->checker);
	struct ring_sample ring = ring_sample(checker_newest_ring(history->checker));
	struct column *open = &history->open;

	open->position = ring.position;
	open->head = ring.head;
	open->consumed = ring.consumed;
	open->unread_peak = max_u64(open->unread_peak, ring.position - ring.consumed);
	open->fifo_peak = max_u64(open->fifo_peak, sample.fifo_peak);
	open->losses |= new_losses(&history->totals, &sample.so_far);
	history->totals = sample.so_far;
	history->ring = ring;
}

static void close_column(struct history *history)
{
	struct series *whole = &history->whole;
	struct column *open = &history->open;
	uint64_t size = history->ring.size;

	whole->columns[whole->count++] = *open;
	open->unread_peak = open->position - open->consumed;
	open->fifo_peak = open->pmi_latency_peak = 0;
	open->losses = (unsigned)history->stopped << LOSS_STOP;
	open->has_pmi = false;
	if (!history->close_up.count && size && open->position > CLOSE_UP_LAPS * size + size / 2)
		history->close_up = *whole;
	if (whole->count == HISTORY_COLUMNS)
		halve(whole);
}

uint64_t history_next_due(const struct history *history)
{
	return history->whole.origin + (history->whole.count + 1) * history->whole.cycles_each;
}

void history_advance(struct history *history, uint64_t now)
{
	observe(history);
	while (history_next_due(history) <= now)
		close_column(history);
}

void history_event(struct history *history, const struct sim_event *event)
{
	struct column *open = &history->open;

	if (event->kind == EVENT_PMI_TAKEN) {
		history->pmis++;
		open->has_pmi = true;
		open->pmi_latency_peak = max_u64(open->pmi_latency_peak, event->values[0]);
	} else if (event->kind == EVENT_STOP) {
		history->stops++;
		history->stopped = true;
		open->losses |= 1U << LOSS_STOP;
	} else if (event->kind == EVENT_READ &&
		   event->ring == checker_newest_ring(history->checker)) {
		struct ring_sample ring = ring_sample(event->ring);

		open->unread_peak = max_u64(open->unread_peak, ring.position - ring.consumed);
	}
}

void history_tracing_starts(struct history *history, const struct ring_ledger *ring,
			    uint64_t int_at, uint64_t stop_at)
{
	history->stopped = false;
	if (ring != checker_newest_ring(history->checker))
		return;
	history->open.int_at = int_at;
	history->open.stop_at = stop_at;
}

void history_start(struct history *history, struct checker *checker, uint64_t fifo_depth,
		   uint64_t origin)
{
	*history = (struct history){ .checker = checker,
				     .whole = { .origin = origin, .cycles_each = 1 },
				     .fifo_depth = fifo_depth };
}

void history_finish(struct history *history, uint64_t now)
{
	history_advance(history, now);
	close_column(history);
}
