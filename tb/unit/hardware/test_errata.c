/*
 * The errata. Where libipt has a workaround it is the judge: the flow comes out right with it, and
 * wrong without it. Without the erratum it comes out right either way.
 */
#include <inttypes.h>

#include "tb/unit/hardware/packets.h"

#define FILTER_END (USER_IP + 0xfff)
#define OUTSIDE	   (FILTER_END + 0x11)
#define LEAP	   (FILTER_END - 1) /* a direct jump to OUTSIDE; all other code jumps indirectly */
#define FILTERED   (CTL_FLOW | CTL_ADDR_CFG(0, ADDR_CFG_FILTER))
#define STOP_IP	   0x900000

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t ip,
		     void *context)
{
	static const uint8_t direct_jump[] = { 0xeb, 0x10 }, indirect_jump[] = { 0xff, 0xe0 };

	(void)size, (void)asid, (void)context;
	memcpy(buffer, ip == LEAP ? direct_jump : indirect_jump, STEP);
	return STEP;
}

/* Each address, but not twice in a row, and each overflow. */
static const char *decode(struct pt_errata errata)
{
	static char text[256];
	struct pt_config config = (hw_settle(), hw_decoder_config());
	struct pt_insn_decoder *libipt;
	uint64_t last = 0;
	int status;

	config.errata = errata;
	config.addr_filter.config.ctl.addr0_cfg = hw_read(MSR_RTIT_CTL) >> 32 & 0xf;
	config.addr_filter.addr0_a = USER_IP;
	config.addr_filter.addr0_b = FILTER_END;
	libipt = pt_insn_alloc_decoder(&config);
	pt_image_set_callback(pt_insn_get_image(libipt), read_code, NULL);
	text[0] = '\0';
	for (status = pt_insn_sync_set(libipt, 0); status >= 0;) {
		struct pt_event event = { 0 };
		struct pt_insn instruction = { 0 };

		status = status & pts_event_pending
				 ? pt_insn_event(libipt, &event, sizeof(event))
				 : pt_insn_next(libipt, &instruction, sizeof(instruction));
		if (event.type == ptev_overflow)
			text_append(text, sizeof(text), "ovf ");
		if (instruction.iclass != ptic_error && instruction.ip != last)
			text_append(text, sizeof(text), "%" PRIx64 " ", last = instruction.ip);
	}
	text_append(text, sizeof(text), status == -pte_eos ? "end" : "error");
	pt_insn_free_decoder(libipt);
	return text;
}

static void open_with(const char *erratum)
{
	hw_open("fifo.depth=32 errata=%s", erratum);
	hw_write(MSR_RTIT_ADDR0_A, USER_IP);
	hw_write(MSR_RTIT_ADDR0_A + 1, FILTER_END);
	hw_write(MSR_RTIT_ADDR0_A + 2, STOP_IP);
	hw_write(MSR_RTIT_ADDR0_A + 3, STOP_IP);
}

static void judge(const char *erratum, void (*program)(void), struct pt_errata workaround,
		  const char *without_erratum, const char *with_workaround)
{
	for (int has_erratum = 0; has_erratum < 2; has_erratum++) {
		const char *right = has_erratum ? with_workaround : without_erratum;

		open_with(has_erratum ? erratum : "none");
		program();
		hw_go(FLOW_FAR, KERNEL_IP);
		assert_string_equal(decode(workaround), right);
		assert_int_equal(strcmp(decode((struct pt_errata){ 0 }), right) != 0, has_erratum);
	}
}

/* Leaves the encoder in an overflow, which the next hw_settle() ends. */
static void overflow(uint64_t ctl)
{
	hw_trace_from_start(ctl);
	device_stall_memory(&hw.cpu->pmu, 2000);
	for (int i = 0; i < 100; i++)
		hw_go(FLOW_JUMP_INDIRECT, USER_IP);
}

static void go_on(void)
{
	hw_settle();
	hw_go(FLOW_FAR, USER_IP + 0x20);
	hw_go(FLOW_FAR, USER_IP + 0x30);
}

static void enable_in_context(void)
{
	hw_trace_from_start(CTL_FLOW);
	go_on();
}

/* ERR-2 */
static void bdm70_puts_a_fup_in_the_psb_plus_before_pge(void **state)
{
	const char *flow = "401000 401020 401030 end";

	(void)state;
	judge("SKL021", enable_in_context, (struct pt_errata){ .bdm70 = 1 }, flow, flow);
	hw.checked = 0;
	assert_contains(hw_listing(), "psb tsx exec fup:400ffe cbr psbend pge:401000");
}

static void overflow_with_cyc(void)
{
	overflow(CTL_FLOW | CTL_CYC_EN);
	hw_go(FLOW_JUMP_INDIRECT, USER_IP + 0x10);
	go_on();
}

/* ERR-4, ERR-5 */
static void skd007_cuts_a_cyc_and_skd010_drops_the_fup_after_ovf(void **state)
{
	const char *flow = "401000 ovf 401010 401020 401030 end";

	(void)state;
	judge("SKD007", overflow_with_cyc, (struct pt_errata){ .skd007 = 1 }, flow, flow);
	judge("SKD010", overflow_with_cyc, (struct pt_errata){ .skd010 = 1 }, flow,
	      "401000 ovf 401020 401030 end");
}

static void leap_out_of_the_filter(void)
{
	hw_trace_from_start(FILTERED);
	hw_go(FLOW_JUMP_INDIRECT, LEAP);
	hw_go(FLOW_JUMP, OUTSIDE);
	go_on();
}

