/* perf_event_open(): what Linux refuses though the driver could do it, and the notes that are owed.
 */
#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "sim/tools/client/recorder.h"
#include "sim/tools/exec/internal.h"

#define KNOWN_FLAGS \
	(PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC)

#define RAW_BRANCHES 0xc4

/*
 * Decoders tell whose trace is whose by the times of switches. So each needs a nanosecond of its
 * own, and in the trace of a CPU a timing packet, as it has on a real machine.
 */
#define SWITCH_CYCLES	     16
#define TRACED_SWITCH_CYCLES 4096

struct opening {
	struct server *server;
	struct thread_id caller;
	const struct perf_event_attr *attr;
	pid_t target;
	int cpu;
	struct served_event *leader, *output;
};

bool have_same_clock(const struct perf_event_attr *first, const struct perf_event_attr *second)
{
	return first->use_clockid == second->use_clockid &&
	       (!first->use_clockid || first->clockid == second->clockid);
}

bool asks_for_bts(const struct perf_event_attr *attr, uint64_t period)
{
	return !attr->freq && period == 1 &&
	       counts(attr, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, RAW_BRANCHES);
}

/* The consumer may be perf, which orders trace among the records by a guess at its time. */
void allow_for_perfs_guess(struct server *server, uint64_t config, const char *filter)
{
	struct recorder_options options = { .config = config, .filter = filter };
	struct machine *machine = os_machine(server->os);

	machine->sim.settings.sched_rest =
		max_u64(machine->sim.settings.sched_rest,
			recorder_rest_needed(machine->sim.profile, &options));
}

static int lack(const struct opening *opening, int err, const char *what)
{
	server_limit(opening->server, "an event was refused: %s", what);
	return err;
}

/* There is no BPF, and perf would spend a second waiting for word of it on such an event. */
static bool is_perfs_watch_for_bpf(const struct opening *opening)
{
	const struct perf_event_attr *attr = opening->attr;

	return is_dummy(attr) && attr->bpf_event && opening->target == -1 && attr->watermark &&
	       !(attr->mmap || attr->mmap2 || attr->comm || attr->task || attr->context_switch);
}

static int check_attr(const struct opening *opening)
{
	const struct perf_event_attr *attr = opening->attr;

	if (is_perfs_watch_for_bpf(opening))
		return -EOPNOTSUPP;
	if (attr->namespaces)
		return lack(opening, -EOPNOTSUPP, "there are no records of namespaces");
	if (attr->exclude_host && is_counter(attr))
		return lack(opening, -EOPNOTSUPP, "there is no guest for exclude_host to leave");
	if (asks_for_bts(attr, attr->sample_period))
		return lack(opening, -EOPNOTSUPP,
			    "a period of one branch means the Branch Trace Store, which has no "
			    "driver here");
	return 0;
}

static bool runs_natively(const struct opening *opening, pid_t tid)
{
	return map_get(&opening->server->native_threads, (uint64_t)tid);
}

static bool is_emulators_own(const struct opening *opening, pid_t unknown_tid)
{
	pid_t pid = tracee_status_id(unknown_tid, "Tgid:");

	return os_knows_thread(opening->server->os, (uint32_t)pid) &&
	       !runs_natively(opening, pid) && !tracee_is_traced(unknown_tid);
}

static int check_target(const struct opening *opening)
{
	struct server *server = opening->server;
	pid_t tid = opening->target;

	if (tid == -1)
		return 0;
	if (tid < 0 || (kill(tid, 0) && errno == ESRCH))
		return -ESRCH;
	if (!os_knows_thread(server->os, (uint32_t)tid)) {
		if (is_emulators_own(opening, tid))
			return lack(
				opening, -ESRCH,
				"/proc/PID/task also lists a thread of the emulator's, so name the "
				"program's threads, as with perf's -t in place of -p");
		if (process_descends_from_this(tid))
			return tracee_is_traced(tid) ? CALL_UNKNOWN_THREAD : -ESRCH;
		server_limit(server, "process %d is not the command's, so it cannot be observed",
			     tid);
		return -EPERM;
	}
	if (runs_natively(opening, tid) && !is_dummy(opening->attr) &&
	    tracee_status_id(tid, "Tgid:") == (pid_t)opening->caller.pid)
		return lack(
			opening, -EOPNOTSUPP,
			"a debugger, and what it runs, cannot observe itself, as it is not emulated");
	return 0;
}

static int check_company(const struct opening *opening)
{
	const struct perf_event_attr *attr = opening->attr;
	const struct served_event *leader = opening->leader, *output = opening->output;

	if (leader && ((opening->target != -1 && leader->attr.inherit != attr->inherit) ||
		       !have_same_clock(&leader->attr, attr)))
		return -EINVAL;
	if (output && (!perf_file_has_ring(output->file) || !have_same_clock(&output->attr, attr)))
		return -EINVAL;
	/* Traces of tasks and of CPUs would compete wherever they met. */
	for (const struct served_event *other = opening->server->events; is_trace(attr) && other;
	     other = other->next)
		if (is_trace(&other->attr) && (other->target == -1) != (opening->target == -1))
			return -EBUSY;
	return 0;
}

/* Tools probe with opens that they expect to fail, so what Linux refuses too gets no note. */
static void explain_refusal(const struct opening *opening, int err)
{
	const char *why = os_refusal(opening->server->os, err);

	if (err == -ENOENT || err == -EOPNOTSUPP)
		lack(opening, err, why);
	else if (is_trace(opening->attr))
		server_notice(opening->server, "an event was refused: %s", why);
}

