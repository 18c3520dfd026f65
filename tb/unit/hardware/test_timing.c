/* The timing packets, and the times that libipt rebuilds from them. */
#include "tb/unit/hardware/packets.h"

#include <inttypes.h>

static const unsigned timed_parts[] = { PROFILE_SKYLAKE, PROFILE_TREMONT, PROFILE_ALDERLAKE };

static uint64_t cycles_per_crystal_tick(void)
{
	return hw.machine->sim.profile->crystal.ebx / hw.machine->sim.profile->crystal.eax;
}

/* Retires a branch @cycles after the one before. */
static void go_after(uint64_t cycles, enum flow flow)
{
	hw_wait(cycles - 1);
	hw_go(flow, flow == FLOW_NOT_TAKEN ? hw.cpu->pmu.ip + STEP : USER_IP);
}

/* Starts counting at a CYC, which goes with a first indirect branch. */
static void start_counting(unsigned threshold)
{
	hw_open("profile=tremont");
	hw_trace_from_start(CTL_FLOW | CTL_CYC_EN | CTL_CYC_THRESH(threshold));
	go_after(20000, FLOW_JUMP_INDIRECT);
}

static const char *listing_since_first_tip(void)
{
	const char *listing = hw_listing();

	assert_contains(listing, "tip:401000 ");
	return strstr(listing, "tip:401000 ") + strlen("tip:401000 ");
}

static void tsc_and_tma_describe_the_cycle_of_the_enable(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(timed_parts); i++) {
		hw_open("profile=%s", profiles[timed_parts[i]].name);
		for (uint64_t pause = 1; pause < MSR_BIT(54); pause = pause * 3 + 1) {
			uint64_t tick = cycles_per_crystal_tick(), tsc;
			const struct seen_packet *at;
			size_t count;

			hw_wait(pause);
			hw_write(MSR_RTIT_STATUS, STATUS_BYTES(1));
			hw_trace(CTL_TSC_EN | CTL_MTC_EN | CTL_MTC_FREQ(9));
			tsc = hw.cpu->pmu.now;
			hw_stop();
			at = hw_packets(&count);
			assert_true(count >= 3 && at[0].packet.type == ppt_tsc &&
				    at[1].packet.type == ppt_tma && at[2].packet.type == ppt_cbr);
			assert_in_range(at[0].packet.payload.tsc.tsc, tsc - 8, tsc);
			tsc = at[0].packet.payload.tsc.tsc;
			assert_int_equal(at[1].packet.payload.tma.ctc, tsc / tick & 0xffff);
			assert_int_equal(at[1].packet.payload.tma.fc, tsc % tick);
			assert_int_equal(at[2].packet.payload.cbr.ratio,
					 hw_read(MSR_PLATFORM_INFO) >> 8 & 0xff);
		}
	}
}

static void mtc_counts_crystal_ticks_even_out_of_context(void **state)
{
	(void)state;
	for (unsigned freq = 0; freq <= 9; freq += 3) {
		const struct seen_packet *packets;
		uint64_t period, first;
		size_t count;

		hw_open("profile=skylake");
		hw_trace_from_start(CTL_OS | CTL_MTC_EN | CTL_MTC_FREQ(freq));
		period = cycles_per_crystal_tick() << freq;
		hw_wait(period - hw.cpu->pmu.now % period + 40);
		hw_listing();
		first = hw.cpu->pmu.now / period + 1;
		hw_wait(300 * period);
		packets = hw_packets(&count);
		assert_int_equal(count, 300);
		for (size_t i = 0; i < count; i++) {
			assert_int_equal(packets[i].packet.type, ppt_mtc);
			assert_int_equal(packets[i].packet.payload.mtc.ctc, (first + i) & 0xff);
		}
	}
}

static void cyc_is_encoded_as_the_manual_says(void **state)
{
	(void)state;
	start_counting(0);
	go_after(31, FLOW_JUMP_INDIRECT);
	go_after(32, FLOW_JUMP_INDIRECT);
	go_after(4095, FLOW_JUMP_INDIRECT);
	go_after(4096, FLOW_JUMP_INDIRECT);
	assert_contains(hw_hex(), "10 FB 2D 00 10 07 02 2D 00 10 FF FE 2D 00 10 07 01 02 2D 00 10");
}

