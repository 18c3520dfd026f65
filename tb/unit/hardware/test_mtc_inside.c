/* Where an MTC comes among the packets of one cycle (ORD-4, PSB-4), whenever it falls due. */
#include "tb/unit/hardware/packets.h"

#define MTC_FREQ   3
#define TEXT_BYTES 128

static uint64_t mtc_period(void)
{
	const struct profile *profile = hw.machine->sim.profile;

	return (uint64_t)(profile->crystal.ebx / profile->crystal.eax) << MTC_FREQ;
}

static void wait_until_mtc_is_due_in(uint64_t cycles)
{
	hw_wait(mtc_period() - (hw.cpu->pmu.now + cycles) % mtc_period());
}

/* Starts a new trace, in which an MTC is due in @cycles. With @psb, the next packet brings one. */
static void start(uint64_t ctl, uint64_t cycles, bool psb)
{
	/* TSC and TMA; CBR, MODE.Exec and TIP.PGE */
	const uint64_t opening = (ctl & CTL_TSC_EN ? 15 : 0) + 13;

	hw_stop();
	wait_until_mtc_is_due_in(mtc_period() - 10);
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(psb ? 2047 - opening : 1));
	hw_trace_from_start(CTL_FLOW | CTL_MTC_EN | CTL_MTC_FREQ(MTC_FREQ) | ctl);
	wait_until_mtc_is_due_in(cycles);
}

/* A letter a cycle: an event, a return, a branch result, PTWRITE, a new clock or a new mode. */
static void retire(const char *program)
{
	struct device *pmu = &hw.cpu->pmu;

	for (; *program; program++) {
		if (*program == 'e' || *program == 'r') {
			hw_go(*program == 'e' ? FLOW_EVENT : FLOW_RETURN, USER_IP);
		} else if (*program == 'b' || *program == 'w') {
			hw_do(*program == 'b' ? FLOW_NOT_TAKEN : FLOW_PTWRITE4, 0);
		} else if (*program == 'c') {
			device_change_clock(pmu);
		} else {
			device_set_mode(pmu, pmu->next_state ? MODE_64 : MODE_32);
			hw_go(FLOW_FAR, USER_IP);
		}
	}
}

/* The new packets must have @expected MTCs, which count up to the present. */
static void expect_mtcs(size_t expected)
{
	const size_t from = hw.checked;
	size_t count;
	const struct seen_packet *packets = hw_packets(&count);

	for (size_t i = 0; i < count; i++)
		if (packets[i].packet.type == ppt_mtc)
			assert_int_equal(packets[i].packet.payload.mtc.ctc,
					 (hw.cpu->pmu.now / mtc_period() - --expected) & 0xff);
	assert_int_equal(expected, 0);
	hw.checked = from;
}

/* Finds the new packets in @places, apart from CYC. Marks where the MTC was in @unseen. */
static void match_places(const char *places, char *unseen)
{
	char kinds[TEXT_BYTES] = "", *rest;
	size_t at = 0;

	text_append(kinds, sizeof(kinds), "%s", hw_kinds());
	for (char *kind = strtok_r(kinds, " ", &rest); kind; kind = strtok_r(NULL, " ", &rest)) {
		at += strspn(places + at, " ");
		if (!strcmp(kind, "mtc")) {
			assert_int_equal(places[at], '*');
			unseen[at] = ' ';
		} else if (strcmp(kind, "cyc") != 0) {
			at += strspn(places + at, "* ");
			assert_int_equal(strncmp(places + at, kind, strlen(kind)), 0);
			at += strlen(kind);
		}
	}
	assert_int_equal(at + strspn(places + at, "* "), strlen(places));
}

/* @places lists the packets of @program, with a star wherever an MTC can come. */
static void expect_places(uint64_t ctl, const char *program, const char *places)
{
	char unseen[TEXT_BYTES] = "";

	text_append(unseen, sizeof(unseen), "%s", places);
	for (uint64_t cycles = 0; cycles < 18; cycles++) {
		start(ctl, cycles, strstr(places, "psb"));
		retire(program);
		hw_wait(30);
		expect_mtcs(1);
		match_places(places, unseen);
	}
	if (strchr(unseen, '*'))
		give_up("no MTC came at \"%s\"", unseen);
}

