/* PSB+, overflow, and how many branches the encoder can take. */
#include "tb/unit/hardware/packets.h"

#define CTL_LIKE_PERF (CTL_FLOW | CTL_OS | CTL_TSC_EN | CTL_MTC_EN | CTL_MTC_FREQ(9))

static void jump_in_place(unsigned count)
{
	while (count--)
		hw_go(FLOW_JUMP_INDIRECT, hw.cpu->pmu.ip);
}

/* Enables with a PSB due once @bytes have followed the opening packets. */
static void start_near_psb(const char *profile, uint64_t ctl, unsigned opening, unsigned bytes)
{
	hw_open("profile=%s", profile);
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(2048 - opening - bytes));
	hw_trace_from_start(ctl);
	assert_int_equal(hw.written.count, opening);
}

static void packets_come_in_the_order_seen_on_silicon(void **state)
{
	(void)state;
	start_near_psb("skylake", CTL_LIKE_PERF, 28, 3);
	hw.checked = 0;
	hw_expect("tsc tma cbr exec pge:401000");
	jump_in_place(1);
	hw_expect("tip:401000 psb tsx exec fup:401000 pip:0 tsc tma cbr psbend");
	jump_in_place(2);
	hw_expect_hex("6D 00 10 40 00 00 00 2D 00 10");
	hw_stop();
	hw_expect_hex("7D 00 10 40 00 00 00 01");
}

static void an_opening_psb_has_no_fup_and_comes_before_pge(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_place(USER_IP);
	hw_trace(CTL_LIKE_PERF);
	hw_expect("psb tsx pip:0 tsc tma cbr psbend exec pge:401000");
}

static void psb_plus_holds_only_what_the_enables_allow(void **state)
{
	(void)state;
	start_near_psb("skylake", CTL_FLOW | CTL_TSC_EN, 21, 1);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_expect("pgd psb tsc cbr psbend");
	hw_go(FLOW_FAR, USER_IP);
	hw_expect("exec pge:401000");

	start_near_psb("skylake", CTL_FLOW | CTL_OS | CTL_ADDR_CFG(0, ADDR_CFG_FILTER), 4, 8);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_do(FLOW_MOV_CR3, 0x5000);
	hw_expect("pip:5000 psb tsx pip:5000 cbr psbend");
}

static void no_return_is_compressed_across_a_psb(void **state)
{
	(void)state;
	start_near_psb("skylake", CTL_FLOW, 13, 3);
	hw_go(FLOW_CALL_INDIRECT, 0x402000);
	hw_expect("tip:402000 psb tsx exec fup:402000 cbr psbend");
	hw_go(FLOW_RETURN, 0x401002);
	hw_expect("tip:401002");
}

static void a_psb_never_splits_an_event(void **state)
{
	(void)state;
	for (unsigned bytes = 1; bytes < 30; bytes++) {
		size_t count, psbs = 0;
		const struct seen_packet *packets;

		start_near_psb("skylake", CTL_FLOW, 13, bytes);
		for (int i = 0; i < 12; i++)
			hw_go(FLOW_EVENT, USER_IP);
		packets = hw_packets(&count);
		for (size_t i = 1; i < count; i++) {
			if (packets[i].packet.type == ppt_psb) {
				assert_int_equal(packets[i - 1].packet.type, ppt_tip);
				psbs++;
			}
		}
		assert_int_equal(psbs, 1);
	}
}

static void expect_psb_period(const char *profile, unsigned freq)
{
	size_t period = 2048U << freq, count, psbs = 0;
	const struct seen_packet *packets;

	hw_open("profile=%s", profile);
	hw_place(USER_IP);
	hw_trace(CTL_FLOW | CTL_PSB_FREQ(freq));
	while (hw.written.count < 5 * period + 100) {
		jump_in_place(1);
		hw_do(FLOW_NONE, 0);
	}
	packets = hw_packets(&count);
	for (size_t i = 0; i < count; i++)
		if (packets[i].packet.type == ppt_psb)
			assert_in_range(packets[i].offset - period * psbs++, 0, 16);
	assert_int_equal(psbs, 6);
}

static void psbs_come_once_in_every_period(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++)
		for (unsigned freq = 0; freq < (id == PROFILE_BROADWELL ? 1U : 6U); freq++)
			expect_psb_period(profiles[id].name, freq);
}

static size_t psbs_at_next_enable(uint64_t ctl)
{
	hw_listing();
	hw_trace(CTL_FLOW | ctl);
	hw_stop();
	return hw_count_packets(ppt_psb);
}

static void a_second_enable_has_no_psb_unless_one_is_due(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open("profile=%s", profiles[id].name);
		hw_place(USER_IP);
		assert_int_equal(psbs_at_next_enable(0), 1);
		assert_int_equal(psbs_at_next_enable(0), id == PROFILE_BROADWELL);
		hw_write(MSR_RTIT_STATUS, 0);
		assert_int_equal(psbs_at_next_enable(0), 1);
	}
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(2048));
	assert_int_equal(psbs_at_next_enable(CTL_PSB_FREQ(1)), 0);
	assert_int_equal(psbs_at_next_enable(0), 1);
}