static void cyc_goes_once_a_cycle_before_a_packet_that_can_have_it(void **state)
{
	(void)state;
	start_counting(0);
	go_after(5, FLOW_NOT_TAKEN);
	go_after(7, FLOW_TAKEN);
	go_after(3, FLOW_EVENT);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_wait(99);
	hw_go(FLOW_FAR, USER_IP);
	assert_string_equal(listing_since_first_tip(), "cyc:5 tnt:NT fup:401000 cyc:10 tip:401000 "
						       "cyc:1 pgd cyc:100 pge:401000");
}

static void a_threshold_holds_cyc_back(void **state)
{
	static const unsigned gaps[] = { 9, 6, 15, 8, 8 };

	(void)state;
	start_counting(5);
	for (size_t i = 0; i < COUNT_OF(gaps); i++)
		go_after(gaps[i], FLOW_JUMP_INDIRECT);
	assert_string_equal(listing_since_first_tip(), "tip:401000 tip:401000 cyc:30 tip:401000 "
						       "tip:401000 cyc:16 tip:401000");

	for (unsigned threshold = 2; threshold < 16; threshold++) {
		char expected[64] = "";
		unsigned cycles = 1U << (threshold - 1);

		start_counting(threshold);
		go_after(cycles - 1, FLOW_JUMP_INDIRECT);
		go_after(1, FLOW_JUMP_INDIRECT);
		text_append(expected, sizeof(expected), "tip:401000 cyc:%u tip:401000", cycles);
		assert_string_equal(listing_since_first_tip(), expected);
	}
}

static void the_cycle_counter_never_wraps_unseen_and_restarts_at_an_enable(void **state)
{
	const struct seen_packet *packets;
	uint64_t sum = 0;
	size_t count;

	(void)state;
	start_counting(0);
	go_after(5 * MIB, FLOW_JUMP_INDIRECT);
	packets = hw_packets(&count);
	for (size_t i = 2; i < count - 1; i++) {
		assert_int_equal(packets[i].packet.type, ppt_cyc);
		sum += packets[i].packet.payload.cyc.value;
	}
	assert_int_equal(sum, 5 * MIB);

	hw_stop();
	hw_listing();
	hw_wait(1000);
	hw_trace(CTL_FLOW | CTL_CYC_EN);
	/* The count starts again with TraceEn, and the enable takes a table read. */
	packets = hw_packets(&count);
	assert_int_equal(packets[1].packet.type, ppt_cyc);
	assert_in_range(packets[1].packet.payload.cyc.value, 1, 16);
}

/* TIM-6. The counter has 19 bits. Like any packet, a lone CYC ends a TNT (ORD-1). */
static void a_lone_cyc_comes_twice_in_each_wrap_and_only_with_cyc_en(void **state)
{
	(void)state;
	for (uint64_t quarter = 1; quarter <= 6; quarter++) {
		for (uint64_t cyc_en = 0; cyc_en <= CTL_CYC_EN; cyc_en += CTL_CYC_EN) {
			const bool due = cyc_en && quarter % 2 == 0;

			hw_open("profile=tremont");
			hw_wait(quarter * MSR_BIT(17) - 500);
			hw_trace_from_start(CTL_FLOW | cyc_en);
			hw_go(FLOW_TAKEN, USER_IP);
			hw_wait(1000);
			hw_settle();
			assert_int_equal(hw.written.count > hw.checked, due);
			hw_listing();
			hw_go(FLOW_TAKEN, USER_IP);
			hw_go(FLOW_JUMP_INDIRECT, USER_IP);
			assert_contains(hw_listing(), due ? "tnt:T " : "tnt:TT ");
		}
	}
}

/* Times as libipt rebuilds them */

#define BRANCHES 20000

static struct {
	uint64_t cycle;
	bool indirect;
} retired[BRANCHES];

static void run_program(uint64_t ctl)
{
	struct random random = { ctl };

	hw_wait(random_below(&random, 1024 * GIB));
	hw_place(USER_IP);
	hw_trace(CTL_FLOW | CTL_TSC_EN | ctl);
	for (size_t i = 0; i < BRANCHES; i++) {
		uint64_t bits = random_next(&random);

		if (bits % 3 == 0)
			hw_wait(random_below(&random, bits % 1000 ? 40 : 600000));
		if (bits % 997 == 0) {
			hw_stop();
			/* With a PSB+ here, libipt would calibrate CYC across the pause. */
			hw_write(MSR_RTIT_STATUS, STATUS_BYTES(1));
			hw_trace(CTL_FLOW | CTL_TSC_EN | ctl);
		}
		retired[i].cycle = hw.cpu->pmu.now;
		retired[i].indirect = bits >> 62 == 0;
		if (retired[i].indirect)
			hw_go(FLOW_JUMP_INDIRECT, USER_IP + random_below(&random, 100000));
		else
			hw_do(bits >> 61 & 1 ? FLOW_TAKEN : FLOW_NOT_TAKEN, 0);
	}
	hw_stop();
}

