/*
 * What the files that are compiled into QEMU share. They change no line of it: the linker's --wrap
 * sends its calls here, and tables of function pointers are copied and edited.
 */
#ifndef SIM_SHIMS_QEMU_SYSTEM_GRAFT_GRAFT_H
#define SIM_SHIMS_QEMU_SYSTEM_GRAFT_GRAFT_H

#include "qemu/osdep.h"

#include "cpu.h"

#include "bridge.h"

/* Opens the definition of a wrapper. build.sh finds the names to wrap by this word. */
#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

extern const struct bridge *bridge;
extern uint32_t watching;

static inline struct place place_of(const CPUX86State *env)
{
	bool is_64_bit = env->hflags & HF_CS64_MASK;

	return (struct place){
		.ip = is_64_bit ? env->eip : env->segs[R_CS].base + env->eip,
		.cr3 = env->cr[3],
		.cpl = env->hflags & HF_CPL_MASK,
		.is_64_bit = is_64_bit,
	};
}

/* Within a block, the whole block counts as run. */
uint64_t guest_time(void);

/* Has a block that is unwound reported. */
void watch_unwinding(CPUState *cpu);

/* Ends the running vCPU's turn when it next leaves QEMU's loop. */
void give_up_turn(void);
/* No vCPU runs again. */
void freeze_guest(void);
bool guest_is_frozen(void);

#endif
