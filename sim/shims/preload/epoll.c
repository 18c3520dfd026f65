/* An event is registered with the address of a note in place of the program's data. */
#include <pthread.h>
#include <sys/epoll.h>

#include "sim/shims/preload/waiting.h"

#define MAX_NOTES 4096

struct note {
	int set, fd;
	uint64_t key;
	struct epoll_event asked;
};

static struct note notes[MAX_NOTES];
static atomic_size_t note_count;
static pthread_mutex_t notes_lock = PTHREAD_MUTEX_INITIALIZER;

/* Descriptors' numbers are reused, and so are their notes. */
static struct note *find_note(int set, int fd)
{
	struct note *note = notes;

	while (note < notes + note_count && (note->set != set || note->fd != fd))
		note++;
	return note < notes + MAX_NOTES ? note : NULL;
}

static struct epoll_event disguise(struct note *note, uint32_t events)
{
	return (struct epoll_event){ events | EPOLLIN, { .ptr = note } };
}

INTERPOSE(int, epoll_ctl, int set, int operation, int fd, struct epoll_event *event)
{
	uint64_t key = event && operation != EPOLL_CTL_DEL ? held_event_key(fd) : 0;
	struct epoll_event real;
	struct note *note;
	int result;

	if (!key)
		return NEXT(epoll_ctl)(set, operation, fd, event);
	pthread_mutex_lock(&notes_lock);
	note = find_note(set, fd);
	real = disguise(note, event->events);
	result = note ? NEXT(epoll_ctl)(set, operation, fd, &real) : (int)libc_result(-ENOSPC);
	if (note && !result) {
		*note = (struct note){ set, fd, key, *event };
		note_count += note == notes + note_count;
	}
	pthread_mutex_unlock(&notes_lock);
	return result;
}

/* Restores an entry that the kernel has reported. Returns false if its event is not ready. */
static bool reveal(struct epoll_event *event)
{
	struct note *note = event->data.ptr, copy;
	struct epoll_event again;
	struct call call;

	if (event->data.u64 - (uintptr_t)notes >= sizeof(notes))
		return true;
	pthread_mutex_lock(&notes_lock);
	copy = *note;
	pthread_mutex_unlock(&notes_lock);
	call.data[0] = copy.key;
	event->events = call_simulator(&call, CALL_POLL, sizeof(copy.key))
				? EPOLLHUP
				: (uint32_t)call.data[0] & (copy.asked.events | EPOLLHUP);
	event->data = copy.asked.data;
	again = disguise(note, copy.asked.events);
	if (!event->events && again.events & EPOLLONESHOT)
		NEXT(epoll_ctl)(copy.set, EPOLL_CTL_MOD, copy.fd, &again);
	return event->events;
}

INTERPOSE(int, epoll_pwait, int set, struct epoll_event *events, int room, int timeout,
	  const sigset_t *mask)
{
	long deadline = holds_events ? deadline_after(from_milliseconds(timeout)) : FOREVER;

	/* This tells the simulator that the thread has dealt with what it was told before. */
	if (note_count)
		tell_simulator(CALL_POLL, 0, 0);
	for (;;) {
		int count = NEXT(epoll_pwait)(set, events, room, timeout, mask), kept = 0;

		if (count <= 0 || !note_count)
			return count;
		for (int i = 0; i < count; i++)
			if (reveal(&events[i]))
				events[kept++] = events[i];
		if (kept || !timeout)
			return kept;
		if (deadline != FOREVER)
			timeout = (int)((deadline_left(deadline) + NS_PER_MS - 1) / NS_PER_MS);
	}
}

INTERPOSE(int, epoll_wait, int set, struct epoll_event *events, int room, int timeout)
{
	return own_epoll_pwait(set, events, room, timeout, NULL);
}
