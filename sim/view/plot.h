/* A run's history as an SVG picture. */
#ifndef SIM_VIEW_PLOT_H
#define SIM_VIEW_PLOT_H

#include <stdio.h>

#include "sim/view/history.h"

/* @title is shown as text. Returns false when memory runs out; the stream keeps its own errors. */
bool plot_write(FILE *stream, const struct history *history, const char *title);

#endif