/* Takes the next branch from libipt. Returns whether it had to read a packet for it. */
static bool query_branch(struct pt_query_decoder *decoder, int *status, bool indirect)
{
	uint64_t ip, before, after;
	struct pt_event event;
	int taken;

	while (*status >= 0 && *status & pts_event_pending)
		*status = pt_qry_event(decoder, &event, sizeof(event));
	assert_true(*status >= 0);
	pt_qry_get_offset(decoder, &before);
	*status = indirect ? pt_qry_indirect_branch(decoder, &ip)
			   : pt_qry_cond_branch(decoder, &taken);
	assert_true(*status >= 0);
	pt_qry_get_offset(decoder, &after);
	return after != before;
}

/*
 * A branch has the time of the first in its packet (TIM-8), up to @early less or @late more.
 * So time never steps back by more than @late.
 */
static void expect_times(unsigned mtc_freq, uint64_t early, uint64_t late)
{
	struct pt_config config = hw_decoder_config();
	struct pt_query_decoder *decoder;
	uint64_t ip, time, previous = 0, cycle = 0;
	int status;

	config.mtc_freq = (uint8_t)mtc_freq;
	decoder = pt_qry_alloc_decoder(&config);
	status = pt_qry_sync_forward(decoder, &ip);
	for (size_t i = 0; i < BRANCHES; i++, previous = time) {
		bool first_in_packet = query_branch(decoder, &status, retired[i].indirect);

		assert_int_equal(pt_qry_time(decoder, &time, NULL, NULL), 0);
		if (first_in_packet)
			cycle = retired[i].cycle;
		if (time + late < previous ||
		    (first_in_packet && (time > cycle + late || time + early < cycle)))
			give_up("%s: branch %zu retired at %" PRIu64 ", but its time is %" PRIu64
				", after %" PRIu64,
				hw.machine->sim.profile->name, i, cycle, time, previous);
	}
	pt_qry_free_decoder(decoder);
}

static void with_cyc_libipt_rebuilds_the_very_cycle_of_each_branch(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(timed_parts); i++) {
		for (unsigned freq = 0; freq <= 12; freq += 3) {
			uint64_t mtc = freq <= 9 ? CTL_MTC_EN | CTL_MTC_FREQ(freq) : 0;

			hw_open("profile=%s", profiles[timed_parts[i]].name);
			run_program(CTL_CYC_EN | mtc);
			expect_times(freq, 0, 0);
		}
	}
}

static void with_mtc_libipt_rebuilds_times_to_within_a_period(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(timed_parts); i++) {
		for (unsigned freq = 0; freq <= 9; freq += 3) {
			hw_open("profile=%s", profiles[timed_parts[i]].name);
			run_program(CTL_MTC_EN | CTL_MTC_FREQ(freq));
			expect_times(freq, cycles_per_crystal_tick() << freq, 0);
		}
	}
}

/* A CYC can then span an MTC, which upsets libipt's calibration until the next one. */
static void with_a_cyc_threshold_libipt_stays_within_an_mtc_period(void **state)
{
	(void)state;
	for (unsigned threshold = 1; threshold < 8; threshold += 2) {
		hw_open("profile=skylake");
		run_program(CTL_CYC_EN | CTL_CYC_THRESH(threshold) | CTL_MTC_EN | CTL_MTC_FREQ(3));
		expect_times(3, 8 * cycles_per_crystal_tick(), 8 * cycles_per_crystal_tick());
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tsc_and_tma_describe_the_cycle_of_the_enable),
		cmocka_unit_test(mtc_counts_crystal_ticks_even_out_of_context),
		cmocka_unit_test(cyc_is_encoded_as_the_manual_says),
		cmocka_unit_test(cyc_goes_once_a_cycle_before_a_packet_that_can_have_it),
		cmocka_unit_test(a_threshold_holds_cyc_back),
		cmocka_unit_test(the_cycle_counter_never_wraps_unseen_and_restarts_at_an_enable),
		cmocka_unit_test(a_lone_cyc_comes_twice_in_each_wrap_and_only_with_cyc_en),
		cmocka_unit_test(with_cyc_libipt_rebuilds_the_very_cycle_of_each_branch),
		cmocka_unit_test(with_mtc_libipt_rebuilds_times_to_within_a_period),
		cmocka_unit_test(with_a_cyc_threshold_libipt_stays_within_an_mtc_period),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