/* ERR-6 */
static void skl014_gives_a_direct_branch_out_of_a_filter_no_target(void **state)
{
	const char *flow = "401000 401ffe 401020 401030 end";

	(void)state;
	judge("SKL014", leap_out_of_the_filter, (struct pt_errata){ .skl014 = 1 }, flow, flow);
}

static void leave_the_context_in_an_overflow(void)
{
	overflow(CTL_FLOW);
	hw_go(FLOW_FAR, KERNEL_IP);
	go_on();
}

static void leave_the_filter_in_an_overflow(void)
{
	overflow(FILTERED);
	hw_go(FLOW_JUMP_INDIRECT, OUTSIDE);
	go_on();
}

/* ERR-9, ERR-10 */
static void apl11_and_apl12_follow_ovf_with_a_stray_packet(void **state)
{
	const char *flow = "401000 ovf 401020 401030 end";

	(void)state;
	judge("APL11", leave_the_context_in_an_overflow, (struct pt_errata){ .apl11 = 1 }, flow,
	      flow);
	judge("APL12", leave_the_filter_in_an_overflow, (struct pt_errata){ .apl12 = 1 }, flow,
	      flow);
}

/* ERR-7. libipt's workaround only mends its guess at the clock ratio. */
static void skl168_loses_the_cyc_before_a_psb(void **state)
{
	(void)state;
	for (int has_erratum = 0; has_erratum < 2; has_erratum++) {
		const struct seen_packet *packets;
		size_t count, psb = 0;

		open_with(has_erratum ? "SKL168" : "none");
		hw_trace_from_start(CTL_FLOW | CTL_CYC_EN);
		for (int i = 0; i < 1500; i++) {
			hw_go(FLOW_JUMP_INDIRECT, USER_IP);
			hw_go(FLOW_TAKEN, USER_IP);
			hw_wait(9);
		}
		packets = hw_packets(&count);
		while (psb < count && packets[psb].packet.type != ppt_psb)
			psb++;
		assert_in_range(psb, 2, count - 1);
		assert_int_equal(packets[psb - 1].packet.type, ppt_tnt_8);
		assert_int_equal(packets[psb - 2].packet.type == ppt_cyc, !has_erratum);
	}
}

/* ERR-12 */
static void adl037_spoils_a_single_range_of_more_than_a_page(void **state)
{
	(void)state;
	for (uint64_t pages = 1; pages <= 2; pages++) {
		const uint64_t *last_word;

		hw_open_raw(PROFILE_ALDERLAKE, "errata=all");
		hw_point(REGION(0), pages * 32 - 1, 0);
		hw_write(MSR_RTIT_CTL, CTL_TRACE_EN);
		hw_feed(PAGE_BYTES);
		hw_expect_fed(REGION(0), 0, PAGE_BYTES - (pages - 1) * 8);
		last_word = deque_at(&hw.written, PAGE_BYTES - 8);
		hw_stop();
		hw_point(REGION(1), 31, 0);
		hw.fed = 0;
		hw_write(MSR_RTIT_CTL, CTL_TRACE_EN);
		uint64_t written = *last_word;

		hw_feed(PAGE_BYTES);
		assert_int_equal(
			written != memory_load(hw.machine->memory, REGION(1) + PAGE_BYTES - 8),
			pages > 1);
	}
}

/* ERR-13 */
static void skl042_loses_the_ovf_before_a_trace_stop(void **state)
{
	(void)state;
	for (int has_erratum = 0; has_erratum < 2; has_erratum++) {
		open_with(has_erratum ? "SKL042" : "none");
		overflow(CTL_FLOW | CTL_ADDR_CFG(1, ADDR_CFG_STOP));
		hw_go(FLOW_JUMP_INDIRECT, STOP_IP);
		assert_contains(hw_listing(),
				has_erratum ? "tip:401000 stop" : "tip:401000 ovf stop");
	}
}

/* ERR-10, OPEN-6. A decoder with the workaround may skip the FUP, so nothing rests on it. */
static void only_under_apl12_is_the_address_after_an_ovfs_fup_whole(void **state)
{
	(void)state;
	for (int has_erratum = 0; has_erratum < 2; has_erratum++) {
		open_with(has_erratum ? "APL12" : "none");
		overflow(CTL_FLOW);
		assert_contains(hw_hex(), "2D 00 10 02 F3 7D 00 10 40 00 00 00");
		hw_go(FLOW_RETURN, USER_IP);
		hw_expect_hex(has_erratum ? "6D 00 10 40 00 00 00" : "2D 00 10");
		hw_go(FLOW_RETURN, USER_IP);
		hw_expect_hex("2D 00 10");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bdm70_puts_a_fup_in_the_psb_plus_before_pge),
		cmocka_unit_test(skd007_cuts_a_cyc_and_skd010_drops_the_fup_after_ovf),
		cmocka_unit_test(skl014_gives_a_direct_branch_out_of_a_filter_no_target),
		cmocka_unit_test(apl11_and_apl12_follow_ovf_with_a_stray_packet),
		cmocka_unit_test(skl168_loses_the_cyc_before_a_psb),
		cmocka_unit_test(adl037_spoils_a_single_range_of_more_than_a_page),
		cmocka_unit_test(skl042_loses_the_ovf_before_a_trace_stop),
		cmocka_unit_test(only_under_apl12_is_the_address_after_an_ovfs_fup_whole),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
