/* Carries the preloaded library's calls, and tells the simulator what that library cannot see. */
#include <string.h>
#include <sys/syscall.h>

#include "sim/shims/qemu/user/plugin.h"

static void tell(enum call_kind kind, uint64_t argument)
{
	struct call *call = &thread.producer.channel->request.call;

	call->kind = kind;
	call->size = 0;
	call->arguments[0] = argument;
	producer_request(&thread.producer, REQUEST_CALL);
}

static void carry(uint64_t address)
{
	struct call *call = &thread.producer.channel->request.call;

	if (!guest_read(call, address, sizeof(*call)))
		return;
	producer_request(&thread.producer, REQUEST_CALL);
	memcpy((void *)address, call, call_bytes(call));
}

/* The library would have put its own folder in front. */
static bool names_host_pmu(uint64_t address)
{
	static const char folder[] = "/sys/bus/event_source/";
	char path[sizeof(folder) - 1];

	return guest_read(path, address, sizeof(path)) && !memcmp(path, folder, sizeof(path));
}

void calls_enter(const struct system_call *call)
{
	if (!process.queue->interception.library[0])
		return;
	if (call->number == CALL_SYSTEM_CALL)
		carry(call->arguments[0]);
	else if (call->number == SYS_perf_event_open ||
		 (call->number == SYS_open && names_host_pmu(call->arguments[0])) ||
		 ((call->number == SYS_openat || call->number == SYS_openat2) &&
		  names_host_pmu(call->arguments[1])))
		tell(CALL_BYPASSED, 0);
}

/* A parent that learns of a child's stop or death may look at its trace next. */
void calls_return(int64_t number, int64_t result)
{
	if (process.queue->interception.library[0] &&
	    ((number == SYS_wait4 && result > 0) || (number == SYS_waitid && !result)))
		tell(CALL_WAITED, (uint64_t)result);
}

/* So may one that is signalled: a child that was killed has not waited to be caught up with. */
void calls_enter_handler(uint64_t ip)
{
	if (process.queue->interception.library[0] && ip == process.handlers[SIGCHLD])
		tell(CALL_WAITED, 0);
}