static void explain_differences(const struct opening *opening)
{
	const struct perf_event_attr *attr = opening->attr;
	struct server *server = opening->server;

	if (is_trace(attr) && !attr->exclude_kernel)
		server_limit(server, "the kernel here is a stub whose code no decoder can find, so "
				     "set exclude_kernel, as intel_pt//u does");
	if (is_counter(attr) && !attr->exclude_kernel)
		server_limit(server,
			     "the kernel here is a stub, so only counts with exclude_kernel, "
			     "as in instructions:u, are true");
	if ((is_trace(attr) || is_counter(attr)) && attr->exclude_kernel && attr->exclude_user)
		server_limit(server, "an event that excludes both modes sees no instruction");
	if (is_trace(attr) && attr->pinned && !attr->disabled)
		server_limit(
			server,
			"a pinned trace waits here for its AUX area, where Linux would put it in the error state");
	if (attr->inherit_stat)
		server_limit(server,
			     "inherit_stat gives READ records, which Linux 6.12 fails to write");
	if (attr->use_clockid)
		server_limit(server, "records have the simulated time, whatever their clockid");
	if (attr->mmap_data)
		server_limit(server,
			     "only executable mappings are recorded, in spite of mmap_data");
	if (attr->precise_ip && is_counter(attr) && attr->sample_type & PERF_SAMPLE_RAW)
		server_limit(server, "the raw data of a precise sample is its PEBS record");
}

static int open_file(const struct opening *opening, struct perf_file **file)
{
	struct perf_file *leader = opening->leader ? opening->leader->file : NULL;
	int err = sys_perf_event_open(
		opening->server->os,
		(struct open_request){ opening->attr, opening->target, opening->cpu, leader, NULL },
		file);

	if (err) {
		explain_refusal(opening, err);
		return err;
	}
	opening->server->redirects |= opening->output != NULL;
	if (opening->output)
		err = sys_perf_ioctl(*file, PERF_EVENT_IOC_SET_OUTPUT,
				     (uintptr_t)opening->output->file);
	if (err)
		sys_perf_close(*file);
	return err;
}

/* The command's processes are all that run here, so an event on their cgroup is one on a CPU. */
static int widen_cgroup(struct opening *opening)
{
	int err = opening->target == -1 || opening->cpu == -1
			  ? -EINVAL
			  : process_check_cgroup(opening->caller, opening->target);

	opening->target = -1;
	return err == -EOPNOTSUPP
		       ? lack(opening, err, "only the caller's own cgroup can be observed")
		       : err;
}

static int read_arguments(struct opening *opening, const uint64_t *arguments)
{
	struct served_event *other = event_find(opening->server, arguments[3]);
	uint64_t flags = arguments[4];

	opening->target = (pid_t)arguments[1];
	opening->cpu = (int)arguments[2];
	opening->leader = flags & PERF_FLAG_FD_NO_GROUP ? NULL : other;
	opening->output = flags & PERF_FLAG_FD_OUTPUT ? other : NULL;
	if (flags & ~KNOWN_FLAGS)
		return -EINVAL;
	if (arguments[3] && !other)
		return -EBADF;
	if (flags & PERF_FLAG_PID_CGROUP)
		return widen_cgroup(opening);
	if (!opening->target)
		opening->target = (pid_t)opening->caller.tid;
	return 0;
}

/* Linux moves a group to the counters when its first one joins, and each event starts as it was
 * opened. */
static void join_group(struct served_event *event, struct served_event *leader)
{
	event->leader = leader->key;
	if (!is_counter(&event->attr) || leader->has_counter)
		return;
	leader->has_counter = true;
	for (const struct served_event *other = event->next; other; other = other->next)
		if ((other == leader || other->leader == leader->key) &&
		    perf_file_is_enabled(other->file) == other->attr.disabled)
			sys_perf_ioctl(other->file,
				       other->attr.disabled ? PERF_EVENT_IOC_DISABLE
							    : PERF_EVENT_IOC_ENABLE,
				       0);
}

long server_open(struct server *server, struct thread_id caller, const uint64_t *arguments,
		 const struct perf_event_attr *attr)
{
	struct opening opening = { .server = server, .caller = caller, .attr = attr };
	struct served_event *event;
	struct perf_file *file;
	int err = read_arguments(&opening, arguments);

	if (!err)
		err = check_target(&opening);
	if (!err)
		err = check_company(&opening);
	if (!err)
		err = check_attr(&opening);
	if (!err)
		err = open_file(&opening, &file);
	if (!err)
		err = event_create(server, file, caller.tid, (int)arguments[0], &event);
	if (err)
		return err;
	event->attr = *attr;
	event->target = opening.target;
	event->unseen =
		!is_dummy(attr) &&
		runs_natively(&opening, opening.target == -1 ? (pid_t)caller.tid : opening.target);
	event->native_runs = server->native_runs;
	event->has_counter = is_counter(attr);
	if (opening.leader)
		join_group(event, opening.leader);
	if (is_trace(attr))
		allow_for_perfs_guess(server, attr->config, NULL);
	if (attr->context_switch || (is_trace(attr) && opening.target == -1))
		os_slow_switches(server->os, is_trace(attr) ? TRACED_SWITCH_CYCLES : SWITCH_CYCLES);
	explain_differences(&opening);
	return 0;
}
