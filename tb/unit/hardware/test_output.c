/* The ToPA walk, its errors, and single-range output, driven through the feed port. */
#include "tb/unit/hardware/rig.h"

#define LAST_INDEX ((UINT64_C(1) << 25) - 1)

static void a_region_of_every_size_ends_where_it_should(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		for (unsigned code = 0; code < 16; code++) {
			uint64_t size = PAGE_BYTES << code, region = REGION(0) + size;

			hw_open_raw(id, "");
			hw_table(TABLE, region | ENTRY_SIZE(code), TABLE | ENTRY_END);
			hw_start(TABLE, 0, size - 21);
			hw_feed(30);
			hw_stop();
			hw_expect_fed(region + size - 21, 0, 21);
			hw_expect_fed(region, 21, 9);
			hw_expect_pointers(TABLE, 0, 9);
			assert_int_equal(hw.written.count, 30);
		}
	}
}

static void a_flush_is_exact_at_every_alignment(void **state)
{
	(void)state;
	for (uint64_t offset = PAGE_BYTES - 17; offset < PAGE_BYTES; offset++) {
		for (size_t count = 0; count < 20; count++) {
			uint64_t end = offset + count, first = min_u64(count, PAGE_BYTES - offset);

			hw_open("source=raw msr.cycles=0");
			hw_table(TABLE, REGION(0), REGION(1), TABLE | ENTRY_END);
			hw_start(TABLE, 0, offset);
			hw_offer(count);
			hw_write(MSR_RTIT_CTL, 0);
			assert_int_equal(hw.written.count, count);
			hw_expect_fed(REGION(0) + offset, 0, first);
			hw_expect_fed(REGION(1), first, count - first);
			hw_expect_pointers(TABLE, end / PAGE_BYTES, end % PAGE_BYTES);
		}
	}
}

static void an_end_entry_links_tables_and_holds_no_data(void **state)
{
	(void)state;
	hw_open("source=raw");
	hw_table(TABLE, REGION(0), OTHER_TABLE | ENTRY_END | ENTRY_SIZE(15));
	hw_table(OTHER_TABLE, REGION(1), TABLE | ENTRY_END);
	hw_start(TABLE, 0, PAGE_BYTES - 3);
	hw_feed(3);
	hw_expect_pointers(OTHER_TABLE, 0, 0);
	hw_feed(PAGE_BYTES + 5);
	hw_expect_pointers(TABLE, 0, 5);
	hw_expect_fed(REGION(1), 3, PAGE_BYTES);
	hw_expect_fed(REGION(0), PAGE_BYTES + 3, 5);

	hw_stop();
	hw_start(TABLE, 1, 0);
	hw_feed(7);
	hw_expect_pointers(OTHER_TABLE, 0, 7);
	hw_expect_fed(REGION(1), PAGE_BYTES + 8, 7);
}

/* TOPA-3, TOPA-6 */
static void a_start_on_an_end_entry_forgets_the_offset(void **state)
{
	(void)state;
	for (uint64_t offset = 1; offset <= 16; offset++) {
		hw_open("source=raw flush.pad=on mem.latency=%d", offset % 2 ? 1 : 9);
		hw_table(TABLE, REGION(0), OTHER_TABLE | ENTRY_END);
		hw_table(OTHER_TABLE, REGION(1));
		hw_start(TABLE, 1, offset < 16 ? offset : UINT32_MAX);
		hw_feed(21);
		hw_expect_pointers(OTHER_TABLE, 0, 21);
		hw_expect_fed(REGION(1), 0, 21);
		hw_stop();
		hw_expect_pointers(OTHER_TABLE, 0, 32);
	}
}

/* Fills the region at @index of TABLE, and checks that the entry at @next follows it. */
static void expect_step(uint64_t index, uint64_t next)
{
	hw_open("source=raw");
	hw_table(TABLE + 8 * index, REGION(0));
	hw_table(TABLE + 8 * next, REGION(1));
	hw_start(TABLE, index, PAGE_BYTES - 4);
	hw_feed(10);
	hw_expect_pointers(TABLE, next, 6);
	hw_expect_fed(REGION(1), 4, 6);
}

static void a_table_may_be_longer_than_a_page(void **state)
{
	(void)state;
	for (uint64_t next = 512; next < LAST_INDEX; next *= 2)
		expect_step(next - 1, next);
}

static void the_largest_index_is_followed_by_entry_0(void **state)
{
	(void)state;
	expect_step(LAST_INDEX, 0);
}

