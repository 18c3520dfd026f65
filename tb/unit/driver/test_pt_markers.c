/* Marker placement, against the rules worked out one region boundary at a time. */
#include "driver/pt/buffer.h"
#include "tb/unit/driver/mock.h"

#define PAGES_MAX	   8
#define POSITIONS_PER_PAGE 4
#define MARKERS		   (TOPA_INT | TOPA_STOP)

struct ring {
	struct mock mock;
	void *pages[PAGES_MAX];
	uint8_t orders[PAGES_MAX];
	struct perf_aux_area area;
	uint64_t size;
	uint64_t ends[PAGES_MAX];     /* of each region */
	uint64_t unmarked[PAGES_MAX]; /* its entry */
	size_t nr_regions;
	enum pt_layout layout;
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

/* Fills in the markers that each entry should have, and returns where output should halt. */
static uint64_t expect_markers(const struct ring *ring, const struct perf_aux_handle *handle,
			       uint64_t *markers)
{
	const uint64_t unread = handle->head + handle->room;
	uint64_t halt = handle->head, end;
	size_t region, last = 0;
	bool woken = false;

	if (ring->layout == PT_SINGLE_ENTRY) {
		for (size_t i = 0; i < ring->nr_regions; i++)
			markers[i] = MARKERS;
		end = next_boundary(ring, halt, &region);
		return end <= unread ? end : halt;
	}
	while ((end = next_boundary(ring, halt, &region)) <= unread) {
		if (end >= handle->wakeup && !woken)
			markers[region] = TOPA_INT;
		woken = end >= handle->wakeup;
		halt = end;
		last = region;
	}
	markers[last] = MARKERS;
	return halt;
}

static uint64_t entry_of(const struct ring *ring, size_t region)
{
	const struct pt_region *owner = &ring->buf->regions[region];

	return owner->topa->table[owner->index];
}

static void check_markers(struct ring *ring, uint64_t head, uint64_t tail, uint64_t wakeup)
{
	const struct perf_aux_handle handle = {
		.head = head,
		.room = ring->size - (head - tail),
		.wakeup = wakeup,
	};
	uint64_t markers[PAGES_MAX] = { 0 };
	const uint64_t halt = expect_markers(ring, &handle, markers);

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
		assert_int_equal(entry_of(ring, i), ring->unmarked[i] | markers[i]);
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

/*
 * The driver knows a watermark only by the wakeup that it leads to, somewhere beyond the head.
 * That takes every position up to a page past a whole lap. First, an INT must go although no
 * other takes its place.
 */
static void check_every_wakeup(struct ring *ring, uint64_t head, uint64_t tail)
{
	check_markers(ring, head, tail, head + 1);
	check_markers(ring, head, tail, head + 2 * ring->size);
	for (uint64_t wakeup = head; wakeup < head + ring->size + PAGE_BYTES;) {
		wakeup = next_position(wakeup);
		check_markers(ring, head, tail, wakeup);
	}
}

static void check_every_position(struct ring *ring)
{
	/* The positions cross 2^32, where narrow arithmetic would wrap. */
	const uint64_t first = BIT64(32) - ring->size;
	const uint64_t positions = POSITIONS_PER_PAGE * ring->area.nr_pages;
	const uint64_t cases_before = ring->cases;

	ring->buf = pt_buffer_setup_aux(&ring->mock.host, &ring->area, ring->layout);
	assert_non_null(ring->buf);
	assert_int_equal(ring->buf->nr_regions, ring->nr_regions);
	for (size_t i = 0; i < ring->nr_regions; i++)
		ring->unmarked[i] = entry_of(ring, i) & ~MARKERS;

	for (uint64_t tail = first; tail < first + ring->size; tail = next_position(tail)) {
		for (uint64_t head = tail; head <= tail + ring->size; head = next_position(head))
			check_every_wakeup(ring, head, tail);
	}
	assert_int_equal(ring->cases - cases_before,
			 positions * (positions + 1) * (2 + positions + POSITIONS_PER_PAGE));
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

/* A ring is a power of two pages long. Returns the number of layouts. */
static unsigned check_every_layout(enum pt_layout layout)
{
	static struct ring ring;
	unsigned layouts = 0;

	ring.layout = layout;
	ring.cases = ring.refusals = 0;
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
	assert_in_range(ring.refusals, 1, ring.cases / 2);
	mock_shutdown(&ring.mock);
	return layouts;
}

static void markers_follow_the_rules_for_every_layout_of_small_rings(void **state)
{
	(void)state;
	assert_int_equal(check_every_layout(PT_MULTI_ENTRY), 1 + 2 + 6 + 56);
}

static void a_single_entry_ring_halts_at_each_region_in_every_layout(void **state)
{
	(void)state;
	assert_int_equal(check_every_layout(PT_SINGLE_ENTRY), 1 + 2 + 6 + 56);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(markers_follow_the_rules_for_every_layout_of_small_rings),
		cmocka_unit_test(a_single_entry_ring_halts_at_each_region_in_every_layout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
