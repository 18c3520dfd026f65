/* The schedule port, by which a replay says where each PSB and timing packet goes. */
#include "tb/unit/hardware/packets.h"

#define TEXT_BYTES  512
#define CTL_TIMED   (CTL_TSC_EN | CTL_MTC_EN | CTL_CYC_EN)
#define CTL_PROGRAM (CTL_OS | CTL_BRANCH_EN | CTL_PTW_EN | CTL_FUP_ON_PTW)

/* A loop in the kernel that has each kind of packet. */
static const struct step {
	const char *packets;
	enum flow flow;
	uint64_t target; /* 0 to fall through */
	bool has_result, psb, mtc;
	enum exec_mode mode;
	enum transaction transaction;
} steps[] = {
	{ "tnt tip", FLOW_RETURN, KERNEL_IP, .has_result = true },
	{ "tip", FLOW_RETURN, .target = KERNEL_IP },
	{ "tnt fup tip", FLOW_EVENT, KERNEL_IP, .has_result = true },
	{ "ptw fup", .flow = FLOW_PTWRITE4 },
	{ "ptw fup", .flow = FLOW_PTWRITE8 },
	{ "pip", .flow = FLOW_MOV_CR3 },
	{ "psb tsx exec fup pip tsc tma cbr psbend", .psb = true },
	{ "mtc", .mtc = true },
	{ "exec tip", FLOW_FAR, KERNEL_IP, .mode = MODE_32 },
	{ "exec tip", FLOW_FAR, KERNEL_IP, .mode = MODE_64 },
	{ "tsx fup", .transaction = TX_INSIDE },
	{ "tsx fup", .transaction = TX_OUTSIDE },
	{ "pgd", FLOW_FAR, .target = USER_IP },
	{ "pge", FLOW_FAR, .target = KERNEL_IP },
};

static void schedule(struct schedule due)
{
	device_schedule(&hw.cpu->pmu, &due);
}

/* For one cycle, in which nothing retires. */
static void request(struct schedule due)
{
	schedule(due);
	hw_wait(1);
	schedule((struct schedule){ 0 });
}

static void open_scheduled(const char *settings)
{
	hw_open("profile=tremont %s", settings);
	request((struct schedule){ 0 });
}

static void play(const struct step *step, struct schedule due)
{
	if (step->has_result)
		hw_do(FLOW_NOT_TAKEN, 0);
	due.psb = step->psb;
	due.mtc = step->mtc;
	schedule(due);
	device_set_mode(&hw.cpu->pmu, step->mode);
	device_set_transaction(&hw.cpu->pmu, step->transaction);
	if (step->target)
		hw_go(step->flow, step->target);
	else
		hw_do(step->flow, 0x5000);
	schedule((struct schedule){ 0 });
}

/* TIM-7: the manual's CYC-eligible packets. */
static bool can_have_cyc(const char *kind)
{
	return strstr("tnt tip pge pgd exec tsx pip mtc tsc ptw", kind);
}

/* Adds @packets to @text, with what @due has for their numbers, which it uses up. */
static void predict(char *text, const char *packets, struct schedule *due, bool has_cyc)
{
	while (*packets) {
		char kind[8] = "mtc";

		if (!(due->mtc_at & 1)) {
			size_t length = strcspn(packets, " ");

			memcpy(kind, packets, length);
			kind[length] = '\0';
			packets += length + strspn(packets + length, " ");
		}
		text_append(text, TEXT_BYTES, "%s%s%s", text[0] ? " " : "",
			    has_cyc && due->cyc_before & 1 && can_have_cyc(kind) ? "cyc " : "",
			    kind);
		due->mtc_at >>= 1;
		due->cyc_before >>= 1;
	}
}

static void expect_places(const char *settings, uint64_t ctl)
{
	struct random random = { 1 };
	size_t next = 0;

	open_scheduled(settings);
	hw_place(KERNEL_IP);
	hw_trace(CTL_PROGRAM | ctl);
	hw_listing();
	for (int round = 0; round < 100; round++) {
		const uint64_t bits = random_next(&random);
		struct schedule due = { .mtc_at = (uint16_t)(bits & bits >> 16),
					.cyc_before = (uint16_t)(bits >> 32) };
		char expected[TEXT_BYTES] = "";
		bool first = true;

		do {
			const struct step *step = &steps[next++ % COUNT_OF(steps)];

			play(step, first ? due : (struct schedule){ 0 });
			predict(expected, step->packets, &due, ctl & CTL_CYC_EN);
			first = false;
		} while (due.mtc_at || due.cyc_before || !random_below(&random, 2));
		assert_string_equal(hw_kinds(), expected);
	}
}

static void a_packet_of_any_kind_and_length_takes_one_number(void **state)
{
	(void)state;
	expect_places("", CTL_TIMED);
	expect_places("packets.ip=any", CTL_TIMED);
	expect_places("packets.mtc_inside=on", CTL_TSC_EN | CTL_MTC_EN);
}

