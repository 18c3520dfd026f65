/* Why an MSR access raises #GP, worked out from the rules MSR-7 to MSR-13 and not from the RTL. */
#ifndef SIM_CHECK_FAULTS_H
#define SIM_CHECK_FAULTS_H

#include "sim/machine/msr.h"
#include "sim/machine/observer.h"
#include "sim/machine/profile.h"

/*
 * Returns -EIO and the cause if the rules forbid the access while RTIT_CTL holds @ctl. Returns 0
 * if they allow it, or if it is to a counter or to no known MSR.
 */
int fault_judge(const struct profile *profile, uint64_t ctl, const struct msr_access *access,
		struct error *why);

#endif
