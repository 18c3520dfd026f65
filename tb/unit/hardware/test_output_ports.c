/* The output engine at its ports, to the byte and the cycle. */
#include "tb/unit/hardware/rig.h"

#define QUIET_CYCLES 15
#define BAD_ENTRY    (REGION(1) | MSR_BIT(1))
#define FOR_EVER     MIB

static const struct model_ports *ports(void)
{
	return &hw.cpu->pmu.ports;
}

/* Skips no cycle. A reply's data means nothing once its valid signal has fallen. */
static void step(uint64_t cycles)
{
	while (cycles--) {
		device_advance(&hw.cpu->pmu, hw.cpu->pmu.now + 1);
		if (*ports()->mem_reply_valid_i)
			*ports()->mem_reply_data_i = ~*ports()->mem_reply_data_i;
	}
}

static void start_one_region(uint64_t offset)
{
	hw_table(TABLE, REGION(0) | ENTRY_SIZE(1) | ENTRY_STOP);
	hw_start(TABLE, 0, offset);
}

/* Offers @count bytes at once. Returns the cycles that the last takes to reach memory. */
static uint64_t latency_of(size_t count)
{
	uint64_t offered;

	hw_offer(count);
	offered = hw.cpu->pmu.now;
	step(3 * QUIET_CYCLES);
	assert_int_equal(hw.written.count, hw.fed);
	return hw.last_write - offered;
}

static void a_partly_filled_word_leaves_after_15_quiet_cycles_or_on_a_flush(void **state)
{
	uint64_t whole, offered;

	(void)state;
	hw_open("source=raw msr.cycles=0");
	start_one_region(0);
	whole = latency_of(8);
	for (unsigned gap = 0; gap < QUIET_CYCLES; gap++) {
		hw_offer(1);
		step(gap);
		assert_int_equal(latency_of(1 + gap % 5), whole + QUIET_CYCLES);
		assert_int_equal(latency_of(1), whole + QUIET_CYCLES);
		assert_int_equal(latency_of(8 - hw.fed % 8), whole);
	}
	hw_offer(3);
	offered = hw.cpu->pmu.now;
	hw_stop();
	assert_in_range(hw.last_write - offered, whole, whole + QUIET_CYCLES - 1);
	hw_expect_fed(REGION(0), 0, hw.fed);
}

/* The write port holds a word besides. */
static void the_fifo_is_ready_while_it_has_room_for_two_more_words(void **state)
{
	static const unsigned depths[] = { 32, 33, 39, 40, 41, 255, 4096 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(depths); i++) {
		hw_open("source=raw fifo.depth=%u", depths[i]);
		start_one_region(0);
		device_stall_memory(&hw.cpu->pmu, FOR_EVER);
		hw_offer(8 + depths[i] - 16);
		step(2);
		assert_true(*ports()->feed_ready_o);
		hw_offer(1);
		step(2);
		assert_false(*ports()->feed_ready_o);
	}
}

static void the_padding_of_a_flush_waits_for_room_in_a_full_fifo(void **state)
{
	(void)state;
	for (size_t odd = 1; odd < 16; odd += 3) {
		/* A FIFO that is used to its last byte has nowhere to put more. */
		const size_t count = odd + 4096, end = (count + 15) / 16 * 16;

		hw_open("source=raw fifo.depth=4096 flush.pad=on");
		start_one_region(0);
		hw_feed(odd);
		device_stall_memory(&hw.cpu->pmu, 600);
		hw_offer(count - odd);
		assert_int_equal(hw.written.count, odd);
		hw_stop();
		hw_expect_fed(REGION(0), 0, count);
		hw_expect_pointers(TABLE, 0, end);
	}
}

static uint64_t activity(void)
{
	return (uint64_t)(*ports()->idle_o | *ports()->timed_o << 1 | *ports()->pmi_o << 2 |
			  *ports()->mem_read_valid_o << 3 | *ports()->mem_write_valid_o << 4 |
			  *ports()->probe_count_o << 5);
}

/* A host may skip cycles from the first with idle_o on. */
static void run_until_idle_and_beyond(void)
{
	uint64_t at_rest;

	for (unsigned cycles = 0; !*ports()->idle_o; cycles++) {
		assert_true(cycles < 100);
		step(1);
	}
	at_rest = activity();
	for (unsigned cycles = 0; cycles < 20; cycles++) {
		step(1);
		assert_int_equal(activity(), at_rest);
	}
}

