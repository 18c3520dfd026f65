/* Which packets each branch and event gives, and how they are encoded. */
#include "tb/unit/hardware/packets.h"

#define PSB_HEX "02 82 02 82 02 82 02 82 02 82 02 82 02 82 02 82"

static void start(uint64_t ctl)
{
	hw_open("profile=tremont");
	hw_trace_from_start(ctl);
}

/* 'T' is a taken conditional branch and 'N' one that is not. */
static void branch(const char *results)
{
	for (; *results; results++)
		hw_do(*results == 'T' ? FLOW_TAKEN : FLOW_NOT_TAKEN, 0);
}

static void an_enable_and_a_disable_are_encoded_as_the_manual_says(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_do(FLOW_MOV_CR3, 0x12301f);
	hw_place(USER_IP);
	hw_trace(CTL_FLOW | CTL_OS);
	hw_expect_hex(PSB_HEX " 99 20 02 43 00 23 01 00 00 00 02 03 28 00 02 23"
			      " 99 01 71 00 10 40 00 00 00");
	hw_stop();
	hw_expect_hex("7D 00 10 40 00 00 00 01");
}

static void branch_results_gather_until_six_or_another_packet(void **state)
{
	(void)state;
	start(CTL_FLOW);
	branch("TNNTT");
	hw_expect("");
	branch("NT");
	hw_expect("tnt:TNNTTN");
	hw_go(FLOW_JUMP_INDIRECT, 0x402000);
	hw_expect_hex("06 2D 00 20");
	branch("TNT");
	hw_go(FLOW_CALL_INDIRECT, 0x403000);
	hw_expect_hex("1A 2D 00 30");
	branch("N");
	hw_stop();
	hw_expect("tnt:N fup:403002 pgd");
}

static void direct_branches_are_silent(void **state)
{
	(void)state;
	start(CTL_FLOW);
	hw_do(FLOW_NONE, 0);
	hw_go(FLOW_JUMP, 0x500000);
	hw_go(FLOW_CALL, 0x600000);
	hw_stop();
	hw_expect("fup:600000 pgd");
}

static void an_address_takes_the_shortest_form_that_rebuilds_it(void **state)
{
	(void)state;
	start(CTL_FLOW | CTL_OS);
	hw_go(FLOW_JUMP_INDIRECT, 0x40ffff);
	hw_expect_hex("2D FF FF");
	hw_go(FLOW_JUMP_INDIRECT, 0x410000);
	hw_expect_hex("4D 00 00 41 00");
	hw_go(FLOW_JUMP_INDIRECT, 0x100410000);
	hw_expect_hex("6D 00 00 41 00 01 00");
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_expect_hex("6D 00 00 00 82 FF FF");
	for (unsigned bit = 0; bit < 47; bit++) {
		size_t count;
		uint64_t target = hw.cpu->pmu.ip ^ MSR_BIT(bit);

		hw_go(FLOW_JUMP_INDIRECT, target);
		assert_int_equal(hw_packets(&count)->ip, target);
	}
}

static void last_ip_is_shared_and_moved_only_by_packets_with_an_address(void **state)
{
	(void)state;
	start(CTL_FLOW);
	hw_go(FLOW_CALL, 0x7000000);
	hw_go(FLOW_CALL, 0x8000000);
	hw_go(FLOW_RETURN, 0x7000002);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_go(FLOW_FAR, 0x401234);
	hw_expect_hex("06 01 31 34 12");
	hw_go(FLOW_JUMP, 0x7000000);
	hw_go(FLOW_EVENT, KERNEL_IP);
	hw_go(FLOW_FAR, 0x7000010);
	hw_expect_hex("7D 00 00 00 07 00 00 01 31 10 00");
}

/* Three instructions of 15, 1 and 4 bytes, the last of them or what follows being @flow. */
static void retire_three(enum flow flow, uint64_t next_ip, uint8_t next_cpl)
{
	hw_retire(&(struct retire_group){ hw.cpu->pmu.ip, next_ip, 7, 0x41f, 3, (uint8_t)flow,
					  CPL_USER, next_cpl });
}

static void far_transfers_and_events_inside_the_context_give_a_tip(void **state)
{
	(void)state;
	start(CTL_FLOW | CTL_OS);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_go(FLOW_FAR, USER_IP);
	hw_expect("tip:ffffffff82000000 tip:401000");
	branch("T");
	retire_three(FLOW_EVENT, KERNEL_IP, CPL_KERNEL);
	hw_expect("tnt:T fup:401016 tip:ffffffff82000000");
}

static void leaving_and_entering_the_context_give_pgd_and_pge(void **state)
{
	(void)state;
	start(CTL_FLOW);
	hw_go(FLOW_FAR, KERNEL_IP);
	branch("TTTTTTT");
	hw_go(FLOW_EVENT, KERNEL_IP);
	hw_expect("pgd");
	hw_go(FLOW_FAR, USER_IP);
	hw_expect("pge:401000");
	retire_three(FLOW_EVENT, KERNEL_IP, CPL_KERNEL);
	hw_expect("fup:401014 pgd");
	hw_stop();
	hw_expect("");
}

