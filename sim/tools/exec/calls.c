/* Answers the calls of call.h. They come from a program, so nothing in one is trusted. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "sim/tools/exec/internal.h"

/* A thread that nothing follows takes no time, yet its clock must move. */
#define RDTSC_CYCLES 32

struct served_call {
	struct server *server;
	struct thread_id caller;
	struct call *call;
	const uint64_t *arguments;
	size_t size;		    /* of the data that came */
	struct served_event *event; /* that the first argument names */
};

static long open_event(const struct served_call *request)
{
	return server_open(request->server, request->caller, request->arguments,
			   (const void *)request->call->data);
}

static long set_output(struct served_event *event, uint64_t key)
{
	const struct served_event *target = event_find(event->server, key);

	if (key && !target)
		return -EBADF;
	if (target && !have_same_clock(&event->attr, &target->attr))
		return -EINVAL;
	event->server->redirects = true;
	event_stir(event);
	return sys_perf_ioctl(event->file, PERF_EVENT_IOC_SET_OUTPUT,
			      target ? (uintptr_t)target->file : 0);
}

/* A relative path starts at the caller's folder. */
static long set_filter(const struct served_call *request)
{
	const struct served_event *event = request->event;
	char *text = (char *)request->call->data, folder[32];

	text[CALL_DATA_BYTES - 1] = '\0';
	if (is_trace(&event->attr))
		allow_for_perfs_guess(request->server, event->attr.config, text);
	snprintf(folder, sizeof(folder), "/proc/%u/cwd/", request->caller.tid);
	return sys_perf_set_filter(event->file, folder, text);
}

static long control(const struct served_call *request)
{
	struct served_event *event = request->event;
	unsigned long command = request->arguments[1];
	uintptr_t argument = request->arguments[2];
	uint64_t *data = request->call->data;

	switch (command) {
	case PERF_EVENT_IOC_ENABLE:
	case PERF_EVENT_IOC_DISABLE:
	case PERF_EVENT_IOC_RESET:
	case PERF_EVENT_IOC_REFRESH:
	case PERF_EVENT_IOC_PAUSE_OUTPUT:
		return sys_perf_ioctl(event->file, command, argument);
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(event, argument);
	case PERF_EVENT_IOC_PERIOD:
		return asks_for_bts(&event->attr, argument)
			       ? -EINVAL
			       : sys_perf_ioctl(event->file, command, (uintptr_t)&argument);
	case PERF_EVENT_IOC_ID:
		request->call->size = sizeof(*data);
		return sys_perf_ioctl(event->file, command, (uintptr_t)data);
	case PERF_EVENT_IOC_SET_FILTER:
		return set_filter(request);
	case PERF_EVENT_IOC_SET_BPF: /* no descriptor can be a program's */
		server_limit(request->server, "there is no BPF");
		return -EBADF;
	case PERF_EVENT_IOC_QUERY_BPF: /* that is for tracepoints */
		return -EINVAL;
	case PERF_EVENT_IOC_MODIFY_ATTRIBUTES: /* and that for breakpoints */
		return ((const struct perf_event_attr *)data)->type == event->attr.type
			       ? -EOPNOTSUPP
			       : -EINVAL;
	default:
		return -ENOTTY;
	}
}

/* Tools open events on a CPU as probes, so this waits until one is put to use. */
static void note_reach(const struct served_event *event)
{
	if (event->target == -1 && (is_trace(&event->attr) || is_counter(&event->attr)))
		server_limit(event->server, "an event on a CPU sees only the command's processes");
}

static long read_event(const struct served_call *request)
{
	long length = sys_perf_read(request->event->file, request->call->data,
				    min_u64(request->arguments[1], CALL_DATA_BYTES));

	note_reach(request->event);
	request->call->size = length > 0 ? (uint16_t)length : 0;
	return length;
}

static long note_waiting(const struct served_call *request)
{
	events_note_waiting(request->server, request->caller.tid);
	return 0;
}

static long poll_event(const struct served_call *request)
{
	return event_poll(request->event, request->caller.tid);
}

static long get_flags(const struct served_call *request)
{
	return O_RDWR | request->event->status_flags;
}

static long set_flags(const struct served_call *request)
{
	return event_set_flags(request->event, (int)request->arguments[1],
			       (int)request->arguments[2]);
}

static long set_owner(const struct served_call *request)
{
	const uint64_t *arguments = request->arguments;

	return event_set_owner(request->event,
			       (struct f_owner_ex){ (uint32_t)arguments[1], (pid_t)arguments[2] },
			       (int)arguments[3]);
}

