/* The encodings that the architecture leaves open, and the rules that traces from silicon show. */
#include "tb/unit/hardware/packets.h"

#define PLAIN_BROADWELL "profile=broadwell packets.pad=none"

static void branch(const char *results)
{
	for (; *results; results++) {
		if (*results == 'T')
			hw_go(FLOW_TAKEN, USER_IP);
		else
			hw_do(FLOW_NOT_TAKEN, 0);
	}
}

/* PKT-3 */
static void a_long_tnt_holds_seven_to_44_results(void **state)
{
	const struct seen_packet *packets;
	size_t count;

	(void)state;
	hw_open("packets.long_tnt=on");
	hw_trace_from_start(CTL_FLOW);
	branch("TNTNTN");
	hw_go(FLOW_RETURN, USER_IP);
	hw_expect_hex("D4 2D 00 10");
	branch("TNTNTNT");
	hw_go(FLOW_RETURN, USER_IP);
	hw_expect_hex("02 A3 D5 00 00 00 00 00 2D 00 10");
	for (int i = 0; i < 9; i++)
		branch("TTTTTNNNNN");
	packets = hw_packets(&count);
	assert_int_equal(count, 2);
	assert_int_equal(packets[0].packet.payload.tnt.bit_size, 44);
	assert_int_equal(packets[0].packet.payload.tnt.payload, 0xf83e0f83e0f);
}

/* ORD-2, ORD-3 */
static void a_deferred_tip_follows_the_tnt_that_it_interrupted(void **state)
{
	(void)state;
	hw_open("packets.defer_tip=on");
	hw_trace_from_start(CTL_FLOW);
	hw_go(FLOW_JUMP_INDIRECT, 0x402000);
	hw_expect("tip:402000");
	branch("TN");
	hw_go(FLOW_JUMP_INDIRECT, 0x403000);
	branch("T");
	hw_go(FLOW_CALL_INDIRECT, 0x404000);
	hw_expect("");
	branch("TTN");
	hw_expect("tnt:TNTTTN tip:403000 tip:404000");

	branch("N");
	hw_go(FLOW_JUMP_INDIRECT, 0x405000);
	branch("T");
	hw_go(FLOW_RETURN, 0x406000);
	hw_expect("tnt:NT tip:405000 tip:406000");
	branch("T");
	hw_go(FLOW_JUMP_INDIRECT, 0x407000);
	hw_stop();
	hw_expect("tnt:T tip:407000 fup:407000 pgd");
}

static void at_most_seven_tips_wait_and_none_under_cyc(void **state)
{
	(void)state;
	hw_open("packets.defer_tip=on");
	hw_trace_from_start(CTL_FLOW);
	branch("T");
	for (int i = 0; i < 7; i++)
		hw_go(FLOW_JUMP_INDIRECT, USER_IP);
	assert_int_equal(hw_count_packets(ppt_tip), 0);
	hw_go(FLOW_JUMP_INDIRECT, USER_IP);
	assert_int_equal(hw_count_packets(ppt_tip), 8);

	hw_stop();
	hw_trace_from_start(CTL_FLOW | CTL_CYC_EN);
	branch("T");
	hw_go(FLOW_JUMP_INDIRECT, USER_IP);
	assert_int_equal(hw_count_packets(ppt_tip), 1);
}

/* IPC-1, IPC-4 */
static void any_form_of_an_address_rebuilds_it(void **state)
{
	struct random random = { 1 };
	unsigned forms = 0;

	(void)state;
	hw_open("packets.ip=any");
	hw_trace_from_start(CTL_FLOW | CTL_OS);
	for (int i = 0; i < 300; i++) {
		uint64_t bits = random_next(&random) >> (24 + 16 * random_below(&random, 3));
		uint64_t target = (random_below(&random, 8) ? USER_IP : KERNEL_IP) ^ bits;
		const struct seen_packet *packets;
		size_t count;

		hw_go(FLOW_FAR, target);
		packets = hw_packets(&count);
		assert_int_equal(packets[0].ip, target);
		forms |= 1U << packets[0].packet.payload.ip.ipc;
	}
	assert_int_equal(forms, 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 6);
}

/* PKT-8 */
static void skylake_sends_the_address_after_a_pip_whole(void **state)
{
	(void)state;
	for (int shortest = 0; shortest < 2; shortest++) {
		hw_open("packets.ip=%s", shortest ? "shortest" : "profile");
		hw_trace_from_start(CTL_FLOW | CTL_OS);
		hw_do(FLOW_MOV_CR3, 0x123800);
		hw_expect_hex("02 43 80 23 01 00 00 00");
		hw_go(FLOW_RETURN, USER_IP);
		hw_go(FLOW_RETURN, USER_IP);
		hw_expect_hex(shortest ? "2D 00 10 2D 00 10" : "6D 00 10 40 00 00 00 2D 00 10");
	}
}

