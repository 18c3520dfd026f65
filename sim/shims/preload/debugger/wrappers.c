/* The C library's wrappers of the system calls that a debugger makes on events and subjects. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "sim/shims/preload/debugger/link.h"

/* Returns what the C library would, or NOT_INTERCEPTED. */
static long intercept(const struct system_call *call)
{
	long result;

	if (!link_enter())
		return NOT_INTERCEPTED;
	result = syscalls_intercept(call);
	link_leave();
	if (result >= 0 || result == NOT_INTERCEPTED)
		return result;
	errno = (int)-result;
	return -1;
}

/* Arguments all travel in registers, so passing on more than were given is harmless. */
#define SIX_ARGUMENTS uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f

#define WRAPPER_UNLESS(name, exception)                                                   \
	INTERPOSE(long, name, SIX_ARGUMENTS)                                              \
	{                                                                                 \
		long result = (exception) ? NOT_INTERCEPTED                               \
					  : intercept(&(struct system_call){              \
						    SYS_##name, { a, b, c, d, e, f } });  \
                                                                                          \
		return result == NOT_INTERCEPTED ? NEXT(name)(a, b, c, d, e, f) : result; \
	}
#define WRAPPER(name) WRAPPER_UNLESS(name, false)

WRAPPER(ioctl)
WRAPPER(fcntl)
WRAPPER(read)
WRAPPER(readv)
WRAPPER(close)
WRAPPER(prctl)
WRAPPER(mmap)
WRAPPER(munmap)
WRAPPER(poll)
WRAPPER(select)
WRAPPER(epoll_ctl)
WRAPPER(epoll_wait)

WRAPPER(sched_setaffinity)
WRAPPER(wait4)
/* These requests differ from their system call: they return the word that they read. */
WRAPPER_UNLESS(ptrace, (uint32_t)a >= PTRACE_PEEKTEXT && (uint32_t)a <= PTRACE_PEEKUSER)

INTERPOSE_TOO(fcntl, fcntl64);
INTERPOSE_TOO(mmap, mmap64);

INTERPOSE(long, syscall, long number, SIX_ARGUMENTS)
{
	long result = intercept(&(struct system_call){ number, { a, b, c, d, e, f } });

	return result == NOT_INTERCEPTED ? NEXT(syscall)(number, a, b, c, d, e, f) : result;
}

INTERPOSE(long, __read_chk, uint64_t fd, uint64_t buffer, size_t size, size_t capacity)
{
	return size <= capacity ? own_read(fd, buffer, size, 0, 0, 0)
				: NEXT(__read_chk)(fd, buffer, size, capacity);
}

INTERPOSE(long, waitpid, uint64_t which, uint64_t status, uint64_t options)
{
	return own_wait4(which, status, options, 0, 0, 0);
}

INTERPOSE(long, wait, uint64_t status)
{
	return own_waitpid(UINT64_MAX, status, 0);
}

INTERPOSE(int, sched_getaffinity, pid_t tid, size_t size, cpu_set_t *set)
{
	long length =
		own_syscall(SYS_sched_getaffinity, (uint64_t)tid, size, (uintptr_t)set, 0, 0, 0);

	if (length < 0)
		return -1;
	memset((char *)set + length, 0, size - (size_t)length);
	return 0;
}

INTERPOSE(long, sysconf, int name)
{
	if ((name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN) && link_queue())
		return link_queue()->interception.surroundings.cpus;
	return NEXT(sysconf)(name);
}

INTERPOSE(long, get_nprocs, void)
{
	return own_sysconf(_SC_NPROCESSORS_ONLN);
}
INTERPOSE_TOO(get_nprocs, get_nprocs_conf);
