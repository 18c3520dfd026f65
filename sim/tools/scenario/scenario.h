/* Scenario files: loading one, which finds all that is wrong with it, and running it. */
#ifndef SIM_TOOLS_SCENARIO_SCENARIO_H
#define SIM_TOOLS_SCENARIO_SCENARIO_H

#include "sim/tools/client/report.h"

#define SCENARIO_MAX_BYTES   (4 * MIB)
#define SCENARIO_MAX_LINE    4096
#define SCENARIO_MAX_NESTING 16

struct scenario;

/* KEY=VALUE assignments that override a scenario's own settings and parameters. */
struct overrides {
	char *const *assignments;
	size_t count;
	size_t varied; /* the last so many are from --vary, and the others from --set */
};

/* Fails with a message of the form "FILE:LINE: cause". */
int scenario_load(const char *path, struct overrides overrides, struct scenario **result,
		  struct error *error);
/* The same, as if the file at @path held @text. */
int scenario_load_text(const char *path, const char *text, size_t size, struct overrides overrides,
		       struct scenario **result, struct error *error);
/* Finds what is wrong with an override for any scenario. A parameter's name is checked by a load.
 */
int override_check(const char *assignment, struct error *error);
void scenario_free(struct scenario *scenario);

/* The file's name, without folder or extension. */
const char *scenario_name(const struct scenario *scenario);
const struct settings *scenario_settings(const struct scenario *scenario);
/* Whether the scenario is, feeds, loads or runs the file at @path. */
bool scenario_reads(const struct scenario *scenario, const char *path);

/* Gives the name and arguments of the @index-th step of the language; false past the last. */
bool scenario_describe_step(size_t index, const char **name, const char **usage);

struct run_options {
	FILE *aux;			 /* gets every byte that a reader receives; may be NULL */
	const struct range *wave_cycles; /* in place of the setting; may be NULL */
	FILE *console;			 /* for `dump`; may be NULL */
	/* Told of what is worth knowing but no failure. May be NULL. */
	void (*notice)(void *context, const char *text);
	/* These see the machine before the first step, and once the report is complete. May be
	 * NULL. */
	void (*prepare)(void *context, struct os *os);
	void (*conclude)(void *context, struct os *os);
	void *context;
};

/*
 * Returns 0 with the verdict in @report, which refers to the scenario, or a negative errno if
 * a step could not be carried out at all.
 */
int scenario_run(const struct scenario *scenario, const struct run_options *options,
		 struct report *report, struct error *error);

#endif
