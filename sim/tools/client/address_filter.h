/* perf's --filter: filter|tracestop START [/ SIZE] [@ FILE], by number or by symbol. */
#ifndef SIM_TOOLS_CLIENT_ADDRESS_FILTER_H
#define SIM_TOOLS_CLIENT_ADDRESS_FILTER_H

#include "sim/base/error.h"

/*
 * Resolves the filters in @text, which commas or blanks separate, and appends them to *@resolved
 * in the form that PERF_EVENT_IOC_SET_FILTER takes. That starts as NULL, and is the caller's to
 * free() even after a failure. A filter that names no file applies to @program.
 */
int address_filter_resolve(const char *text, const char *program, char **resolved,
			   struct error *error);

#endif
