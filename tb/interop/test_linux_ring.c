/* Our rings beside Linux's unmodified ring_buffer.c, on the same random operations. */
#include <dlfcn.h>
#include <inttypes.h>

#include "driver/perf/output.h"
#include "tb/linux/ring.h"
#include "tb/system/testing.h"
#include "tb/unit/driver/user.h"

#define SEEDS	   300
#define OPERATIONS 1000
#define PMU_TYPE   20

struct pair {
	const struct linux_ring *linux_ring;
	struct abi_control_page *linux_control;
	struct mock mock;
	struct perf_task *task;
	struct user user;
	struct perf_pmu pmu;
	struct ring_shape shape;
	struct random random;
	uint64_t seed, wakeups_seen;
	bool flagged; /* the last AUX record was TRUNCATED */
};

/* How often each rare case came up, so that a test can insist that it did. */
static struct {
	uint64_t lost, nested, wakeups, full, one_byte_left, refused_skips;
} seen;

#define assert_same(pair, ours, theirs) check_same(pair, #ours, ours, theirs)

static void check_same(const struct pair *pair, const char *what, uint64_t ours, uint64_t theirs)
{
	if (ours != theirs)
		give_up("seed %" PRIu64 ": %s is %" PRIu64 ", and by Linux %" PRIu64, pair->seed,
			what, ours, theirs);
}

static uint64_t draw(struct pair *pair, uint64_t low, uint64_t high)
{
	return random_in(&pair->random, (struct range){ low, high });
}

static bool one_in(struct pair *pair, uint64_t odds)
{
	return draw(pair, 1, odds) == 1;
}

/* A PMU with no hardware: the test makes its transactions. */

static int accept_event(struct perf_event *event)
{
	(void)event;
	return 0;
}

static void ignore_event(struct perf_event *event)
{
	(void)event;
}

static void ignore_pmu(struct perf_pmu *pmu)
{
	(void)pmu;
}

static void ignore_buffer(void *buffer)
{
	(void)buffer;
}

static void *compare_chunks(struct perf_event *event, const struct perf_aux_area *area)
{
	struct pair *pair = container_of(event->pmu, struct pair, pmu);

	for (unsigned page = 0; page < area->nr_pages; page += 1u << area->orders[page])
		assert_same(pair, area->orders[page], pair->linux_ring->chunk_order(page));
	return pair;
}

static void open_both(struct pair *pair)
{
	static const struct perf_pmu_ops ops = {
		.event_init = accept_event,
		.add = accept_event,
		.del = ignore_event,
		.release = ignore_pmu,
		.setup_aux = compare_chunks,
		.free_aux = ignore_buffer,
	};
	struct ring_shape *shape = &pair->shape;
	struct abi_attr attr = {
		.type = PMU_TYPE,
		.flags = ABI_ATTR_WATERMARK | (shape->backward ? ABI_ATTR_WRITE_BACKWARD : 0),
		.wakeup_events = shape->data_watermark,
		.aux_watermark = shape->aux_watermark,
	};

	mock_boot(&pair->mock, &mock_skylake);
	pair->mock.max_chunk_order = shape->max_order;
	pair->pmu = (struct perf_pmu){ .ops = &ops, .type = PMU_TYPE };
	assert_int_equal(perf_pmu_register(pair->mock.core, &pair->pmu), 0);
	pair->task = user_task_run(&pair->mock, USER_PID);
	pair->user = (struct user){ .mock = &pair->mock,
				    .event = user_open(&pair->mock, attr, ON_TASK(pair->task)) };

	shape->event_id = perf_event_id(pair->user.event);
	assert_true(pair->linux_ring->create(shape));
	pair->linux_control = pair->linux_ring->page(0);
	assert_int_equal(user_map_data(&pair->user, shape->data_pages, shape->data_writable), 0);
	if (shape->aux_pages)
		assert_int_equal(user_map_aux(&pair->user, shape->aux_pages * PAGE_BYTES,
					      shape->aux_writable),
				 0);
}

static void compare_data(struct pair *pair)
{
	assert_same(pair, pair->user.control->data_head, pair->linux_control->data_head);
	for (unsigned page = 1; page <= pair->shape.data_pages; page++)
		if (memcmp(pair->user.data.pages[page], pair->linux_ring->page(page), PAGE_BYTES) !=
		    0)
			give_up("seed %" PRIu64 ": data page %u differs", pair->seed, page);
}

static void close_both(struct pair *pair)
{
	compare_data(pair);
	pair->linux_ring->destroy();
	user_close(&pair->user);
	perf_task_exit(pair->task);
	mock_shutdown(&pair->mock);
}

