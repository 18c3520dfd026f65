/* An event's descriptor, its wakeups, and the wait for a consumer that has been woken. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/tools/exec/internal.h"

struct epoll_token {
	uint64_t value;
	struct served_event *event;
	struct epoll_entry entry;
};

struct served_event *event_find(const struct server *server, uint64_t key)
{
	return (struct served_event *)(uintptr_t)map_get(&server->event_of_key, key);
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
static void set_signalled(struct served_event *event, bool signalled)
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

void event_stir(struct served_event *event)
{
	if (!event->signalled)
		set_signalled(event, true);
}

/* Such a consumer cannot drain while it is being traced. */
static bool traces_its_reader(const struct served_event *event)
{
	const struct os *os = event->server->os;

	return (os_count_threads(os, event->mapper) == 1 || event->status_flags & O_ASYNC) &&
	       os_is_followed(os, event->mapper);
}

static void on_wakeup(void *context)
{
	struct served_event *event = context;
	uint64_t patience = server_settings(event->server)->exec_patience;

	ring_show_heads(event);
	set_signalled(event, true);
	if (!event->mirror || !patience || event->hold.inattentive || traces_its_reader(event))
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

	for (size_t i = 0; i < server->mappings.count; i++)
		if (is_holding(mapping_at(server, i)->event))
			return os_is_followed(server->os, thread.tid);
	return false;
}

void events_note_waiting(struct server *server, uint32_t tid)
{
	for (size_t i = 0; i < server->mappings.count; i++) {
		struct hold *hold = &mapping_at(server, i)->event->hold;

		if (hold->told == tid)
			*hold = (struct hold){ 0 };
	}
}

void events_note_blocked(struct server *server, uint32_t tid)
{
	for (size_t i = 0; i < server->mappings.count; i++) {
		struct served_event *event = mapping_at(server, i)->event;

		if (event->poller ? event->poller == tid
				  : event->mapper == tid && os_count_threads(server->os, tid) == 1)
			event->hold.deadline = 0;
	}
}

/* As on Linux, an event with no ring hangs up too, and one that has hung up says nothing else. */
int event_poll(struct served_event *event, uint32_t tid)
{
	int state = event->signalled ? sys_perf_poll(event->file) : 0;

	if (state & POLLHUP || !perf_file_has_ring(event->file))
		state = POLLHUP;
	else if (state)
		state = POLLIN | POLLRDNORM;
	event->poller = tid;
	event->hold.inattentive = false;
	if (state)
		event->hold.told = tid;
	if (event->signalled && state != POLLHUP)
		set_signalled(event, false);
	return state;
}

static struct epoll_token *token_at(const struct served_event *event, size_t index)
{
	return *(struct epoll_token **)deque_at(&event->tokens, index);
}

uint64_t event_add_token(struct served_event *event, const struct epoll_entry *entry)
{
	struct server *server = event->server;
	struct epoll_token *token;

	for (size_t i = 0; i < event->tokens.count; i++)
		if (!memcmp(&token_at(event, i)->entry, entry, sizeof(*entry)))
			return token_at(event, i)->value;
	token = deque_reserve(&event->tokens, 1) ? malloc(sizeof(*token)) : NULL;
	if (!token)
		return 0;
	*token = (struct epoll_token){ EPOLL_TOKEN_TAG << 32 | ++server->tokens_made, event,
				       *entry };
	deque_append(&event->tokens, &token, 1);
	return map_put(&server->epoll_tokens, token->value, (uintptr_t)token) ? token->value : 0;
}

struct served_event *event_of_token(const struct server *server, uint64_t value,
				    struct epoll_entry *entry)
{
	const struct epoll_token *token = (void *)(uintptr_t)map_get(&server->epoll_tokens, value);

	if (token)
		*entry = token->entry;
	return token ? token->event : NULL;
}

/* A pipe that has lost its last reader reports an error, which needs no asking for. */
static int adopt_pipe(struct served_event *event)
{
	struct server *server = event->server;
	struct stat status;

	if (fstat(event->pipe, &status) || !S_ISFIFO(status.st_mode) ||
	    event_find(server, status.st_ino) || fchmod(event->pipe, EVENT_MODE & ALLPERMS))
		return -EBADF;
	event->key = status.st_ino;
	if (server->closings <= 0)
		server->closings = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(server->closings, EPOLL_CTL_ADD, event->pipe,
		      &(struct epoll_event){ EPOLLONESHOT, { .u64 = event->key } }))
		return -errno;
	return map_put(&server->event_of_key, event->key, (uintptr_t)event) ? 0 : -ENOMEM;
}

int event_create(struct server *server, struct perf_file *file, uint32_t tid, int fd,
		 struct served_event **result)
{
	struct served_event *event = malloc(sizeof(*event));
	int err = -ENOMEM;

	if (event) {
		*event = (struct served_event){ .next = server->events,
						.link = &server->events,
						.server = server,
						.file = file,
						.pipe = open_descriptor(tid, fd, O_WRONLY),
						.sockets = { -1, -1 },
						.tokens = DEQUE_OF(struct epoll_token *) };
		err = event->pipe < 0 ? -errno : adopt_pipe(event);
	}
	if (err) {
		if (event && event->pipe >= 0)
			close(event->pipe);
		free(event);
		sys_perf_close(file);
		return err;
	}
	perf_file_on_wakeup(file, on_wakeup, event, server_settings(server)->exec_wakeup_delay);
	event_stir(event);
	if (server->events)
		server->events->link = &event->next;
	*result = server->events = event;
	return 0;
}

void event_release(struct served_event *event)
{
	struct server *server = event->server;

	if (!event->closed || event->mirror)
		return;
	if (event->unseen && event->native_runs == server->native_runs)
		server_limit(server, "an event saw no instruction: of the code that runs natively, "
				     "only what a debugger resumes with ptrace is seen");
	*event->link = event->next;
	if (event->next)
		event->next->link = event->link;
	map_remove(&server->event_of_key, event->key);
	for (size_t i = 0; i < event->tokens.count; i++) {
		map_remove(&server->epoll_tokens, token_at(event, i)->value);
		free(token_at(event, i));
	}
	deque_free(&event->tokens);
	event_stop_signalling(event);
	sys_perf_close(event->file);
	close(event->pipe);
	free(event);
}

static void note_closed(struct served_event *event)
{
	event->closed = true;
	event_release(event);
}

void events_sweep(struct server *server, bool all)
{
	struct epoll_event closing;

	while (server->events && epoll_wait(server->closings, &closing, 1, 0) > 0)
		if (event_find(server, closing.data.u64))
			note_closed(event_find(server, closing.data.u64));
	if (!all)
		return;
	for (struct served_event *event = server->events, *next; event; event = next) {
		next = event->next;
		note_closed(event);
	}
	if (server->closings > 0)
		close(server->closings);
	server->closings = 0;
	map_free(&server->event_of_key);
	map_free(&server->epoll_tokens);
	deque_free(&server->lockstep);
}
