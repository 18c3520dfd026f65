/* ContextEn, FilterEn and TraceStop. */
#include "tb/unit/hardware/packets.h"

#define FIRST	UINT64_C(0x500000)
#define LAST	UINT64_C(0x500fff)
#define PROCESS UINT64_C(0x7654321000)

static void expect_enables(uint64_t bits)
{
	assert_int_equal(hw_read(MSR_RTIT_STATUS) & STATUS_ENABLES, bits);
}

/* Starts outside a range from FIRST to LAST. */
static void start_with_range(uint32_t n, unsigned cfg, uint64_t ctl)
{
	hw_open("profile=skylake");
	hw_set_range(n, FIRST, LAST);
	hw_trace_from_start(CTL_FLOW | CTL_ADDR_CFG(n, cfg) | ctl);
}

static void context_en_follows_the_privilege_level(void **state)
{
	(void)state;
	for (uint64_t ctl = 0; ctl <= (CTL_OS | CTL_USER); ctl += CTL_OS) {
		hw_open("profile=skylake");
		hw_trace(CTL_BRANCH_EN | ctl);
		for (uint8_t cpl = 0; cpl < 4; cpl++) {
			bool traced = ctl & (cpl ? CTL_USER : CTL_OS);

			hw_retire(&(struct retire_group){ hw.cpu->pmu.ip, USER_IP, 0, STEP, 1,
							  FLOW_FAR, hw.cpu->pmu.cpl, cpl });
			expect_enables(STATUS_ENABLES & ~(traced ? 0 : STATUS_CONTEXT_EN));
		}
	}
}

static void the_enables_keep_their_values_once_output_has_stopped(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_table(TABLE, REGION(0) | ENTRY_STOP);
	hw_point(TABLE, 0, PAGE_BYTES - 1);
	hw_trace_from_start(CTL_FLOW);
	expect_enables(STATUS_FILTER_EN | STATUS_CONTEXT_EN);
	hw_go(FLOW_FAR, KERNEL_IP);
	expect_enables(STATUS_FILTER_EN | STATUS_CONTEXT_EN);
	hw_write(MSR_RTIT_CTL, hw_read(MSR_RTIT_CTL));
	hw_expect_write(MSR_RTIT_STATUS, 0, false);
	expect_enables(STATUS_FILTER_EN | STATUS_CONTEXT_EN);
	hw_stop();
	expect_enables(0);
}

static void a_cr3_load_gives_pip_only_when_the_kernel_is_traced(void **state)
{
	(void)state;
	for (uint64_t os = 0; os <= CTL_OS; os += CTL_OS) {
		hw_open("profile=skylake");
		hw_place(KERNEL_IP);
		hw_trace(CTL_FLOW | os);
		hw_listing();
		hw_do(FLOW_MOV_CR3, PROCESS | 0xabc);
		hw_expect(os ? "pip:7654321aa0" : "");
	}
}

static void the_cr3_filter_traces_one_address_space(void **state)
{
	(void)state;
	for (unsigned id = 0; id < PROFILE_COUNT; id++) {
		hw_open("profile=%s packets.pad=none", profiles[id].name);
		hw_write(MSR_RTIT_CR3_MATCH, PROCESS | 0xfe0);
		hw_place(KERNEL_IP);
		hw_trace(CTL_FLOW | CTL_OS | CTL_CR3_FILTER);
		for (unsigned bit = 12; bit < 63; bit++)
			hw_do(FLOW_MOV_CR3, PROCESS ^ MSR_BIT(bit));
		hw_go(FLOW_JUMP_INDIRECT, KERNEL_IP);
		hw_expect("psb cbr psbend");
		hw_do(FLOW_MOV_CR3, PROCESS | 1);
		hw_expect(
			id == PROFILE_BROADWELL
				? "pip:7654321000 psb cbr tsx pip:7654321000 psbend exec pge:ffffffff82000002"
				: "pip:7654321000 exec pge:ffffffff82000002");
		hw_do(FLOW_MOV_CR3, 0x5000);
		hw_expect("pgd");
	}
}

static void the_top_bit_of_a_cr3_operand_is_no_part_of_cr3(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_write(MSR_RTIT_CR3_MATCH, PROCESS);
	hw_place(KERNEL_IP);
	hw_trace(CTL_FLOW | CTL_OS | CTL_CR3_FILTER);
	hw_expect("psb cbr psbend");
	hw_do(FLOW_MOV_CR3, PROCESS | MSR_BIT(63));
	hw_expect("pip:7654321000 exec pge:ffffffff82000002");
}