static void a_return_to_its_call_is_one_bit(void **state)
{
	(void)state;
	start(CTL_FLOW | CTL_OS);
	retire_three(FLOW_CALL, 0x402000, CPL_USER);
	hw_go(FLOW_CALL_INDIRECT, 0x403000);
	hw_go(FLOW_CALL, 0x403002); /* displacement 0 */
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_go(FLOW_FAR, 0x403004);
	hw_go(FLOW_RETURN, 0x402002);
	hw_go(FLOW_RETURN, 0x401014);
	hw_go(FLOW_RETURN, 0x401014);
	hw_expect("tip:403000 tip:ffffffff82000000 tip:403004 tnt:TT tip:401014");
}

static void the_return_stack_keeps_the_newest_64_calls(void **state)
{
	size_t count;
	const struct seen_packet *packets;

	(void)state;
	start(CTL_FLOW);
	for (int i = 0; i < 66; i++)
		hw_go(FLOW_CALL, hw.cpu->pmu.ip + 16);
	for (uint64_t i = 66; i--;)
		hw_go(FLOW_RETURN, USER_IP + 16 * i + STEP);
	packets = hw_packets(&count);
	assert_int_equal(count, 13);
	assert_int_equal(packets[10].packet.payload.tnt.bit_size, 64 % 6);
	assert_int_equal(packets[11].ip, 0x401012);
	assert_int_equal(packets[12].ip, 0x401002);
}

static void an_uncompressed_return_empties_the_stack(void **state)
{
	(void)state;
	start(CTL_FLOW);
	hw_go(FLOW_CALL, 0x402000);
	hw_go(FLOW_CALL, 0x403000);
	hw_go(FLOW_RETURN, 0x404000);
	hw_go(FLOW_RETURN, 0x401002);
	hw_expect("tip:404000 tip:401002");
}

static void no_return_is_compressed_across_a_gap_or_with_dis_retc(void **state)
{
	(void)state;
	start(CTL_FLOW);
	hw_go(FLOW_CALL, 0x402000);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_go(FLOW_FAR, 0x402002);
	hw_go(FLOW_RETURN, 0x401002);
	hw_expect("pgd pge:402002 tip:401002");

	start(CTL_FLOW | CTL_DIS_RETC);
	hw_go(FLOW_CALL, 0x402000);
	hw_go(FLOW_RETURN, 0x401002);
	hw_expect("tip:401002");
}

static void dis_tnt_drops_results_and_compressed_returns(void **state)
{
	(void)state;
	for (uint64_t dis_retc = 0; dis_retc <= CTL_DIS_RETC; dis_retc += CTL_DIS_RETC) {
		hw_open("profile=tremont");
		hw_reset(PT_EBX_TNT_DISABLE);
		hw_trace_from_start(CTL_FLOW | CTL_DIS_TNT | dis_retc);
		hw_go(FLOW_CALL, 0x402000);
		branch("TNTNTNT");
		hw_go(FLOW_RETURN, 0x401002);
		hw_go(FLOW_JUMP_INDIRECT, 0x403000);
		hw_expect(dis_retc ? "tip:401002 tip:403000" : "tip:403000");
	}
}

static void ptwrite_gives_its_operand_and_on_request_its_address(void **state)
{
	(void)state;
	start(CTL_FLOW | CTL_PTW_EN);
	branch("T");
	hw_do(FLOW_PTWRITE4, 0x1122334455667788);
	hw_do(FLOW_PTWRITE8, 0x1122334455667788);
	hw_expect_hex("06 02 12 88 77 66 55 02 32 88 77 66 55 44 33 22 11");

	start(CTL_USER | CTL_PTW_EN | CTL_FUP_ON_PTW);
	retire_three(FLOW_PTWRITE4, 0x401014, CPL_USER);
	hw_expect_hex("02 92 07 00 00 00 7D 10 10 40 00 00 00");
	hw_do(FLOW_PTWRITE8, 1);
	hw_expect_hex("02 B2 01 00 00 00 00 00 00 00 7D 14 10 40 00 00 00");
}

static void ptwrite_is_silent_when_its_gate_is_closed(void **state)
{
	(void)state;
	start(CTL_FLOW | CTL_FUP_ON_PTW);
	hw_do(FLOW_PTWRITE4, 1);
	hw_expect("");

	start(CTL_OS | CTL_PTW_EN);
	hw_do(FLOW_PTWRITE8, 1);
	hw_expect("");

	start(CTL_USER | CTL_PTW_EN | CTL_ADDR_CFG(0, ADDR_CFG_FILTER));
	hw_do(FLOW_PTWRITE8, 1);
	hw_expect("");
}

