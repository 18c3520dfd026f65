/* Which packets a cycle calls for, over each combination of the enables and of what falls due. */
#include <inttypes.h>

#include "tb/unit/hardware/packets.h"

#define INSIDE	USER_IP /* the filter range */
#define OUTSIDE UINT64_C(0x500000)
#define STOP_IP UINT64_C(0x900000)
#define FILTER	CTL_ADDR_CFG(0, ADDR_CFG_FILTER)
#define STOP	CTL_ADDR_CFG(1, ADDR_CFG_STOP)
/* No test lasts until the first MTC. */
#define RARE_MTC (CTL_MTC_EN | CTL_MTC_FREQ(9))

/* The last is no place to start from. */
static const uint64_t places[] = { INSIDE, OUTSIDE, KERNEL_IP, STOP_IP };
#define STARTS 3

static char expected[256];

#define say_if(condition, ...) \
	((condition) ? (void)text_append(expected, sizeof(expected), __VA_ARGS__) : (void)0)

static void expect_what_was_said(void)
{
	assert_string_equal(hw_listing(), expected + (expected[0] == ' '));
	expected[0] = '\0';
}

static bool context_en(uint64_t ctl, uint64_t ip)
{
	return ctl & (ip == KERNEL_IP ? CTL_OS : CTL_USER);
}

static bool stops(uint64_t ctl, uint64_t ip)
{
	return ctl & STOP && ip == STOP_IP && context_en(ctl, ip);
}

static bool packet_en(uint64_t ctl, uint64_t ip)
{
	return context_en(ctl, ip) && ctl & CTL_BRANCH_EN && (!(ctl & FILTER) || ip == INSIDE) &&
	       !stops(ctl, ip);
}

static void open_with(const char *settings)
{
	hw_open("profile=tremont msr.cycles=0 %s", settings);
	hw_set_range(0, INSIDE, INSIDE + 0xfff);
	hw_set_range(1, STOP_IP, STOP_IP);
	hw_do(FLOW_MOV_CR3, 0x5000);
	expected[0] = '\0';
}

static void trace_from(uint64_t ip, uint64_t ctl)
{
	hw_place(ip);
	hw_trace(ctl);
	hw_listing();
}

/* The flags of @all that the bits of @choice select, from the lowest up. */
static uint64_t some_of(uint64_t all, unsigned choice)
{
	uint64_t chosen = 0;

	for (; all; all &= all - 1, choice >>= 1)
		chosen |= choice & 1 ? all & -all : 0;
	return chosen;
}

static void say_clocks(uint64_t ctl)
{
	say_if(ctl & CTL_TSC_EN, " tsc");
	say_if(ctl & CTL_TSC_EN && ctl & CTL_MTC_EN, " tma");
	say_if(true, " cbr");
}

/* PSB-3. @fup is 0 for none. */
static void say_psb_plus(uint64_t ctl, uint64_t ip, uint64_t fup)
{
	say_if(true, " psb");
	say_if(context_en(ctl, ip) && ctl & CTL_BRANCH_EN, " tsx");
	say_if(fup, " exec fup:%" PRIx64, fup);
	say_if(context_en(ctl, ip) && ctl & CTL_OS, " pip:5000");
	say_clocks(ctl);
	say_if(true, " psbend");
}

/* EV-17, ERR-2. The FUP names the WRMSR, which has two bytes. */
static void an_opening_psb_plus_follows_every_enable_with_and_without_bdm70(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 2 * COUNT_OF(places); i++) {
		const uint64_t ip = places[i / 2];
		const bool bdm70 = i % 2;

		open_with(bdm70 ? "errata=BDM70" : "");
		hw_place(ip);
		for (unsigned choice = 0; choice < 32; choice++) {
			const uint64_t ctl = some_of(CTL_FLOW | CTL_OS | FILTER | STOP, choice) |
					     some_of(CTL_TSC_EN | CTL_MTC_EN, choice / 3) |
					     CTL_MTC_FREQ(9);
			const bool on = packet_en(ctl, ip);

			hw_write(MSR_RTIT_STATUS, 0);
			hw_trace(ctl);
			hw_stop();
			say_psb_plus(ctl, ip, on && bdm70 ? ip - 2 : 0);
			say_if(on, "%s pge:%" PRIx64 " fup:%" PRIx64 " pgd", bdm70 ? "" : " exec",
			       ip, ip);
			say_if(stops(ctl, ip), " stop");
			expect_what_was_said();
		}
	}
}

