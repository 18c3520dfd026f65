/* Where PAD comes between packets (PKT-1), on random flows. */
#include "tb/unit/hardware/packets.h"

#define PAYLOAD UINT64_C(0x1122334455667788)

/* Returns how many PTWRITEs of eight bytes there were. */
static size_t run_program(uint64_t ctl)
{
	static const enum flow flows[] = { FLOW_TAKEN,	FLOW_TAKEN, FLOW_RETURN,   FLOW_RETURN,
					   FLOW_RETURN, FLOW_EVENT, FLOW_PTWRITE4, FLOW_PTWRITE8 };
	struct random random = { 1 };
	size_t ptwrites = 0;

	hw_watch_fifo();
	hw_place(USER_IP);
	hw_trace(CTL_FLOW | ctl);
	for (int i = 1; i <= 1600; i++) {
		enum flow flow = flows[random_below(&random, COUNT_OF(flows))];

		if (hw.cpu->pmu.cpl == CPL_KERNEL) {
			hw_go(FLOW_FAR, USER_IP);
		} else if (!random_below(&random, 40)) {
			hw_go(FLOW_FAR, KERNEL_IP);
		} else if (flow < FLOW_PTWRITE4) {
			hw_go(flow, USER_IP + random_below(&random, 1 << 17));
		} else {
			hw_do(flow, PAYLOAD);
			ptwrites += flow == FLOW_PTWRITE8;
		}
		/* Bursts fill the queue, but never overflow it. */
		if (i % 8 == 0)
			hw_wait(40);
	}
	return ptwrites;
}

static bool is_long_ptw(const struct pt_packet *packet)
{
	return packet->type == ppt_ptw && packet->size > 8;
}

static void expect_alignment(const char *settings)
{
	const struct seen_packet *packets;
	size_t count, pads = 0, ptwrites;

	hw_open("profile=tremont packets.pad=silicon %s", settings);
	ptwrites = run_program(CTL_PTW_EN | CTL_TSC_EN | CTL_MTC_EN);
	packets = hw_packets(&count);
	for (const struct seen_packet *at = packets; at < packets + count; at++) {
		/* Of a longer packet, the part that leaves first. */
		size_t size = is_long_ptw(&at->packet) ? 2 : min_u64(at->packet.size, 8);
		size_t room = 8 - (at->offset - pads) % 8;

		if (at->packet.type == ppt_pad) {
			pads++;
			continue;
		}
		assert_int_equal(pads, size > room ? room : 0);
		pads = 0;
		if (is_long_ptw(&at->packet)) {
			assert_int_equal(at->packet.payload.ptw.payload, PAYLOAD);
			ptwrites--;
		}
	}
	assert_int_equal(ptwrites, 0);
}

static void pad_comes_only_before_a_packet_that_would_straddle_a_word(void **state)
{
	(void)state;
	expect_alignment("");
	expect_alignment("packets.ip=any");
}

static void on_broadwell_a_packet_and_its_padding_take_one_cycle(void **state)
{
	(void)state;
	for (int kernel = 0; kernel < 2; kernel++) {
		const struct seen_packet *packets;
		bool in_psb = false;
		size_t count;

		hw_open("profile=broadwell");
		run_program(CTL_TSC_EN | (kernel ? CTL_OS : 0));
		hw_stop();
		hw_place(KERNEL_IP);
		hw_trace(CTL_FLOW);
		packets = hw_packets(&count);
		for (const struct seen_packet *at = packets; at < packets + count; at++) {
			const enum pt_packet_type type = at->packet.type;

			in_psb = type == ppt_psb || (in_psb && type != ppt_psbend);
			if (type == ppt_pad)
				assert_int_equal(hw_entry_cycle(at->offset),
						 hw_entry_cycle(at->offset - 1));
			else if (type == ppt_mode && in_psb)
				assert_int_equal(at->offset % 8,
						 at->packet.payload.mode.leaf == pt_mol_tsx ? 4
											    : 6);
			else
				assert_int_equal(at->offset % 8, 0);
		}
	}
}

/* That is how a host tells it from a payload at the probe port. */
static void an_ovf_enters_the_fifo_alone_even_on_broadwell(void **state)
{
	const struct seen_packet *packets;
	size_t count, at = 0;

	(void)state;
	hw_open("profile=broadwell fifo.depth=32");
	hw_watch_fifo();
	hw_trace_from_start(CTL_FLOW);
	device_stall_memory(&hw.cpu->pmu, 200);
	for (int i = 0; i < 100; i++)
		hw_go(FLOW_RETURN, USER_IP);
	packets = hw_packets(&count);
	while (at < count && packets[at].packet.type != ppt_ovf)
		at++;
	assert_true(at < count);
	at = packets[at].offset;
	assert_true(hw_entry_cycle(at - 1) < hw_entry_cycle(at));
	assert_true(hw_entry_cycle(at + 1) < hw_entry_cycle(at + 2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pad_comes_only_before_a_packet_that_would_straddle_a_word),
		cmocka_unit_test(on_broadwell_a_packet_and_its_padding_take_one_cycle),
		cmocka_unit_test(an_ovf_enters_the_fifo_alone_even_on_broadwell),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
