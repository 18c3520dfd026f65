/* Every way to wait for an event, in every state. */
#include "tb/conformance/conformance.h"

#define USER_DATA UINT64_C(0x1122334455667788)

enum way {
	POLL,
	PPOLL,
	SELECT,
	PSELECT,
	EPOLL,
	RAW_EPOLL,
	EPOLL_PWAIT,
	EPOLL_PWAIT2,
	WAYS
};

struct waiter {
	enum way way;
	int fd, set;
	uint32_t events;
};

static struct waiter prepare(enum way way, int fd, uint32_t events)
{
	struct waiter waiter = { way, fd, epoll_create1(0), events };

	if (way >= EPOLL)
		REQUIRE(!epoll_ctl(waiter.set, EPOLL_CTL_ADD, fd,
				   &(struct epoll_event){ events, { .u64 = USER_DATA } }));
	return waiter;
}

static unsigned by_epoll(const struct waiter *waiter, int ms, const struct timespec *time)
{
	struct epoll_event found = { 0 };
	long count = waiter->way == EPOLL ? epoll_wait(waiter->set, &found, 1, ms)
		     : waiter->way == RAW_EPOLL
			     ? kernel(SYS_epoll_wait, waiter->set, (long)&found, 1, ms, 0, 0)
		     : waiter->way == EPOLL_PWAIT
			     ? epoll_pwait(waiter->set, &found, 1, ms, NULL)
			     : epoll_pwait2(waiter->set, &found, 1, time, NULL);

	REQUIRE(!count || (count == 1 && found.data.u64 == USER_DATA));
	return found.events;
}

static unsigned by_select(const struct waiter *waiter, const struct timespec *time)
{
	struct timeval limit = { time->tv_sec, time->tv_nsec / 1000 };
	fd_set sets[3] = { 0 };
	int count, end = waiter->fd + 1;
	unsigned ready = 0;

	for (size_t i = 0; i < COUNT_OF(sets); i++)
		FD_SET(waiter->fd, &sets[i]);
	count = waiter->way == SELECT ? select(end, &sets[0], &sets[1], &sets[2], &limit)
				      : pselect(end, &sets[0], &sets[1], &sets[2], time, NULL);
	for (size_t i = 0; i < COUNT_OF(sets); i++)
		ready |= FD_ISSET(waiter->fd, &sets[i]) ? 1U << i : 0;
	REQUIRE(count == __builtin_popcount(ready));
	return ready;
}

static unsigned await(const struct waiter *waiter, int ms)
{
	const struct timespec time = { ms / 1000, ms % 1000 * 1000000L };
	struct pollfd entry = { waiter->fd, (short)waiter->events, 0 };
	int count;

	if (waiter->way >= EPOLL)
		return by_epoll(waiter, ms, &time);
	if (waiter->way >= SELECT)
		return by_select(waiter, &time);
	count = waiter->way == POLL ? poll(&entry, 1, ms) : ppoll(&entry, 1, &time, NULL);
	REQUIRE(count == !!entry.revents && entry.events == (short)waiter->events);
	return (unsigned)entry.revents;
}

#define SAMPLER(...) INSTRUCTIONS(.sample_period = 10000, .wakeup_events = 1, __VA_ARGS__)

static void states(void)
{
	static const uint32_t masks[] = { POLLIN, POLLRDNORM, POLLIN | POLLRDNORM | POLLPRI,
					  POLLOUT, 0 };

	for (enum way way = 0; way < WAYS; way++) {
		for (size_t i = 0; i < COUNT_OF(masks); i++) {
			int fd = open_own(SAMPLER(.disabled = 1));
			struct waiter waiter = prepare(way, fd, masks[i]);
			unsigned no_ring = await(&waiter, 0), empty, woken, again;
			control_page *page = map_ring(fd, 1);

			empty = await(&waiter, 0);
			spin_enabled(fd, 6000);
			woken = await(&waiter, 0);
			again = await(&waiter, 1);
			say("%d %#x: no ring %#x, empty %#x, woken %#x, again %#x", way, masks[i],
			    no_ring, empty, woken, again);
			munmap((void *)page, 2 * PAGE);
			close(fd);
			close(waiter.set);
		}
	}
}

static void spin_and_linger(void)
{
	usleep(20000);
	spin(6000);
	pause();
}

