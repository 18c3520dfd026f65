/* Answers the calls of call.h. They come from a program, so nothing in one is trusted. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sim/tools/client/recorder.h"
#include "sim/tools/exec/internal.h"

#define KNOWN_FLAGS (PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_FD_CLOEXEC)
#define SAMPLED_ON_REQUEST                                                          \
	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC)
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

static long hello(const struct served_call *request)
{
	const struct server *server = request->server;
	struct surroundings *answer = memset(request->call->data, 0, sizeof(*answer));

	answer->cpus = os_machine(server->os)->cpu_count;
	answer->holds_events = server->events && process_holds_events((pid_t)request->caller.pid);
	snprintf(answer->memory, sizeof(answer->memory), "/proc/%d/fd/%d", getpid(),
		 memory_descriptor(os_machine(server->os)->memory));
	memcpy(answer->folder, server->folder.path, sizeof(answer->folder));
	request->call->size = sizeof(*answer);
	return 0;
}

static bool is_dummy(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

/* The simulated kernel has no BPF, and perf would spend a second waiting for word of it. */
static bool wants_only_bpf(const struct perf_event_attr *attr)
{
	return is_dummy(attr) && attr->bpf_event &&
	       !(attr->mmap || attr->mmap2 || attr->comm || attr->task || attr->context_switch);
}

static long check_target(struct server *server, const struct perf_event_attr *attr, pid_t tid)
{
	if (tid == -1)
		return 0;
	if (tid < 0 || (kill(tid, 0) && errno == ESRCH))
		return -ESRCH;
	if (!os_knows_thread(server->os, (uint32_t)tid)) {
		if (process_descends_from_this(tid))
			return tracee_is_traced(tid) ? CALL_UNKNOWN_THREAD : -ESRCH;
		server_notice(server, "process %d is not the command's, so it cannot be observed",
			      tid);
		return -EPERM;
	}
	if (map_get(&server->native_threads, (uint64_t)tid) && !is_dummy(attr) &&
	    !tracee_is_traced(tid))
		server_notice(server,
			      "thread %d runs natively, as debuggers do, so no event sees it; "
			      "--set program.front_end=qemu emulates every process",
			      tid);
	return 0;
}

/* The consumer may be perf, which orders trace among the records by a guess at its time. */
static void allow_for_perfs_guess(struct server *server, uint64_t config, const char *filter)
{
	struct recorder_options options = { .config = config, .filter = filter };
	struct machine *machine = os_machine(server->os);

	machine->sim.settings.sched_rest =
		max_u64(machine->sim.settings.sched_rest,
			recorder_rest_needed(machine->sim.profile, &options));
}

/* Tools probe with opens that they expect to fail, so only what a user asked for gets a note. */
static void explain_open(struct server *server, const struct perf_event_attr *attr, int err)
{
	bool is_trace = attr->type == PT_PMU_TYPE;

	if (err && (is_trace || attr->sample_type & SAMPLED_ON_REQUEST))
		server_notice(server, "an event was refused: %s", os_refusal(server->os, err));
	else if (!err && is_trace && !attr->exclude_kernel)
		server_notice(server, "the kernel here is a stub whose code no decoder can find; "
				      "set exclude_kernel, as intel_pt//u does");
}

static int open_file(const struct served_call *request, pid_t tid,
		     const struct served_event *leader)
{
	const struct perf_event_attr *attr = (const void *)request->call->data;
	struct server *server = request->server;
	uint64_t flags = request->arguments[4];
	struct perf_file *file;
	int err = sys_perf_event_open(
		server->os,
		(struct open_request){
			attr, tid, (int)request->arguments[2],
			leader && !(flags & PERF_FLAG_FD_NO_GROUP) ? leader->file : NULL, NULL },
		&file);

	explain_open(server, attr, err);
	if (err)
		return err;
	if (leader && flags & PERF_FLAG_FD_OUTPUT &&
	    (err = sys_perf_ioctl(file, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)leader->file))) {
		sys_perf_close(file);
		return err;
	}
	if (attr->type == PT_PMU_TYPE)
		allow_for_perfs_guess(server, attr->config, NULL);
	return event_create(server, file, attr, request->caller.tid, (int)request->arguments[0]);
}

static long open_event(const struct served_call *request)
{
	const struct perf_event_attr *attr = (const void *)request->call->data;
	const struct served_event *leader = event_find(request->server, request->arguments[3]);
	pid_t tid = (pid_t)request->arguments[1];
	long err;

	if (request->arguments[4] & ~KNOWN_FLAGS)
		return -EINVAL;
	if (request->arguments[3] && !leader)
		return -EBADF;
	if (wants_only_bpf(attr))
		return -EOPNOTSUPP;
	if (!tid)
		tid = (pid_t)request->caller.tid;
	err = check_target(request->server, attr, tid);
	return err ? err : open_file(request, tid, leader);
}

