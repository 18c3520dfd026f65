/*
 * Watches a run for all of its views. What it keeps is bounded, and is enough to show a failure, or
 * a moment that is known only once it has come, without running again.
 */
#ifndef SIM_TOOLS_VIEW_VIEWS_H
#define SIM_TOOLS_VIEW_VIEWS_H

#include "sim/tools/client/report.h"
#include "sim/tools/view/moment.h"

struct views;

struct view_options {
	FILE *log; /* gets the lines of wave.cycles, or those around the moment; may be NULL */
	struct moment moment; /* to look out for */
	bool keeps_waves;     /* for views_write_waves() */
	bool waves_of_moment; /* and not of a failure after it */
};

/* Returns NULL when memory runs out. */
struct views *views_start(struct simulation *sim, struct checker *checker,
			  const struct view_options *options);
/* The plot's time counts from @cycle. Only the first call counts. */
void views_start_plot(struct views *views, uint64_t cycle);
/* Stops watching, and ends the log with the report's failure, if it has one. */
struct view_outcome views_stop(struct views *views, const struct report *report);
/* Takes NULL. */
void views_free(struct views *views);

/* These follow views_stop(), while the simulation and its driver are still there. */

/* An FST file for each CPU, of the moment or the failure. No time may pass after this. */
int views_write_waves(struct views *views, char *const *paths, struct error *error);
void views_write_plot(const struct views *views, const char *title, FILE *stream);
/* The last events before the failure, and the failure. */
void views_write_last_events(const struct views *views, FILE *stream);

#endif
