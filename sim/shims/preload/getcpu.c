/* The C library would ask the vDSO, which knows nothing of the simulated CPUs. */
#include <unistd.h>

#include "sim/shims/preload/preload.h"

INTERPOSE(int, getcpu, unsigned *cpu, unsigned *node)
{
	return (int)syscall(SYS_getcpu, cpu, node, NULL);
}

INTERPOSE(int, sched_getcpu, void)
{
	unsigned cpu;

	return own_getcpu(&cpu, NULL) ? -1 : (int)cpu;
}
