/* What the parts of the server share. */
#ifndef SIM_TOOLS_EXEC_INTERNAL_H
#define SIM_TOOLS_EXEC_INTERNAL_H

#include <fcntl.h>

#include "sim/base/deque.h"
#include "sim/base/map.h"
#include "sim/base/util.h"
#include "sim/kernel/caller.h"
#include "sim/tools/exec/folder.h"
#include "sim/tools/exec/server.h"
#include "sim/workload/program/tracee.h"

struct stream;

struct positions {
	uint64_t data, aux;
};

struct consumer_ring {
	void *address; /* in this process; NULL unless mapped */
	uint64_t offset, length;
	bool writable;
	unsigned mappings;
};

/* The simulator waits for a consumer that it has woken. */
struct hold {
	uint64_t deadline; /* in the host's milliseconds; 0 for no hold */
	struct positions until;
	uint32_t told;	  /* the thread that a poll has told of the wakeup */
	bool inattentive; /* the last hold ran out, and the consumer has not stirred since */
};

struct served_event {
	struct served_event *next, **link;
	struct server *server;
	struct perf_file *file;
	struct perf_event_attr attr;
	uint64_t leader;  /* its key, or 0 */
	bool has_counter; /* the group that it leads has had one */
	pid_t target;	  /* a thread, or -1 for a CPU */

	uint64_t key;
	int pipe; /* the writing end */
	bool signalled;
	bool closed;	     /* it has no descriptor left */
	int status_flags;    /* of F_SETFL */
	int sockets[2];	     /* the first signals the owner; -1 until there is need */
	struct deque tokens; /* struct epoll_token * */
	bool in_lockstep;
	bool unseen;	      /* it follows native code, of which none had been seen by... */
	uint64_t native_runs; /* ...this count */

	struct consumer_ring data, aux;
	/*
	 * The consumer's control page is a page of its own. The driver and the checker use another,
	 * so they see only what the server has looked at, and only between their own steps.
	 */
	struct perf_event_mmap_page *mirror;
	struct positions shown, taken; /* heads and tails, as last copied */
	uint32_t shown_lock;
	uint32_t mapper; /* the process that mapped it first */
	uint32_t poller; /* the thread that polled it last, or 0 */
	struct hold hold;
	struct stream *stream; /* may be NULL */
};

struct ring_mapping {
	struct served_event *event;
	struct consumer_ring *ring;
	uint32_t pid;
	uint64_t address;
};

struct server {
	struct workload *program;
	struct program_options options;
	struct interception interception;
	int library_fds[2];
	struct os *os;
	struct folder folder;

	struct served_event *events;
	struct map event_of_key;
	int closings; /* an epoll set of the events' pipes; 0 until the first */
	struct map epoll_tokens;
	uint32_t tokens_made;
	bool redirects;	       /* some event has been sent to another's ring */
	struct deque lockstep; /* struct served_event * */
	struct deque mappings; /* struct ring_mapping */
	struct stream *streams;
	uint64_t stream_bytes;

	struct map native_threads;
	uint64_t native_runs; /* items that came of stepping */
	struct map notices;   /* the hashes of those given */
	struct sleep_watch sleepers;
	uint64_t next_housekeeping;
};

static inline const struct settings *server_settings(const struct server *server)
{
	return &os_machine(server->os)->sim.settings;
}

static inline bool is_trace(const struct perf_event_attr *attr)
{
	return attr->type == PT_PMU_TYPE;
}