/* As on Linux, this is a poll too, so a wakeup that came before it is lost. */
static long add_to_epoll(const struct served_call *request)
{
	uint64_t *data = request->call->data;
	struct epoll_entry entry;

	memcpy(&entry, data, sizeof(entry));
	event_poll(request->event, request->caller.tid);
	data[0] = event_add_token(request->event, &entry);
	request->call->size = sizeof(*data);
	return data[0] ? 0 : -ENOMEM;
}

static long poll_by_token(const struct served_call *request)
{
	struct epoll_entry entry;
	struct served_event *event = event_of_token(request->server, request->arguments[0], &entry);

	if (!event)
		return -EBADF;
	memcpy(request->call->data, &entry, sizeof(entry));
	request->call->size = sizeof(entry);
	return event_poll(event, request->caller.tid);
}

static long note_renamed(const struct served_call *request)
{
	char *name = (char *)request->call->data;

	name[CALL_DATA_BYTES - 1] = '\0';
	os_rename_thread(request->server->os, (uint32_t)request->arguments[0], name);
	return 0;
}

static long switch_events(const struct served_call *request)
{
	return sys_prctl(request->server->os, (int)request->arguments[0]);
}

static long map_ring(const struct served_call *request)
{
	const uint64_t *arguments = request->arguments;

	note_reach(request->event);
	return ring_map(
		request->event, request->caller.pid, arguments[1],
		&(struct consumer_ring){ NULL, arguments[3], arguments[2], arguments[4], 0 });
}

static long list_extents(const struct served_call *request)
{
	size_t count = ring_extents(request->server, request->caller.pid, request->arguments[0],
				    (struct extent *)request->call->data,
				    CALL_DATA_BYTES / sizeof(struct extent));

	request->call->size = (uint16_t)(count * sizeof(struct extent));
	return count ? 0 : -EINVAL;
}

static long unmap_rings(const struct served_call *request)
{
	rings_unmap(request->server, request->caller.pid, request->arguments[0],
		    request->arguments[1]);
	return 0;
}

/* Every call that enters the kernel starts with a sweep. */
static long note_closed(const struct served_call *request)
{
	(void)request;
	return 0;
}

static long check_copy(const struct served_call *request)
{
	streams_compare(request->server, request->caller, request->arguments[0],
			request->arguments[1]);
	return 0;
}

static long list_sites(const struct served_call *request)
{
	uint64_t *data = request->call->data;
	char path[CALL_DATA_BYTES + 1] = "";

	memcpy(path, data, request->size);
	request->call->size =
		(uint16_t)(sizeof(*data) *
			   processor_find_sites(path, data, COUNT_OF(request->call->data)));
	return 0;
}

static long adjust_cpuid(const struct served_call *request)
{
	struct cpuid_regs regs;

	memcpy(&regs, request->call->data, sizeof(regs));
	processor_adjust(os_machine(request->server->os)->sim.profile,
			 (uint32_t)request->arguments[0], (uint32_t)request->arguments[1], &regs);
	memcpy(request->call->data, &regs, sizeof(regs));
	request->call->size = sizeof(regs);
	return 0;
}

static long read_clock(const struct served_call *request)
{
	os_wait(request->server->os, RDTSC_CYCLES);
	return (long)simulation_now(&os_machine(request->server->os)->sim);
}

/* 0 unless it is one of the command's. */
static uint32_t named_thread(const struct served_call *request)
{
	uint32_t tid =
		request->arguments[0] ? (uint32_t)request->arguments[0] : request->caller.tid;

	return os_knows_thread(request->server->os, tid) ? tid : 0;
}

static long read_affinity(const struct served_call *request)
{
	uint32_t tid = named_thread(request);

	if (!tid)
		return -ESRCH;
	request->call->data[0] = os_affinity(request->server->os, tid);
	request->call->size = sizeof(uint64_t);
	return os_thread_cpu(request->server->os, tid);
}

static long pin_thread(const struct served_call *request)
{
	uint32_t tid = named_thread(request);

	return tid ? os_set_affinity(request->server->os, tid, request->arguments[1]) : -ESRCH;
}

static long is_watched(const struct served_call *request)
{
	return os_is_watched(request->server->os, (uint32_t)request->arguments[0]);
}

static long note_waited(const struct served_call *request)
{
	os_stop_threads(request->server->os, (uint32_t)request->arguments[0]);
	return 0;
}

static long write_maps(const struct served_call *request)
{
	char *path = (char *)request->call->data;
	int length = snprintf(path, CALL_DATA_BYTES, "%s/maps.%u", request->server->folder.path,
			      request->caller.tid);

	request->call->size = (uint16_t)(length + 1);
	return request->server->folder.path[0]
		       ? maps_write(request->server, (uint32_t)request->arguments[0], path)
		       : -ENOENT;
}

static long keep_in_step(const struct served_call *request)
{
	return lockstep_allowance(request->server, request->caller.tid);
}

