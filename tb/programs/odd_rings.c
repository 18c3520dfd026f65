/* Uses AUX rings in legal but unusual ways, and prints how many bytes it has released. */
#include <inttypes.h>

#include "tb/programs/perf_user.h"

#define RING (8 * PAGE)

static uint64_t released;

static void nothing(void)
{
}

static void trace_calls(int fd, unsigned calls)
{
	static void (*volatile callee)(void) = nothing;

	switch_event(fd, true);
	while (calls--)
		callee();
	switch_event(fd, false);
}

/* Bytes before @first are an earlier area's. */
static void release(const struct trace *trace, uint64_t first)
{
	uint64_t head = trace->control->aux_head, tail = trace->control->aux_tail;

	released += head - (tail > first ? tail : first);
	trace->control->aux_tail = head;
}

static struct trace open_trace(uint64_t data_pages)
{
	return map_trace(open_event(trace_attr(), 0), data_pages, RING, PROT_READ | PROT_WRITE);
}

/* A task has one trace event at a time. */
static void close_trace(const struct trace *trace)
{
	REQUIRE(!munmap((void *)trace->aux, RING) &&
		!munmap((void *)trace->control, trace->control->aux_offset) && !close(trace->fd));
}

/* The kernel keeps the head, and is likely to hand out the same pages. */
static void map_again_and_again(void)
{
	struct trace trace = open_trace(4);

	for (int i = 0; i < 6; i++) {
		uint64_t first = trace.control->aux_head;

		trace_calls(trace.fd, 2000);
		release(&trace, first);
		trace_calls(trace.fd, 50); /* these go with the area */
		REQUIRE(!munmap((void *)trace.aux, RING));
		trace.aux =
			mmap(NULL, RING, PROT_READ | PROT_WRITE, MAP_SHARED, trace.fd, 5 * PAGE);
		REQUIRE(trace.aux != MAP_FAILED);
	}
	close_trace(&trace);
}

/* Records are lost, TRUNCATED ones among them. With no data ring, all are. */
static void lose_records(uint64_t data_pages)
{
	struct trace trace = open_trace(data_pages);
	unsigned truncated = 0;

	for (unsigned i = 1; i <= 400; i++) {
		trace_calls(trace.fd, i % 140 ? 5 : 20000);
		release(&trace, 0);
		if (data_pages && i % 150 == 0)
			take_records(&trace, PERF_RECORD_AUX, &truncated);
	}
	close_trace(&trace);
}

/* The tail moves with no system call, and the program ends with the event on. */
static void release_while_tracing(void)
{
	struct trace trace = open_trace(64);

	switch_event(trace.fd, true);
	while (trace.control->aux_head < 4 * RING)
		release(&trace, 0);
}

int main(void)
{
	map_again_and_again();
	lose_records(1);
	lose_records(0);
	release_while_tracing();
	printf("%" PRIu64 "\n", released);
	return 0;
}
