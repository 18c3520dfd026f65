/* The table that `topasim run` prints: a row for each scenario. */
#ifndef SIM_TOOLS_CLI_TABLE_H
#define SIM_TOOLS_CLI_TABLE_H

#include "sim/tools/client/report.h"

void table_print_heading(FILE *stream, int name_width);
void table_print_row(FILE *stream, int name_width, const struct report *report);
/* Prints the failure's lines, indented. */
void print_failure(FILE *stream, const struct report *report);

#endif
