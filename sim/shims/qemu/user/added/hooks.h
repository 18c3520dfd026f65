/* What the plugin needs of qemu beyond its plugin interface, which can only watch. */
#ifndef SIM_SHIMS_QEMU_USER_ADDED_HOOKS_H
#define SIM_SHIMS_QEMU_USER_ADDED_HOOKS_H

#include <stdint.h>

struct topasim_hooks {
	/* Makes a guest's system call, in qemu's place. There are six arguments. */
	int64_t (*system_call)(int64_t number, const uint64_t *arguments);
	/* These two may change qemu's answer: EAX, EBX, ECX and EDX, or the counter. */
	void (*cpuid)(uint32_t leaf, uint32_t subleaf, uint32_t *registers);
	void (*rdtsc)(uint64_t *counter);
};

/* The plugin fills in those that it wants. */
extern struct topasim_hooks topasim_hooks;

/* Has qemu make a system call for the calling thread. Pointers must be the guest's. */
int64_t topasim_emulate_system_call(int64_t number, const uint64_t *arguments);

#endif
