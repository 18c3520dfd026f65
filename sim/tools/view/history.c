#include "sim/tools/view/history.h"

#include "sim/check/scoreboard/tables.h"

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

static uint64_t find_marker(const struct history *history, const struct ring_sample *sample,
			    uint64_t marker)
{
	struct output_pointers at = checker_pointers(history->checker, sample->cpu);
	struct span region =
		tables_find_marker(history->sim->devices[sample->cpu], at, marker, sample->size);

	return region.end > at.offset ? sample->position + region.end - at.offset : 0;
}

/* Brings the open column up to the present. */
static void observe(struct history *history)
{
	struct check_sample sample = checker_sample(history->checker);
	struct ring_sample ring = ring_sample(sample.ring);
	struct column *open = &history->open;

	if (history->markers_moved && ring.tracing) {
		open->int_at = find_marker(history, &ring, ENTRY_INT);
		open->stop_at = find_marker(history, &ring, ENTRY_STOP);
		history->markers_moved = false;
	}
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

static uint64_t open_column_end(const struct history *history)
{
	return history->whole.origin + (history->whole.count + 1) * history->whole.cycles_each;
}

static void advance_to(struct history *history, uint64_t now)
{
	observe(history);
	while (open_column_end(history) <= now)
		close_column(history);
}

static void on_event(void *context, const struct device *device, const struct sim_event *event)
{
	struct history *history = context;

	switch (event->kind) {
	case EVENT_ALARM:
		advance_to(history, device->now);
		history->observer.alarm = open_column_end(history);
		break;
	case EVENT_PMI_TAKEN:
		history->pmis++;
		history->open.has_pmi = true;
		history->open.pmi_latency_peak =
			max_u64(history->open.pmi_latency_peak, event->values[0]);
		break;
	case EVENT_STOP:
		history->stops++;
		history->stopped = true;
		history->open.losses |= 1U << LOSS_STOP;
		break;
	case EVENT_MSR:
		if (event->access->write && event->access->msr == MSR_RTIT_CTL &&
		    event->access->value & CTL_TRACE_EN) {
			history->markers_moved = true;
			history->stopped = false;
		}
		break;
	case EVENT_READ:
		observe(history);
		break;
	default:
		break;
	}
}

void history_start(struct history *history, struct simulation *sim, struct checker *checker,
		   uint64_t origin)
{
	*history = (struct history){
		.checker = checker,
		.sim = sim,
		.observer = { .on = { [EVENT_ALARM] = on_event,
				      [EVENT_PMI_TAKEN] = on_event,
				      [EVENT_STOP] = on_event,
				      [EVENT_MSR] = on_event,
				      [EVENT_READ] = on_event },
			      .context = history,
			      .alarm = origin + 1 },
		.whole = { .origin = origin, .cycles_each = 1 },
		.fifo_depth = sim->settings.fifo_depth,
	};
	simulation_add_observer(sim, &history->observer);
}

void history_finish(struct history *history)
{
	simulation_remove_observer(history->sim, &history->observer);
	advance_to(history, simulation_now(history->sim));
	close_column(history);
	history->sim = NULL;
	history->checker = NULL;
}
