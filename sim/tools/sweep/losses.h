/* What each run of a sweep lost, and where along the first axis that begins. */
#ifndef SIM_TOOLS_SWEEP_LOSSES_H
#define SIM_TOOLS_SWEEP_LOSSES_H

#include "sim/tools/client/report.h"
#include "sim/tools/sweep/space.h"

/* A row has the first axis's values, for one combination of the others. */
#define MAX_PLOT_ROWS 500
#define MAX_PLOT_RUNS 20000

struct loss_kind {
	const char *key, *meaning, *style;
	size_t offset; /* in struct run_stats */
};

#define LOSS_KIND_COUNT 5
extern const struct loss_kind loss_kinds[LOSS_KIND_COUNT];

/* All zero is that of a run that was not made. */
struct run_loss {
	bool ran, failed;
	const struct loss_kind *kind; /* the first that it had, or NULL */
	uint64_t amount;
};

struct run_loss loss_of(const struct report *report);

/* @losses has one for each point of the space. */
struct loss_map {
	const struct space *space;
	struct run_loss *losses;
};

static inline uint64_t loss_map_point(const struct loss_map *map, uint64_t row, uint64_t column)
{
	return column * space_size(map->space, 1) + row;
}

/* Such as "mem.stall=100 seed=2". It is empty with one axis. */
struct error loss_map_name_row(const struct loss_map *map, uint64_t row);
/* Such as "no loss from fifo.depth=640 on". It is empty unless the whole row has run. */
struct error loss_map_judge_row(const struct loss_map *map, uint64_t row);
/* plot.c */
void loss_map_plot(const struct loss_map *map, const char *title, FILE *stream);

#endif
