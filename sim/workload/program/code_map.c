#include "sim/workload/program/code_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define USER_SPACE_END (UINT64_C(1) << 63)

enum selection {
	SELECT_CLIPPED,
	SELECT_WHOLE,
	SELECT_EXECUTABLE,
};

static void remember(struct code_map *map, struct span span)
{
	if (map->count == map->capacity) {
		size_t capacity = 2 * map->capacity + 16;
		struct span *spans = reallocarray(map->spans, capacity, sizeof(*spans));

		if (!spans)
			return;
		map->spans = spans;
		map->capacity = capacity;
	}
	map->spans[map->count++] = span;
}

static void forget(struct code_map *map, struct span gone)
{
	for (size_t i = map->count; i--;) {
		struct span span = map->spans[i];

		if (span.end <= gone.start || span.start >= gone.end)
			continue;
		map->spans[i] = map->spans[--map->count];
		if (span.start < gone.start)
			remember(map, (struct span){ span.start, gone.start });
		if (span.end > gone.end)
			remember(map, (struct span){ gone.end, span.end });
	}
}

static bool known(const struct code_map *map, struct span span)
{
	size_t i = 0;

	while (i < map->count && span.start < span.end) {
		if (map->spans[i].start <= span.start && span.start < map->spans[i].end) {
			span.start = map->spans[i].end;
			i = 0;
		} else {
			i++;
		}
	}
	return span.start >= span.end;
}

void code_map_clear(struct code_map *map)
{
	free(map->spans);
	*map = (struct code_map){ 0 };
}

void code_map_copy(struct code_map *to, const struct code_map *from)
{
	for (size_t i = 0; i < from->count; i++)
		remember(to, from->spans[i]);
}

static bool parse_area(char *line, struct area *area)
{
	char *cursor;
	int skipped = 0;

	area->span.start = strtoull(line, &cursor, 16);
	area->span.end = strtoull(cursor + 1, &cursor, 16);
	if (strlen(cursor) < sizeof(" rwxp "))
		return false;
	area->writable = cursor[2] == 'w';
	area->executable = cursor[3] == 'x';
	area->offset = strtoull(cursor + 5, &cursor, 16);
	cursor[strcspn(cursor, "\n")] = '\0';
	sscanf(cursor, " %*s %*s %n", &skipped);
	area->name = cursor + skipped;
	return true;
}

/* A deleted file or a memfd has a name that opens nothing, and so counts as anonymous. */
static bool has_file(const char *name)
{
	struct stat status;

	return !strcmp(name, "[vdso]") ||
	       (name[0] == '/' && !stat(name, &status) && S_ISREG(status.st_mode));
}

static void send_area(struct code_map *map, struct producer *producer, const struct area *area)
{
	struct request *request = &producer->channel->request;
	bool named = has_file(area->name);

	request->start = area->span.start;
	request->length = area->span.end - area->span.start;
	request->offset = named ? area->offset : 0;
	snprintf(request->text, sizeof(request->text), "%s", named ? area->name : "");
	producer_request(producer, REQUEST_MAP);
	forget(map, area->span);
	remember(map, area->span);
}

static struct span whole_pages(uint64_t start, uint64_t length)
{
	return (struct span){ start & -PAGE_BYTES,
			      (start + length + PAGE_BYTES - 1) & -PAGE_BYTES };
}

bool code_map_visit(pid_t tid, bool (*visit)(const struct area *area, void *context), void *context)
{
	char line[PATH_MAX + 128];
	struct area area;
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", tid);
	maps = fopen(line, "re");
	if (!maps)
		return false;
	while (fgets(line, sizeof(line), maps) && parse_area(line, &area) && visit(&area, context))
		continue;
	fclose(maps);
	return true;
}

struct scan {
	struct code_map *map;
	struct producer *producer;
	struct span span;
	enum selection selection;
};

static bool send_if_selected(const struct area *whole, void *context)
{
	const struct scan *scan = context;
	struct span span = scan->span;
	struct area area = *whole;

	if (area.span.start >= span.end)
		return false;
	if (area.span.end <= span.start ||
	    (scan->selection == SELECT_EXECUTABLE && !area.executable))
		return true;
	if (scan->selection == SELECT_CLIPPED) {
		area.offset += max_u64(span.start, area.span.start) - area.span.start;
		area.span.start = max_u64(span.start, area.span.start);
		area.span.end = min_u64(span.end, area.span.end);
	}
	if (!known(scan->map, area.span))
		send_area(scan->map, scan->producer, &area);
	return true;
}

static void scan(struct code_map *map, struct producer *producer, pid_t tid, struct span span,
		 enum selection selection)
{
	struct scan scan = { map, producer, whole_pages(span.start, span.end - span.start),
			     selection };

	/* Out of descriptors, perhaps. The code still runs, so it must have a mapping. */
	if (!code_map_visit(tid, send_if_selected, &scan) && selection != SELECT_EXECUTABLE)
		send_area(map, producer, &(struct area){ .span = scan.span, .name = "" });
}

void code_map_announce_copy(struct code_map *map, struct producer *producer, uint64_t start,
			    uint64_t length, const char *file)
{
	send_area(map, producer,
		  &(struct area){ .span = whole_pages(start, length), .name = file });
}

void code_map_announce(struct code_map *map, struct producer *producer, pid_t tid, struct span span)
{
	if (!known(map, span))
		scan(map, producer, tid, span, SELECT_CLIPPED);
}

void code_map_announce_executable(struct code_map *map, struct producer *producer, pid_t tid)
{
	scan(map, producer, tid, (struct span){ 0, USER_SPACE_END }, SELECT_EXECUTABLE);
}

void code_map_require(struct code_map *map, struct producer *producer, pid_t tid, struct span code)
{
	if (known(map, code))
		return;
	producer_mark(producer, RECORD_EVENT, code.start);
	scan(map, producer, tid, code, SELECT_WHOLE);
}

bool code_map_affected_by(int64_t number)
{
	return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
	       number == SYS_mprotect || number == SYS_pkey_mprotect;
}

void code_map_follow(struct code_map *map, struct producer *producer, pid_t tid,
		     const struct system_call *call, int64_t result)
{
	const uint64_t *arguments = call->arguments;
	struct span span;

	if (result < 0 || !code_map_affected_by(call->number))
		return;
	span = whole_pages(call->number == SYS_mmap ? (uint64_t)result : arguments[0],
			   arguments[1]);
	if (call->number != SYS_mprotect && call->number != SYS_pkey_mprotect)
		forget(map, span);
	if (call->number == SYS_mremap)
		forget(map, whole_pages((uint64_t)result, arguments[2]));
	else if (call->number != SYS_munmap && arguments[2] & PROT_EXEC)
		code_map_announce(map, producer, tid, span);
}
