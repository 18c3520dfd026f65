#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/base/locate.h"
#include "sim/tools/exec/internal.h"
#include "sim/tools/exec/sysfs.h"

#define LIBRARY		 "topasim-preload.so"
#define DEBUGGER_LIBRARY "topasim-debugger.so"
#define CHORES_MS	 20
#define LINGER_MS	 1000

void server_notice(struct server *server, const char *format, ...)
{
	struct error notice;
	va_list args;

	va_start(args, format);
	vsnprintf(notice.text, sizeof(notice.text), format, args);
	va_end(args);
	if (server->options.notice && strcmp(notice.text, server->last_notice.text) != 0)
		server->options.notice(server->options.context, notice.text);
	server->last_notice = notice;
}

static void sweep(struct server *server, bool all)
{
	rings_sweep(server, all);
	events_sweep(server, all);
	streams_sweep(server, all);
}

static void do_chores(struct server *server)
{
	uint64_t now = host_milliseconds();

	if (now < server->next_chores)
		return;
	server->next_chores = now + CHORES_MS;
	sweep(server, false);
	os_find_sleepers(server->os, &server->sleepers);
}

void server_exchange_positions(struct server *server)
{
	for (struct event *event = server->events; event; event = event->next) {
		ring_show_heads(event);
		ring_take_tails(event);
	}
}

static int note_exec(struct server *server, const struct workload_item *item)
{
	uint32_t tid = item->thread.tid;

	rings_unmap(server, item->thread.pid, 0, UINT64_MAX);
	if (!item->exec.native)
		return 0;
	if (os_is_watched(server->os, tid))
		server_notice(server, "%s can use ptrace, so it runs natively and no event sees it",
			      item->exec.name);
	return map_put(&server->native_threads, tid, 1) ? 0 : -ENOMEM;
}

/* Makes a pause of each item that is not for the kernel. */
static int take_item(struct server *server, struct workload_item *item)
{
	uint32_t tid = item->thread.tid;
	int err = 0;

	switch (item->kind) {
	case WORKLOAD_RUN:
		if (os_is_followed(server->os, tid))
			return 0;
		os_skip_code(server->os, tid);
		break;
	case WORKLOAD_CALL:
		server_answer(server, item->thread, item->call);
		server_exchange_positions(server);
		break;
	case WORKLOAD_JOIN:
		err = map_put(&server->native_threads, tid, 1)
			      ? os_adopt_thread(server->os, item->thread)
			      : -ENOMEM;
		break;
	case WORKLOAD_EXEC:
		return note_exec(server, item);
	case WORKLOAD_EXIT:
		map_remove(&server->native_threads, tid);
		return 0;
	default:
		return 0;
	}
	item->kind = WORKLOAD_PAUSE;
	return err;
}

static int server_next(struct workload *workload, struct workload_item *item, struct error *error)
{
	struct server *server = (struct server *)workload;
	int err;

	/* First, since the thread that the last item stopped goes on in workload_next(). */
	do_chores(server);
	server_exchange_positions(server);
	err = workload_next(server->program, item, error);
	if (err)
		return err;
	server_exchange_positions(server);
	return take_item(server, item) ? error_set(error, -ENOMEM, "out of memory") : 0;
}

static void server_signal(struct workload *workload, int signal)
{
	workload_signal(((struct server *)workload)->program, signal);
}

static void server_close(struct workload *workload)
{
	struct server *server = (struct server *)workload;

	workload_close(server->program);
	folder_remove(&server->folder);
	for (size_t i = 0; i < COUNT_OF(server->library_fds); i++)
		if (server->library_fds[i] >= 0)
			close(server->library_fds[i]);
	map_free(&server->native_threads);
	deque_free(&server->mappings);
	free(server);
}

void server_stop(struct workload *workload)
{
	if (workload)
		sweep((struct server *)workload, true);
}

/* LD_PRELOAD and qemu's options cannot quote, so an awkward path goes by a descriptor. */
static int find_library(const char *name, char *path, int *fd, struct error *error)
{
	if (!locate_companion(name, path))
		return error_set(error, -ENOTSUP,
				 "%s is neither beside this program nor in ../lib/topasim", name);
	if (!strpbrk(path, " :,$"))
		return 0;
	*fd = open(path, O_RDONLY | O_CLOEXEC);
	if (*fd < 0)
		return error_set(error, -ENOTSUP, "cannot open %s: %s", path, strerror(errno));
	snprintf(path, PATH_MAX, "/proc/%d/fd/%d", getpid(), *fd);
	return 0;
}

static int prepare_interception(struct server *server, struct error *error)
{
	struct interception *interception = &server->interception;
	struct cpu_name name = cpu_name_of(os_machine(server->os)->sim.profile);
	int err;

	if (server->options.front_end == FRONT_END_STEP)
		return error_set(error, -EINVAL,
				 "exec needs qemu, so program.front_end must be auto or qemu");
	snprintf(interception->cpu, sizeof(interception->cpu),
		 "max,vendor=GenuineIntel,family=%u,model=%u,stepping=%u", name.family, name.model,
		 name.stepping);
	err = find_library(LIBRARY, interception->library, &server->library_fds[0], error);
	if (!err && server->options.front_end == FRONT_END_AUTO)
		err = find_library(DEBUGGER_LIBRARY, interception->debugger_library,
				   &server->library_fds[1], error);
	server->options.front_end = FRONT_END_QEMU;
	server->options.interception = interception;
	server->options.gate = (struct gate){ server_holds, server_may_overtake, server };
	server->options.linger_ms = LINGER_MS;
	return err;
}

/* Each event of every process takes one of this process's descriptors. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int server_start(struct os *os, const struct program_options *options, struct workload **workload,
		 struct error *error)
{
	static const struct workload_ops ops = { server_next, server_signal, server_close };
	struct server *server = calloc(1, sizeof(*server));
	int err;

	if (!server)
		return error_set(error, -ENOMEM, "out of memory");
	server->workload.ops = &ops;
	server->os = os;
	server->options = *options;
	server->library_fds[0] = server->library_fds[1] = -1;
	server->mappings = DEQUE_OF(struct mapping);
	err = prepare_interception(server, error);
	if (!err)
		err = folder_create(&server->folder, error);
	if (!err)
		err = sysfs_write(server->folder.path, os_machine(os), error);
	if (!err)
		err = program_open(&server->options, &server->program, error);
	if (err) {
		server_close(&server->workload);
		return err;
	}
	raise_descriptor_limit();
	*workload = &server->workload;
	return os_attach_workload(os, *workload, error);
}