static inline bool is_dummy(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

static inline bool is_counter(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW;
}

/* Whether a counter has the generic event @generic, whose raw form is @code. */
static inline bool counts(const struct perf_event_attr *attr, uint32_t generic, uint16_t code)
{
	return attr->type == PERF_TYPE_RAW
		       ? (uint16_t)attr->config == code
		       : attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == generic;
}

static inline struct ring_mapping *mapping_at(const struct server *server, size_t index)
{
	return deque_at(&server->mappings, index);
}

/* server.c */
/* Each notice is given once. */
void server_notice(struct server *server, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* For what the stand-in kernel lacks, or does differently. */
void server_limit(struct server *server, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Shows each consumer its heads, and takes its tails. */
void server_exchange_positions(struct server *server);

/* calls.c */
void server_answer(struct server *server, struct thread_id caller, struct call *call);
bool server_may_overtake(void *context, struct thread_id caller, const struct call *call);

/* open.c */
/* Takes the arguments of CALL_OPEN. */
long server_open(struct server *server, struct thread_id caller, const uint64_t *arguments,
		 const struct perf_event_attr *attr);
/* To Linux, a period of one branch means the Branch Trace Store. */
bool asks_for_bts(const struct perf_event_attr *attr, uint64_t period);
bool have_same_clock(const struct perf_event_attr *first, const struct perf_event_attr *second);
void allow_for_perfs_guess(struct server *server, uint64_t config, const char *filter);

/* signals.c */
long event_set_flags(struct served_event *event, int fd, int flags);
long event_set_owner(struct served_event *event, struct f_owner_ex owner, int signal);
/* Decides afresh whether a program would notice running past the event's overflows. */
void event_review_lockstep(struct served_event *event);
/* How many instructions the thread may run before it must wait for the simulator. */
long lockstep_allowance(struct server *server, uint32_t tid);
void event_stop_signalling(struct served_event *event);

/* event.c */
struct served_event *event_find(const struct server *server, uint64_t key);
/* Takes over @file, also on failure. The pipe is descriptor @fd of the thread @tid. */
int event_create(struct server *server, struct perf_file *file, uint32_t tid, int fd,
		 struct served_event **result);
/* Frees the event if it has neither a mapping nor a descriptor. */
void event_release(struct served_event *event);
/* Finds those whose last descriptor has gone, or with @all takes every one's to have. */
void events_sweep(struct server *server, bool all);
/* Has the next poll ask what the event's state is. */
void event_stir(struct served_event *event);
/* Returns the token, or 0 when memory runs out. */
uint64_t event_add_token(struct served_event *event, const struct epoll_entry *entry);
/* Returns NULL, or the event and its @entry. */
struct served_event *event_of_token(const struct server *server, uint64_t value,
				    struct epoll_entry *entry);
/* Its poll events, for the thread @tid. */
int event_poll(struct served_event *event, uint32_t tid);
/* The thread waits again, so it has dealt with what it was told. */
void events_note_waiting(struct server *server, uint32_t tid);
/* The thread is held up in a call, so it is no use waiting for it to drain. */
void events_note_blocked(struct server *server, uint32_t tid);
bool server_holds(void *context, struct thread_id thread);

/* rings.c */
int ring_map(struct served_event *event, uint32_t pid, uint64_t address,
	     const struct consumer_ring *wanted);
/* Ends the mappings of the process that lie wholly in the range. */
void rings_unmap(struct server *server, uint32_t pid, uint64_t address, uint64_t length);
void rings_unmap_all(struct server *server);
/* Returns how many it has stored, or 0 if @address is in no mapping. */
size_t ring_extents(const struct server *server, uint32_t pid, uint64_t address,
		    struct extent *extents, size_t capacity);
/* Copies the driver's side of the control page to the consumer's. */
void ring_show_heads(struct served_event *event);
void ring_take_tails(struct served_event *event);

/* streams.c: what each ring has released, kept to check the consumer's copy by. */
void stream_begin(struct served_event *event, uint32_t pid);
void stream_extend(struct served_event *event, uint64_t tail);
void streams_compare(struct server *server, struct thread_id caller, uint64_t address,
		     uint64_t size);
/* Frees those of processes that have gone, or with @all every one. */
void streams_sweep(struct server *server, bool all);

/* maps.c: writes a new file. Returns -ESRCH unless the thread is emulated. */
int maps_write(const struct server *server, uint32_t tid, const char *path);

/* process.c */
bool process_descends_from_this(pid_t pid);
/* 0 if descriptor @fd of the thread is a cgroup that holds it, -EBADF or -EOPNOTSUPP. */
int process_check_cgroup(struct thread_id thread, int fd);
bool process_has_libipt(pid_t pid);

/* processor.c */
/* Stores the addresses of CPUID and RDTSC in an executable that may be a consumer. */
size_t processor_find_sites(const char *path, uint64_t *sites, size_t capacity);
/* Puts what the profile says of itself and its PMU over another CPU's answer. */
void processor_adjust(const struct profile *profile, uint32_t leaf, uint32_t subleaf,
		      struct cpuid_regs *regs);

#endif
