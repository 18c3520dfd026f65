/* How many CPUs there are, and which a thread may run on: the simulated ones, not the host's. */
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "sim/shims/preload/preload.h"

INTERPOSE(long, sysconf, int name)
{
	if ((name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN) && surroundings()->cpus)
		return surroundings()->cpus;
	return NEXT(sysconf)(name);
}

INTERPOSE(int, get_nprocs, void)
{
	return (int)own_sysconf(_SC_NPROCESSORS_ONLN);
}
INTERPOSE_TOO(get_nprocs, get_nprocs_conf);

/* Leaves to the host a thread that is not the command's, and all if no simulator answers. */
static bool is_for_host(long result)
{
	return result == -ESRCH || result == -ENOSYS;
}

INTERPOSE(int, getcpu, unsigned *cpu, unsigned *node)
{
	long result = tell_simulator(CALL_AFFINITY, 0, 0);

	if (is_for_host(result))
		return NEXT(getcpu)(cpu, node);
	if (cpu)
		*cpu = (unsigned)result;
	if (node)
		*node = 0;
	return 0;
}

INTERPOSE(int, sched_getcpu, void)
{
	unsigned cpu;

	return own_getcpu(&cpu, NULL) ? -1 : (int)cpu;
}

INTERPOSE(int, sched_getaffinity, pid_t tid, size_t size, cpu_set_t *set)
{
	struct call call = { .arguments = { (uint64_t)tid } };

	if (!set || size < sizeof(call.data[0]))
		return (int)libc_result(set ? -EINVAL : -EFAULT);
	if (is_for_host(call_simulator(&call, CALL_AFFINITY, 0)))
		return NEXT(sched_getaffinity)(tid, size, set);
	memcpy(memset(set, 0, size), call.data, sizeof(call.data[0]));
	return 0;
}

INTERPOSE(int, sched_setaffinity, pid_t tid, size_t size, const cpu_set_t *set)
{
	uint64_t mask = 0;
	long result;

	if (!set)
		return (int)libc_result(-EFAULT);
	memcpy(&mask, set, min_u64(size, sizeof(mask)));
	result = tell_simulator(CALL_PIN, (uint64_t)tid, mask);
	return is_for_host(result) ? NEXT(sched_setaffinity)(tid, size, set)
				   : (int)libc_result(result);
}

/* The number of a thread's CPU clock is the complement of its id, above three bits of type. */
static pid_t id_of(pthread_t thread)
{
	clockid_t clock;

	return pthread_getcpuclockid(thread, &clock) ? -1 : ~clock >> 3;
}

INTERPOSE(int, pthread_getaffinity_np, pthread_t thread, size_t size, cpu_set_t *set)
{
	return own_sched_getaffinity(id_of(thread), size, set) ? errno : 0;
}

INTERPOSE(int, pthread_setaffinity_np, pthread_t thread, size_t size, const cpu_set_t *set)
{
	return own_sched_setaffinity(id_of(thread), size, set) ? errno : 0;
}
