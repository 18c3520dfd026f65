/* The files in /sys and /proc that describe the simulated machine. */
#ifndef SIM_TOOLS_EXEC_SYSFS_H
#define SIM_TOOLS_EXEC_SYSFS_H

#include "sim/hw/machine/machine.h"

struct cpu_name {
	unsigned family, model, stepping;
};

static inline struct cpu_name cpu_name_of(const struct profile *profile)
{
	uint32_t signature = profile->signature;

	return (struct cpu_name){ signature >> 8 & 0xf,
				  (signature >> 12 & 0xf0) | (signature >> 4 & 0xf),
				  signature & 0xf };
}

/* Writes them below @root. Returns 0 or -EIO. */
int sysfs_write(const char *root, const struct machine *machine, struct error *error);

#endif