enum due {
	DUE_PSB = 1,
	DUE_MTC = 2,
	DUE_CLOCKS = 4,
	DUE_CYC = 8,
};

static void go_while_due(enum flow flow, uint64_t target, unsigned due)
{
	struct device *pmu = &hw.cpu->pmu;

	device_schedule(pmu, &(struct schedule){ .psb = due & DUE_PSB,
						 .mtc = due & DUE_MTC,
						 .lone_cyc = due & DUE_CYC });
	*pmu->ports.clock_change_i = !!(due & DUE_CLOCKS);
	hw_go(flow, target);
	*pmu->ports.clock_change_i = 0;
	device_schedule(pmu, &(struct schedule){ 0 });
}

static void transfer_while_due(uint64_t from, uint64_t to, unsigned due, bool errata)
{
	const uint64_t ctl = CTL_FLOW | CTL_TSC_EN | RARE_MTC | FILTER | STOP;
	const bool was_on = from == INSIDE, on = to == INSIDE;
	const bool psb = due & DUE_PSB && to != STOP_IP, has_fup = psb && on && (was_on || errata);

	open_with(errata ? "errata=BDM70,SKL168" : "");
	trace_from(INSIDE, ctl);
	hw_go(FLOW_FAR, from);
	hw_listing();
	go_while_due(FLOW_FAR, to, due);

	say_if(due & DUE_MTC && !(psb && errata), " mtc");
	say_if(was_on, on ? " tip" : " pgd");
	say_if(was_on && to != KERNEL_IP, ":%" PRIx64, to);
	say_if(to == STOP_IP, " stop");
	if (psb)
		say_psb_plus(ctl, to, has_fup ? to : 0);
	else if (due & DUE_CLOCKS && to != STOP_IP)
		say_clocks(ctl);
	/* A decoder that starts at a PSB+ without MODE.Exec is owed one (ORD-5). */
	if (!on)
		hw_go(FLOW_FAR, INSIDE);
	say_if(!(was_on && on) && to != STOP_IP, "%s pge:401000", psb && !has_fup ? " exec" : "");
	expect_what_was_said();

	/* By now it knows the mode, unless TraceStop has silenced everything. */
	go_while_due(FLOW_FAR, KERNEL_IP, to == STOP_IP ? due : 0);
	hw_go(FLOW_FAR, INSIDE);
	hw_expect(to == STOP_IP ? "" : "pgd pge:401000");
}

/* PSB-3, TIM-5, ERR-2, ERR-7 */
static void a_psb_an_mtc_or_a_new_clock_can_share_a_cycle_with_any_transfer(void **state)
{
	static const unsigned dues[] = { DUE_PSB, DUE_MTC, DUE_CLOCKS, DUE_PSB | DUE_MTC,
					 DUE_PSB | DUE_CLOCKS };

	(void)state;
	for (size_t from = 0; from < STARTS; from++)
		for (size_t to = 0; to < COUNT_OF(places); to++)
			for (size_t i = 0; i < 2 * COUNT_OF(dues); i++)
				transfer_while_due(places[from], places[to], dues[i / 2], i % 2);
}

/* ORD-2 */
static void a_tip_is_deferred_only_if_nothing_else_is_due(void **state)
{
	static const struct {
		unsigned due;
		enum transaction after;
		const char *listing;
	} cases[] = {
		{ 0, TX_OUTSIDE, "" },
		{ DUE_PSB, TX_OUTSIDE, "tnt:T tip:500000 psb tsx exec fup:500000 cbr psbend" },
		{ DUE_MTC, TX_OUTSIDE, "tnt:T mtc tip:500000" },
		{ DUE_CLOCKS, TX_OUTSIDE, "tnt:T tip:500000 cbr" },
		{ DUE_CYC, TX_OUTSIDE, "tnt:T tip:500000" },
		{ 0, TX_INSIDE, "tnt:T tsx tip:500000" },
	};

	(void)state;
	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		open_with("packets.defer_tip=on");
		trace_from(INSIDE, CTL_FLOW | RARE_MTC);
		hw_go(FLOW_TAKEN, INSIDE);
		device_set_transaction(&hw.cpu->pmu, cases[i / 2].after);
		go_while_due(i % 2 ? FLOW_CALL_INDIRECT : FLOW_JUMP_INDIRECT, OUTSIDE,
			     cases[i / 2].due);
		hw_expect(cases[i / 2].listing);
	}
}