static void broadwell_has_a_psb_plus_before_each_pge(void **state)
{
	(void)state;
	hw_open(PLAIN_BROADWELL);
	hw_place(KERNEL_IP);
	hw_trace(CTL_FLOW | CTL_TSC_EN);
	hw_expect("psb tsc cbr psbend");
	for (int i = 0; i < 2; i++) {
		hw_go(FLOW_FAR, USER_IP);
		hw_go(FLOW_FAR, KERNEL_IP);
		hw_expect("psb tsc cbr tsx psbend exec pge:401000 pgd");
	}
}

/* PKT-1 */
static void broadwell_gives_each_packet_a_word_and_compresses_no_address(void **state)
{
	(void)state;
	hw_open("profile=broadwell errata=all");
	hw_place(KERNEL_IP);
	hw_trace(CTL_FLOW);
	hw_packets(&(size_t){ 0 });
	hw_go(FLOW_FAR, USER_IP);
	branch("TN");
	hw_go(FLOW_RETURN, USER_IP);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_expect_hex("02 82 02 82 02 82 02 82 02 82 02 82 02 82 02 82 02 03 0B 00 99 20 99 01 "
		      "7D 00 10 40 00 00 00 00 02 23 00 00 00 00 00 00 71 00 10 40 00 00 00 00 "
		      "0C 00 00 00 00 00 00 00 6D 00 10 40 00 00 00 00 01 00 00 00 00 00 00 00");
}

static void silicon_padding_keeps_packets_within_words_and_flushes_to_16(void **state)
{
	struct random random = { 1 };
	const struct seen_packet *packets;
	size_t count, pads = 0;

	(void)state;
	hw_open("packets.pad=silicon");
	hw_place(USER_IP);
	hw_trace(CTL_FLOW | CTL_TSC_EN | CTL_MTC_EN);
	for (int i = 0; i < 3000; i++) {
		hw_go(random_below(&random, 8) ? FLOW_TAKEN : FLOW_RETURN,
		      USER_IP + random_below(&random, 1 << 17));
		hw_wait(1);
	}
	hw_stop();
	packets = hw_packets(&count);
	for (size_t i = 0; i < count; i++) {
		pads += packets[i].packet.type == ppt_pad;
		assert_true(packets[i].offset % 8 + min_u64(packets[i].packet.size, 8) <= 8);
	}
	assert_int_equal(hw.written.count % 16, 0);
	assert_in_range(pads, hw.written.count / 20, hw.written.count / 3);
}

/* ORD-4, PSB-4 */
static void an_mtc_can_come_between_a_fup_and_its_tip(void **state)
{
	(void)state;
	for (int inside = 0; inside < 2; inside++) {
		hw_open("packets.mtc_inside=%s", inside ? "on" : "off");
		hw_trace_from_start(CTL_FLOW | CTL_MTC_EN);
		for (int i = 0; i < 400; i++) {
			hw_go(FLOW_EVENT, USER_IP);
			hw_wait(3);
		}
		assert_int_equal(!!strstr(hw_listing(), "fup:401000 mtc tip"), inside);
	}
}

/* PKT-9, ORD-5 */
static void mode_exec_follows_the_width_of_the_code(void **state)
{
	(void)state;
	hw_open("seed=1");
	hw_trace_from_start(CTL_FLOW);
	device_set_mode(&hw.cpu->pmu, MODE_32);
	hw_go(FLOW_FAR, 0x402000);
	hw_expect_hex("99 02 2D 00 20");
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_go(FLOW_FAR, 0x402000);
	hw_expect("pgd pge:402000");
	device_set_mode(&hw.cpu->pmu, MODE_64);
	hw_go(FLOW_FAR, KERNEL_IP);
	device_set_mode(&hw.cpu->pmu, MODE_16);
	hw_go(FLOW_FAR, 0x402000);
	hw_expect_hex("01 99 00 31 00 20");
}