static bool take_wakeup(struct pair *pair)
{
	uint64_t before = pair->wakeups_seen;

	mock_run_deferred(&pair->mock);
	pair->wakeups_seen = pair->mock.wakeups;
	return pair->wakeups_seen != before;
}

static void for_each_seed(void *library, void (*trial)(struct pair *pair))
{
	void *handle = dlopen(library, RTLD_NOW);

	if (!handle)
		give_up("%s", dlerror());
	memset(&seen, 0, sizeof(seen));
	for (uint64_t seed = 1; seed <= SEEDS; seed++)
		trial(&(struct pair){ .linux_ring = dlsym(handle, "linux_ring"),
				      .seed = seed,
				      .random = random_stream(seed, "rings", 0) });
	dlclose(handle);
}

/* The data ring */

/* Writes up to @most records, each inside the one before. */
static void write_records(struct pair *pair, unsigned most, uint64_t max_words)
{
	struct perf_record records[RING_MAX_NESTING];
	struct perf_output outputs[RING_MAX_NESTING];
	uint64_t body[600];
	unsigned open = 0;

	for (uint64_t count = draw(pair, 1, most); count; count--) {
		size_t words = draw(pair, 0, max_words);
		bool fits;

		for (size_t i = 0; i < words; i++)
			body[i] = random_next(&pair->random);
		records[open] = (struct perf_record){ .type = 100, .size = 8 * words };
		fits = perf_output_begin(&outputs[open], pair->user.event, &records[open]);
		assert_same(pair, fits, pair->linux_ring->record_begin(100, body, 8 * words));
		if (fits)
			perf_output_put(&outputs[open++], body, 8 * words);
		seen.lost += !fits;
	}
	seen.nested += open > 1;
	while (open--) {
		assert_same(pair, pair->user.control->data_head, pair->linux_control->data_head);
		perf_output_end(&outputs[open]);
		pair->linux_ring->record_end();
	}
}

static void read_records(struct pair *pair)
{
	struct abi_control_page *control = pair->user.control;
	int64_t unread = (int64_t)(control->data_head - control->data_tail);

	compare_data(pair);
	control->data_tail += (uint64_t)(unread / 8 * (int64_t)draw(pair, 1, 4) / 4 * 8);
	pair->linux_control->data_tail = control->data_tail;
}

static void try_records(struct pair *pair)
{
	uint64_t max_words = one_in(pair, 2) ? 8 : 400;

	pair->shape.data_pages = 1u << draw(pair, 0, 3);
	pair->shape.data_writable = !one_in(pair, 4);
	pair->shape.backward = one_in(pair, 3);
	open_both(pair);
	for (unsigned i = 0; i < OPERATIONS; i++) {
		write_records(pair, RING_MAX_NESTING, max_words);
		if (one_in(pair, 40))
			read_records(pair);
		if (one_in(pair, 50)) {
			bool paused = one_in(pair, 3);

			assert_int_equal(perf_event_pause_output(pair->user.event, paused), 0);
			pair->linux_ring->pause(paused);
		}
	}
	close_both(pair);
}

static void data_rings_hold_the_same_bytes_and_lose_the_same_records(void **state)
{
	for_each_seed(*state, try_records);
	assert_true(seen.lost && seen.nested);
}

static void try_wakeups(struct pair *pair)
{
	uint64_t ours = 0, theirs = 0, watermark = 8 * draw(pair, 16, 512);

	pair->shape.data_pages = 2;
	pair->shape.data_watermark = (uint32_t)watermark;
	open_both(pair);
	for (unsigned i = 0; i < OPERATIONS; i++) {
		write_records(pair, 1, 15);
		ours += take_wakeup(pair);
		theirs += pair->linux_ring->take_wakeup();
		assert_same(pair, ours, theirs);
	}
	seen.wakeups += ours;
	close_both(pair);
}

static void data_rings_wake_at_the_same_watermarks(void **state)
{
	for_each_seed(*state, try_wakeups);
	assert_true(seen.wakeups);
}

/* The AUX ring */

/* Linux's size is one less than the bytes that are free. */
static void compare_windows(struct pair *pair, const struct perf_aux_handle *handle,
			    const struct aux_window *window)
{
	assert_same(pair, handle->head, window->head);
	if (!pair->shape.aux_writable)
		return;
	assert_same(pair, handle->room, window->size + 1);
	assert_same(pair, handle->wakeup, window->wakeup);
}