/* Two instructions, so that the last of them has an address of its own. */
static void change_transaction(enum transaction after, uint64_t handler)
{
	const struct device *pmu = &hw.cpu->pmu;

	device_set_transaction(&hw.cpu->pmu, after);
	hw_retire(&(struct retire_group){
		.ip = pmu->ip,
		.next_ip = handler ? handler : pmu->ip + 8,
		.lengths = 0x53,
		.count = 2,
		.flow = handler ? FLOW_EVENT : FLOW_NONE,
		.cpl = pmu->cpl,
		.next_cpl = (handler ? handler : pmu->ip) >> 63 ? CPL_KERNEL : CPL_USER,
	});
}

static void transact(uint64_t ctl, uint64_t ip, uint64_t handler)
{
	static const enum transaction steps[] = { TX_INSIDE, TX_OUTSIDE, TX_INSIDE };
	const bool was_on = packet_en(ctl, ip), on = packet_en(ctl, handler);

	open_with("");
	trace_from(ip, ctl);
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		change_transaction(steps[i], 0);
		say_if(context_en(ctl, ip) && ctl & CTL_BRANCH_EN, " tsx");
		say_if(was_on, " fup:%" PRIx64, ip + 8 * i + 3);
	}
	change_transaction(TX_ABORTED, handler);
	say_if(was_on || (context_en(ctl, handler) && ctl & CTL_BRANCH_EN), " tsx");
	say_if(was_on, " fup:%" PRIx64 " %s", ip + 32, on ? "tip" : "pgd");
	say_if(!was_on && on, " exec pge");
	say_if(on || (was_on && context_en(ctl, handler)), ":%" PRIx64, handler);
	/* An abort has already left the transaction. */
	change_transaction(TX_OUTSIDE, 0);
	expect_what_was_said();
}

/* EV-20, EN-10 */
static void mode_tsx_needs_the_context_and_its_fup_needs_packet_en(void **state)
{
	(void)state;
	for (size_t from = 0; from < STARTS; from++) {
		for (size_t to = 0; to < STARTS; to++) {
			transact(CTL_FLOW | FILTER, places[from], places[to]);
			transact(CTL_USER | FILTER, places[from], places[to]);
		}
	}
}

/* ERR-6, OPEN-8 */
static void skl014_takes_the_target_from_direct_branches_alone(void **state)
{
	(void)state;
	for (int skl014 = 0; skl014 < 2; skl014++) {
		open_with(skl014 ? "errata=SKL014" : "");
		trace_from(INSIDE, CTL_FLOW | FILTER);
		for (enum flow flow = FLOW_TAKEN; flow <= FLOW_EVENT; flow++) {
			const bool direct = flow == FLOW_JUMP || flow == FLOW_CALL;

			hw_go(flow, OUTSIDE);
			hw_go(FLOW_JUMP, INSIDE);
			say_if(flow == FLOW_EVENT, " fup:401000");
			say_if(true, " pgd%s pge:401000",
			       flow == FLOW_TAKEN || (direct && skl014) ? "" : ":500000");
			expect_what_was_said();
		}
	}
}

/* RET-1, RET-2. Recursion leaves the same address in every slot of the stack. */
static void a_return_is_never_compressed_against_an_empty_stack(void **state)
{
	static const unsigned depths[] = { 70, 0, 1, 63, 64, 65 };

	(void)state;
	open_with("");
	trace_from(INSIDE, CTL_FLOW);
	for (size_t i = 0; i < COUNT_OF(depths); i++) {
		for (unsigned calls = 0; calls < depths[i]; calls++)
			hw_go(FLOW_CALL, INSIDE);
		for (unsigned returns = 0; returns < min_u64(depths[i], 64); returns++)
			hw_go(FLOW_RETURN, INSIDE + STEP);
		assert_int_equal(hw_count_packets(ppt_tip), 0);
		hw_go(FLOW_RETURN, INSIDE + STEP);
		assert_int_equal(hw_count_packets(ppt_tip), 1);
		hw_go(FLOW_JUMP, INSIDE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_opening_psb_plus_follows_every_enable_with_and_without_bdm70),
		cmocka_unit_test(a_psb_an_mtc_or_a_new_clock_can_share_a_cycle_with_any_transfer),
		cmocka_unit_test(a_tip_is_deferred_only_if_nothing_else_is_due),
		cmocka_unit_test(mode_tsx_needs_the_context_and_its_fup_needs_packet_en),
		cmocka_unit_test(skl014_takes_the_target_from_direct_branches_alone),
		cmocka_unit_test(a_return_is_never_compressed_against_an_empty_stack),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
