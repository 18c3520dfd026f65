/*
 * The cycle in which each packet enters the FIFO. While others wait, the packetizer sends one a
 * cycle, or two or three where pt_packetizer.sv says that they share.
 */
#include "tb/unit/hardware/packets.h"

#define BURSTS 60
/* The events that open a burst take two cycles each, so all its steps have queued by their end. */
#define STEPS 12

enum sharing {
	TNT_SHARES = 1,
	TIPS_SHARE = 2,
};

static struct {
	struct random random;
	enum exec_mode mode;
	uint64_t targets[BURSTS * (2 * STEPS + 1)];
	size_t retired, matched;
} program;

/* To an address that needs two, four or six bytes. */
static void transfer(enum flow flow)
{
	static const unsigned bits[][2] = {
		{ 2, 15 }, { 2, 15 }, { 2, 15 }, { 16, 31 }, { 32, 46 },
	};
	const unsigned *among = bits[random_below(&program.random, COUNT_OF(bits))];
	uint64_t bit = random_in(&program.random, (struct range){ among[0], among[1] });

	program.targets[program.retired] = hw.cpu->pmu.ip ^ MSR_BIT(bit);
	hw_go(flow, program.targets[program.retired++]);
}

static void any_step(void)
{
	switch (random_below(&program.random, 12)) {
	case 0:
		transfer(FLOW_EVENT);
		break;
	case 1:
		program.mode = program.mode == MODE_64 ? MODE_32 : MODE_64;
		device_set_mode(&hw.cpu->pmu, program.mode);
		transfer(FLOW_FAR);
		break;
	case 2:
		hw_do(random_below(&program.random, 2) ? FLOW_MOV_CR3 : FLOW_PTWRITE4, 0x5000);
		break;
	case 3:
	case 4:
	case 5:
		hw_do(FLOW_NOT_TAKEN, 0);
		break;
	default:
		transfer(FLOW_RETURN);
	}
}

static void retire_burst(void)
{
	/* For a CYC of each size. */
	static const uint64_t pauses[] = { 0, 100, 4100 };

	hw_wait(pauses[random_below(&program.random, COUNT_OF(pauses))]);
	for (int i = 0; i < STEPS; i++)
		transfer(FLOW_EVENT);
	for (int i = 0; i < STEPS - 2; i++)
		any_step();
	/* If this TIP is deferred, its TNT stays open behind the rest. */
	hw_do(FLOW_NOT_TAKEN, 0);
	transfer(FLOW_JUMP_INDIRECT);
}

/* Whether @packet may join @before, in a cycle that has @tips TIPs. */
static bool may_share(const struct pt_packet *before, const struct pt_packet *packet, unsigned tips,
		      unsigned sharing)
{
	if (before->type == ppt_cyc)
		return true;
	if (packet->type != ppt_tip)
		return false;
	/* A full TNT has left before the next branch retires. */
	if (before->type == ppt_tnt_8)
		return sharing & TNT_SHARES && before->payload.tnt.bit_size < 6;
	return sharing & TIPS_SHARE && tips == 1 && packet->payload.ip.ipc == pt_ipc_update_16;
}

static void check_burst(unsigned sharing)
{
	size_t count, bytes = 0;
	const struct seen_packet *packets = hw_packets(&count);
	unsigned tips = 0;

	for (size_t i = 0; i < count; i++) {
		const struct seen_packet *at = &packets[i];
		const size_t size = at->packet.size;
		const bool shares = i && bytes + size <= 8 &&
				    may_share(&at[-1].packet, &at->packet, tips, sharing);

		if (i)
			assert_int_equal(hw_entry_cycle(at->offset),
					 hw_entry_cycle(at->offset - 1) + !shares);
		assert_int_equal(hw_entry_cycle(at->offset + size - 1),
				 hw_entry_cycle(at->offset) + (size > 8));
		bytes = (shares ? bytes : 0) + size;
		tips = (shares ? tips : 0) + (at->packet.type == ppt_tip);
		if (at->packet.type == ppt_tip)
			assert_int_equal(at->ip, program.targets[program.matched++]);
		if (at->packet.type == ppt_mode)
			assert_true(i + 1 < count && at[1].packet.type == ppt_tip);
	}
}

static void expect_sharing(const char *settings, uint64_t ctl, const struct schedule *schedule,
			   unsigned sharing)
{
	memset(&program, 0, sizeof(program));
	hw_open("profile=tremont %s", settings);
	hw_watch_fifo();
	device_schedule(&hw.cpu->pmu, schedule);
	hw_trace_from_start(CTL_FLOW | CTL_OS | CTL_PTW_EN | CTL_PSB_FREQ(5) | ctl);
	for (int i = 0; i < BURSTS; i++) {
		retire_burst();
		check_burst(sharing);
	}
	assert_in_range(program.matched, program.retired - 1, program.retired);
}

static void a_tip_shares_a_cycle_with_its_tnt_and_with_the_next_short_tip(void **state)
{
	(void)state;
	expect_sharing("", 0, NULL, TNT_SHARES | TIPS_SHARE);
	expect_sharing("packets.defer_tip=on", 0, NULL, TNT_SHARES | TIPS_SHARE);
	expect_sharing("packets.long_tnt=on", 0, NULL, TIPS_SHARE);
}

static void skylakes_form_of_address_shares_cycles_too(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	hw_watch_fifo();
	hw_trace_from_start(CTL_FLOW);
	hw_do(FLOW_NOT_TAKEN, 0);
	hw_go(FLOW_RETURN, USER_IP);
	hw_expect_hex("04 2D 00 10");
	assert_int_equal(hw_entry_cycle(hw.checked - 4), hw_entry_cycle(hw.checked - 1));
}

static void a_cyc_shares_a_cycle_with_its_packet_if_both_fit(void **state)
{
	(void)state;
	expect_sharing("", CTL_CYC_EN, NULL, 0);
	expect_sharing("packets.ip=any", CTL_CYC_EN, NULL, 0);
}

static void other_forms_of_address_and_a_schedule_take_a_cycle_a_packet(void **state)
{
	(void)state;
	expect_sharing("packets.ip=whole", 0, NULL, 0);
	expect_sharing("packets.ip=any", 0, NULL, 0);
	expect_sharing("", 0, &(struct schedule){ 0 }, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tip_shares_a_cycle_with_its_tnt_and_with_the_next_short_tip),
		cmocka_unit_test(skylakes_form_of_address_shares_cycles_too),
		cmocka_unit_test(a_cyc_shares_a_cycle_with_its_packet_if_both_fit),
		cmocka_unit_test(other_forms_of_address_and_a_schedule_take_a_cycle_a_packet),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