static void blocking(void)
{
	for (enum way way = 0; way < WAYS; way++) {
		struct child child = hold_child(spin_and_linger);
		int fd = open_on(SAMPLER(), child.pid, -1, -1, 0);
		struct waiter waiter;
		unsigned woken, ended;

		map_ring(fd, 1);
		waiter = prepare(way, fd, POLLIN);
		REQUIRE(write(child.gate, "", 1) == 1);
		woken = await(&waiter, 60000);
		kill(child.pid, SIGKILL);
		ended = await(&waiter, 60000);
		say("%d: woken %#x, ended %#x, again %#x", way, woken, ended, await(&waiter, 0));
		wait(NULL);
	}
}

static void epoll_modes(void)
{
	static const uint32_t modes[] = { 0, EPOLLET, EPOLLONESHOT };

	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		int fd = open_own(SAMPLER(.disabled = 1));
		struct epoll_event asked = { EPOLLIN | modes[i], { .u64 = USER_DATA } };
		struct waiter waiter;
		unsigned seen[4];

		map_ring(fd, 1);
		spin_enabled(fd, 6000);
		waiter = prepare(EPOLL, fd, asked.events);
		for (size_t round = 0; round < COUNT_OF(seen); round++) {
			seen[round] = await(&waiter, 0);
			if (round == 2)
				REQUIRE(!epoll_ctl(waiter.set, EPOLL_CTL_MOD, fd, &asked));
			spin_enabled(fd, 6000);
		}
		say("%#x: %#x %#x %#x %#x", modes[i], seen[0], seen[1], seen[2], seen[3]);
		SAY_CALL(epoll_ctl(waiter.set, EPOLL_CTL_ADD, fd, &asked));
		SAY_CALL(epoll_ctl(waiter.set, EPOLL_CTL_DEL, fd, NULL) ?: (int)await(&waiter, 0));
	}
}

static unsigned poll_now(int fd)
{
	return await(&(struct waiter){ POLL, fd, -1, POLLIN }, 0);
}

static void shared_ring(void)
{
	int owner = open_own(DUMMY()), fd = open_own(SAMPLER(.disabled = 1));
	control_page *page = map_ring(owner, 1);

	IOCTL(fd, SET_OUTPUT, owner);
	SAY(poll_now(fd));
	spin_enabled(fd, 6000);
	SAY(poll_now(owner));
	SAY(poll_now(fd));
	munmap((void *)page, 2 * PAGE);
	SAY(poll_now(owner));
	SAY(poll_now(fd));
}

/* After each of 16 samples of 16 bytes, whether the reader has been woken. */
static void say_wakeups(const char *label, struct perf_event_attr *attr)
{
	char woken[17] = "";
	int fd;

	attr->sample_type = PERF_SAMPLE_IP;
	attr->sample_period = 10000;
	attr->disabled = 1;
	map_ring(fd = open_own(attr), 1);
	spin_enabled(fd, 2500);
	for (size_t i = 0; i + 1 < sizeof(woken); i++) {
		spin_enabled(fd, 5000);
		woken[i] = poll_now(fd) ? 'x' : '.';
	}
	say("%s: %s", label, woken);
}

static void thresholds(void)
{
	say_wakeups("none", INSTRUCTIONS());
	say_wakeups("3 events", INSTRUCTIONS(.wakeup_events = 3));
	say_wakeups("1 byte", INSTRUCTIONS(.watermark = 1, .wakeup_watermark = 1));
	say_wakeups("40 bytes", INSTRUCTIONS(.watermark = 1, .wakeup_watermark = 40));
	say_wakeups("48 bytes", INSTRUCTIONS(.watermark = 1, .wakeup_watermark = 48));
}

static void end_of_refresh(void)
{
	int fd = open_own(INSTRUCTIONS(.disabled = 1, .sample_period = 10000));
	control_page *page = map_ring(fd, 1);

	IOCTL(fd, REFRESH, 2);
	spin_a_while();
	SAY(poll_now(fd));
	SAY(count_records(page, PERF_RECORD_SAMPLE));
}

const struct question waiting[] = {
	NAMED(states),
	NAMED(blocking),
	NAMED(epoll_modes),
	NAMED(shared_ring),
	NAMED(thresholds),
	NAMED(end_of_refresh),
	{ 0 },
};
