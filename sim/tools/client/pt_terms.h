/* The terms of a trace event, as perf spells them: tsc,cyc=1,psb_period=3. */
#ifndef SIM_TOOLS_CLIENT_PT_TERMS_H
#define SIM_TOOLS_CLIENT_PT_TERMS_H

#include <stddef.h>
#include <stdint.h>

#include "sim/base/error.h"
#include "sim/hw/profile.h"

/*
 * Applies a comma-separated list, which may be empty, to an attr.config. A term with no value
 * is set to 1. Whether the CPU has each feature is for the driver to say. A failure changes
 * nothing.
 */
int pt_terms_apply(const char *text, uint64_t *config, struct error *error);
/* The same for a whole event, intel_pt/TERMS/u. The u may be left out; a k is refused. */
int pt_event_parse(const char *event, uint64_t *config, struct error *error);

/* The attr.config that perf starts from on such a CPU. */
uint64_t pt_terms_default(const struct profile *profile);
/* Lists the terms that the CPU takes, for a message. */
void pt_terms_offered(const struct profile *profile, char *text, size_t size);
/* The bits of attr.config that a term sets; 0 for an unknown name. */
uint64_t pt_term_mask(const char *name);

#endif
