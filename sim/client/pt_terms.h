/* The terms of a trace event, as perf spells them: tsc,cyc=1,psb_period=3. */
#ifndef SIM_CLIENT_PT_TERMS_H
#define SIM_CLIENT_PT_TERMS_H

#include <stdint.h>

#include "sim/base/error.h"

/*
 * Applies a comma-separated list, which may be empty, to an attr.config. A term with no value
 * is set to 1. Whether the CPU has each feature is for the driver to say. A failure changes
 * nothing.
 */
int pt_terms_apply(const char *text, uint64_t *config, struct error *error);

#endif
