/* Looking into a scenario's run: the event log, the plot, and waves around a moment. */
#ifndef SIM_TOOLS_CLI_VIEWS_H
#define SIM_TOOLS_CLI_VIEWS_H

#include "sim/tools/scenario/scenario.h"
#include "sim/tools/view/moment.h"

/* Runs the scenario up to the moment, and gives the cycles around it. */
int moment_find(const struct scenario *scenario, struct moment moment, struct range *cycles,
		struct error *error);

/* As scenario_run(). Either stream may be NULL. */
int run_with_views(const struct scenario *scenario, struct run_options options, FILE *log,
		   FILE *plot, struct report *report, struct error *error);

/* Runs a failed scenario again, saves the waves ahead of its failure as @name, and says so. */
void leave_failure_waves(const struct scenario *scenario, const struct report *report,
			 const char *name, FILE *console);

#endif