static void an_mtc_comes_at_any_place_in_an_event_and_in_no_other_group(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	expect_places(0, "e", "* fup * tip *");
	expect_places(0, "be", "tnt * fup * tip *");
	expect_places(0, "ebr", "* fup * tip * tnt tip *");
	expect_places(0, "m", "* exec tip *");
	expect_places(0, "bm", "tnt * exec tip *");
	hw_open("profile=tremont packets.mtc_inside=on");
	expect_places(CTL_PTW_EN | CTL_FUP_ON_PTW, "w", "* ptw * fup *");
}

static void an_mtc_stays_outside_under_cyc_and_on_other_parts(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	expect_places(CTL_CYC_EN, "e", "* fup tip *");
	hw_open("profile=tremont");
	expect_places(0, "e", "* fup tip *");
}

static void an_mtc_never_overtakes_a_tsc_or_a_tma(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	expect_places(CTL_TSC_EN, "c", "* tsc tma cbr *");
	expect_places(CTL_TSC_EN, "r", "* tip * psb tsx exec fup tsc tma cbr * psbend *");
}

static void an_mtc_in_the_cycle_of_a_branch_comes_between_tnt_and_tip(void **state)
{
	(void)state;
	hw_open("profile=skylake");
	start(0, 1, false);
	retire("br");
	hw_expect("tnt:N mtc tip:401000");
}

/* The FIFO fills before the event, inside it or after it. */
static void mtcs_that_fall_due_in_a_stall_are_all_kept_and_pass_no_event(void **state)
{
	unsigned inside = 0;

	(void)state;
	hw_open("profile=skylake fifo.depth=32");
	for (unsigned returns = 0; returns < 16; returns++) {
		const char *kinds;

		start(0, 100, false);
		device_stall_memory(&hw.cpu->pmu, 2 * mtc_period() + 200);
		for (unsigned i = 0; i < returns; i++)
			retire("r");
		retire("e");
		hw_wait(2 * mtc_period() + 300);
		expect_mtcs(3);
		kinds = hw_kinds();
		assert_contains(kinds, "fup");
		assert_true(strstr(kinds, "fup") < strstr(kinds, "mtc"));
		inside += strstr(kinds, "fup mtc tip") != NULL;
	}
	assert_int_not_equal(inside, 0);
}

static void an_mtc_that_a_schedule_places_keeps_nothing_of_an_earlier_trace(void **state)
{
	const struct seen_packet *packets;
	uint8_t values[2];
	size_t count;

	(void)state;
	hw_open("profile=skylake");
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		start(0, 1, false);
		retire("e");
		assert_string_equal(hw_kinds(), "fup mtc tip");
		start(0, 100, false);
		device_schedule(&hw.cpu->pmu, &(struct schedule){ .mtc_at = 1 });
		retire("r");
		packets = hw_packets(&count);
		assert_true(count && packets[0].packet.type == ppt_mtc);
		values[i] = packets[0].packet.payload.mtc.ctc;
		device_schedule(&hw.cpu->pmu, NULL);
	}
	assert_int_equal(values[0], values[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_mtc_comes_at_any_place_in_an_event_and_in_no_other_group),
		cmocka_unit_test(an_mtc_stays_outside_under_cyc_and_on_other_parts),
		cmocka_unit_test(an_mtc_never_overtakes_a_tsc_or_a_tma),
		cmocka_unit_test(an_mtc_in_the_cycle_of_a_branch_comes_between_tnt_and_tip),
		cmocka_unit_test(mtcs_that_fall_due_in_a_stall_are_all_kept_and_pass_no_event),
		cmocka_unit_test(an_mtc_that_a_schedule_places_keeps_nothing_of_an_earlier_trace),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