/* EV-20, PKT-10 */
static void a_transaction_begins_commits_and_aborts(void **state)
{
	(void)state;
	hw_open("seed=1");
	hw_trace_from_start(CTL_FLOW);
	device_set_transaction(&hw.cpu->pmu, TX_INSIDE);
	hw_do(FLOW_NONE, 0);
	device_set_transaction(&hw.cpu->pmu, TX_OUTSIDE);
	hw_do(FLOW_NONE, 0);
	hw_expect_hex("99 21 7D 00 10 40 00 00 00 99 20 7D 02 10 40 00 00 00");
	device_set_transaction(&hw.cpu->pmu, TX_INSIDE);
	hw_do(FLOW_NONE, 0);
	hw_packets(&(size_t){ 0 });
	branch("T");
	device_set_transaction(&hw.cpu->pmu, TX_ABORTED);
	hw_go(FLOW_EVENT, 0x402000);
	hw_expect_hex("06 99 22 7D 00 10 40 00 00 00 2D 00 20");
}

/* TIM-2, TIM-5 */
static void a_change_of_clock_sends_the_time_and_the_next_address_whole(void **state)
{
	(void)state;
	hw_open("seed=1");
	hw_trace_from_start(CTL_FLOW | CTL_TSC_EN);
	device_change_clock(&hw.cpu->pmu);
	hw_expect("tsc cbr");
	hw_go(FLOW_RETURN, USER_IP);
	hw_expect_hex("6D 00 10 40 00 00 00");
}

static void an_opening_psb_plus_has_a_cyc_before_its_tsc(void **state)
{
	const struct seen_packet *packets;
	size_t count;

	(void)state;
	hw_open("seed=1");
	hw_place(KERNEL_IP);
	hw_trace(CTL_FLOW | CTL_TSC_EN | CTL_CYC_EN);
	packets = hw_packets(&count);
	assert_int_equal(packets[1].packet.type, ppt_cyc);
	assert_int_equal(packets[2].packet.type, ppt_tsc);
}

static unsigned mtcs_after_an_event_at(uint64_t cycle, const char *inside)
{
	unsigned count = 0;

	hw_open("packets.mtc_inside=%s", inside);
	hw_trace_from_start(CTL_FLOW | CTL_MTC_EN);
	hw_wait(cycle);
	hw_go(FLOW_EVENT, USER_IP);
	hw_wait(10);
	for (const char *at = hw_listing(); (at = strstr(at, "mtc")); at++)
		count++;
	return count;
}

static void an_mtc_that_joins_a_group_waits_for_no_later_packet(void **state)
{
	(void)state;
	for (uint64_t cycle = 0; cycle < 200; cycle++)
		assert_int_equal(mtcs_after_an_event_at(cycle, "on"),
				 mtcs_after_an_event_at(cycle, "off"));
}

static void even_a_near_address_comes_in_every_form(void **state)
{
	unsigned forms = 0;

	(void)state;
	hw_open("packets.ip=any");
	hw_trace_from_start(CTL_FLOW);
	for (int i = 0; i < 100; i++) {
		size_t count;

		hw_go(FLOW_FAR, USER_IP);
		forms |= 1U << hw_packets(&count)[0].packet.payload.ip.ipc;
	}
	assert_int_equal(forms, 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 | 1 << 6);
}

#define DRAWS 1000

/* Returns to @count near addresses, each after @results, and notes the form of each TIP. */
static void draw_forms(char *forms, size_t count, const char *results)
{
	const struct seen_packet *packets;
	size_t seen, drawn = 0;

	for (size_t i = 0; i < count; i++) {
		branch(results);
		hw_go(FLOW_RETURN, USER_IP);
		hw_wait(2);
	}
	packets = hw_packets(&seen);
	for (size_t i = 0; i < seen; i++)
		if (packets[i].packet.type == ppt_tip && drawn < count)
			forms[drawn++] = (char)('0' + packets[i].packet.payload.ip.ipc);
	assert_int_equal(drawn, count);
	forms[count] = '\0';
}

static void any_form_keeps_the_sign_of_an_address(void **state)
{
	static const uint64_t corners[] = { USER_IP, 0x7fffffff0000, 0xffff800000000000,
					    KERNEL_IP };
	struct random random = { 1 };
	const struct seen_packet *packets;
	uint64_t targets[DRAWS];
	size_t count;

	(void)state;
	hw_open("packets.ip=any");
	hw_trace_from_start(CTL_FLOW | CTL_OS | CTL_PSB_FREQ(5));
	for (size_t i = 0; i < DRAWS; i++) {
		targets[i] = corners[random_below(&random, COUNT_OF(corners))] + i;
		hw_go(FLOW_FAR, targets[i]);
		hw_wait(1);
	}
	packets = hw_packets(&count);
	assert_int_equal(count, DRAWS);
	for (size_t i = 0; i < DRAWS; i++)
		assert_int_equal(packets[i].ip, targets[i]);
}

