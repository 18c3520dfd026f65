/* A thread's name, its switch for the events that it opened, and its simulated CPUs. */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "sim/shims/syscalls/internal.h"

static void report_name(pid_t tid)
{
	struct call call;
	char path[32];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/comm", tid);
	fd = link_queue()->has_had_events ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return;
	length = read(fd, call.data, COMM_BYTES);
	close(fd);
	call.arguments[0] = (uint64_t)tid;
	if (length > 0) /* less its newline */
		call_simulator(&call, CALL_RENAMED, (size_t)length - 1);
}

/* The thread whose comm file @fd is, or 0. */
static pid_t thread_named_by(int fd)
{
	char link[32], path[64] = "", *name;
	struct statfs system;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (fstatfs(fd, &system) || system.f_type != PROC_SUPER_MAGIC ||
	    readlink(link, path, sizeof(path) - 1) < 0 || !(name = strrchr(path, '/')) ||
	    strcmp(name, "/comm") != 0)
		return 0;
	*name = '\0';
	return (pid_t)strtol(basename(path), NULL, 10);
}

/* This is how pthread_setname_np() names another thread. */
long intercept_write(const struct system_call *call)
{
	pid_t tid = link_queue()->has_had_events ? thread_named_by((int)call->arguments[0]) : 0;
	long result;

	if (!tid)
		return intercept_transfer(call);
	result = link_system_call(call);
	if (result >= 0)
		report_name(tid);
	return result;
}

long intercept_prctl(const struct system_call *call)
{
	int option = (int)call->arguments[0];
	long result;

	if (option == PR_TASK_PERF_EVENTS_ENABLE || option == PR_TASK_PERF_EVENTS_DISABLE)
		return tell_simulator(CALL_PRCTL, (uint64_t)option, 0);
	if (option != PR_SET_NAME)
		return NOT_INTERCEPTED;
	result = link_system_call(call);
	if (!result)
		report_name(gettid());
	return result;
}

/* Leaves to the host a thread that is not the command's, and all if no simulator answers. */
static bool is_for_host(long result)
{
	return result == -ESRCH || result == -ENOSYS;
}

long intercept_getcpu(const struct system_call *call)
{
	long result = tell_simulator(CALL_AFFINITY, 0, 0);
	const uint32_t cpu_and_node[] = { (uint32_t)result, 0 };

	if (is_for_host(result))
		return NOT_INTERCEPTED;
	for (size_t i = 0; i < COUNT_OF(cpu_and_node); i++)
		if (call->arguments[i] &&
		    !copy_to_program(call->arguments[i], &cpu_and_node[i], sizeof(uint32_t)))
			return -EFAULT;
	return 0;
}

long intercept_getaffinity(const struct system_call *call)
{
	uint32_t size = (uint32_t)call->arguments[1];
	struct call query;

	if (!size || size % sizeof(uint64_t))
		return -EINVAL;
	query.arguments[0] = (uint32_t)call->arguments[0];
	if (is_for_host(call_simulator(&query, CALL_AFFINITY, 0)))
		return NOT_INTERCEPTED;
	return copy_to_program(call->arguments[2], query.data, query.size) ? query.size : -EFAULT;
}

long intercept_setaffinity(const struct system_call *call)
{
	uint64_t mask = 0;
	long result;

	if (!copy_from_program(&mask, call->arguments[2],
			       min_u64((uint32_t)call->arguments[1], sizeof(mask))))
		return -EFAULT;
	result = tell_simulator(CALL_PIN, (uint32_t)call->arguments[0], mask);
	return is_for_host(result) ? NOT_INTERCEPTED : result;
}