static long control(const struct served_call *request)
{
	unsigned long command = request->arguments[1];
	uintptr_t argument = request->arguments[2];
	uint64_t *data = request->call->data;
	const struct served_event *target;

	switch (command) {
	case PERF_EVENT_IOC_ENABLE:
	case PERF_EVENT_IOC_DISABLE:
	case PERF_EVENT_IOC_RESET:
	case PERF_EVENT_IOC_REFRESH:
	case PERF_EVENT_IOC_PAUSE_OUTPUT:
		break;
	case PERF_EVENT_IOC_SET_OUTPUT:
		target = event_find(request->server, argument);
		if (argument && !target)
			return -EBADF;
		argument = target ? (uintptr_t)target->file : 0;
		break;
	case PERF_EVENT_IOC_PERIOD:
	case PERF_EVENT_IOC_ID:
		data[0] = argument;
		argument = (uintptr_t)data;
		request->call->size = sizeof(*data);
		break;
	case PERF_EVENT_IOC_SET_FILTER:
		((char *)data)[CALL_DATA_BYTES - 1] = '\0';
		argument = (uintptr_t)data;
		if (request->event->is_trace)
			allow_for_perfs_guess(request->server, request->event->config,
					      (char *)data);
		break;
	default:
		return -ENOTTY;
	}
	return sys_perf_ioctl(request->event->file, command, argument);
}

static long read_event(const struct served_call *request)
{
	long length = sys_perf_read(request->event->file, request->call->data,
				    min_u64(request->arguments[1], CALL_DATA_BYTES));

	request->call->size = length > 0 ? (uint32_t)length : 0;
	return length;
}

static long poll_events(const struct served_call *request)
{
	uint64_t *words = request->call->data;

	events_note_waiting(request->server, request->caller.tid);
	for (size_t i = 0; i < request->size / sizeof(*words); i++) {
		struct served_event *event = event_find(request->server, words[i]);

		words[i] = event ? (uint64_t)event_poll(event, request->caller.tid) : 0;
	}
	request->call->size = (uint32_t)request->size;
	return 0;
}

static long switch_events(const struct served_call *request)
{
	return sys_prctl(request->server->os, (int)request->arguments[0]);
}

static long map_ring(const struct served_call *request)
{
	const uint64_t *arguments = request->arguments;

	return ring_map(request->event, request->caller.pid, arguments[1],
			&(struct consumer_ring){ NULL, arguments[3], arguments[2], arguments[4] });
}

static long list_extents(const struct served_call *request)
{
	size_t count = ring_extents(request->server, request->caller.pid, request->arguments[0],
				    (struct extent *)request->call->data,
				    CALL_DATA_BYTES / sizeof(struct extent));

	request->call->size = (uint32_t)(count * sizeof(struct extent));
	return count ? 0 : -EINVAL;
}

static long unmap_rings(const struct served_call *request)
{
	rings_unmap(request->server, request->caller.pid, request->arguments[0],
		    request->arguments[1]);
	events_sweep(request->server, false);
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
		(uint32_t)(sizeof(*data) *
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

static long note_bypassed(const struct served_call *request)
{
	server_notice(request->server,
		      "process %u went for the PMU with a system call of its own, which cannot be "
		      "intercepted; a consumer must be linked dynamically, and use the C library's "
		      "syscall()",
		      request->caller.pid);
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
	[CALL_HELLO] = { hello, UNORDERED },
	[CALL_OPEN] = { open_event, IN_KERNEL | AS_TASK },
	[CALL_CLOSED] = { note_closed, IN_KERNEL },
	[CALL_IOCTL] = { control, IN_KERNEL | ON_EVENT },
	[CALL_READ] = { read_event, IN_KERNEL | ON_EVENT },
	[CALL_POLL] = { poll_events, UNORDERED },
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
	[CALL_BYPASSED] = { note_bypassed, UNORDERED },
};

/* A consumer makes these while it drains, which is what the simulator may be waiting for. */
static bool is_part_of_draining(const struct server *server, const struct call *call)
{
	const struct served_event *event = event_find(server, call->arguments[0]);
	uint32_t kind = call->kind;

	if (kind == CALL_READ)
		return event && event->is_trace;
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
		rings_sweep(server, false);
		events_sweep(server, false);
		os_begin_call(server->os, caller.tid, handler->traits & AS_TASK);
	}
	request.event = event_find(server, call->arguments[0]);
	call->result =
		handler->traits & ON_EVENT && !request.event ? -EBADF : handler->answer(&request);
	if (handler->traits & IN_KERNEL)
		os_end_call(server->os);
}