/* The seed is bits 22:8 of the strap. */
static void no_form_is_rare_even_with_a_seed_of_zero(void **state)
{
	char forms[DRAWS + 1] = "";

	(void)state;
	for (uint64_t has_psb = 0; has_psb < 2; has_psb++) {
		unsigned times[8] = { 0 };

		hw_open("packets.ip=any");
		*hw.cpu->pmu.ports.opt_style_i &= 0xff;
		hw_reset(0);
		hw_write(MSR_RTIT_STATUS, STATUS_BYTES(!has_psb));
		hw_trace_from_start(CTL_FLOW | CTL_PSB_FREQ(5));
		draw_forms(forms, DRAWS, "");
		for (size_t i = 0; i < DRAWS; i++)
			times[forms[i] - '0']++;
		for (const char *form = "12346"; *form; form++)
			assert_in_range(times[*form - '0'], DRAWS / 12, DRAWS / 2);
	}
}

/* A replay has only the addresses to go by, and may start at any PSB. */
static void the_forms_depend_on_the_seed_and_the_addresses_since_the_psb(void **state)
{
	char first[2][41], later[41];

	(void)state;
	for (int seed = 0; seed < 2; seed++) {
		hw_open("packets.ip=any seed=%d", seed + 1);
		device_schedule(&hw.cpu->pmu, &(struct schedule){ 0 });
		hw_trace_from_start(CTL_FLOW);
		for (int i = 0; i < 3; i++) {
			device_schedule(&hw.cpu->pmu, &(struct schedule){ .psb = true });
			hw_do(FLOW_NONE, 0);
			device_schedule(&hw.cpu->pmu, &(struct schedule){ 0 });
			draw_forms(i ? later : first[seed], sizeof(later) - 1, i == 2 ? "TN" : "");
			if (i)
				assert_string_equal(later, first[seed]);
		}
	}
	assert_string_not_equal(first[0], first[1]);
}

/* So a tool can cut the record out of the trace. */
static void the_fup_of_a_pebs_record_and_the_address_after_it_are_whole(void **state)
{
	const char *tip;

	(void)state;
	for (int any = 0; any < 2; any++) {
		hw_open("profile=tremont packets.ip=%s", any ? "any" : "shortest");
		hw_trace_from_start(CTL_FLOW);
		for (int i = 0; i < 12; i++) {
			hw_arm_record();
			hw_go(FLOW_RETURN, USER_IP);
			hw_go(FLOW_RETURN, USER_IP);
			assert_contains(hw_hex(), "02 B3 7D 00 10 40 00 00 00");
			hw_go(FLOW_RETURN, USER_IP);
			tip = hw_hex();
			if (strcmp(tip, "CD 00 10 40 00 00 00 00 00") != 0)
				assert_string_equal(tip, "6D 00 10 40 00 00 00");
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_tnt_holds_seven_to_44_results),
		cmocka_unit_test(a_deferred_tip_follows_the_tnt_that_it_interrupted),
		cmocka_unit_test(at_most_seven_tips_wait_and_none_under_cyc),
		cmocka_unit_test(any_form_of_an_address_rebuilds_it),
		cmocka_unit_test(skylake_sends_the_address_after_a_pip_whole),
		cmocka_unit_test(broadwell_has_a_psb_plus_before_each_pge),
		cmocka_unit_test(broadwell_gives_each_packet_a_word_and_compresses_no_address),
		cmocka_unit_test(silicon_padding_keeps_packets_within_words_and_flushes_to_16),
		cmocka_unit_test(an_mtc_can_come_between_a_fup_and_its_tip),
		cmocka_unit_test(mode_exec_follows_the_width_of_the_code),
		cmocka_unit_test(a_transaction_begins_commits_and_aborts),
		cmocka_unit_test(a_change_of_clock_sends_the_time_and_the_next_address_whole),
		cmocka_unit_test(an_opening_psb_plus_has_a_cyc_before_its_tsc),
		cmocka_unit_test(an_mtc_that_joins_a_group_waits_for_no_later_packet),
		cmocka_unit_test(even_a_near_address_comes_in_every_form),
		cmocka_unit_test(any_form_keeps_the_sign_of_an_address),
		cmocka_unit_test(no_form_is_rare_even_with_a_seed_of_zero),
		cmocka_unit_test(the_forms_depend_on_the_seed_and_the_addresses_since_the_psb),
		cmocka_unit_test(the_fup_of_a_pebs_record_and_the_address_after_it_are_whole),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
