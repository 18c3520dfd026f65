/* A sweep's runs as CSV and as JSON. These return false when memory runs out. */
#ifndef SIM_TOOLS_SWEEP_RECORDS_H
#define SIM_TOOLS_SWEEP_RECORDS_H

#include "sim/tools/client/report.h"
#include "sim/tools/sweep/space.h"

bool sweep_write_csv_header(FILE *stream, const struct space *space);
bool sweep_write_csv_row(FILE *stream, const struct space *space, uint64_t point,
			 const struct report *report);
bool sweep_write_json(FILE *stream, const struct space *space, uint64_t point,
		      const struct report *report);

#endif
