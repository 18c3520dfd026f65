/* A run's history as an SVG picture. */
#ifndef SIM_TOOLS_VIEW_PLOT_H
#define SIM_TOOLS_VIEW_PLOT_H

#include <stdio.h>

#include "sim/tools/view/history.h"

#define PLOT_WIDTH 1000
/* The edges of each panel, and the left of the key beside it. */
#define LEFT  70.0
#define RIGHT 740.0
#define KEY   (RIGHT + 16)

#define FAILED_RUN_HEIGHT 362

/* The stream keeps its own errors. */
void plot_write(FILE *stream, const struct history *history, const char *title);
/* Only the panels of the whole run, from @top down, with a failure at @cycle. */
void plot_failed_run(FILE *stream, const struct history *history, double top, uint64_t cycle);

#endif
