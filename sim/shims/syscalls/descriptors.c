/* Where an event's descriptor differs from the pipe that stands for it. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "sim/shims/syscalls/internal.h"

static long set_flags(uint64_t key, uint64_t fd, uint64_t flags)
{
	struct call call;

	call.arguments[0] = key;
	call.arguments[1] = fd;
	call.arguments[2] = flags;
	return call_simulator(&call, CALL_SET_FLAGS, 0);
}

/* The pipe keeps the owner and the signal, in the host's numbers. It never signals by itself. */
static long set_owner(const struct system_call *call, uint64_t key)
{
	int fd = (int)call->arguments[0];
	long result = link_system_call(call);
	struct f_owner_ex owner;
	struct call change;

	if (result || fcntl(fd, F_GETOWN_EX, &owner))
		return result;
	change.arguments[0] = key;
	change.arguments[1] = owner.type;
	change.arguments[2] = (uint64_t)owner.pid;
	change.arguments[3] = (uint64_t)fcntl(fd, F_GETSIG);
	return call_simulator(&change, CALL_SET_OWNER, 0);
}

long intercept_fcntl(const struct system_call *call)
{
	uint64_t key = event_key(call->arguments[0]);

	switch (key ? (int)call->arguments[1] : -1) {
	case F_GETFL:
		return tell_simulator(CALL_GET_FLAGS, key, 0);
	case F_SETFL:
		return set_flags(key, call->arguments[0], call->arguments[2]);
	case F_SETOWN:
	case F_SETOWN_EX:
	case F_SETSIG:
		return set_owner(call, key);
	case F_GETPIPE_SZ:
	case F_SETPIPE_SZ:
		return -EBADF;
	default:
		return NOT_INTERCEPTED;
	}
}

static long switch_flag(const struct system_call *call, uint64_t key, uint64_t flag)
{
	uint64_t others = (uint64_t)tell_simulator(CALL_GET_FLAGS, key, 0) & ~flag;
	int on;

	if (!copy_from_program(&on, call->arguments[2], sizeof(on)))
		return -EFAULT;
	return set_flags(key, call->arguments[0], on ? others | flag : others);
}

long control_descriptor(const struct system_call *call, uint64_t key)
{
	switch ((uint32_t)call->arguments[1]) {
	case FIOASYNC:
		return switch_flag(call, key, O_ASYNC);
	case FIONBIO:
		return switch_flag(call, key, O_NONBLOCK);
	case FIOCLEX:
	case FIONCLEX:
		return NOT_INTERCEPTED;
	default:
		return -ENOTTY;
	}
}

long intercept_transfer(const struct system_call *call)
{
	return event_key(call->arguments[0]) ? -EINVAL : NOT_INTERCEPTED;
}

/* It has no type of file. */
long stat_event(const struct system_call *call)
{
	uint64_t status = call->arguments[call->number == SYS_fstat ? 1 : 2];
	long result = event_key(call->arguments[0]) ? link_system_call(call) : NOT_INTERCEPTED;

	if (!result)
		((struct stat *)status)->st_mode = S_IRUSR | S_IWUSR;
	return result;
}

long read_event_link(const char *path, uint64_t buffer, int size)
{
	static const char name[] = "anon_inode:[perf_event]";
	size_t length = min_u64(sizeof(name) - 1, (uint32_t)size);
	struct stat status;

	if (size <= 0 || stat(path, &status) || status.st_mode != EVENT_MODE)
		return NOT_INTERCEPTED;
	return copy_to_program(buffer, name, length) ? (long)length : -EFAULT;
}
