/*
 * Replaying a trace from a real machine: its packets say what flow retired, the RTL encodes that
 * flow again, and the two encodings are compared.
 */
#ifndef SIM_TOOLS_REPLAY_REPLAY_H
#define SIM_TOOLS_REPLAY_REPLAY_H

#include "sim/base/util.h"
#include "sim/hw/machine/machine.h"

#define REPLAY_MAX_BYTES (64 * MIB)

struct replay;

struct replay_counts {
	uint64_t packets, differences;
};

struct replay_result {
	struct replay_counts counts;
	uint64_t skipped_bytes; /* before the first PSB, and from damage or an OVF to the next */
	bool overflowed;	/* the RTL did, so that differences are no wonder */
	struct {
		uint64_t offset;
		char in_file[400], from_rtl[400]; /* with its neighbours */
	} first_difference;
};

/* Reads a raw trace or a perf.data. Refuses one that a CPU with @settings cannot replay. */
int replay_load(const char *path, const struct settings *settings, struct replay **result,
		struct error *error);
/* Takes NULL. */
void replay_destroy(struct replay *replay);
/* The errata of the profile's part that the trace shows, and that the RTL must so have. */
uint64_t replay_errata(const struct replay *replay);

/* Needs the CPU's trace unit to be off, and leaves its registers as they were. */
int replay_run(const struct replay *replay, struct machine *machine, struct cpu *cpu,
	       struct replay_result *result, struct error *error);

#endif
