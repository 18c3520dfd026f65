#include <stdlib.h>
#include <string.h>
#include <sys/select.h>

#include "sim/shims/preload/waiting.h"

#define LONGEST_SECONDS (1L << 32)

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

long deadline_after(long timeout)
{
	return timeout < 0 ? FOREVER : now() + timeout;
}

long deadline_left(long deadline)
{
	long left = deadline - now();

	return deadline < 0 ? FOREVER : left < 0 ? 0 : left;
}

static long from_timespec(const struct timespec *time)
{
	if (!time || time->tv_sec > LONGEST_SECONDS)
		return FOREVER;
	return time->tv_sec < 0 ? 0 : time->tv_sec * NS_PER_S + time->tv_nsec;
}

static bool has_event(const struct pollfd *fds, nfds_t count)
{
	for (nfds_t i = 0; holds_events && i < count; i++)
		if (event_key(fds[i].fd))
			return true;
	return false;
}

/* Sets the revents of each entry that has a key, and returns how many are ready. */
static int ask_simulator(struct pollfd *fds, const uint64_t *keys, nfds_t count)
{
	struct call call;
	int ready = 0;

	for (nfds_t first = 0, part; first < count; first += part) {
		part = min_u64(count - first, COUNT_OF(call.data));
		memcpy(call.data, keys + first, part * sizeof(*keys));
		call_simulator(&call, CALL_POLL, part * sizeof(*keys));
		for (nfds_t i = 0; i < part; i++) {
			struct pollfd *entry = &fds[first + i];
			short state = (short)(call.result ? POLLHUP : call.data[i]);

			if (!keys[first + i])
				continue;
			entry->revents = (short)(state & (entry->events | POLLHUP));
			ready += entry->revents != 0;
		}
	}
	return ready;
}

static int wait_for_any(struct pollfd *fds, nfds_t count, long timeout, const sigset_t *mask);

static int wait_with(struct pollfd *fds, nfds_t count, long deadline, const sigset_t *mask,
		     struct pollfd *real, uint64_t *keys)
{
	for (nfds_t i = 0; i < count; i++) {
		keys[i] = event_key(fds[i].fd);
		real[i] =
			(struct pollfd){ fds[i].fd, (short)(keys[i] ? POLLIN : fds[i].events), 0 };
	}
	for (;;) {
		int ready = ask_simulator(fds, keys, count);
		long left = ready ? 0 : deadline_left(deadline);

		/* What the simulator has reported is consumed, so a signal must not hide it. */
		if (wait_for_any(real, count, left, mask) < 0 && !ready)
			return -1;
		for (nfds_t i = 0; i < count; i++) {
			if (!keys[i] || real[i].revents & POLLNVAL) {
				fds[i].revents = real[i].revents;
				ready += real[i].revents != 0;
			}
		}
		if (ready || !left)
			return ready;
	}
}

static int poll_events(struct pollfd *fds, nfds_t count, long timeout, const sigset_t *mask)
{
	struct pollfd *real = calloc(count, sizeof(*real));
	uint64_t *keys = calloc(count, sizeof(*keys));
	int result = real && keys ? wait_with(fds, count, deadline_after(timeout), mask, real, keys)
				  : -1;

	free(real);
	free(keys);
	return result;
}

INTERPOSE(int, ppoll, struct pollfd *fds, nfds_t count, const struct timespec *timeout,
	  const sigset_t *mask)
{
	return has_event(fds, count) ? poll_events(fds, count, from_timespec(timeout), mask)
				     : NEXT(ppoll)(fds, count, timeout, mask);
}

static int wait_for_any(struct pollfd *fds, nfds_t count, long timeout, const sigset_t *mask)
{
	struct timespec limit = { timeout / NS_PER_S, timeout % NS_PER_S };

	return NEXT(ppoll)(fds, count, timeout < 0 ? NULL : &limit, mask);
}

INTERPOSE(int, poll, struct pollfd *fds, nfds_t count, int timeout)
{
	return has_event(fds, count) ? poll_events(fds, count, from_milliseconds(timeout), NULL)
				     : NEXT(poll)(fds, count, timeout);
}

INTERPOSE(int, __poll_chk, struct pollfd *fds, nfds_t count, int timeout, size_t room)
{
	return count <= room / sizeof(*fds) ? own_poll(fds, count, timeout)
					    : NEXT(__poll_chk)(fds, count, timeout, room);
}

INTERPOSE(int, __ppoll_chk, struct pollfd *fds, nfds_t count, const struct timespec *timeout,
	  const sigset_t *mask, size_t room)
{
	return count <= room / sizeof(*fds) ? own_ppoll(fds, count, timeout, mask)
					    : NEXT(__ppoll_chk)(fds, count, timeout, mask, room);
}

/* select() is poll() with three sets, which ask for these and are told of those. */
static const short ASKED[] = { POLLIN, POLLOUT, POLLPRI };
static const short TOLD[] = { POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI };

static bool selects_event(int limit, const fd_set *reading)
{
	for (int fd = 0; holds_events && reading && limit <= FD_SETSIZE && fd < limit; fd++)
		if (FD_ISSET(fd, reading) && event_key(fd))
			return true;
	return false;
}

static int select_events(int limit, fd_set *const *sets, long timeout, const sigset_t *mask)
{
	struct pollfd fds[FD_SETSIZE] = { 0 };
	int ready = 0;

	for (int fd = 0; fd < limit; fd++) {
		for (size_t set = 0; set < COUNT_OF(ASKED); set++)
			if (sets[set] && FD_ISSET(fd, sets[set]))
				fds[fd].events = (short)(fds[fd].events | ASKED[set]);
		fds[fd].fd = fds[fd].events ? fd : -1;
	}
	if (poll_events(fds, (nfds_t)limit, timeout, mask) < 0)
		return -1;
	for (int fd = 0; fd < limit; fd++) {
		if (fds[fd].revents & POLLNVAL)
			return (int)libc_result(-EBADF);
		for (size_t set = 0; set < COUNT_OF(ASKED); set++) {
			if (!sets[set] || !FD_ISSET(fd, sets[set]))
				continue;
			if (fds[fd].revents & TOLD[set])
				ready++;
			else
				FD_CLR(fd, sets[set]);
		}
	}
	return ready;
}

INTERPOSE(int, pselect, int limit, fd_set *reading, fd_set *writing, fd_set *urgent,
	  const struct timespec *timeout, const sigset_t *mask)
{
	if (!selects_event(limit, reading))
		return NEXT(pselect)(limit, reading, writing, urgent, timeout, mask);
	return select_events(limit, (fd_set *[]){ reading, writing, urgent },
			     from_timespec(timeout), mask);
}

INTERPOSE(int, select, int limit, fd_set *reading, fd_set *writing, fd_set *urgent,
	  struct timeval *timeout)
{
	long deadline = FOREVER, left;
	int result;

	if (!selects_event(limit, reading))
		return NEXT(select)(limit, reading, writing, urgent, timeout);
	if (timeout)
		deadline = deadline_after(from_timespec(
			&(struct timespec){ timeout->tv_sec, timeout->tv_usec * 1000 }));
	result = select_events(limit, (fd_set *[]){ reading, writing, urgent },
			       deadline_left(deadline), NULL);
	left = deadline_left(deadline);
	if (timeout && left >= 0)
		*timeout = (struct timeval){ left / NS_PER_S, left % NS_PER_S / 1000 };
	return result;
}
