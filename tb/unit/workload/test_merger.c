/* The queue's ordering and its limits, with this test in the place of a front end. */
#include "tb/unit/workload/audit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sim/workload/program/merger.h"

#define PID 100

static const struct record jump = { 0x1000, 0x1000, .lengths = 2, .count = 1, .flow = FLOW_JUMP };

static struct merger merger;
static struct workload_item item;
static struct error error;

static int setup(void **state)
{
	struct queue *queue = mmap(NULL, sizeof(*queue), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	*state = queue;
	memset(&merger, 0, sizeof(merger));
	return queue == MAP_FAILED || merger_init(&merger, queue, PID, &error);
}

static int teardown(void **state)
{
	merger_release(&merger);
	return munmap(*state, sizeof(struct queue));
}

static void push(struct channel *channel, struct record record)
{
	channel->records[channel->head++ % RING_RECORDS] = record;
}

static void ask(struct channel *channel, enum request_kind kind)
{
	channel->request.kind = kind;
	channel->asked++;
	merger_begin_round(&merger, ROLL_CALL_NONE);
}

static void expect_item(enum workload_item_kind kind, uint32_t tid)
{
	assert_int_equal(merger_next(&merger, &item, &error), 1);
	assert_int_equal(item.kind, kind);
	assert_int_equal(item.thread.tid, tid);
}

static void add_thread(struct queue *queue, uint32_t tid)
{
	queue->channels[0].request.child = (struct thread_id){ PID, tid };
	ask(&queue->channels[0], REQUEST_FORK);
	expect_item(WORKLOAD_FORK, PID);
	assert_int_equal(merger_next(&merger, &item, &error), 0);
}

static void a_mapping_follows_what_other_threads_ran_before_it(void **state)
{
	struct queue *queue = *state;
	struct channel *mapper = &queue->channels[0];

	add_thread(queue, PID + 1);
	for (int i = 0; i < 3; i++)
		push(&queue->channels[1], jump);
	ask(mapper, REQUEST_MAP);
	expect_item(WORKLOAD_RUN, PID + 1);
	assert_int_equal(item.run.count, 2);
	expect_item(WORKLOAD_MAP, PID);
	assert_int_not_equal(mapper->served, mapper->asked);
	assert_int_equal(merger_next(&merger, &item, &error), 0);
	assert_int_equal(mapper->served, mapper->asked);
}

static void an_exec_ends_the_other_threads_first(void **state)
{
	struct queue *queue = *state;

	add_thread(queue, PID + 1);
	push(&queue->channels[0], jump);
	ask(&queue->channels[1], REQUEST_EXEC);
	expect_item(WORKLOAD_RUN, PID);
	assert_int_equal(item.run.groups[0].next_ip, KERNEL_STUB_IP);
	expect_item(WORKLOAD_EXIT, PID);
	expect_item(WORKLOAD_EXEC, PID + 1);
}

static void a_thread_dies_only_once_its_exit_has_been_dealt_with(void **state)
{
	struct channel *channel = &((struct queue *)*state)->channels[0];

	ask(channel, REQUEST_EXIT);
	expect_item(WORKLOAD_EXIT, PID);
	assert_int_not_equal(channel->served, channel->asked);
	assert_int_equal(merger_next(&merger, &item, &error), 0);
	assert_int_equal(channel->served, channel->asked);
}

static void one_thread_too_many_is_an_error(void **state)
{
	struct queue *queue = *state;

	for (uint32_t i = 1; i < QUEUE_CHANNELS; i++)
		add_thread(queue, PID + i);
	ask(&queue->channels[0], REQUEST_FORK);
	assert_int_equal(merger_next(&merger, &item, &error), -E2BIG);
}

static void expect_corruption(void)
{
	merger_begin_round(&merger, ROLL_CALL_NONE);
	assert_int_equal(merger_next(&merger, &item, &error), -EPROTO);
}

static void a_scribbled_queue_is_an_error(void **state)
{
	struct channel *channel = &((struct queue *)*state)->channels[0];

	push(channel, (struct record){ .count = RETIRE_WIDTH + 1 });
	expect_corruption();
	push(channel, (struct record){ .kind = UINT8_MAX });
	expect_corruption();
	for (int i = 0; i <= BLOCK_RECORDS; i++)
		push(channel, (struct record){ .count = 1, .kind = RECORD_MORE });
	expect_corruption();
	channel->head += RING_RECORDS + 1;
	expect_corruption();
}

#define WITH_QUEUE(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_QUEUE(a_mapping_follows_what_other_threads_ran_before_it),
		WITH_QUEUE(an_exec_ends_the_other_threads_first),
		WITH_QUEUE(a_thread_dies_only_once_its_exit_has_been_dealt_with),
		WITH_QUEUE(one_thread_too_many_is_an_error),
		WITH_QUEUE(a_scribbled_queue_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