static void cross_a_boundary(unsigned prefetch, uint64_t flags, uint64_t next, size_t count)
{
	const bool fills = count >= 8, halts = fills && (flags & ENTRY_STOP || next == BAD_ENTRY);

	hw_open("source=raw msr.cycles=0 topa.prefetch=%u", prefetch);
	hw_table(TABLE, REGION(0) | flags, next, REGION(2), REGION(3));
	hw_table(OTHER_TABLE, REGION(1), REGION(2), REGION(3));
	hw_point(TABLE, 0, PAGE_BYTES - 8);
	hw_write(MSR_RTIT_CTL, CTL_OUTPUT | CTL_MTC_EN);
	run_until_idle_and_beyond();
	hw_offer(count);
	run_until_idle_and_beyond();
	assert_int_equal(*ports()->timed_o, !halts);
	assert_int_equal(hw.cpu->pmu.pmis_raised, fills && flags & ENTRY_INT);
	assert_int_equal(hw.written.count, halts ? 8 : count);
	if (fills && !halts)
		hw_expect_fed(REGION(1), 8, count - 8);
}

static void nothing_happens_once_output_is_idle(void **state)
{
	static const uint64_t flags[] = { 0, ENTRY_INT, ENTRY_STOP, ENTRY_INT | ENTRY_STOP };
	static const uint64_t next[] = { REGION(1), OTHER_TABLE | ENTRY_END, BAD_ENTRY };

	(void)state;
	for (unsigned prefetch = 0; prefetch < 3; prefetch++)
		for (size_t i = 0; i < COUNT_OF(flags) * COUNT_OF(next); i++)
			for (size_t count = 7; count <= 9; count++)
				cross_a_boundary(prefetch, flags[i / COUNT_OF(next)],
						 next[i % COUNT_OF(next)], count);
}

static void only_a_running_trace_with_mtc_or_cyc_is_timed(void **state)
{
	static const uint64_t timing[] = { 0, CTL_TSC_EN, CTL_MTC_EN, CTL_CYC_EN,
					   CTL_MTC_EN | CTL_CYC_EN };

	(void)state;
	hw_open("seed=1");
	for (size_t i = 0; i < COUNT_OF(timing); i++) {
		hw_trace(timing[i]);
		assert_int_equal(*ports()->timed_o, !!(timing[i] & (CTL_MTC_EN | CTL_CYC_EN)));
		hw_stop();
		assert_false(*ports()->timed_o);
	}
}

/* TOPA-15. What follows a STOP or a bad entry need not be memory at all. */
static void the_walk_reads_ahead_by_the_prefetch_and_never_past_its_end(void **state)
{
	static const uint64_t fifth[] = { REGION(4), REGION(4) | ENTRY_STOP, BAD_ENTRY };

	(void)state;
	for (unsigned prefetch = 0; prefetch <= 7; prefetch++) {
		for (size_t i = 0; i < COUNT_OF(fifth); i++) {
			const uint64_t most = i ? 5 : UINT64_MAX;

			hw_open("source=raw topa.prefetch=%u", prefetch);
			for (unsigned entry = 0; entry < 10; entry++)
				hw_table(TABLE + 8 * entry, entry == 4 ? fifth[i] : REGION(entry));
			hw_start(TABLE, 0, PAGE_BYTES - 8);
			hw_feed(7);
			assert_int_equal(hw.table_reads, min_u64(1 + prefetch, most));
			hw_feed(1);
			assert_int_equal(hw.table_reads, min_u64(2 + prefetch, most));
			hw_stop();
			hw_point(REGION(0), 0, 0);
			hw_write(MSR_RTIT_CTL, CTL_TRACE_EN);
			hw_feed(200);
			assert_int_equal(hw.table_reads, min_u64(2 + prefetch, most));
		}
	}
}

/* topa_axi shows this register as ARADDR, which must be defined from a reset on. */
static void a_reset_leaves_nothing_of_the_last_table_address(void **state)
{
	uint64_t at_first;

	(void)state;
	hw_open("source=raw");
	at_first = *ports()->mem_read_addr_o;
	start_one_region(0);
	hw_settle();
	assert_int_not_equal(*ports()->mem_read_addr_o, at_first);
	hw_reset(0);
	assert_int_equal(*ports()->mem_read_addr_o, at_first);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_partly_filled_word_leaves_after_15_quiet_cycles_or_on_a_flush),
		cmocka_unit_test(the_fifo_is_ready_while_it_has_room_for_two_more_words),
		cmocka_unit_test(the_padding_of_a_flush_waits_for_room_in_a_full_fifo),
		cmocka_unit_test(nothing_happens_once_output_is_idle),
		cmocka_unit_test(only_a_running_trace_with_mtc_or_cyc_is_timed),
		cmocka_unit_test(the_walk_reads_ahead_by_the_prefetch_and_never_past_its_end),
		cmocka_unit_test(a_reset_leaves_nothing_of_the_last_table_address),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