static void without_branch_en_no_flow_packet_appears(void **state)
{
	(void)state;
	hw_open("profile=tremont");
	hw_place(USER_IP);
	hw_trace(CTL_USER | CTL_OS | CTL_PWR_EVT_EN);
	branch("TTTTTTT");
	hw_go(FLOW_JUMP_INDIRECT, 0x402000);
	hw_go(FLOW_EVENT, KERNEL_IP);
	hw_do(FLOW_MOV_CR3, 0x5000);
	hw_stop();
	hw_expect("psb pip:0 cbr psbend pip:5000");
}

static void stop_cuts_a_packet_and_adds_no_pgd(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_table(TABLE, REGION(0) | ENTRY_STOP);
	hw_point(TABLE, 0, PAGE_BYTES - 3);
	hw_place(USER_IP);
	hw_trace(CTL_FLOW);
	hw_stop();
	hw_expect_hex("02 82 02");
}

/* TOPA-8 */
static void the_encoder_falls_silent_at_a_stop_and_starts_afresh(void **state)
{
	(void)state;
	for (uint64_t room = 200; room < 217; room++) {
		hw_open("profile=tremont");
		hw_watch_fifo();
		hw_table(TABLE, REGION(0) | ENTRY_STOP);
		hw_point(TABLE, 0, PAGE_BYTES - room);
		hw_trace_from_start(CTL_FLOW | CTL_PTW_EN | CTL_FUP_ON_PTW);
		for (uint64_t n = 0; n < 30; n++)
			hw_do(FLOW_PTWRITE8, n);
		hw_wait(100);
		hw_expect_state(STATUS_STOPPED);
		assert_true(hw_entry_cycle(hw_bytes_entered() - 1) <= hw.last_write + 1);

		hw_stop();
		deque_drop(&hw.written, hw.written.count);
		hw.checked = 0;
		hw_write(MSR_RTIT_STATUS, 0);
		hw_point(TABLE, 0, 0);
		hw_trace(CTL_FLOW);
		assert_string_equal(hw_kinds(), "psb tsx cbr psbend exec pge");
	}
}

/* TIM-6 */
static void a_cyc_comes_alone_every_half_wrap_whatever_the_threshold(void **state)
{
	(void)state;
	hw_open("profile=tremont");
	for (uint64_t half = 1; half <= 4; half++) {
		const struct seen_packet *packets;
		size_t count;

		hw_wait(half * MSR_BIT(18) - 1000 - hw.cpu->pmu.now);
		hw_trace_from_start(CTL_FLOW | CTL_CYC_EN | CTL_CYC_THRESH(half < 3 ? 0 : 15));
		hw_wait(2000);
		packets = hw_packets(&count);
		assert_int_equal(count, 1);
		assert_int_equal(packets[0].packet.type, ppt_cyc);
		assert_in_range(packets[0].packet.payload.cyc.value, 800, 1000);
		hw_stop();
	}
}

/* TIM-7 */
static void no_cyc_comes_alone_in_a_cycle_that_has_had_one(void **state)
{
	(void)state;
	hw_open("profile=tremont");
	hw_wait(MSR_BIT(18) - 1000);
	hw_trace_from_start(CTL_FLOW | CTL_CYC_EN);
	hw_wait(MSR_BIT(18) - hw.cpu->pmu.now);
	hw_do(FLOW_NOT_TAKEN, 0);
	assert_string_equal(hw_kinds(), "cyc tnt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_enable_and_a_disable_are_encoded_as_the_manual_says),
		cmocka_unit_test(branch_results_gather_until_six_or_another_packet),
		cmocka_unit_test(direct_branches_are_silent),
		cmocka_unit_test(an_address_takes_the_shortest_form_that_rebuilds_it),
		cmocka_unit_test(last_ip_is_shared_and_moved_only_by_packets_with_an_address),
		cmocka_unit_test(far_transfers_and_events_inside_the_context_give_a_tip),
		cmocka_unit_test(leaving_and_entering_the_context_give_pgd_and_pge),
		cmocka_unit_test(a_return_to_its_call_is_one_bit),
		cmocka_unit_test(the_return_stack_keeps_the_newest_64_calls),
		cmocka_unit_test(an_uncompressed_return_empties_the_stack),
		cmocka_unit_test(no_return_is_compressed_across_a_gap_or_with_dis_retc),
		cmocka_unit_test(dis_tnt_drops_results_and_compressed_returns),
		cmocka_unit_test(ptwrite_gives_its_operand_and_on_request_its_address),
		cmocka_unit_test(ptwrite_is_silent_when_its_gate_is_closed),
		cmocka_unit_test(without_branch_en_no_flow_packet_appears),
		cmocka_unit_test(stop_cuts_a_packet_and_adds_no_pgd),
		cmocka_unit_test(the_encoder_falls_silent_at_a_stop_and_starts_afresh),
		cmocka_unit_test(a_cyc_comes_alone_every_half_wrap_whatever_the_threshold),
		cmocka_unit_test(no_cyc_comes_alone_in_a_cycle_that_has_had_one),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