static long note_limit(const struct served_call *request)
{
	static const char *const limits[LIMIT_KINDS] = {
		[LIMIT_EMULATED_TRACEE] =
			("ptrace cannot step or change a process, or reach its registers, "
			 "until it has started a program while being traced"),
		[LIMIT_WRITTEN_FILE] = "writing to the PMU's files in /sys and /proc has no effect",
		[LIMIT_MOVED_RING] = "a ring cannot be moved",
	};
	uint64_t limit = request->arguments[0];

	if (limit >= LIMIT_KINDS)
		return -EINVAL;
	server_limit(request->server, "%s", limits[limit]);
	return 0;
}

enum {
	ON_EVENT = 0x1,
	IN_KERNEL = 0x2,
	AS_TASK = 0x4,
	UNORDERED = 0x8, /* its effect does not depend on how far other threads have got */
};

static const struct handler {
	long (*answer)(const struct served_call *request);
	unsigned traits;
} handlers[CALL_KINDS] = {
	[CALL_OPEN] = { open_event, IN_KERNEL | AS_TASK },
	[CALL_CLOSED] = { note_closed, IN_KERNEL },
	[CALL_IOCTL] = { control, IN_KERNEL | ON_EVENT },
	[CALL_READ] = { read_event, IN_KERNEL | ON_EVENT },
	[CALL_WAITING] = { note_waiting, UNORDERED },
	[CALL_POLL] = { poll_event, ON_EVENT | UNORDERED },
	[CALL_GET_FLAGS] = { get_flags, ON_EVENT | UNORDERED },
	[CALL_SET_FLAGS] = { set_flags, ON_EVENT },
	[CALL_SET_OWNER] = { set_owner, ON_EVENT },
	[CALL_EPOLL_ADD] = { add_to_epoll, ON_EVENT | UNORDERED },
	[CALL_EPOLL_GET] = { poll_by_token, UNORDERED },
	[CALL_RENAMED] = { note_renamed, IN_KERNEL | AS_TASK },
	[CALL_PRCTL] = { switch_events, IN_KERNEL | AS_TASK },
	[CALL_MMAP] = { map_ring, IN_KERNEL | ON_EVENT },
	[CALL_EXTENTS] = { list_extents, UNORDERED },
	[CALL_MUNMAP] = { unmap_rings, IN_KERNEL },
	[CALL_DECODE] = { check_copy, UNORDERED },
	[CALL_SITES] = { list_sites, UNORDERED },
	[CALL_CPUID] = { adjust_cpuid, UNORDERED },
	[CALL_TSC] = { read_clock, IN_KERNEL | UNORDERED },
	[CALL_AFFINITY] = { read_affinity, UNORDERED },
	[CALL_PIN] = { pin_thread, IN_KERNEL },
	[CALL_WATCHED] = { is_watched, UNORDERED },
	[CALL_WAITED] = { note_waited, 0 },
	[CALL_MAPS] = { write_maps, UNORDERED },
	[CALL_SYNC] = { keep_in_step, 0 },
	[CALL_LIMIT] = { note_limit, UNORDERED },
};

/* A consumer makes these while it drains, which is what the simulator may be waiting for. */
static bool is_part_of_draining(const struct server *server, const struct call *call)
{
	const struct served_event *event = event_find(server, call->arguments[0]);
	uint32_t kind = call->kind;

	if (kind == CALL_READ)
		return event && is_trace(&event->attr);
	if (kind == CALL_IOCTL)
		return event && call->arguments[1] == PERF_EVENT_IOC_ENABLE &&
		       perf_file_is_enabled(event->file);
	return kind >= CALL_KINDS || handlers[kind].traits & UNORDERED;
}

bool server_may_overtake(void *context, struct thread_id caller, const struct call *call)
{
	if (is_part_of_draining(context, call))
		return true;
	events_note_blocked(context, caller.tid);
	return false;
}

void server_answer(struct server *server, struct thread_id caller, struct call *call)
{
	struct served_call request = {
		.server = server,
		.caller = caller,
		.call = call,
		.arguments = call->arguments,
		.size = min_u64(call->size, CALL_DATA_BYTES),
	};
	const struct handler *handler = call->kind < CALL_KINDS ? &handlers[call->kind] : NULL;

	memset((char *)call->data + request.size, 0, CALL_DATA_BYTES - request.size);
	call->size = 0;
	call->result = -ENOSYS;
	if (!handler)
		return;
	if (handler->traits & IN_KERNEL) {
		events_sweep(server, false);
		os_begin_call(server->os, caller.tid, handler->traits & AS_TASK);
	}
	request.event = event_find(server, call->arguments[0]);
	call->result =
		handler->traits & ON_EVENT && !request.event ? -EBADF : handler->answer(&request);
	if (handler->traits & IN_KERNEL)
		os_end_call(server->os);
	call->lockstep = server->lockstep.count != 0;
}
