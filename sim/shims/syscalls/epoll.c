/* An event is registered with a token in place of the program's data, which the simulator keeps. */
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

#include "sim/shims/syscalls/internal.h"

static long register_token(int set, int operation, const struct epoll_entry *entry, uint64_t token)
{
	struct epoll_event event = { entry->events | EPOLLIN, { .u64 = token } };

	return epoll_ctl(set, operation, entry->fd, &event) ? -errno : 0;
}

long intercept_epoll_ctl(const struct system_call *call)
{
	const uint64_t *arguments = call->arguments;
	int operation = (int)arguments[1];
	uint64_t key = operation == EPOLL_CTL_DEL ? 0 : event_key(arguments[2]);
	struct epoll_entry entry;
	struct epoll_event asked;
	struct call add;

	if (!key || !copy_from_program(&asked, arguments[3], sizeof(asked)))
		return NOT_INTERCEPTED;
	entry = (struct epoll_entry){ asked.data.u64, asked.events, (int)arguments[2] };
	add.arguments[0] = key;
	memcpy(add.data, &entry, sizeof(entry));
	if (call_simulator(&add, CALL_EPOLL_ADD, sizeof(entry)))
		return add.result;
	return register_token((int)arguments[0], operation, &entry, add.data[0]);
}

/* Restores an entry that the kernel has reported. Returns false if its event is not ready. */
static bool reveal(int set, struct epoll_event *event)
{
	uint64_t token = event->data.u64;
	struct epoll_entry entry;
	struct call get;

	get.arguments[0] = token;
	if (token >> 32 != EPOLL_TOKEN_TAG || call_simulator(&get, CALL_EPOLL_GET, 0) < 0)
		return true;
	memcpy(&entry, get.data, sizeof(entry));
	event->events = (uint32_t)get.result & (entry.events | EPOLLHUP);
	event->data.u64 = entry.data;
	if (!event->events && entry.events & EPOLLONESHOT)
		register_token(set, EPOLL_CTL_MOD, &entry, token);
	return event->events;
}

/* Older qemu lacks epoll_pwait2(), so its timeout is rounded up for epoll_pwait(). */
static long lower_timeout(struct system_call *call)
{
	struct timespec time = { 0 };
	uint64_t *timeout = &call->arguments[3];

	if (*timeout && !copy_from_program(&time, *timeout, sizeof(time)))
		return -EFAULT;
	if (time.tv_sec < 0 || (uint64_t)time.tv_nsec >= 1000 * NS_PER_MS)
		return -EINVAL;
	call->number = SYS_epoll_pwait;
	*timeout = !*timeout || time.tv_sec >= INT_MAX / 1000
			   ? UINT64_MAX
			   : (uint64_t)(time.tv_sec * 1000 +
					(time.tv_nsec + NS_PER_MS - 1) / NS_PER_MS);
	return 0;
}

/* Another thread may add the first event meanwhile, so every wait comes through here. */
long intercept_epoll_wait(const struct system_call *original)
{
	struct system_call call = *original;
	struct epoll_event *events = (struct epoll_event *)call.arguments[1];
	long err = call.number == SYS_epoll_pwait2 ? lower_timeout(&call) : 0;
	long deadline = deadline_after((int)call.arguments[3]), kept = 0;

	while (!err && !kept) {
		long count;

		if (link_queue()->has_had_events)
			tell_simulator(CALL_WAITING, 0, 0);
		call.arguments[3] = (uint64_t)deadline_left(deadline);
		count = link_system_call(&call);
		if (count <= 0)
			return count;
		for (long i = 0; i < count; i++)
			if (reveal((int)call.arguments[0], &events[i]))
				events[kept++] = events[i];
	}
	return err ? err : kept;
}
