/*
 * Compiled into qemu. Linux starts a signal handler with the floating-point unit as after a reset
 * and the direction flag clear. qemu leaves both as the program had them, so that a handler would
 * round, trap or copy by the settings of whatever it had interrupted.
 */
#include "qemu/osdep.h"

#include "cpu.h"

#define MXCSR_AT_RESET 0x1f80

void helper_fninit(CPUX86State *cpu);
void __real_setup_rt_frame(int signal, void *action, void *info, void *mask, CPUX86State *cpu);
void __wrap_setup_rt_frame(int signal, void *action, void *info, void *mask, CPUX86State *cpu);
void __real_host_to_target_siginfo(void *target, const siginfo_t *host);
void __wrap_host_to_target_siginfo(void *target, const siginfo_t *host);

/* qemu takes si_band of SIGIO for an int, and so puts si_fd in its upper half. */
static void mend_poll_details(siginfo_t *info)
{
	if (info->si_signo != SIGIO || info->si_code < POLL_IN || info->si_code > POLL_HUP ||
	    !(info->si_band >> 32))
		return;
	info->si_fd = info->si_band >> 32;
	info->si_band = (uint32_t)info->si_band;
}

void __wrap_setup_rt_frame(int signal, void *action, void *info, void *mask, CPUX86State *cpu)
{
	uint64_t interrupted_stack = cpu->regs[R_ESP];

	__real_setup_rt_frame(signal, action, info, mask, cpu);
	if (cpu->regs[R_ESP] == interrupted_stack)
		return; /* there was no room for a frame */
	mend_poll_details((siginfo_t *)cpu->regs[R_ESI]);
	helper_fninit(cpu);
	cpu_set_mxcsr(cpu, MXCSR_AT_RESET);
	cpu->eflags &= ~DF_MASK;
}

void __wrap_host_to_target_siginfo(void *target, const siginfo_t *host)
{
	__real_host_to_target_siginfo(target, host);
	mend_poll_details(target);
}
