/* What the parts of the server share. */
#ifndef SIM_TOOLS_EXEC_INTERNAL_H
#define SIM_TOOLS_EXEC_INTERNAL_H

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
};

/* The simulator waits for a consumer that it has woken. */
struct hold {
	uint64_t deadline; /* in the host's milliseconds; 0 for no hold */
	struct positions until;
	uint32_t told;	  /* the thread that a poll has told of the wakeup */
	bool inattentive; /* the last hold ran out, and the consumer has not stirred since */
};

struct served_event {
	struct served_event *next;
	struct server *server;
	struct perf_file *file;
	bool is_trace;
	uint64_t config;

	uint64_t key;
	int pipe; /* the writing end */
	bool signalled;

	struct consumer_ring data, aux;
	/*
	 * The consumer's control page is a page of its own. The driver and the checker use another,
	 * so they see only what the server has looked at, and only between their own steps.
	 */
	struct perf_event_mmap_page *mirror;
	struct positions shown, taken; /* heads and tails, as last copied */
	uint32_t mapper;	       /* the process that mapped it first */
	uint32_t poller;	       /* the thread that polled it last, or 0 */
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
	struct deque mappings; /* struct ring_mapping */
	struct stream *streams;
	uint64_t stream_bytes;

	struct map native_threads;
	struct error last_notice;
	struct sleep_watch sleepers;
	uint64_t next_housekeeping;
};

static inline const struct settings *server_settings(const struct server *server)
{
	return &os_machine(server->os)->sim.settings;
}

/* server.c */
/* The same notice twice in a row is given once. */
void server_notice(struct server *server, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Shows each consumer its heads, and takes its tails. */
void server_exchange_positions(struct server *server);

/* calls.c */
void server_answer(struct server *server, struct thread_id caller, struct call *call);
bool server_may_overtake(void *context, struct thread_id caller, const struct call *call);

/* event.c */
struct served_event *event_find(const struct server *server, uint64_t key);
/* Takes over @file, also on failure. The pipe is descriptor @fd of the thread @tid. */
int event_create(struct server *server, struct perf_file *file, const struct perf_event_attr *attr,
		 uint32_t tid, int fd);
/* Closes the events that have neither a mapping nor a descriptor, or with @all every one. */
void events_sweep(struct server *server, bool all);
/* POLLIN and POLLHUP, for the thread @tid. */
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
/* Ends those of processes that have gone, or with @all every one. */
void rings_sweep(struct server *server, bool all);
/* Returns how many it has stored, or 0 if @address is in no mapping. */
size_t ring_extents(const struct server *server, uint32_t pid, uint64_t address,
		    struct extent *extents, size_t capacity);
void ring_show_heads(struct served_event *event);
void ring_take_tails(struct served_event *event);

/* streams.c: what each ring has released, kept to check the consumer's copy by. */
void stream_begin(struct served_event *event, uint32_t pid);
void stream_extend(struct served_event *event, uint64_t tail);
void streams_compare(struct server *server, struct thread_id caller, uint64_t address,
		     uint64_t size);
/* Frees those of processes that have gone, or with @all every one. */
void streams_sweep(struct server *server, bool all);

/* process.c */
bool process_descends_from_this(pid_t pid);
bool process_holds_events(pid_t pid);
bool process_has_libipt(pid_t pid);

/* processor.c */
/* Stores the addresses of CPUID and RDTSC in an executable that may be a consumer. */
size_t processor_find_sites(const char *path, uint64_t *sites, size_t capacity);
/* Puts what the profile says of itself and its PMU over another CPU's answer. */
void processor_adjust(const struct profile *profile, uint32_t leaf, uint32_t subleaf,
		      struct cpuid_regs *regs);

#endif