static void pend_psb_keeps_a_psb_that_fell_due_at_the_disable(void **state)
{
	(void)state;
	start_near_psb("tremont", CTL_FLOW | CTL_INJECT_PSB_PMI, 13, 4);
	assert_false(hw_read(MSR_RTIT_STATUS) & STATUS_PEND_PSB);
	hw_stop();
	hw_expect("fup:401000 pgd");
	assert_true(hw_read(MSR_RTIT_STATUS) & STATUS_PEND_PSB);
	hw_write(MSR_RTIT_STATUS, STATUS_PEND_PSB | STATUS_BYTES(1));
	assert_int_equal(psbs_at_next_enable(CTL_INJECT_PSB_PMI), 1);
	assert_false(hw_read(MSR_RTIT_STATUS) & STATUS_PEND_PSB);
	assert_int_equal(psbs_at_next_enable(CTL_INJECT_PSB_PMI), 0);
}

/* Leaves the encoder in overflow, with memory stalled for some 2000 cycles more. */
static void overflow(uint64_t ctl)
{
	hw_open("fifo.depth=32");
	hw_write(MSR_RTIT_ADDR0_A, 0x900000);
	hw_write(MSR_RTIT_ADDR0_A + 1, 0x900000);
	hw_trace_from_start(CTL_FLOW | ctl);
	hw_go(FLOW_CALL, 0x402000);
	device_stall_memory(&hw.cpu->pmu, 2100);
	jump_in_place(100);
}

static const char *listing_from_overflow(void)
{
	const char *listing = hw_listing();

	assert_contains(listing, "tip:402000 ovf");
	return strstr(listing, "ovf");
}

static void an_overflow_ends_with_ovf_and_the_full_address_where_tracing_resumes(void **state)
{
	(void)state;
	overflow(0);
	hw_do(FLOW_TAKEN, 0);
	hw_go(FLOW_JUMP_INDIRECT, 0x403000);
	hw_expect_state(STATUS_TRIGGER_EN);
	assert_string_equal(listing_from_overflow(), "ovf fup:403000");
	hw.checked -= 9;
	hw_expect_hex("02 F3 7D 00 30 40 00 00 00");
	hw_go(FLOW_RETURN, 0x401002);
	hw_expect("tip:401002");
	assert_int_equal(hw.cpu->counts.pmis, 0);
}

static void an_overflow_that_ends_out_of_context_gives_ovf_alone(void **state)
{
	(void)state;
	overflow(0);
	hw_go(FLOW_FAR, KERNEL_IP);
	assert_string_equal(listing_from_overflow(), "ovf");
	hw_go(FLOW_FAR, 0x402000);
	hw_expect_hex("71 00 20 40 00 00 00");

	overflow(0);
	hw_stop();
	assert_string_equal(listing_from_overflow(), "ovf");
}

static void during_an_overflow_the_enables_run_and_the_byte_count_stands(void **state)
{
	uint64_t status;

	(void)state;
	overflow(0);
	status = hw_read(MSR_RTIT_STATUS);
	hw_go(FLOW_FAR, KERNEL_IP);
	assert_int_equal(hw_read(MSR_RTIT_STATUS), status & ~STATUS_CONTEXT_EN);
	hw_go(FLOW_FAR, 0x404000);
	assert_int_equal(hw_read(MSR_RTIT_STATUS), status);
	assert_string_equal(listing_from_overflow(), "ovf fup:404000");
}

static void a_trace_stop_during_an_overflow_follows_the_ovf(void **state)
{
	(void)state;
	overflow(CTL_ADDR_CFG(0, ADDR_CFG_STOP));
	hw_go(FLOW_JUMP, 0x900000);
	hw_expect_state(STATUS_STOPPED);
	assert_string_equal(listing_from_overflow(), "ovf stop");
}

static void an_overflow_loses_mtcs_and_its_ovf_has_a_cyc(void **state)
{
	size_t count;
	const struct seen_packet *packets, *ovf;

	(void)state;
	overflow(CTL_CYC_EN | CTL_CYC_THRESH(13) | CTL_MTC_EN);
	packets = hw_packets(&count);
	for (ovf = packets; ovf->packet.type != ppt_ovf; ovf++)
		assert_true(ovf + 1 < packets + count);
	assert_int_equal(ovf[-2].packet.type, ppt_tip);
	assert_int_equal(ovf[-1].packet.type, ppt_cyc);
	assert_true(ovf[-1].packet.payload.cyc.value > 2100);
	assert_int_equal(ovf[1].packet.type, ppt_fup);
}

