/* Mapping rings, and each field of the control page. */
#include <x86intrin.h>

#include "tb/conformance/conformance.h"

static long map(int fd, size_t length, int protection, int flags, size_t offset)
{
	return kernel(SYS_mmap, 0, (long)length, protection, flags, fd, (long)offset);
}

static const char *try_map(int fd, size_t length, int protection, int flags, size_t offset)
{
	long address = map(fd, length, protection, flags, offset);

	if (address > 0)
		munmap((void *)address, length);
	return success(address);
}

static void data_rings(void)
{
	static const size_t lengths[] = { 0, 1, PAGE, PAGE + 1, 3 * PAGE, 4 * PAGE, 5 * PAGE };
	int fd = open_own(DUMMY()), other = open_own(DUMMY());

	for (size_t i = 0; i < COUNT_OF(lengths); i++)
		say("%zu bytes: %s", lengths[i],
		    try_map(fd, lengths[i], READ_WRITE, MAP_SHARED, 0));
	for (int protection = 0; protection <= READ_WRITE; protection++)
		say("protection %d: %s", protection, try_map(fd, PAGE, protection, MAP_SHARED, 0));
	say("private: %s", try_map(fd, PAGE, PROT_READ, MAP_PRIVATE, 0));
	say("populated: %s", try_map(fd, PAGE, PROT_READ, MAP_SHARED | MAP_POPULATE, 0));
	say("at an offset: %s", try_map(fd, PAGE, PROT_READ, MAP_SHARED, PAGE));
	say("at an odd offset: %s", try_map(fd, PAGE, PROT_READ, MAP_SHARED, 1));
	say("inherited: %s",
	    try_map(open_own(DUMMY(.inherit = 1)), PAGE, PROT_READ, MAP_SHARED, 0));
	map_ring(fd, 1)->data_tail = 8;
	SAY(map_ring(fd, 1)->data_tail);
	REQUIRE(!IOCTL(other, SET_OUTPUT, fd));
	SAY(map_ring(other, 1)->data_tail);
	say("again, larger: %s", try_map(fd, 3 * PAGE, READ_WRITE, MAP_SHARED, 0));
}

static const char *try_aux(int fd, control_page *page, size_t offset, size_t size)
{
	page->aux_offset = offset * PAGE;
	page->aux_size = size * PAGE;
	return try_map(fd, size * PAGE, READ_WRITE, MAP_SHARED, offset * PAGE);
}

static void aux_areas(void)
{
	int fd = open_own(TRACE(.disabled = 1)), dummy = open_own(DUMMY());
	control_page *page = map_ring(fd, 1);

	for (size_t offset = 1; offset < 4; offset++)
		for (size_t size = 1; size <= 4; size++)
			say("%zu pages at %zu: %s", size, offset, try_aux(fd, page, offset, size));
	say("not as announced: %s", try_map(fd, PAGE, READ_WRITE, MAP_SHARED, 3 * PAGE));
	say("no trace: %s", try_aux(dummy, map_ring(dummy, 1), 2, 1));
	REQUIRE(map(fd, 4 * PAGE, READ_WRITE, MAP_SHARED, 3 * PAGE) > 0);
	say("again: %s", try_aux(fd, page, 3, 4));
	say("again, smaller: %s", try_aux(fd, page, 3, 2));
}

/* A ring that is still mapped keeps its size. */
static void ways_to_unmap(void)
{
	int fd = open_own(DUMMY());
	char *ring = (char *)map_ring(fd, 2);

	SAY_CALL(mremap(ring, 3 * PAGE, 5 * PAGE, MREMAP_MAYMOVE));
	SAY_CALL(munmap(ring + PAGE, PAGE));
	if (!fork())
		_exit(msync(ring, PAGE, MS_ASYNC) ? errno : 0);
	wait(&fd);
	say("in a child: %s", outcome(-WEXITSTATUS(fd)));
	fd = open_own(DUMMY());
	ring = (char *)map_ring(fd, 2);
	REQUIRE(mmap(ring, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		ring);
	say("after being mapped over: %s", try_map(fd, PAGE, PROT_READ, MAP_SHARED, 0));
}

static void fixed_fields(void)
{
	struct perf_event_attr *attrs[] = { INSTRUCTIONS(.disabled = 1), DUMMY(),
					    TRACE(.disabled = 1),
					    DUMMY(.use_clockid = 1, .clockid = CLOCK_MONOTONIC) };

	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		control_page *page = map_ring(open_own(attrs[i]), 2);

		say("%zu versions: %u %u", i, page->version, page->compat_version);
		say("%zu sizes: %u %llu %llu %u", i, page->size, page->data_offset, page->data_size,
		    page->pmc_width);
		say("%zu positions: %llu %llu %llu %llu %llu %llu", i, page->data_head,
		    page->data_tail, page->aux_head, page->aux_tail, page->aux_offset,
		    page->aux_size);
		say("%zu capabilities: %#llx", i, page->capabilities & ~UINT64_C(4));
		say("%zu clock: %d %llu %llu", i, page->time_mult && page->time_shift,
		    page->time_cycles, page->time_mask);
		say("%zu count: %u %lld, lock %d", i, page->index, page->offset,
		    page->lock && page->lock % 2 == 0);
	}
}

static void rdpmc(void)
{
	int fd = open_own(INSTRUCTIONS());
	control_page *page = map_ring(fd, 0);

	say("offered: %d %d", page->cap_user_rdpmc, page->index != 0);
}

static void live_fields(void)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	int fd = open_own(INSTRUCTIONS(.disabled = 1, .read_format = times));
	control_page *page = map_ring(fd, 0);
	uint32_t lock = page->lock;
	uint64_t words[3];

	spin_enabled(fd, 500000);
	REQUIRE(read(fd, words, sizeof(words)) > 0);
	SAY(page->lock > lock && page->lock % 2 == 0);
	SAY(page->offset);
	SAY(page->index);
	SAY(page->time_enabled > words[1] / 10 * 9 && page->time_enabled < words[1] / 10 * 11);
	SAY(page->time_running == page->time_enabled);
	IOCTL(fd, RESET, 0);
	SAY(page->offset);
}

static uint64_t nanoseconds(control_page *page)
{
	uint64_t cycles = __rdtsc(), fraction = cycles & ((UINT64_C(1) << page->time_shift) - 1);

	return (cycles >> page->time_shift) * page->time_mult +
	       (fraction * page->time_mult >> page->time_shift);
}

/* The two recipes of <linux/perf_event.h>: for the time of a record, and for the time enabled. */
static void time_conversion(void)
{
	int fd = open_own(INSTRUCTIONS(.sample_period = 150000, .sample_type = PERF_SAMPLE_TIME,
				       .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED));
	control_page *page = map_ring(fd, 1);
	uint64_t before = page->time_zero + nanoseconds(page), after, enabled, words[2], time;

	spin(100000);
	after = page->time_zero + nanoseconds(page);
	enabled = page->time_enabled + page->time_offset + nanoseconds(page);
	REQUIRE(read(fd, words, sizeof(words)) > 0);
	time = ((const uint64_t *)next_record(page))[1];
	SAY(before < time && time < after);
	SAY(enabled > words[1] / 10 * 9 && enabled <= words[1]);
}

const struct question mapping[] = {
	NAMED(data_rings), NAMED(aux_areas),   NAMED(ways_to_unmap),   NAMED(fixed_fields),
	NAMED(rdpmc),	   NAMED(live_fields), NAMED(time_conversion), { 0 },
};
