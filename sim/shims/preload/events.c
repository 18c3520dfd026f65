/* perf_event_open(), and the calls on its descriptors. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/shims/preload/preload.h"

/* Variadic arguments all travel in registers, so reading more than were given is harmless. */
#define TAKE_ARGUMENTS(last, words)                          \
	do {                                                 \
		va_list list;                                \
		va_start(list, last);                        \
		for (size_t i = 0; i < COUNT_OF(words); i++) \
			(words)[i] = va_arg(list, long);     \
		va_end(list);                                \
	} while (0)

INTERPOSE(int, close, int fd)
{
	bool was_event = held_event_key(fd);
	int result = NEXT(close)(fd);

	if (was_event)
		tell_simulator(CALL_CLOSED, 0, 0);
	return result;
}

static long send_open(struct call *call, const struct perf_event_attr *attr)
{
	size_t size = min_u64(max_u64(attr->size, PERF_ATTR_SIZE_VER0), CALL_DATA_BYTES);

	/* An impossible size is refused with no more being read. */
	if (attr->size > CALL_DATA_BYTES)
		size = PERF_ATTR_SIZE_VER0;
	memcpy(call->data, attr, size);
	return call_simulator(call, CALL_OPEN, size);
}

static long open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
		       unsigned long flags)
{
	struct call call = { .arguments = { 0, (uint64_t)pid, (uint64_t)cpu, event_key(leader),
					    flags } };
	int ends[2];
	long result;

	if (!attr)
		return -EFAULT;
	if (leader != -1 && !call.arguments[3])
		return -EBADF;
	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	call.arguments[0] = (uint64_t)ends[1];
	result = send_open(&call, attr);
	if (result == CALL_UNKNOWN_THREAD && link_introduce(pid))
		result = send_open(&call, attr);
	NEXT(close)(ends[1]);
	if (result == -E2BIG)
		attr->size = PERF_ATTR_SIZE_VER7;
	if (result) {
		NEXT(close)(ends[0]);
		return result == CALL_UNKNOWN_THREAD ? -ESRCH : result;
	}
	holds_events = true;
	if (!(flags & PERF_FLAG_FD_CLOEXEC))
		fcntl(ends[0], F_SETFD, 0);
	return ends[0];
}

static long control_event(uint64_t key, uint32_t request, uintptr_t argument)
{
	bool by_pointer = request == PERF_EVENT_IOC_ID || request == PERF_EVENT_IOC_PERIOD ||
			  request == PERF_EVENT_IOC_SET_FILTER;
	struct call call;
	size_t size = 0;

	if (by_pointer && !argument)
		return -EFAULT;
	call.arguments[0] = key;
	call.arguments[1] = request;
	call.arguments[2] = argument;
	if (request == PERF_EVENT_IOC_SET_OUTPUT) {
		call.arguments[2] = event_key((int)argument);
		if (!call.arguments[2] && (int)argument != -1)
			return -EBADF;
	} else if (request == PERF_EVENT_IOC_PERIOD) {
		call.arguments[2] = *(const uint64_t *)argument;
	} else if (request == PERF_EVENT_IOC_SET_FILTER) {
		size = strnlen((const char *)argument, CALL_DATA_BYTES) + 1;
		if (size > CALL_DATA_BYTES)
			return -EINVAL;
		memcpy(call.data, (const char *)argument, size);
	}
	if (!call_simulator(&call, CALL_IOCTL, size) && request == PERF_EVENT_IOC_ID)
		*(uint64_t *)argument = call.data[0];
	return call.result;
}

INTERPOSE(int, ioctl, int fd, unsigned long request, ...)
{
	uint64_t key = _IOC_TYPE(request) == _IOC_TYPE(PERF_EVENT_IOC_ENABLE) ? event_key(fd) : 0;
	long argument[1];

	TAKE_ARGUMENTS(request, argument);
	if (!key)
		return NEXT(ioctl)(fd, request, argument[0]);
	return (int)libc_result(control_event(key, (uint32_t)request, (uintptr_t)argument[0]));
}

__attribute__((noinline)) static long read_event(uint64_t key, void *buffer, size_t size)
{
	struct call call;

	if (!buffer)
		return -EFAULT;
	call.arguments[0] = key;
	call.arguments[1] = size;
	if (call_simulator(&call, CALL_READ, 0) > 0)
		memcpy(buffer, call.data, call.size);
	return call.result;
}

INTERPOSE(ssize_t, read, int fd, void *buffer, size_t size)
{
	uint64_t key = held_event_key(fd);

	return key ? libc_result(read_event(key, buffer, size)) : NEXT(read)(fd, buffer, size);
}

INTERPOSE(ssize_t, __read_chk, int fd, void *buffer, size_t size, size_t room)
{
	return size <= room ? own_read(fd, buffer, size) : NEXT(__read_chk)(fd, buffer, size, room);
}

INTERPOSE(int, prctl, int option, ...)
{
	long words[4];

	if (option == PR_TASK_PERF_EVENTS_ENABLE || option == PR_TASK_PERF_EVENTS_DISABLE)
		return (int)libc_result(tell_simulator(CALL_PRCTL, (uint64_t)option, 0));
	TAKE_ARGUMENTS(option, words);
	return NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
}

INTERPOSE(long, syscall, long number, ...)
{
	long a[6];

	TAKE_ARGUMENTS(number, a);
	switch (number) {
	case SYS_perf_event_open:
		return libc_result(open_event((struct perf_event_attr *)a[0], (pid_t)a[1],
					      (int)a[2], (int)a[3], (unsigned long)a[4]));
	case SYS_ioctl:
		return own_ioctl((int)a[0], (unsigned long)a[1], a[2]);
	case SYS_prctl:
		return own_prctl((int)a[0], a[1], a[2], a[3], a[4]);
	case SYS_read:
		return own_read((int)a[0], (void *)a[1], (size_t)a[2]);
	case SYS_close:
		return own_close((int)a[0]);
	case SYS_getcpu:
		return getcpu((unsigned *)a[0], (unsigned *)a[1]);
	case SYS_sched_setaffinity:
		return sched_setaffinity((pid_t)a[0], (size_t)a[1], (const cpu_set_t *)a[2]);
	case SYS_sched_getaffinity: /* this form returns the size of the kernel's mask */
		return sched_getaffinity((pid_t)a[0], (size_t)a[1], (cpu_set_t *)a[2])
			       ? -1
			       : (long)sizeof(uint64_t);
	case SYS_bpf: /* qemu has none, and perf complains of any other answer */
		return libc_result(-EPERM);
	default:
		break;
	}
	/* An allocator makes these two itself, so as to be free of libraries such as this. */
	if (holds_events && number == SYS_mmap && event_key((int)a[4]))
		return (long)mmap((void *)a[0], (size_t)a[1], (int)a[2], (int)a[3], (int)a[4],
				  a[5]);
	if (holds_events && number == SYS_munmap)
		return munmap((void *)a[0], (size_t)a[1]);
	return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
