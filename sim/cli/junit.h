/* Reports as JUnit XML, which CI systems read. */
#ifndef SIM_CLI_JUNIT_H
#define SIM_CLI_JUNIT_H

#include "sim/client/report.h"

struct junit_case {
	struct report report;
	double seconds;
	bool broke; /* it could not be run at all; the report's failure says why */
};

/* Returns false when memory runs out; the stream keeps its own errors. */
bool junit_write(FILE *stream, const struct junit_case *cases, size_t count);

#endif
