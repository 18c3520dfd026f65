/* A run's history as an SVG picture. */
#ifndef SIM_TOOLS_VIEW_PLOT_H
#define SIM_TOOLS_VIEW_PLOT_H

#include <stdio.h>

#include "sim/tools/view/history.h"

/* @title is shown as text. Returns false when memory runs out; the stream keeps its own errors. */
bool plot_write(FILE *stream, const struct history *history, const char *title);

#endif
