/* An event's descriptor, its wakeups, and the wait for a consumer that has been woken. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/tools/exec/internal.h"

struct served_event *event_find(const struct server *server, uint64_t key)
{
	struct served_event *event = server->events;

	while (event && event->key != key)
		event = event->next;
	return event;
}

static int open_descriptor(uint32_t tid, int fd, int mode)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%u/fd/%d", tid, fd);
	return open(path, mode | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
}

/*
 * Leaves one byte in the pipe, or none. The server reads only for a moment, since it tells that
 * the last descriptor is closed by the pipe having no reader.
 */
static void set_rung(struct served_event *event, bool signalled)
{
	int both = open_descriptor((uint32_t)getpid(), event->pipe, O_RDWR);
	char bytes[PAGE_BYTES];

	event->signalled = signalled;
	if (both < 0)
		return;
	if (read(both, bytes, sizeof(bytes)) < 0 && errno != EAGAIN)
		signalled = false;
	if (signalled && write(both, "", 1) < 0)
		server_notice(event->server, "a consumer has filled an event's descriptor");
	close(both);
}

/* Such a consumer cannot drain while it is being traced. */
static bool traces_its_only_thread(const struct served_event *event)
{
	const struct os *os = event->server->os;

	return os_count_threads(os, event->mapper) == 1 && os_is_followed(os, event->mapper);
}

static void on_wakeup(void *context)
{
	struct served_event *event = context;
	uint64_t patience = server_settings(event->server)->exec_patience;

	ring_show_heads(event);
	set_rung(event, true);
	if (!event->mirror || !patience || event->hold.inattentive || traces_its_only_thread(event))
		return;
	event->hold = (struct hold){
		.deadline = event->hold.deadline ? event->hold.deadline
						 : host_milliseconds() + patience,
		.until = { event->data.writable ? event->shown.data : 0,
			   event->aux.address && event->aux.writable ? event->shown.aux : 0 },
	};
}

static bool is_holding(struct served_event *event)
{
	struct hold *hold = &event->hold;

	if (!hold->deadline)
		return false;
	ring_take_tails(event);
	if (event->taken.data >= hold->until.data && event->taken.aux >= hold->until.aux)
		*hold = (struct hold){ 0 };
	else if (host_milliseconds() >= hold->deadline)
		*hold = (struct hold){ .inattentive = true };
	return hold->deadline;
}

bool server_holds(void *context, struct thread_id thread)
{
	struct server *server = context;

	for (struct served_event *event = server->events; event; event = event->next)
		if (is_holding(event))
			return os_is_followed(server->os, thread.tid);
	return false;
}

void events_note_waiting(struct server *server, uint32_t tid)
{
	for (struct served_event *event = server->events; event; event = event->next)
		if (event->hold.told == tid)
			event->hold = (struct hold){ 0 };
}

void events_note_blocked(struct server *server, uint32_t tid)
{
	for (struct served_event *event = server->events; event; event = event->next)
		if (event->poller ? event->poller == tid
				  : event->mapper == tid && os_count_threads(server->os, tid) == 1)
			event->hold.deadline = 0;
}

int event_poll(struct served_event *event, uint32_t tid)
{
	int state = event->signalled ? sys_perf_poll(event->file) : 0;

	event->poller = tid;
	event->hold.inattentive = false;
	if (state)
		event->hold.told = tid;
	if (event->signalled && !(state & POLLHUP))
		set_rung(event, false);
	return state;
}

int event_create(struct server *server, struct perf_file *file, const struct perf_event_attr *attr,
		 uint32_t tid, int fd)
{
	int pipe = open_descriptor(tid, fd, O_WRONLY), err = pipe < 0 ? -errno : 0;
	struct served_event *event = NULL;
	struct stat status;

	if (!err && (fstat(pipe, &status) || !S_ISFIFO(status.st_mode) ||
		     event_find(server, status.st_ino) || fchmod(pipe, EVENT_MODE & ALLPERMS)))
		err = -EBADF;
	if (!err && !(event = malloc(sizeof(*event))))
		err = -ENOMEM;
	if (!event) {
		if (pipe >= 0)
			close(pipe);
		sys_perf_close(file);
		return err;
	}
	*event = (struct served_event){ .next = server->events,
					.server = server,
					.file = file,
					.is_trace = attr->type == PT_PMU_TYPE,
					.config = attr->config,
					.key = status.st_ino,
					.pipe = pipe };
	perf_file_on_wakeup(file, on_wakeup, event, server_settings(server)->exec_wakeup_delay);
	server->events = event;
	return 0;
}

static bool has_descriptor(const struct served_event *event)
{
	struct pollfd pipe = { .fd = event->pipe };

	return poll(&pipe, 1, 0) <= 0;
}

void events_sweep(struct server *server, bool all)
{
	for (struct served_event **link = &server->events; *link;) {
		struct served_event *event = *link;

		if (event->mirror || (!all && has_descriptor(event))) {
			link = &event->next;
			continue;
		}
		*link = event->next;
		sys_perf_close(event->file);
		close(event->pipe);
		free(event);
	}
}
