/* Two things at once: a boundary inside a packet or a flush, and a PSB that meets an obstacle. */
#include "tb/unit/hardware/packets.h"

#define TIP_BYTES 7

/* Neighbours differ above bit 31, so no TIP is compressed. */
static uint64_t far_target(uint64_t n)
{
	return (n % 200 + 1) << 32 | n;
}

static uint8_t byte_at(uint64_t address)
{
	return *(uint8_t *)memory_at(hw.machine->memory, address);
}

/* Byte @at of the TIPs to far_target(0), far_target(1) and so on. */
static uint8_t tip_byte(uint64_t at)
{
	return (uint8_t)((far_target(at / TIP_BYTES) << 8 | 0x6d) >> at % TIP_BYTES * 8);
}

static void a_packet_is_split_at_any_byte_by_a_region_an_end_or_a_stop(void **state)
{
	(void)state;
	for (uint64_t start = PAGE_BYTES - 100; start < PAGE_BYTES - 100 + TIP_BYTES; start++) {
		uint64_t first;

		hw_open("profile=tremont");
		hw_table(TABLE, REGION(0), REGION(1), OTHER_TABLE | ENTRY_END);
		hw_table(OTHER_TABLE, REGION(2) | ENTRY_STOP);
		hw_point(TABLE, 0, start);
		hw_trace_from_start(CTL_FLOW | CTL_PSB_FREQ(5));
		first = start + hw.written.count;
		for (uint64_t n = 0; n < 2 * PAGE_BYTES / TIP_BYTES + 50; n++)
			hw_go(FLOW_JUMP_INDIRECT, far_target(n));
		hw_stop();
		hw_expect_state(STATUS_STOPPED);
		assert_int_equal(start + hw.written.count, 3 * PAGE_BYTES);
		for (uint64_t at = first; at < 3 * PAGE_BYTES; at++)
			assert_int_equal(byte_at(REGION(at / PAGE_BYTES) + at % PAGE_BYTES),
					 tip_byte(at - first));
	}
}

static void a_packet_is_split_at_any_byte_by_the_end_of_a_range(void **state)
{
	(void)state;
	hw_open("profile=tremont");
	hw_place(USER_IP);
	hw_point(REGION(0), 0, 0);
	hw_write(MSR_RTIT_CTL, CTL_FLOW | CTL_TRACE_EN);
	hw_settle();
	for (uint64_t at = 0, first = hw.written.count; at < 128 * TIP_BYTES; at++) {
		if (at % TIP_BYTES == 0) {
			hw_go(FLOW_JUMP_INDIRECT, far_target(at / TIP_BYTES));
			hw_settle();
		}
		assert_int_equal(byte_at(REGION(0) + (first + at) % 128), tip_byte(at));
	}
}

/* Disables with 27 bytes held back by memory, of which the first region has room for 8. */
static void flush_across(uint64_t second_entry)
{
	hw_open("source=raw topa.prefetch=0 fifo.depth=32 flush.pad=on");
	hw_table(TABLE, REGION(0), second_entry);
	hw_table(OTHER_TABLE, REGION(1) | ENTRY_STOP);
	hw_start(TABLE, 0, PAGE_BYTES - 8);
	device_stall_memory(&hw.cpu->pmu, 500);
	hw_offer(27);
	assert_int_equal(hw.written.count, 0);
	hw_stop();
	hw_expect_fed(REGION(0) + PAGE_BYTES - 8, 0, 8);
}

/* MSR-17, MSR-19 */
static void a_flush_of_a_full_fifo_follows_an_end_and_then_pads(void **state)
{
	(void)state;
	flush_across(OTHER_TABLE | ENTRY_END);
	hw_expect_fed(REGION(1), 8, 19);
	hw_expect_pointers(OTHER_TABLE, 0, 32);
	hw_expect_state(0);
}

static void a_flush_that_meets_a_bad_entry_ends_with_an_error(void **state)
{
	(void)state;
	flush_across(REGION(1) | MSR_BIT(1));
	assert_int_equal(hw.written.count, 8);
	hw_expect_state(STATUS_ERROR);
}

/* Enables with no PSB, and one due after @bytes more. */
static void trace_with_psb_due_in(uint64_t bytes, uint64_t ctl)
{
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(2048 - bytes));
	hw_trace_from_start(ctl);
}

static size_t count_in(const char *listing, const char *word)
{
	size_t count = 0;

	for (; (listing = strstr(listing, word)); listing++)
		count++;
	return count;
}

static void a_psb_that_falls_due_among_ptwrites_displaces_none(void **state)
{
	const char *listing;

	(void)state;
	hw_open("profile=tremont");
	trace_with_psb_due_in(60, CTL_FLOW | CTL_OS | CTL_PTW_EN);
	for (int n = 0; n < 20; n++)
		hw_do(FLOW_PTWRITE4, 0xabc);
	hw_wait(10);
	listing = hw_listing();
	assert_int_equal(count_in(listing, "ptw:abc"), 20);
	assert_int_equal(count_in(listing, "psb "), 1);
}

