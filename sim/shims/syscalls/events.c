/* perf_event_open(), and the calls that reach the event behind a descriptor. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/shims/syscalls/internal.h"

/* That of Linux 6.12, which ends with config3. */
#define ATTR_BYTES 136

/* Returns the size, or a negative errno. One that is refused is replaced by the right one. */
static long copy_attr(void *to, uint64_t address)
{
	uint64_t size_address = address + offsetof(struct perf_event_attr, size);
	const uint8_t *bytes = to;
	uint32_t size;
	bool fits;

	if (!copy_from_program(&size, size_address, sizeof(size)))
		return -EFAULT;
	size = size ? size : PERF_ATTR_SIZE_VER0;
	fits = size >= PERF_ATTR_SIZE_VER0 && size <= PAGE_BYTES;
	if (fits && !copy_from_program(to, address, size))
		return -EFAULT;
	for (size_t i = ATTR_BYTES; fits && i < size; i++)
		fits = !bytes[i];
	if (fits)
		return size;
	copy_to_program(size_address, &(uint32_t){ ATTR_BYTES }, sizeof(size));
	return -E2BIG;
}

/* For an argument in which -1 names no event. */
static uint64_t optional_key(uint64_t fd)
{
	uint64_t key = event_key(fd);

	return key || (int)fd == -1 ? key : CALL_BAD_KEY;
}

static long send_open(const struct system_call *call, int pipe)
{
	const uint64_t *arguments = call->arguments;
	struct call open = { .arguments = { (uint64_t)pipe, arguments[1], arguments[2],
					    optional_key(arguments[3]), arguments[4] } };
	long size = copy_attr(open.data, arguments[0]);

	return size < 0 ? size : call_simulator(&open, CALL_OPEN, (size_t)size);
}

/* The pipe never blocks, so a read that gets past a debugger's library fails at once. */
long intercept_open(const struct system_call *call)
{
	struct producer producer;
	int ends[2];
	long result;

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return -errno;
	result = send_open(call, ends[1]);
	if (result == CALL_UNKNOWN_THREAD && introduce((pid_t)call->arguments[1], &producer))
		result = send_open(call, ends[1]);
	close(ends[1]);
	if (result) {
		close(ends[0]);
		return result == CALL_UNKNOWN_THREAD ? -ESRCH : result;
	}
	if (!(call->arguments[4] & PERF_FLAG_FD_CLOEXEC))
		fcntl(ends[0], F_SETFD, 0);
	link_queue()->has_had_events = true;
	event_key((uint64_t)ends[0]);
	return ends[0];
}

/* Puts what the request points to into the call. Returns the data's size, or a negative errno. */
static long copy_ioctl_argument(struct call *call)
{
	uint64_t *argument = &call->arguments[2];
	long length;

	switch (call->arguments[1]) {
	case PERF_EVENT_IOC_SET_OUTPUT:
		*argument = optional_key(*argument);
		return 0;
	case PERF_EVENT_IOC_PERIOD:
		return copy_from_program(argument, *argument, sizeof(*argument)) ? 0 : -EFAULT;
	case PERF_EVENT_IOC_SET_FILTER:
		length = copy_string_from_program((char *)call->data, *argument, PAGE_BYTES);
		return length == -ENAMETOOLONG ? -EINVAL : length;
	case PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
		return copy_attr(call->data, *argument);
	default:
		return 0;
	}
}

long intercept_ioctl(const struct system_call *call)
{
	uint64_t key = event_key(call->arguments[0]), request = (uint32_t)call->arguments[1];
	bool is_perfs = _IOC_TYPE(request) == _IOC_TYPE(PERF_EVENT_IOC_ENABLE);
	struct call ioctl;
	long size;

	/* qemu would say ENOTTY without a look at the descriptor. */
	if (!key)
		return is_perfs && fcntl((int)call->arguments[0], F_GETFD) < 0 ? -EBADF
									       : NOT_INTERCEPTED;
	if (!is_perfs)
		return control_descriptor(call, key);
	ioctl.arguments[0] = key;
	ioctl.arguments[1] = request;
	ioctl.arguments[2] = call->arguments[2];
	size = copy_ioctl_argument(&ioctl);
	if (size < 0)
		return size;
	if (!call_simulator(&ioctl, CALL_IOCTL, (size_t)size) && request == PERF_EVENT_IOC_ID &&
	    !copy_to_program(call->arguments[2], ioctl.data, sizeof(uint64_t)))
		return -EFAULT;
	return ioctl.result;
}

static long read_event(uint64_t key, uint64_t address, uint64_t size)
{
	struct call call;

	call.arguments[0] = key;
	call.arguments[1] = size;
	if (call_simulator(&call, CALL_READ, 0) > 0 &&
	    !copy_to_program(address, call.data, call.size))
		return -EFAULT;
	return call.result;
}

long intercept_read(const struct system_call *call)
{
	uint64_t key = event_key(call->arguments[0]);

	return key ? read_event(key, call->arguments[1], call->arguments[2]) : NOT_INTERCEPTED;
}

/* Each part gets a reading of its own, until one is not filled. With an offset it is ESPIPE. */
long intercept_readv(const struct system_call *call)
{
	const uint64_t *arguments = call->arguments;
	uint64_t key = event_key(arguments[0]);
	long total = 0;

	if (!key || (call->number == SYS_preadv2 && arguments[3] != UINT64_MAX))
		return NOT_INTERCEPTED;
	if (arguments[2] > IOV_MAX)
		return -EINVAL;
	for (uint64_t i = 0; i < arguments[2]; i++) {
		struct iovec part;
		long length;

		if (!copy_from_program(&part, arguments[1] + i * sizeof(part), sizeof(part)))
			return -EFAULT;
		length = part.iov_len ? read_event(key, (uintptr_t)part.iov_base, part.iov_len) : 0;
		if (length < 0)
			return total ? total : length;
		total += length;
		if ((size_t)length < part.iov_len)
			break;
	}
	return total;
}

long intercept_close(const struct system_call *call)
{
	long result;

	if (call->number == SYS_close_range
		    ? !syscalls_used_event()
		    : !event_key(call->arguments[call->number != SYS_close]))
		return NOT_INTERCEPTED;
	result = link_system_call(call);
	tell_simulator(CALL_CLOSED, 0, 0);
	return result;
}