static void skip_in_both(struct pair *pair, struct perf_aux_handle *handle)
{
	struct aux_window window;
	uint64_t size = one_in(pair, 4) ? handle->room + draw(pair, 1, 99)
					: draw(pair, 0, handle->room - 1);
	int refusal = -perf_aux_output_skip(handle, size);

	assert_same(pair, (uint64_t)refusal, (uint64_t)-pair->linux_ring->aux_skip(size, &window));
	compare_windows(pair, handle, &window);
	seen.refused_skips += refusal != 0;
}

static void finish_both(struct pair *pair, struct perf_aux_handle *handle)
{
	uint64_t size = pair->shape.aux_pages * PAGE_BYTES;

	if (pair->shape.aux_writable) {
		if (one_in(pair, 8))
			skip_in_both(pair, handle);
		size = one_in(pair, 6) ? handle->room - draw(pair, 0, 1)
				       : draw(pair, 0, handle->room) >> draw(pair, 0, 12);
	} else {
		handle->head = draw(pair, 0, size - 1);
	}
	handle->flags = (one_in(pair, 10) ? ABI_AUX_FLAG_TRUNCATED : 0) |
			(one_in(pair, 10) ? ABI_AUX_FLAG_PARTIAL : 0);
	if (size || handle->flags)
		pair->flagged = handle->flags & ABI_AUX_FLAG_TRUNCATED;
	pair->linux_ring->aux_end(size, handle->flags, handle->head);
	perf_aux_output_end(handle, size);
}

/* Ours says once, in a record, that a full ring is losing trace. Linux is silent. */
static void add_record_of_full_ring(struct pair *pair)
{
	const uint64_t body[] = { pair->linux_control->aux_head, 0, ABI_AUX_FLAG_TRUNCATED };

	if (!pair->flagged) {
		assert_true(pair->linux_ring->record_begin(ABI_RECORD_AUX, body, sizeof(body)));
		pair->linux_ring->record_end();
	}
	pair->flagged = true;
}

static void transact(struct pair *pair)
{
	struct perf_aux_handle handle;
	struct aux_window window;
	bool open = perf_aux_output_begin(&handle, pair->user.event);
	bool linux_open = pair->linux_ring->aux_begin(&window);

	/* Ours offers even the last free byte; giving up on it is what Linux does. */
	if (open && pair->shape.aux_writable && handle.room == 1) {
		handle.flags = ABI_AUX_FLAG_TRUNCATED;
		perf_aux_output_end(&handle, 0);
		open = pair->flagged = false;
		seen.one_byte_left++;
	}
	assert_same(pair, open, linux_open);
	if (open) {
		compare_windows(pair, &handle, &window);
		finish_both(pair, &handle);
	} else {
		add_record_of_full_ring(pair);
		seen.full++;
	}
}

static void try_transactions(struct pair *pair)
{
	struct ring_shape *shape = &pair->shape;

	/* Too large for its own watermark to cause a wakeup. */
	shape->data_pages = 32;
	shape->data_writable = true;
	shape->aux_pages = 1u << draw(pair, 0, 6);
	shape->aux_writable = !one_in(pair, 5);
	shape->aux_watermark =
		one_in(pair, 4) ? 0 : (uint32_t)draw(pair, 1, shape->aux_pages * PAGE_BYTES);
	shape->max_order = (unsigned)draw(pair, 0, 6);
	open_both(pair);
	for (unsigned i = 0; i < OPERATIONS; i++) {
		struct abi_control_page *control = pair->user.control;
		bool woken;

		transact(pair);
		woken = take_wakeup(pair);
		seen.wakeups += woken;
		assert_same(pair, control->aux_head, pair->linux_control->aux_head);
		assert_same(pair, woken, pair->linux_ring->take_wakeup());
		assert_same(pair, pair->user.event->state == PERF_STATE_OFF,
			    pair->linux_ring->take_disable());
		perf_event_enable(pair->user.event, false);
		if (shape->aux_writable && one_in(pair, 3))
			pair->linux_control->aux_tail = control->aux_tail =
				draw(pair, control->aux_tail, control->aux_head);
	}
	close_both(pair);
}

static void aux_rings_agree_on_chunks_room_records_wakeups_and_disables(void **state)
{
	for_each_seed(*state, try_transactions);
	assert_true(seen.wakeups && seen.full && seen.one_byte_left && seen.refused_skips);
}

#define ON_LINUX(version, test) \
	{ #test " (" version ")", test, NULL, NULL, BUILD_DIR "/linux/" version "/ring.so" }
#define ON_EACH(test) ON_LINUX("6.1", test), ON_LINUX("6.12", test), ON_LINUX("newest", test)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_EACH(data_rings_hold_the_same_bytes_and_lose_the_same_records),
		ON_EACH(data_rings_wake_at_the_same_watermarks),
		ON_EACH(aux_rings_agree_on_chunks_room_records_wakeups_and_disables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
