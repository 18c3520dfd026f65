#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "sim/base/host_time.h"
#include "sim/base/locate.h"
#include "sim/tools/exec/internal.h"
#include "sim/tools/exec/sysfs.h"

#define LIBRARY		 "topasim-preload.so"
#define DEBUGGER_LIBRARY "topasim-debugger.so"
#define HOUSEKEEPING_MS	 20
#define LINGER_MS	 1000

static void give_notice(struct server *server, const char *ending, const char *format, va_list args)
{
	struct error notice;
	uint64_t hash;

	vsnprintf(notice.text, sizeof(notice.text) - strlen(ending), format, args);
	memcpy(notice.text + strlen(notice.text), ending, strlen(ending) + 1);
	hash = crc32(0, (const Bytef *)notice.text, (uInt)strlen(notice.text));
	if (!server->options.notice || map_get(&server->notices, hash))
		return;
	map_put(&server->notices, hash, 1);
	server->options.notice(server->options.context, notice.text);
}

void server_notice(struct server *server, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_notice(server, "", format, args);
	va_end(args);
}

void server_limit(struct server *server, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_notice(server, "; topasim boot runs Linux itself", format, args);
	va_end(args);
}

static void sweep(struct server *server, bool all)
{
	if (all)
		rings_unmap_all(server);
	events_sweep(server, all);
	streams_sweep(server, all);
}

static void do_housekeeping(struct server *server)
{
	uint64_t now = host_milliseconds();

	if (now < server->next_housekeeping)
		return;
	server->next_housekeeping = now + HOUSEKEEPING_MS;
	sweep(server, false);
	os_find_sleepers(server->os, &server->sleepers);
}

void server_exchange_positions(struct server *server)
{
	for (size_t i = 0; i < server->mappings.count; i++) {
		ring_show_heads(mapping_at(server, i)->event);
		ring_take_tails(mapping_at(server, i)->event);
	}
}

static int note_exec(struct server *server, const struct workload_item *item)
{
	uint32_t tid = item->thread.tid;

	rings_unmap(server, item->thread.pid, 0, UINT64_MAX);
	if (!item->exec.native)
		return 0;
	if (os_is_watched(server->os, tid) && !tracee_is_traced((pid_t)tid))
		server_limit(server, "%s is a debugger, so it runs natively and no event sees it",
			     item->exec.name);
	return map_put(&server->native_threads, tid, 1) ? 0 : -ENOMEM;
}

/* Returns whether the kernel is to have the item, or -ENOMEM. */
static int take_item(struct server *server, const struct workload_item *item)
{
	uint32_t tid = item->thread.tid;

	switch (item->kind) {
	case WORKLOAD_RUN:
		server->native_runs += map_get(&server->native_threads, tid);
		if (os_is_followed(server->os, tid))
			return true;
		os_skip_code(server->os, tid);
		return false;
	case WORKLOAD_CALL:
		server_answer(server, item->thread, item->call);
		server_exchange_positions(server);
		return false;
	case WORKLOAD_JOIN:
		return map_put(&server->native_threads, tid, 1)
			       ? os_adopt_thread(server->os, item->thread)
			       : -ENOMEM;
	case WORKLOAD_EXEC:
		return note_exec(server, item) ? -ENOMEM : true;
	case WORKLOAD_EXIT:
		map_remove(&server->native_threads, tid);
		return true;
	default:
		return item->kind != WORKLOAD_PAUSE;
	}
}

int server_step(struct server *server, struct error *error)
{
	struct workload_item item;
	int result;

	/* First, since the thread that the last item stopped goes on in workload_next(). */
	do_housekeeping(server);
	server_exchange_positions(server);
	result = workload_next(server->program, &item, error);
	if (result)
		return result;
	server_exchange_positions(server);
	result = take_item(server, &item);
	if (result < 0)
		return error_set(error, result, "out of memory");
	if (!result)
		return os_machine(server->os)->sim.halted ? OS_DONE : OS_WAITING;
	result = os_run_item(server->os, &item, error);
	if (item.kind == WORKLOAD_EXIT && !os_count_threads(server->os, item.thread.pid))
		rings_unmap(server, item.thread.pid, 0, UINT64_MAX);
	return result;
}

void server_signal(struct server *server, int signal)
{
	workload_signal(server->program, signal);
}

void server_stop(struct server *server)
{
	if (server)
		sweep(server, true);
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	workload_close(server->program);
	folder_remove(&server->folder);
	for (size_t i = 0; i < COUNT_OF(server->library_fds); i++)
		if (server->library_fds[i] >= 0)
			close(server->library_fds[i]);
	map_free(&server->native_threads);
	map_free(&server->notices);
	deque_free(&server->mappings);
	free(server);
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

/* Paths are compared with the folder's, so it must have no link in it. */
static int describe_surroundings(struct server *server, struct error *error)
{
	struct surroundings *surroundings = &server->interception.surroundings;
	const struct machine *machine = os_machine(server->os);
	char folder[PATH_MAX];

	surroundings->cpus = machine->cpu_count;
	snprintf(surroundings->memory, sizeof(surroundings->memory), "/proc/%d/fd/%d", getpid(),
		 memory_descriptor(machine->memory));
	if (!realpath(server->folder.path, folder) ||
	    strlen(folder) >= sizeof(surroundings->folder))
		return error_set(error, -ENAMETOOLONG, "TMPDIR has too long a path");
	memcpy(surroundings->folder, folder, strlen(folder) + 1);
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
	err = describe_surroundings(server, error);
	if (err)
		return err;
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

int server_start(struct os *os, const struct program_options *options, struct server **result,
		 struct error *error)
{
	struct server *server = *result = calloc(1, sizeof(*server));
	int err;

	if (!server)
		return error_set(error, -ENOMEM, "out of memory");
	server->os = os;
	server->options = *options;
	server->library_fds[0] = server->library_fds[1] = -1;
	server->mappings = DEQUE_OF(struct ring_mapping);
	err = folder_create(&server->folder, error);
	if (!err)
		err = prepare_interception(server, error);
	if (!err)
		err = sysfs_write(server->folder.path, os_machine(os), error);
	if (!err)
		err = program_open(&server->options, &server->program, error);
	if (err)
		return err;
	raise_descriptor_limit();
	/* A program that cannot start says so in place of its first item. */
	while ((err = server_step(server, error)) == OS_WAITING)
		continue;
	return err < 0 ? err : 0;
}
