/*
 * Overflow signals, and the lockstep that makes them punctual.
 *
 * Only a kernel can send a signal with POLL_IN or POLL_HUP. The host's does so for the owner of a
 * socket whose peer shuts down its writing side, or both sides, and does it every time.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/tools/exec/internal.h"

#define SETTABLE_FLAGS (O_APPEND | O_ASYNC | O_NONBLOCK | O_NOATIME)
#define HELPER_STACK   (64 * KIB)

/* In instructions. The first bounds how late a signal can be, and the second how soon a change is
 * noticed. */
#define LEAST_ALLOWANCE 32
#define MOST_ALLOWANCE	(256 * KIB)
/* Instructions that a mispredicted branch is taken to need at least. */
#define MISPREDICTION_SPACING 8
#define RAW_MISPREDICTIONS    0xc5

static void send_signal(void *context, bool last)
{
	struct served_event *event = context;

	server_exchange_positions(event->server);
	shutdown(event->sockets[1], last ? SHUT_RDWR : SHUT_WR);
}

static int open_sockets(struct served_event *event)
{
	return event->sockets[0] < 0 &&
			       socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, event->sockets)
		       ? -errno
		       : 0;
}

static int turn_on_as(void *descriptors)
{
	const int *fds = descriptors;

	return dup2(fds[0], fds[1]) < 0 || fcntl(fds[1], F_SETFL, O_ASYNC);
}

/* si_fd is the number by which O_ASYNC was turned on, so a helper with descriptors of its own does
 * that. */
static int start_signalling(struct served_event *event, int fd)
{
	static _Alignas(16) char stack[HELPER_STACK];
	int err = open_sockets(event), status = 1;
	pid_t helper;

	if (err)
		return err;
	helper = clone(turn_on_as, stack + sizeof(stack), CLONE_VM | CLONE_VFORK,
		       (int[]){ event->sockets[0], fd });
	while (helper > 0 && waitpid(helper, &status, __WALL) < 0 && errno == EINTR)
		continue;
	return status ? -ENOMEM : 0;
}

long event_set_flags(struct served_event *event, int fd, int flags)
{
	int changed = flags ^ event->status_flags, err = 0;

	if (flags & O_DIRECT)
		return -EINVAL;
	if (changed & O_ASYNC)
		err = flags & O_ASYNC ? start_signalling(event, fd)
				      : fcntl(event->sockets[0], F_SETFL, 0);
	if (err)
		return err;
	event->status_flags = flags & SETTABLE_FLAGS;
	perf_file_on_signal(event->file, flags & O_ASYNC ? send_signal : NULL);
	event_review_lockstep(event);
	return 0;
}

long event_set_owner(struct served_event *event, struct f_owner_ex owner, int signal)
{
	int err = open_sockets(event);

	if (!err && (fcntl(event->sockets[0], F_SETOWN_EX, &owner) ||
		     fcntl(event->sockets[0], F_SETSIG, signal)))
		err = -errno;
	return err;
}

void event_stop_signalling(struct served_event *event)
{
	if (event->sockets[0] < 0)
		return;
	event_set_flags(event, 0, 0);
	close(event->sockets[0]);
	close(event->sockets[1]);
}

static struct served_event **lockstep_at(const struct server *server, size_t index)
{
	return deque_at(&server->lockstep, index);
}

/* A process that samples itself can look at its ring at any time, with no system call. */
static bool needs_lockstep(const struct served_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!attr->sample_period || is_trace(attr) || is_dummy(attr))
		return false;
	return event->status_flags & O_ASYNC ||
	       (event->mirror && event->target > 0 &&
		tracee_status_id(event->target, "Tgid:") == (pid_t)event->mapper);
}

void event_review_lockstep(struct served_event *event)
{
	struct server *server = event->server;
	bool needed = needs_lockstep(event);
	size_t index = 0;

	if (needed == event->in_lockstep)
		return;
	if (needed) {
		server->lockstep.element_size = sizeof(struct served_event *);
		event->in_lockstep = deque_append(&server->lockstep, &event, 1);
		return;
	}
	while (*lockstep_at(server, index) != event)
		index++;
	*lockstep_at(server, index) = *lockstep_at(server, --server->lockstep.count);
	event->in_lockstep = false;
}

/* No other event comes oftener than instructions do, or by much. */
long lockstep_allowance(struct server *server, uint32_t tid)
{
	uint64_t allowance = MOST_ALLOWANCE;

	for (size_t i = 0; i < server->lockstep.count; i++) {
		const struct served_event *event = *lockstep_at(server, i);
		uint64_t left = min_u64(perf_file_until_overflow(event->file, tid), MOST_ALLOWANCE);

		if (counts(&event->attr, PERF_COUNT_HW_BRANCH_MISSES, RAW_MISPREDICTIONS))
			left *= MISPREDICTION_SPACING;
		allowance = min_u64(allowance, left);
	}
	return (long)max_u64(allowance, LEAST_ALLOWANCE);
}
