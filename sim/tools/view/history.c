#include "sim/tools/view/history.h"

#include "sim/base/util.h"
#include "sim/hw/msr.h"
#include "sim/tools/view/tables.h"

void history_start(struct history *history, struct machine *machine, struct checker *checker)
{
	*history = (struct history){
		.checker = checker,
		.machine = machine,
		.whole.cycles_each = 1,
		.fifo_depth = machine->settings.fifo_depth,
	};
	machine->listener.alarm = 1;
	for (unsigned i = 0; i < machine->cpu_count; i++)
		machine->cpus[i].next_timer = 0;
}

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

static unsigned new_losses(const struct pulse *before, const struct pulse *now)
{
	return (unsigned)(now->dropped[DROP_STOP] != before->dropped[DROP_STOP]) << LOSS_STOP |
	       (unsigned)(now->dropped[DROP_OFF] != before->dropped[DROP_OFF]) << LOSS_OFF |
	       (unsigned)(now->dropped[DROP_ERROR] != before->dropped[DROP_ERROR]) << LOSS_ERROR |
	       (unsigned)(now->overflows != before->overflows) << LOSS_OVERFLOW |
	       (unsigned)(now->overwritten != before->overwritten) << LOSS_OVERWRITTEN |
	       (unsigned)(now->lost != before->lost) << LOSS_RECORDS;
}

static uint64_t find_marker(const struct history *history, const struct pulse *pulse,
			    uint64_t marker)
{
	uint64_t distance = tables_distance_to(history->machine->memory,
					       checker_pointers(history->checker, pulse->cpu),
					       marker, pulse->ring_size);

	return distance ? pulse->position + distance : 0;
}

/* Brings the open column up to the present. */
static void observe(struct history *history)
{
	struct pulse pulse = checker_pulse(history->checker);
	struct column *open = &history->open;

	if (history->markers_moved && pulse.tracing) {
		open->int_at = find_marker(history, &pulse, ENTRY_INT);
		open->stop_at = find_marker(history, &pulse, ENTRY_STOP);
		history->markers_moved = false;
	}
	open->position = pulse.position;
	open->head = pulse.head;
	open->consumed = pulse.consumed;
	open->unread_peak = max_u64(open->unread_peak, pulse.position - pulse.consumed);
	open->fifo_peak = max_u64(open->fifo_peak, pulse.fifo_peak);
	open->losses |= new_losses(&history->last, &pulse);
	history->last = pulse;
}

static void close_column(struct history *history)
{
	struct series *whole = &history->whole;
	struct column *open = &history->open;
	uint64_t size = history->last.ring_size;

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
	return (history->whole.count + 1) * history->whole.cycles_each;
}

static void advance_to(struct history *history, uint64_t now)
{
	observe(history);
	while (open_column_end(history) <= now)
		close_column(history);
}

void history_hear(struct history *history, const struct cpu *cpu, const struct happening *happening)
{
	switch (happening->kind) {
	case HAPPENING_ALARM:
		advance_to(history, cpu->now);
		history->machine->listener.alarm = open_column_end(history);
		break;
	case HAPPENING_PMI_TAKEN:
		history->pmis++;
		history->open.has_pmi = true;
		history->open.pmi_latency_peak =
			max_u64(history->open.pmi_latency_peak, happening->values[0]);
		break;
	case HAPPENING_STOP:
		history->stops++;
		history->stopped = true;
		history->open.losses |= 1U << LOSS_STOP;
		break;
	case HAPPENING_WRMSR:
		if (happening->values[0] == MSR_RTIT_CTL && happening->values[1] & CTL_TRACE_EN) {
			history->markers_moved = true;
			history->stopped = false;
		}
		break;
	case HAPPENING_READ:
		observe(history);
		break;
	default:
		break;
	}
}

void history_finish(struct history *history)
{
	advance_to(history, machine_now(history->machine));
	close_column(history);
	history->machine = NULL;
	history->checker = NULL;
}
