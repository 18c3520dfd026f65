/*
 * /proc/PID/maps of an emulated process, from which perf learns of code that was mapped before its
 * events. The host lists that code as data, since only qemu reads it, and lists qemu's as code.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "driver/perf/perf.h"
#include "sim/tools/exec/internal.h"

#define NAME_COLUMN 73

struct listing {
	FILE *out;
	struct deque code; /* struct perf_mapping, sorted. Some of it may have been unmapped */
};

/* Writes the part of @area up to @end, and leaves the rest. @code may be NULL. */
static void put_part(FILE *out, struct area *area, uint64_t end, const struct perf_mapping *code)
{
	const struct mapping_traits *traits = &area->traits;
	bool is_copy = code && code->path && !area->name[0];
	const char *name = is_copy ? code->path : area->name;
	uint64_t start = area->span.start;
	int width = fprintf(
		out, "%08" PRIx64 "-%08" PRIx64 " %c%c%c%c %08" PRIx64 " %02x:%02x %" PRIu64 " ",
		start, end, traits->protection & PROT_READ ? 'r' : '-',
		traits->protection & PROT_WRITE ? 'w' : '-', code ? 'x' : '-',
		traits->shared ? 's' : 'p',
		is_copy ? code->offset + start - code->start : area->offset, major(traits->device),
		minor(traits->device), traits->inode);

	fprintf(out, "%*s%s\n", name[0] && width < NAME_COLUMN ? NAME_COLUMN - width : 0, "", name);
	area->offset += traits->inode ? end - start : 0;
	area->span.start = end;
}

static int by_start(const void *first, const void *second)
{
	uint64_t a = ((const struct perf_mapping *)first)->start;
	uint64_t b = ((const struct perf_mapping *)second)->start;

	return (a > b) - (a < b);
}

static bool put_area(const struct area *whole, void *context)
{
	struct listing *listing = context;
	struct area area = *whole;

	while (listing->code.count && area.span.start < area.span.end) {
		const struct perf_mapping *next = deque_at(&listing->code, 0);
		uint64_t end = min_u64(next->start + next->length, area.span.end);

		if (next->start >= area.span.end)
			break;
		if (end <= area.span.start ||
		    (area.name[0] && next->path && strcmp(area.name, next->path) != 0))
			deque_drop(&listing->code, 1);
		else if (next->start > area.span.start)
			put_part(listing->out, &area, next->start, NULL);
		else
			put_part(listing->out, &area, end, next);
	}
	if (area.span.start < area.span.end)
		put_part(listing->out, &area, area.span.end, NULL);
	return true;
}

static bool list_code(const struct server *server, uint32_t tid, struct deque *code)
{
	struct perf_mapping mapping;

	for (size_t i = 0; os_thread_mapping(server->os, tid, i, &mapping); i++)
		if (!deque_append(code, &mapping, 1))
			return false;
	if (code->count)
		qsort(deque_at(code, 0), code->count, sizeof(mapping), by_start);
	return true;
}

int maps_write(const struct server *server, uint32_t tid, const char *path)
{
	struct listing listing = { NULL, DEQUE_OF(struct perf_mapping) };
	int err = 0;

	if (!os_knows_thread(server->os, tid) || map_get(&server->native_threads, tid))
		return -ESRCH;
	listing.out = fopen(path, "we");
	if (!listing.out)
		return -errno;
	if (!list_code(server, tid, &listing.code) ||
	    !code_map_visit((pid_t)tid, put_area, &listing))
		err = -ENOMEM;
	if (fclose(listing.out) && !err)
		err = -errno;
	deque_free(&listing.code);
	return err;
}
