/*
 * poll() and select(). A pipe only ends the wait: the simulator says what is ready, and if nothing
 * is, the wait goes on. The kernel keeps every timeout but that of poll() up to date.
 */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sim/shims/syscalls/internal.h"

/* Linux's limit on a process's descriptors, unless it has been raised. */
#define MAX_DESCRIPTORS (1 << 20)

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * NS_PER_MS + time.tv_nsec;
}

long deadline_after(long timeout)
{
	return timeout < 0 ? -1 : now() + timeout * NS_PER_MS;
}

int deadline_left(long deadline)
{
	long left = deadline - now();

	return deadline < 0 ? -1 : left < 0 ? 0 : (int)((left + NS_PER_MS - 1) / NS_PER_MS);
}

/* It consumes the readable state. */
static short poll_event(uint64_t key)
{
	long result = tell_simulator(CALL_POLL, key, 0);

	return (short)(result < 0 ? POLLHUP : result);
}

/* Puts each event's state in place of its pipe's. Returns how many entries are ready. */
static long refine(struct pollfd *fds, const struct pollfd *asked, size_t count)
{
	long ready = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t key = fds[i].revents ? event_key((uint64_t)fds[i].fd) : 0;

		if (key)
			fds[i].revents = (short)(poll_event(key) & (asked[i].events | POLLHUP));
		ready += fds[i].revents != 0;
	}
	return ready;
}

static long poll_with_events(struct system_call call, struct pollfd *fds,
			     const struct pollfd *asked, size_t count)
{
	long deadline = deadline_after((int)call.arguments[2]), result;
	bool woken;

	do {
		tell_simulator(CALL_WAITING, 0, 0);
		if (call.number == SYS_poll)
			call.arguments[2] = (uint64_t)deadline_left(deadline);
		result = link_system_call(&call);
		woken = result > 0;
		result = woken ? refine(fds, asked, count) : result;
	} while (woken && !result);
	return result;
}

long intercept_poll(const struct system_call *call)
{
	size_t count = (uint32_t)call->arguments[1], size = count * sizeof(struct pollfd);
	struct pollfd *fds = (struct pollfd *)call->arguments[0], *asked;
	long result = NOT_INTERCEPTED;
	bool has_event = false;

	if (!link_queue()->has_had_events || !count || count > MAX_DESCRIPTORS)
		return NOT_INTERCEPTED;
	asked = malloc(size);
	if (!asked)
		return -ENOMEM;
	if (!copy_from_program(asked, (uintptr_t)fds, size) ||
	    !copy_to_program((uintptr_t)fds, asked, size))
		count = 0;
	for (size_t i = 0; i < count; i++) {
		if (event_key((uint64_t)fds[i].fd)) {
			fds[i].events = POLLIN;
			has_event = true;
		}
	}
	if (has_event)
		result = poll_with_events(*call, fds, asked, count);
	for (size_t i = 0; i < count; i++)
		fds[i].events = asked[i].events;
	free(asked);
	return result;
}

/* select() */

#define SETS	  3
#define WORD_BITS 64

/* Takes from @reading the events that are not ready. Returns how many those are. */
static long drop_unready(uint64_t *reading, size_t limit)
{
	long dropped = 0;

	for (size_t fd = 0; fd < limit; fd++) {
		uint64_t bit = UINT64_C(1) << fd % WORD_BITS;
		uint64_t key = reading[fd / WORD_BITS] & bit ? event_key(fd) : 0;

		if (key && !poll_event(key)) {
			reading[fd / WORD_BITS] &= ~bit;
			dropped++;
		}
	}
	return dropped;
}

static bool has_event(const uint64_t *set, size_t limit)
{
	for (size_t fd = 0; fd < limit; fd++)
		if (set[fd / WORD_BITS] >> fd % WORD_BITS & 1 && event_key(fd))
			return true;
	return false;
}

static long select_with_events(const struct system_call *call, const uint64_t *asked, size_t words)
{
	const uint64_t *sets = &call->arguments[1];

	for (;;) {
		long ready;

		tell_simulator(CALL_WAITING, 0, 0);
		ready = link_system_call(call);
		if (ready <= 0)
			return ready;
		ready -= drop_unready((uint64_t *)sets[0], (uint32_t)call->arguments[0]);
		if (ready)
			return ready;
		for (size_t i = 0; i < SETS; i++)
			if (sets[i])
				memcpy((void *)sets[i], asked + i * words, words * sizeof(*asked));
	}
}

/* An event is never writable, and nor is its pipe, so only the first set matters. */
long intercept_select(const struct system_call *call)
{
	size_t limit = (uint32_t)call->arguments[0], words = (limit + WORD_BITS - 1) / WORD_BITS;
	const uint64_t *sets = &call->arguments[1];
	bool readable = true;
	uint64_t *asked;
	long result;

	if (!link_queue()->has_had_events || !sets[0] || !limit || limit > MAX_DESCRIPTORS)
		return NOT_INTERCEPTED;
	asked = calloc(SETS * words, sizeof(*asked));
	if (!asked)
		return -ENOMEM;
	for (size_t i = 0; i < SETS; i++)
		readable &= !sets[i] ||
			    copy_from_program(asked + i * words, sets[i], words * sizeof(*asked));
	result = readable && has_event(asked, limit) ? select_with_events(call, asked, words)
						     : NOT_INTERCEPTED;
	free(asked);
	return result;
}
