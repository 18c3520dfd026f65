#include <string.h>

#include "sim/shims/preload/preload.h"

atomic_bool holds_events;

long call_simulator(struct call *call, enum call_kind kind, size_t size)
{
	int saved = errno;

	call->kind = kind;
	call->size = (uint32_t)size;
	call->result = -ENOSYS;
	link_exchange(call);
	errno = saved;
	return call->result;
}

long tell_simulator(enum call_kind kind, uint64_t first, uint64_t second)
{
	struct call call;

	call.arguments[0] = first;
	call.arguments[1] = second;
	return call_simulator(&call, kind, 0);
}

/* Threads that race here store the same bytes. */
const struct surroundings *surroundings(void)
{
	static struct surroundings known;
	static atomic_bool asked;
	struct call call;

	if (!asked && !call_simulator(&call, CALL_HELLO, 0))
		memcpy(&known, call.data, sizeof(known));
	asked = true;
	return &known;
}

uint64_t event_key(int fd)
{
	int saved = errno;
	struct stat status;
	bool is_event = !fstat(fd, &status) && status.st_mode == EVENT_MODE;

	errno = saved;
	if (!is_event)
		return 0;
	holds_events = true;
	return status.st_ino;
}

__attribute__((constructor)) static void start(void)
{
	int saved = errno;

	if (!link_is_debugged() && surroundings()->cpus) {
		if (surroundings()->holds_events)
			holds_events = true;
		processor_take_over();
	}
	errno = saved;
}