/* PEBS-20 */
static void an_mtc_comes_between_the_packets_of_a_pebs_record_and_inside_none(void **state)
{
	/* TIP, BBP, three BIPs, BEP and FUP */
	static const size_t sizes[] = { 7, 3, 9, 9, 9, 2, 7 };
	size_t offset = 0;

	(void)state;
	for (size_t number = 0; number < COUNT_OF(sizes); offset += sizes[number++]) {
		open_scheduled("packets.ip=whole");
		hw_trace_from_start(CTL_FLOW | CTL_MTC_EN);
		hw_arm_record();
		hw_do(FLOW_NONE, 0);
		play(&(struct step){ .flow = FLOW_RETURN, .target = USER_IP },
		     (struct schedule){ .mtc_at = (uint16_t)(1U << number) });
		assert_memory_equal(hw_hex() + 3 * offset, "59", 2);
	}
}

static void an_mtc_that_is_left_over_waits_for_the_next_packet(void **state)
{
	(void)state;
	open_scheduled("");
	hw_trace_from_start(CTL_FLOW | CTL_MTC_EN);
	play(&(struct step){ .flow = FLOW_RETURN, .target = USER_IP },
	     (struct schedule){ .mtc_at = 2 });
	hw_wait(20);
	hw_expect("tip:401000");
	hw_go(FLOW_RETURN, USER_IP);
	hw_expect("mtc tip:401000");
}

/* The schedule is held during the WRMSR, and so in both cycles of the enable. */
static void the_numbers_of_an_enable_run_on_from_its_psb_plus_to_its_pge(void **state)
{
	(void)state;
	for (unsigned number = 0; number < 8; number++) {
		struct schedule due = { .mtc_at = (uint16_t)(1U << number), .cyc_before = 0xaa };
		char expected[TEXT_BYTES] = "";

		open_scheduled("");
		hw_place(USER_IP);
		request((struct schedule){ .psb = true });
		schedule(due);
		hw_trace(CTL_FLOW | CTL_TIMED);
		predict(expected, "psb tsx tsc tma cbr psbend exec pge", &due, true);
		assert_string_equal(hw_kinds(), expected);
	}
}

static void under_a_schedule_only_what_it_asks_for_falls_due(void **state)
{
	(void)state;
	open_scheduled("");
	hw_wait(MSR_BIT(18) - 1000);
	hw_place(USER_IP);
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(2048));
	hw_trace(CTL_FLOW | CTL_TIMED);
	hw_wait(2000);
	hw_expect("tsc tma cbr exec pge:401000");
	request((struct schedule){ .mtc = true });
	hw_expect("mtc");
	request((struct schedule){ .lone_cyc = true, .cyc_before = 1 });
	assert_string_equal(hw_kinds(), "cyc");
	request((struct schedule){ .psb = true });
	hw_expect("psb tsx exec fup:401000 tsc tma cbr psbend");
}

static void a_psb_that_must_wait_stays_due_as_long_as_the_schedule_is_in_force(void **state)
{
	(void)state;
	for (int lapses = 0; lapses < 2; lapses++) {
		open_scheduled("");
		hw_place(USER_IP);
		request((struct schedule){ .psb = true });
		if (lapses) {
			device_schedule(&hw.cpu->pmu, NULL);
			hw_do(FLOW_NONE, 0);
			request((struct schedule){ 0 });
		}
		hw_trace(CTL_FLOW | CTL_PTW_EN);
		assert_int_equal(hw_count_packets(ppt_psb), !lapses);
	}
	play(&(struct step){ .flow = FLOW_PTWRITE4, .psb = true }, (struct schedule){ 0 });
	hw_do(FLOW_PTWRITE4, 0);
	hw_wait(10);
	assert_string_equal(hw_kinds(), "ptw ptw psb tsx exec fup cbr psbend");
}

static void a_schedule_that_is_not_in_force_is_ignored(void **state)
{
	(void)state;
	hw_open("profile=tremont");
	hw_trace_from_start(CTL_FLOW);
	schedule((struct schedule){ true, true, true, UINT16_MAX, UINT16_MAX });
	*hw.cpu->pmu.ports.schedule_i &= ~UINT64_C(1);
	hw_go(FLOW_EVENT, USER_IP);
	hw_expect("fup:401000 tip:401000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_packet_of_any_kind_and_length_takes_one_number),
		cmocka_unit_test(an_mtc_comes_between_the_packets_of_a_pebs_record_and_inside_none),
		cmocka_unit_test(an_mtc_that_is_left_over_waits_for_the_next_packet),
		cmocka_unit_test(the_numbers_of_an_enable_run_on_from_its_psb_plus_to_its_pge),
		cmocka_unit_test(under_a_schedule_only_what_it_asks_for_falls_due),
		cmocka_unit_test(
			a_psb_that_must_wait_stays_due_as_long_as_the_schedule_is_in_force),
		cmocka_unit_test(a_schedule_that_is_not_in_force_is_ignored),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