/* Retires a branch in every cycle, and checks that the trace has each TIP and each result. */
static void expect_full_rate(uint64_t ctl, unsigned indirect_percent, uint64_t target_bits)
{
	struct random random = { 1 };
	struct deque branches = DEQUE_OF(uint64_t); /* a target, or a result */
	const struct seen_packet *packets;
	size_t count, matched = 0;

	hw_open("profile=tremont");
	hw_trace_from_start(CTL_FLOW | CTL_TSC_EN | CTL_MTC_EN | ctl);
	for (int i = 0; i < 50000; i++) {
		uint64_t target = USER_IP | (random_next(&random) & target_bits),
			 taken = target & 1;
		bool indirect = random_below(&random, 100) < indirect_percent;

		if (indirect || taken)
			hw_go(indirect ? FLOW_JUMP_INDIRECT : FLOW_TAKEN, target);
		else
			hw_do(FLOW_NOT_TAKEN, 0);
		assert_true(deque_append(&branches, indirect ? &target : &taken, 1));
	}
	hw_stop();
	packets = hw_packets(&count);
	for (const struct seen_packet *at = packets; at < packets + count; at++) {
		const struct pt_packet_tnt *tnt = &at->packet.payload.tnt;

		assert_int_not_equal(at->packet.type, ppt_ovf);
		if (at->packet.type == ppt_tip)
			assert_int_equal(at->ip, *(uint64_t *)deque_at(&branches, matched++));
		for (unsigned bit = at->packet.type == ppt_tnt_8 ? tnt->bit_size : 0; bit--;)
			assert_int_equal(tnt->payload >> bit & 1,
					 *(uint64_t *)deque_at(&branches, matched++));
	}
	assert_int_equal(matched, branches.count);
	deque_free(&branches);
}

static void a_branch_in_every_cycle_does_not_overflow(void **state)
{
	const uint64_t near = 0xffff, anywhere = MSR_BIT(47) - 1;

	(void)state;
	expect_full_rate(0, 0, near);
	expect_full_rate(0, 100, near);
	expect_full_rate(0, 100, 0x1ffff);
	expect_full_rate(0, 75, anywhere);
	expect_full_rate(CTL_CYC_EN, 0, near);
	expect_full_rate(CTL_CYC_EN, 50, anywhere);
}

/* PSB-2, STS-4, MSR-21 */
static void pend_psb_and_the_byte_count_act_only_at_an_enable(void **state)
{
	static const uint64_t counts[] = { 0, 1, 1900, 2048, 4096, 65536 };

	(void)state;
	hw_open("profile=tremont");
	hw_place(USER_IP);
	for (unsigned n = 0; n < 4 * COUNT_OF(counts); n++) {
		const bool injects = n & 1, pending = n & 2;
		const uint64_t count = counts[n / 4], ctl = injects ? CTL_INJECT_PSB_PMI : 0;
		const uint64_t status = STATUS_BYTES(count) | (pending ? STATUS_PEND_PSB : 0);

		/* The mode of the last trace lingers while tracing is off. */
		psbs_at_next_enable(ctl);
		hw_write(MSR_RTIT_STATUS, status);
		hw_wait(10);
		assert_int_equal(hw_read(MSR_RTIT_STATUS), status);
		assert_int_equal(psbs_at_next_enable(ctl),
				 !count || count >= 2048 || (injects && pending));
		assert_int_equal(hw_read(MSR_RTIT_STATUS) & STATUS_PEND_PSB,
				 injects ? 0 : status & STATUS_PEND_PSB);
	}
}

static void the_byte_count_stands_while_the_feed_replaces_the_encoder(void **state)
{
	(void)state;
	hw_open_raw(PROFILE_TREMONT, "");
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(1));
	hw_trace_from_start(CTL_FLOW);
	jump_in_place(10);
	hw_stop();
	assert_int_equal(hw_read(MSR_RTIT_STATUS), STATUS_BYTES(1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(packets_come_in_the_order_seen_on_silicon),
		cmocka_unit_test(an_opening_psb_has_no_fup_and_comes_before_pge),
		cmocka_unit_test(psb_plus_holds_only_what_the_enables_allow),
		cmocka_unit_test(no_return_is_compressed_across_a_psb),
		cmocka_unit_test(a_psb_never_splits_an_event),
		cmocka_unit_test(psbs_come_once_in_every_period),
		cmocka_unit_test(a_second_enable_has_no_psb_unless_one_is_due),
		cmocka_unit_test(pend_psb_keeps_a_psb_that_fell_due_at_the_disable),
		cmocka_unit_test(
			an_overflow_ends_with_ovf_and_the_full_address_where_tracing_resumes),
		cmocka_unit_test(an_overflow_that_ends_out_of_context_gives_ovf_alone),
		cmocka_unit_test(during_an_overflow_the_enables_run_and_the_byte_count_stands),
		cmocka_unit_test(a_trace_stop_during_an_overflow_follows_the_ovf),
		cmocka_unit_test(an_overflow_loses_mtcs_and_its_ovf_has_a_cyc),
		cmocka_unit_test(a_branch_in_every_cycle_does_not_overflow),
		cmocka_unit_test(pend_psb_and_the_byte_count_act_only_at_an_enable),
		cmocka_unit_test(the_byte_count_stands_while_the_feed_replaces_the_encoder),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