static void a_filter_range_includes_both_ends(void **state)
{
	(void)state;
	for (uint32_t n = 0; n < 2; n++) {
		start_with_range(n, ADDR_CFG_FILTER, 0);
		hw_go(FLOW_JUMP_INDIRECT, FIRST - 1);
		hw_go(FLOW_JUMP_INDIRECT, LAST + 1);
		hw_expect("");
		expect_enables(STATUS_CONTEXT_EN | STATUS_TRIGGER_EN);
		hw_go(FLOW_JUMP, FIRST);
		hw_go(FLOW_JUMP_INDIRECT, LAST);
		hw_expect("exec pge:500000 tip:500fff");
		expect_enables(STATUS_ENABLES);
	}
}

static void filter_ranges_add_up_and_an_unused_range_does_nothing(void **state)
{
	(void)state;
	for (unsigned cfg = 0; cfg <= ADDR_CFG_FILTER; cfg++) {
		hw_open("profile=skylake");
		hw_set_range(0, USER_IP, USER_IP);
		hw_set_range(1, KERNEL_IP, UINT64_MAX);
		hw_trace_from_start(CTL_FLOW | CTL_OS | CTL_ADDR_CFG(0, ADDR_CFG_FILTER) |
				    CTL_ADDR_CFG(1, cfg));
		hw_go(FLOW_FAR, KERNEL_IP);
		hw_expect(cfg ? "tip:ffffffff82000000" : "pgd:ffffffff82000000");
	}
}

static void each_kind_of_branch_enters_and_leaves_a_filter_range(void **state)
{
	(void)state;
	for (enum flow flow = FLOW_TAKEN; flow <= FLOW_EVENT; flow++) {
		start_with_range(0, ADDR_CFG_FILTER, 0);
		hw_go(flow, FIRST);
		hw_expect("exec pge:500000");
		hw_do(FLOW_NOT_TAKEN, 0);
		hw_go(flow, USER_IP);
		hw_expect(flow == FLOW_TAKEN   ? "tnt:N pgd"
			  : flow == FLOW_EVENT ? "tnt:N fup:500002 pgd:401000"
					       : "tnt:N pgd:401000");
	}
}

static void a_matched_return_out_of_the_range_names_its_target(void **state)
{
	(void)state;
	start_with_range(0, ADDR_CFG_FILTER, 0);
	hw_go(FLOW_JUMP, LAST);
	hw_go(FLOW_CALL, FIRST);
	hw_go(FLOW_RETURN, LAST + STEP);
	hw_expect("exec pge:500fff pgd:501001");
}

static void running_across_a_boundary_shows_at_the_next_taken_branch(void **state)
{
	(void)state;
	start_with_range(0, ADDR_CFG_FILTER, 0);
	hw_go(FLOW_JUMP, FIRST - STEP);
	hw_do(FLOW_NONE, 0);
	hw_do(FLOW_NOT_TAKEN, 0);
	hw_expect("");
	hw_go(FLOW_JUMP, LAST);
	hw_do(FLOW_NONE, 0);
	hw_do(FLOW_NOT_TAKEN, 0);
	hw_go(FLOW_JUMP, LAST + 0x101);
	hw_expect("exec pge:500fff tnt:N pgd:501100");
}

static void filter_en_holds_while_out_of_context(void **state)
{
	(void)state;
	start_with_range(0, ADDR_CFG_FILTER, 0);
	hw_go(FLOW_JUMP, FIRST);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_go(FLOW_JUMP, KERNEL_IP);
	expect_enables(STATUS_FILTER_EN | STATUS_TRIGGER_EN);
	hw_go(FLOW_FAR, USER_IP);
	hw_expect("exec pge:500000 pgd");
	expect_enables(STATUS_CONTEXT_EN | STATUS_TRIGGER_EN);
}

