/* Marker placement, against the rules worked out one region boundary at a time. */
#include "driver/pt/buffer.h"
#include "tb/unit/driver/mock.h"

#define PAGES_MAX 8

struct ring {
	struct mock mock;
	void *pages[PAGES_MAX];
	uint8_t orders[PAGES_MAX];
	struct perf_aux_area area;
	uint64_t size;
	uint64_t ends[PAGES_MAX]; /* of each region */
	size_t nr_regions;
	struct pt_buffer *buf;
	uint64_t cases, refusals;
};

/* The first region boundary after @position, and the region that it ends. */
static uint64_t next_boundary(const struct ring *ring, uint64_t position, size_t *region)
{
	for (*region = 0; ring->ends[*region] <= position % ring->size;)
		++*region;
	return position - position % ring->size + ring->ends[*region];
}

static void check_markers(struct ring *ring, uint64_t head, uint64_t tail, uint64_t watermark)
{
	const struct perf_aux_handle handle = {
		.head = head,
		.room = ring->size - (head - tail),
		.wakeup = (head / watermark + 1) * watermark,
	};
	uint64_t expected[PAGES_MAX] = { 0 }, halt = head, end;
	size_t region, last = 0;
	bool woken = false;

	while ((end = next_boundary(ring, halt, &region)) <= tail + ring->size) {
		if (end >= handle.wakeup && !woken)
			expected[region] = TOPA_INT;
		woken = end >= handle.wakeup;
		halt = end;
		last = region;
	}
	expected[last] = TOPA_INT | TOPA_STOP;

	ring->cases++;
	pt_buffer_reset_offsets(ring->buf, head);
	assert_int_equal(pt_buffer_position(ring->buf), head % ring->size);
	assert_int_equal(pt_buffer_reset_markers(ring->buf, &handle), halt == head ? -ENOSPC : 0);
	if (halt == head) {
		ring->refusals++;
		return;
	}
	assert_int_equal(ring->buf->data_limit, halt - head);
	for (size_t i = 0; i < ring->nr_regions; i++)
		assert_int_equal(ring->buf->first->table[i] & (TOPA_INT | TOPA_STOP), expected[i]);
}

/* On a page boundary, just after, in the middle, and just before the next. */
static uint64_t next_position(uint64_t position)
{
	switch (position % PAGE_BYTES) {
	case 1:
		return position + 2999;
	case 3000:
		return position + 1095;
	default:
		return position + 1;
	}
}

static void check_every_position(struct ring *ring)
{
	static const uint64_t watermarks[] = { 1, 2048, 4096, 5000, 8192, 12288, 16384, 100000 };
	/* The positions cross 2^32, where narrow arithmetic would wrap. */
	const uint64_t first = BIT64(32) - ring->size;

	ring->buf = pt_buffer_setup_aux(&ring->mock.host, &ring->area, PT_MULTI_ENTRY);
	assert_non_null(ring->buf);
	for (uint64_t tail = first; tail < first + ring->size; tail = next_position(tail)) {
		for (uint64_t head = tail; head < tail + ring->size; head = next_position(head)) {
			for (size_t i = 0; i < COUNT_OF(watermarks); i++)
				check_markers(ring, head, tail, watermarks[i]);
		}
	}
	pt_buffer_free_aux(ring->buf);
}

/* Bit i of @cuts ends a chunk after page i. Returns false unless all are powers of two. */
static bool lay_out(struct ring *ring, unsigned cuts)
{
	size_t first = 0;

	ring->nr_regions = 0;
	for (size_t end = 1; end <= ring->area.nr_pages; end++) {
		if (end < ring->area.nr_pages && !(cuts >> (end - 1) & 1))
			continue;
		if (!is_power_of_two(end - first))
			return false;
		memset(ring->orders + first, __builtin_ctzl(end - first), end - first);
		ring->ends[ring->nr_regions++] = end * PAGE_BYTES;
		first = end;
	}
	return true;
}

static void markers_follow_the_rules_for_every_layout_of_small_rings(void **state)
{
	static struct ring ring;
	unsigned layouts = 0;

	(void)state;
	mock_init(&ring.mock, &mock_skylake);
	for (size_t pages = 1; pages <= PAGES_MAX; pages *= 2) {
		ring.area = (struct perf_aux_area){ ring.pages, ring.orders, pages, false };
		ring.size = pages * PAGE_BYTES;
		for (unsigned cuts = 0; cuts < 1u << (pages - 1); cuts++) {
			if (lay_out(&ring, cuts)) {
				check_every_position(&ring);
				layouts++;
			}
		}
	}
	assert_int_equal(layouts, 1 + 2 + 6 + 56);
	assert_in_range(ring.refusals, 1, ring.cases / 2);
	mock_shutdown(&ring.mock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(markers_follow_the_rules_for_every_layout_of_small_rings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