static void stop_ends_output_on_the_last_byte_of_its_region(void **state)
{
	(void)state;
	hw_open("source=raw");
	hw_table(TABLE, REGION(0), OTHER_TABLE | ENTRY_END);
	hw_table(OTHER_TABLE, REGION(1), REGION(2) | ENTRY_STOP | ENTRY_SIZE(1), REGION(3));
	hw_start(TABLE, 0, PAGE_BYTES - 1);
	hw_feed(3 * PAGE_BYTES);
	hw_expect_state(STATUS_TRIGGER_EN);
	hw_feed(100);
	hw_expect_state(STATUS_STOPPED);
	assert_int_equal(hw_read(MSR_RTIT_CTL), CTL_OUTPUT);
	hw_stop();
	hw_expect_pointers(OTHER_TABLE, 1, 2 * PAGE_BYTES);
	assert_int_equal(hw.written.count, 3 * PAGE_BYTES + 1);

	hw_write(MSR_RTIT_STATUS, 0);
	hw_write(MSR_RTIT_CTL, CTL_OUTPUT);
	hw_expect_state(STATUS_ERROR);

	/* What was buffered at the STOP does not come back. */
	hw_stop();
	hw_write(MSR_RTIT_STATUS, 0);
	hw_start(OTHER_TABLE, 2, 0);
	hw_feed(9);
	hw_expect_fed(REGION(3), hw.fed - 9, 9);
	hw_expect_pointers(OTHER_TABLE, 2, 9);
}

static void expect_halt_at(uint64_t base, uint64_t index, uint64_t offset, size_t written)
{
	hw_feed(50);
	hw_expect_state(STATUS_ERROR);
	assert_true(hw_read(MSR_RTIT_CTL) & CTL_TRACE_EN);
	hw_stop();
	hw_expect_pointers(base, index, offset);
	assert_int_equal(hw.written.count, written);
	assert_int_equal(hw.cpu->counts.pmis, 0);
	assert_int_equal(hw_read(MSR_PERF_GLOBAL_STATUS), 0);
}

/* @entry must be an error at the start, after a region, and after a link. */
static void expect_bad_entry(uint64_t entry)
{
	hw_open("source=raw topa.prefetch=7");
	hw_table(TABLE, REGION(0), entry, REGION(1), OTHER_TABLE | ENTRY_END);
	hw_table(OTHER_TABLE, entry);
	hw_start(TABLE, 1, 0);
	expect_halt_at(TABLE, 1, 0, 0);

	hw_write(MSR_RTIT_STATUS, 0);
	hw_start(TABLE, 0, PAGE_BYTES - 10);
	hw_feed(9);
	hw_expect_state(STATUS_TRIGGER_EN);
	expect_halt_at(TABLE, 1, 0, 10);

	hw_write(MSR_RTIT_STATUS, 0);
	hw_start(TABLE, 2, PAGE_BYTES - 10);
	expect_halt_at(OTHER_TABLE, 0, 0, 20);
}

static void a_reserved_bit_in_an_entry_is_an_error_once_reached(void **state)
{
	(void)state;
	for (uint64_t bit = 1; bit; bit <<= 1) {
		if (bit & 0xffffff8000000c2a) {
			expect_bad_entry(REGION(2) | bit);
			expect_bad_entry(TABLE | ENTRY_END | bit);
		}
	}
}

static void a_misaligned_region_is_an_error(void **state)
{
	(void)state;
	for (unsigned code = 1; code < 16; code++)
		for (unsigned bit = 0; bit < code; bit++)
			expect_bad_entry(REGION(2) | PAGE_BYTES << bit | ENTRY_SIZE(code));
}

static void end_with_int_or_stop_is_an_error(void **state)
{
	(void)state;
	expect_bad_entry(TABLE | ENTRY_END | ENTRY_INT);
	expect_bad_entry(TABLE | ENTRY_END | ENTRY_STOP);
}

static void end_in_entry_0_is_an_error(void **state)
{
	(void)state;
	hw_open("source=raw");
	hw_table(TABLE, OTHER_TABLE | ENTRY_END);
	hw_table(OTHER_TABLE, REGION(0), TABLE | ENTRY_END);
	hw_start(TABLE, 0, 0);
	expect_halt_at(TABLE, 0, 0, 0);
	hw_write(MSR_RTIT_STATUS, 0);
	hw_start(OTHER_TABLE, 0, PAGE_BYTES - 1);
	expect_halt_at(TABLE, 0, 0, 1);
}

static void a_misaligned_table_is_an_error_only_once_enabled(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		for (uint64_t bit = 0x80; bit < PAGE_BYTES; bit <<= 1) {
			hw_open_raw(id, "");
			hw_table(TABLE, REGION(0));
			hw_table(TABLE + bit, REGION(0));
			hw_point(TABLE + bit, 0, 0);
			hw_write(MSR_RTIT_CTL, CTL_TOPA);
			hw_expect_state(0);
			hw_write(MSR_RTIT_CTL, CTL_OUTPUT);
			expect_halt_at(TABLE + bit, 0, 0, 0);
		}
	}
}

static void an_offset_past_the_region_is_an_error(void **state)
{
	(void)state;
	hw_open("source=raw");
	for (unsigned code = 0; code < 16; code++) {
		for (uint64_t offset = PAGE_BYTES << code; offset < 4 * GIB; offset *= 2) {
			hw_table(TABLE, REGION(0) | ENTRY_SIZE(code));
			hw_write(MSR_RTIT_STATUS, 0);
			hw_start(TABLE, 0, offset);
			expect_halt_at(TABLE, 0, offset, 0);
		}
	}
}

