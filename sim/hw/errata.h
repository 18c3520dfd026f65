/* The errata that can be switched on, by Intel's ids. */
#ifndef SIM_HW_ERRATA_H
#define SIM_HW_ERRATA_H

#include <stdint.h>

#include "sim/base/error.h"

/* The bits of errata_t in rtl/pmu_pkg.sv. */
enum erratum {
	ERRATUM_BDM106 = 1 << 0, /* no switch: a profile's needs_branch_en */
	ERRATUM_BDM70 = 1 << 1,
	ERRATUM_SKD007 = 1 << 2,
	ERRATUM_SKD010 = 1 << 3,
	ERRATUM_SKL014 = 1 << 4,
	ERRATUM_SKL168 = 1 << 5,
	ERRATUM_APL11 = 1 << 6,
	ERRATUM_APL12 = 1 << 7,
	ERRATUM_ADL037 = 1 << 8,
	ERRATUM_SKL042 = 1 << 9,
	/* In the setting, for those of whichever profile is chosen. */
	ERRATA_OF_THE_PART = 1 << 30,
};

/* "none", "all", or ids with commas. */
int errata_parse(const char *text, uint64_t *errata, struct error *error);

#endif
