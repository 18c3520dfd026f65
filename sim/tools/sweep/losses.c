#include "sim/tools/sweep/losses.h"

#define AT(field) offsetof(struct run_stats, field)

/* A snapshot ring overwrites itself by design, and any other that does so fails its run. */
const struct loss_kind loss_kinds[LOSS_KIND_COUNT] = {
	{ "trace.overflows", "the FIFO was full", "overflow", AT(check.overflows) },
	{ "aux.truncated", "the ring was full", "full", AT(check.rings.truncated) },
	{ "records.lost", "the data ring was full", "records", AT(check.rings.lost) },
	{ "samples.lost", "samples did not fit", "overwritten", AT(event.reading.lost) },
	{ "bytes.dropped", "output had halted", "off", AT(dropped) },
};

struct run_loss loss_of(const struct report *report)
{
	struct run_loss loss = { .ran = true, .failed = report->failed };

	for (size_t i = 0; i < LOSS_KIND_COUNT && !loss.amount; i++) {
		loss.amount = stats_get(&report->stats,
					&(struct report_key){ .offset = loss_kinds[i].offset });
		loss.kind = loss.amount ? &loss_kinds[i] : NULL;
	}
	return loss;
}

struct error loss_map_name_row(const struct loss_map *map, uint64_t row)
{
	struct error name = { "" };

	for (size_t axis = 1; axis < map->space->count; axis++)
		error_format(&name, "%s%s%s", name.text, axis > 1 ? " " : "",
			     space_assignment(map->space, row, axis));
	return name;
}

static const char *assignment_at(const struct loss_map *map, uint64_t row, uint64_t column)
{
	return space_assignment(map->space, loss_map_point(map, row, column), 0);
}

/* A run that failed has ended early, so it cannot be said to lose nothing. */
struct error loss_map_judge_row(const struct loss_map *map, uint64_t row)
{
	uint64_t count = map->space->axes[0].assignments.count, bad = 0, first = 0, last = 0;
	const char *what = "loss";
	struct error words = { "" };

	for (uint64_t column = 0; column < count; column++) {
		const struct run_loss *loss = &map->losses[loss_map_point(map, row, column)];

		if (!loss->ran)
			return words;
		if (!loss->kind && !loss->failed)
			continue;
		first = bad++ ? first : column;
		last = column;
		what = loss->kind ? what : "loss or failure";
	}
	if (!bad)
		error_format(&words, "no loss");
	else if (bad == count)
		error_format(&words, "%s throughout", what);
	else if (!first && last + 1 < count)
		error_format(&words, "no %s from %s on", what, assignment_at(map, row, last + 1));
	else if (first)
		error_format(&words, "%s begins at %s", what, assignment_at(map, row, first));
	else
		error_format(&words, "%s at both ends", what);
	return words;
}