static void output_resumes_once_an_error_is_repaired(void **state)
{
	(void)state;
	hw_open("source=raw");
	hw_table(TABLE, REGION(0), REGION(1) | 2);
	hw_start(TABLE, 0, PAGE_BYTES - 1);
	expect_halt_at(TABLE, 1, 0, 1);
	hw_table(TABLE + 8, REGION(1));
	hw_write(MSR_RTIT_STATUS, 0);
	hw_write(MSR_RTIT_CTL, CTL_OUTPUT);
	hw_feed(20);
	hw_expect_state(STATUS_TRIGGER_EN);
	hw_expect_fed(REGION(1), 50, 20);
}

static void a_single_entry_table_must_link_to_itself_at_entry_1(void **state)
{
	const uint64_t seconds[] = { REGION(1), OTHER_TABLE | ENTRY_END };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(seconds); i++) {
		hw_open_raw(PROFILE_BROADWELL, "");
		hw_table(TABLE, REGION(0), seconds[i], TABLE | ENTRY_END);
		hw_table(OTHER_TABLE, REGION(1), OTHER_TABLE | ENTRY_END);
		hw_start(TABLE, 0, PAGE_BYTES - 10);
		expect_halt_at(TABLE, 1, 0, 10);
	}
}

static void start_range(uint64_t base, uint64_t mask, uint64_t offset)
{
	hw_open("source=raw");
	hw_point(base, mask >> 7, offset);
	hw_write(MSR_RTIT_CTL, CTL_TRACE_EN);
}

static void a_single_range_of_every_size_wraps_in_silence(void **state)
{
	(void)state;
	for (uint64_t size = 128; size <= 4 * GIB; size *= 2) {
		uint64_t base = REGION(0) + size;

		start_range(base, size - 1, size - 13);
		hw_feed(100);
		hw_expect_state(STATUS_TRIGGER_EN);
		hw_stop();
		hw_expect_fed(base + size - 13, 0, 13);
		hw_expect_fed(base, 13, 87);
		hw_expect_pointers(base, (size - 1) >> 7, 87);
		assert_int_equal(hw.cpu->counts.pmis + hw.table_reads, 0);
	}
}

static void expect_bad_range(uint64_t base, uint64_t mask, uint64_t offset)
{
	start_range(base, mask, offset);
	expect_halt_at(base, mask >> 7, offset, 0);
}

static void a_bad_single_range_is_an_error(void **state)
{
	(void)state;
	for (uint64_t bit = 128; bit < 4 * GIB; bit *= 2) {
		if (bit < 2 * GIB)
			expect_bad_range(REGION(0), UINT32_MAX - bit, 0);
		expect_bad_range(REGION(0) + bit, 2 * bit - 1, 0);
		expect_bad_range(REGION(0), bit - 1, bit);
	}
}

static void output_sustains_eight_bytes_a_cycle_across_regions_and_links(void **state)
{
	const size_t total = 16 * PAGE_BYTES;

	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		for (uint64_t offset = 0; offset < 8; offset += 5) {
			hw_open_raw(id, "fifo.depth=32");
			hw_table(TABLE, REGION(0), REGION(1), OTHER_TABLE | ENTRY_END);
			hw_table(OTHER_TABLE, REGION(2), TABLE | ENTRY_END);
			if (id == PROFILE_BROADWELL)
				hw_table(TABLE + 8, TABLE | ENTRY_END);
			hw_start(TABLE, 0, offset);
			hw_feed(total - offset);
			assert_int_equal(hw.written.count, total - offset);
			assert_int_equal(hw.last_write - hw.first_write + 1, total / 8);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_region_of_every_size_ends_where_it_should),
		cmocka_unit_test(a_flush_is_exact_at_every_alignment),
		cmocka_unit_test(an_end_entry_links_tables_and_holds_no_data),
		cmocka_unit_test(a_start_on_an_end_entry_forgets_the_offset),
		cmocka_unit_test(a_table_may_be_longer_than_a_page),
		cmocka_unit_test(the_largest_index_is_followed_by_entry_0),
		cmocka_unit_test(stop_ends_output_on_the_last_byte_of_its_region),
		cmocka_unit_test(a_reserved_bit_in_an_entry_is_an_error_once_reached),
		cmocka_unit_test(a_misaligned_region_is_an_error),
		cmocka_unit_test(end_with_int_or_stop_is_an_error),
		cmocka_unit_test(end_in_entry_0_is_an_error),
		cmocka_unit_test(a_misaligned_table_is_an_error_only_once_enabled),
		cmocka_unit_test(an_offset_past_the_region_is_an_error),
		cmocka_unit_test(output_resumes_once_an_error_is_repaired),
		cmocka_unit_test(a_single_entry_table_must_link_to_itself_at_entry_1),
		cmocka_unit_test(a_single_range_of_every_size_wraps_in_silence),
		cmocka_unit_test(a_bad_single_range_is_an_error),
		cmocka_unit_test(output_sustains_eight_bytes_a_cycle_across_regions_and_links),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