static void a_branch_into_a_trace_stop_range_ends_the_trace(void **state)
{
	(void)state;
	for (enum flow flow = FLOW_TAKEN; flow <= FLOW_EVENT; flow++) {
		start_with_range(1, ADDR_CFG_STOP, 0);
		hw_go(flow, LAST);
		hw_go(FLOW_JUMP_INDIRECT, USER_IP);
		hw_expect(flow == FLOW_TAKEN   ? "pgd stop"
			  : flow == FLOW_EVENT ? "fup:401000 pgd:500fff stop"
					       : "pgd:500fff stop");
		hw_expect_state(STATUS_STOPPED);
		expect_enables(STATUS_CONTEXT_EN);
		assert_true(hw_read(MSR_RTIT_CTL) & CTL_TRACE_EN);
		hw_stop();
		hw_expect("");
		hw_expect_pointers(TABLE, 0, hw.written.count);
		assert_int_equal(hw.cpu->counts.pmis, 0);
	}
}

static void trace_stop_wins_over_a_filter_range(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_set_range(0, FIRST, LAST);
	hw_set_range(1, LAST, LAST);
	hw_trace_from_start(CTL_FLOW | CTL_ADDR_CFG(0, ADDR_CFG_FILTER) |
			    CTL_ADDR_CFG(1, ADDR_CFG_STOP));
	hw_go(FLOW_JUMP, LAST);
	hw_expect_hex("02 83");
}

static void trace_stop_needs_the_context_and_fires_at_an_enable_or_cr3_load(void **state)
{
	const uint64_t ctl = CTL_FLOW | CTL_OS | CTL_ADDR_CFG(0, ADDR_CFG_STOP);

	(void)state;
	hw_open("profile=skylake");
	hw_set_range(0, KERNEL_IP, KERNEL_IP + 0x100);
	hw_write(MSR_RTIT_CR3_MATCH, PROCESS);
	hw_trace_from_start(ctl | CTL_CR3_FILTER);
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_expect_state(STATUS_TRIGGER_EN);
	hw_do(FLOW_MOV_CR3, PROCESS);
	hw_expect("pip:7654321000 stop");

	hw_stop();
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(1));
	hw_trace(ctl);
	hw_expect("cbr stop");
	hw_expect_state(STATUS_STOPPED);
}

static void a_bound_that_was_never_written_is_zero(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_write(MSR_RTIT_ADDR0_A + 1, LAST);
	hw_trace_from_start(CTL_FLOW | CTL_ADDR_CFG(0, ADDR_CFG_FILTER) |
			    CTL_ADDR_CFG(1, ADDR_CFG_STOP));
	hw_go(FLOW_JUMP_INDIRECT, LAST + 1);
	hw_expect("pgd:501000");
	hw_expect_state(STATUS_TRIGGER_EN);
}

static void an_enable_forgets_the_range_that_the_last_trace_was_in(void **state)
{
	(void)state;
	start_with_range(0, ADDR_CFG_FILTER, 0);
	hw_go(FLOW_JUMP, FIRST);
	expect_enables(STATUS_ENABLES);
	hw_stop();
	hw_place(KERNEL_IP);
	hw_trace(CTL_FLOW | CTL_ADDR_CFG(0, ADDR_CFG_FILTER));
	expect_enables(STATUS_TRIGGER_EN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(context_en_follows_the_privilege_level),
		cmocka_unit_test(the_enables_keep_their_values_once_output_has_stopped),
		cmocka_unit_test(a_cr3_load_gives_pip_only_when_the_kernel_is_traced),
		cmocka_unit_test(the_cr3_filter_traces_one_address_space),
		cmocka_unit_test(the_top_bit_of_a_cr3_operand_is_no_part_of_cr3),
		cmocka_unit_test(a_filter_range_includes_both_ends),
		cmocka_unit_test(filter_ranges_add_up_and_an_unused_range_does_nothing),
		cmocka_unit_test(each_kind_of_branch_enters_and_leaves_a_filter_range),
		cmocka_unit_test(a_matched_return_out_of_the_range_names_its_target),
		cmocka_unit_test(running_across_a_boundary_shows_at_the_next_taken_branch),
		cmocka_unit_test(filter_en_holds_while_out_of_context),
		cmocka_unit_test(a_branch_into_a_trace_stop_range_ends_the_trace),
		cmocka_unit_test(trace_stop_wins_over_a_filter_range),
		cmocka_unit_test(trace_stop_needs_the_context_and_fires_at_an_enable_or_cr3_load),
		cmocka_unit_test(a_bound_that_was_never_written_is_zero),
		cmocka_unit_test(an_enable_forgets_the_range_that_the_last_trace_was_in),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
