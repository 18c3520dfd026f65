/* Reports as JUnit XML, which CI systems read. */
#ifndef SIM_TOOLS_CLI_JUNIT_H
#define SIM_TOOLS_CLI_JUNIT_H

#include "sim/tools/client/report.h"

struct junit_case {
	struct report report;
	double seconds;
	bool broke;   /* it could not be run at all; the report's failure says why */
	bool excused; /* its failure is a known one, and counts as skipped */
};

/* Returns false when memory runs out; the stream keeps its own errors. */
bool junit_write(FILE *stream, const struct junit_case *cases, size_t count);

/* The same in parts, for more cases than are worth keeping in memory. */
struct junit_totals {
	size_t tests, failures, errors, skipped;
	double seconds;
};

void junit_count(struct junit_totals *totals, const struct junit_case *test);
void junit_begin(FILE *stream, const struct junit_totals *totals);
bool junit_write_case(FILE *stream, const struct junit_case *test);
void junit_end(FILE *stream);

#endif