/* PSB-1 */
static void a_psb_comes_once_wherever_it_falls_due_around_an_overflow(void **state)
{
	(void)state;
	for (uint64_t bytes = 300; bytes < 600; bytes += TIP_BYTES) {
		const char *listing;

		hw_open("profile=tremont");
		trace_with_psb_due_in(bytes, CTL_FLOW);
		for (uint64_t n = 0; n < 80; n++)
			hw_go(FLOW_EVENT, far_target(n));
		hw_wait(200);
		listing = hw_listing();
		assert_int_equal(count_in(listing, "ovf"), 1);
		assert_int_equal(count_in(listing, "psb "), 1);
	}
}

/* ORD-5 */
static void a_first_entry_hidden_by_an_overflow_still_gets_its_mode(void **state)
{
	(void)state;
	hw_open("profile=tremont fifo.depth=32");
	hw_trace(CTL_FLOW | CTL_MTC_EN);
	device_stall_memory(&hw.cpu->pmu, 12000);
	hw_wait(11000);
	hw_place(USER_IP);
	hw_wait(2000);
	assert_contains(hw_listing(), "ovf exec pge:401000");
}

static void a_stop_drops_the_packets_that_are_still_queued(void **state)
{
	(void)state;
	for (unsigned depth = 32; depth <= 4096; depth *= 2) {
		hw_open("profile=tremont fifo.depth=%u", depth);
		hw_table(TABLE, REGION(0) | ENTRY_STOP);
		hw_point(TABLE, 0, PAGE_BYTES - 64);
		hw_trace_from_start(CTL_FLOW | CTL_PTW_EN | CTL_FUP_ON_PTW);
		hw_expect_state(STATUS_TRIGGER_EN);
		for (uint64_t n = 0; n < 200; n++)
			hw_do(FLOW_PTWRITE8, n);
		hw_stop();
		hw_expect_state(STATUS_STOPPED);
		assert_int_equal(hw.written.count, 64);
	}
}

static void results_that_a_stop_cut_off_stay_out_of_the_next_trace(void **state)
{
	(void)state;
	hw_open("profile=tremont");
	hw_table(OTHER_TABLE, REGION(1) | ENTRY_STOP);
	hw_point(OTHER_TABLE, 0, PAGE_BYTES - 64);
	hw_trace_from_start(CTL_FLOW);
	device_stall_memory(&hw.cpu->pmu, 100);
	for (uint64_t n = 0; n < 10; n++)
		hw_go(FLOW_JUMP_INDIRECT, far_target(n));
	hw_go(FLOW_TAKEN, USER_IP);
	hw_settle();
	hw_expect_state(STATUS_STOPPED);
	hw_stop();

	deque_drop(&hw.written, hw.written.count);
	hw.checked = 0;
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(1));
	hw_point(OTHER_TABLE, 0, 0);
	hw_trace(CTL_FLOW);
	hw_expect("cbr exec pge:401000");
}

/* TIM-7 */
static void a_ptw_of_either_size_and_a_pip_each_get_a_cyc(void **state)
{
	static const enum flow flows[] = { FLOW_PTWRITE4, FLOW_PTWRITE8, FLOW_MOV_CR3 };

	(void)state;
	hw_open("profile=tremont");
	hw_trace_from_start(CTL_FLOW | CTL_OS | CTL_PTW_EN | CTL_CYC_EN);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_listing();
	for (size_t i = 0; i < COUNT_OF(flows); i++) {
		hw_do(flows[i], 0x5000);
		assert_int_equal(hw_count_packets(ppt_cyc), 1);
	}
}

/* The cycle counter asks for a CYC every 2^18 cycles, so that it never wraps unseen (TIM-6). */
static void a_cyc_that_falls_due_at_a_disable_stays_out_of_the_next_trace(void **state)
{
	(void)state;
	for (uint64_t ahead = 0; ahead < 24; ahead++) {
		hw_open("profile=tremont msr.cycles=0");
		cpu_spend(hw.cpu, MSR_BIT(18) - 1000 - hw.cpu->pmu.now);
		hw_trace_from_start(CTL_FLOW | CTL_CYC_EN);
		cpu_spend(hw.cpu, MSR_BIT(18) - ahead - hw.cpu->pmu.now);
		hw_stop();
		hw_listing();
		hw_trace(CTL_FLOW);
		hw_go(FLOW_JUMP_INDIRECT, USER_IP);
		assert_int_equal(hw_count_packets(ppt_cyc), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_packet_is_split_at_any_byte_by_a_region_an_end_or_a_stop),
		cmocka_unit_test(a_packet_is_split_at_any_byte_by_the_end_of_a_range),
		cmocka_unit_test(a_flush_of_a_full_fifo_follows_an_end_and_then_pads),
		cmocka_unit_test(a_flush_that_meets_a_bad_entry_ends_with_an_error),
		cmocka_unit_test(a_psb_that_falls_due_among_ptwrites_displaces_none),
		cmocka_unit_test(a_psb_comes_once_wherever_it_falls_due_around_an_overflow),
		cmocka_unit_test(a_first_entry_hidden_by_an_overflow_still_gets_its_mode),
		cmocka_unit_test(a_stop_drops_the_packets_that_are_still_queued),
		cmocka_unit_test(results_that_a_stop_cut_off_stay_out_of_the_next_trace),
		cmocka_unit_test(a_ptw_of_either_size_and_a_pip_each_get_a_cyc),
		cmocka_unit_test(a_cyc_that_falls_due_at_a_disable_stays_out_of_the_next_trace),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
