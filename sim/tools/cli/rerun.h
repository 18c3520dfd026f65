/* A scenario repeats, so its views can come from running it again, with each CPU's cycles exact. */
#ifndef SIM_TOOLS_CLI_RERUN_H
#define SIM_TOOLS_CLI_RERUN_H

#include "sim/tools/cli/views.h"
#include "sim/tools/scenario/scenario.h"

/*
 * As scenario_run(), under an open viewer, which is then due viewer_commit(). A signal that
 * interrupt_catch() has caught ends the run where it stands, with no verdict.
 */
int run_with_viewer(const struct scenario *scenario, struct run_options options,
		    struct viewer *viewer, struct report *report, struct error *error);

/* Runs the scenario up to the moment, and gives the cycles around it. */
int moment_find(const struct scenario *scenario, struct moment moment, struct range *cycles,
		struct error *error);

/*
 * Runs a failed scenario again, and leaves a waveform of @cycles, and the plot and the log unless
 * @request had them, under the scenario's name with @suffix. It says what it left, or why not.
 */
void show_views_of_failure(const struct scenario *scenario, const struct report *report,
			   struct range cycles, const struct view_request *request,
			   const char *suffix, FILE *console);

#endif
