/*
 * selftrace WAIT [BUG]: traces its main thread while a collector thread drains a small ring,
 * decodes the copy with libipt, and compares the path with the one that it took. WAIT is poll,
 * ppoll, select or epoll. BUG is miscount, short-copy or wrapped-tail.
 */
#include <intel-pt.h>
#include <link.h>
#include <pthread.h>

#include "tb/programs/perf_user.h"

#define RING_BYTES (4 * PAGE)
#define TURNS	   25000

static const char *method, *bug;
static struct trace trace;
static int stop[2];
static uint8_t copy[1 << 22];
static uint64_t copied, position;
static bool path[TURNS];
static volatile unsigned sink;

static NOINLINE void left(void)
{
	sink += 1;
}

static NOINLINE void right(void)
{
	sink ^= 5;
}

static void (*volatile const turn[])(void) = { right, left };

static NOINLINE void wander(void)
{
	uint32_t state = 1;

	for (int i = 0; i < TURNS; i++) {
		state = state * 1664525 + 1013904223;
		path[i] = state >> 31;
		turn[path[i]]();
	}
}

static void drain(void)
{
	uint64_t head = trace.control->aux_head, count = head - position;
	uint64_t start = position % RING_BYTES, first = RING_BYTES - start;
	unsigned truncated = 0;

	REQUIRE(copied + count + 2 * RING_BYTES < sizeof(copy));
	memcpy(copy + copied, trace.aux + start, count < first ? count : first);
	if (count >= first) {
		memcpy(copy + copied + first, trace.aux, count - first);
		if (!strcmp(bug, "miscount"))
			count += RING_BYTES;
		if (!strcmp(bug, "short-copy"))
			count = first;
	}
	copied += count;
	position = head;
	trace.control->aux_tail = strcmp(bug, "wrapped-tail") ? head : head % RING_BYTES;
	take_records(&trace, PERF_RECORD_AUX, &truncated);
	REQUIRE(!truncated);
}

static void *collect(void *unused)
{
	uint64_t count;

	while (wait_by(method, trace.fd, stop[0])) {
		REQUIRE(read(trace.fd, &count, sizeof(count)) == sizeof(count));
		drain();
	}
	drain();
	return unused;
}

static int add_object(struct dl_phdr_info *object, size_t size, void *image)
{
	char *file = realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", NULL);

	(void)size;
	for (int i = 0; file && i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			REQUIRE(!pt_image_add_file(image, file, segment->p_offset,
						   segment->p_filesz, NULL,
						   object->dlpi_addr + segment->p_vaddr));
	}
	free(file);
	return 0;
}

static void check_path(void)
{
	struct pt_config config = { .size = sizeof(config), .begin = copy, .end = copy + copied };
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
	int status, turns = 0;
	struct pt_event event;
	struct pt_insn insn;

	REQUIRE(decoder != NULL);
	dl_iterate_phdr(add_object, pt_insn_get_image(decoder));
	for (status = pt_insn_sync_forward(decoder); status >= 0;) {
		if (status & pts_event_pending) {
			status = pt_insn_event(decoder, &event, sizeof(event));
			continue;
		}
		status = pt_insn_next(decoder, &insn, sizeof(insn));
		if (status >= 0 && (insn.ip == (uintptr_t)left || insn.ip == (uintptr_t)right))
			REQUIRE(turns < TURNS && path[turns++] == (insn.ip == (uintptr_t)left));
	}
	REQUIRE(status == -pte_eos && turns == TURNS);
	pt_insn_free_decoder(decoder);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = trace_attr();
	pthread_t collector;

	REQUIRE(argc > 1 && !pipe(stop));
	method = argv[1];
	bug = argc > 2 ? argv[2] : "";
	attr.aux_watermark = PAGE;
	trace = map_trace(open_event(attr, 0), 8, RING_BYTES, PROT_READ | PROT_WRITE);
	REQUIRE(!pthread_create(&collector, NULL, collect, NULL));
	switch_event(trace.fd, true);
	wander();
	switch_event(trace.fd, false);
	close(stop[1]);
	REQUIRE(!pthread_join(collector, NULL));
	check_path();
	return 0;
}
