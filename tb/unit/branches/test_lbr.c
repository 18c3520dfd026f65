/* The Last Branch Records, by their MSRs and in PEBS records. */
#include "tb/unit/branches/branch_bench.h"

#define FLAGS (LBR_MISPREDICTED | LBR_IN_TSX | LBR_TSX_ABORT)

static const struct part {
	const char *settings;
	unsigned depth;
	bool has_info, has_tsx, has_frozen_bit, trace_suspends;
} parts[] = {
	{ "profile=broadwell", 16, false, true, false, true },
	{ "profile=skylake", 32, true, true, true, true },
	{ "profile=tremont", 32, true, false, true, false },
};

#define for_each_part() \
	for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)

static void start(const char *settings, uint64_t select)
{
	branch_open(settings);
	wrmsr(MSR_LBR_SELECT, select);
	wrmsr(MSR_DEBUGCTL, DEBUGCTL_LBR);
}

static uint32_t top(void)
{
	return (uint32_t)rdmsr(MSR_LASTBRANCH_TOS);
}

static void expect_entry(uint32_t entry, struct branch branch)
{
	assert_int_equal(rdmsr(MSR_LASTBRANCH_0_FROM_IP + entry) & ~FLAGS, branch.from & ~FLAGS);
	assert_int_equal(rdmsr(MSR_LASTBRANCH_0_TO_IP + entry), branch.to);
}

static uint64_t newest_flags(const struct part *part)
{
	return rdmsr((part->has_info ? MSR_LBR_INFO_0 : MSR_LASTBRANCH_0_FROM_IP) + top()) & FLAGS;
}

static void each_part_has_its_own_registers(void **state)
{
	const uint64_t address = MSR_BIT(47) - 1;

	(void)state;
	for_each_part() {
		branch_open(part->settings);
		for (uint32_t n = 0; n <= 32; n++) {
			assert_int_equal(pmc_has_msr(&bench.pmc, MSR_LASTBRANCH_0_FROM_IP + n),
					 n < part->depth);
			assert_int_equal(pmc_has_msr(&bench.pmc, MSR_LASTBRANCH_0_TO_IP + n),
					 n < part->depth);
			assert_int_equal(pmc_has_msr(&bench.pmc, MSR_LBR_INFO_0 + n),
					 n < part->depth && part->has_info);
		}
		pmc_expect_writable(&bench.pmc, MSR_LBR_SELECT, 0x3ff);
		pmc_expect_writable(&bench.pmc, MSR_LASTBRANCH_TOS, part->depth - 1);
		pmc_expect_writable(&bench.pmc, MSR_LASTBRANCH_0_TO_IP + 3, address);
		pmc_expect_writable(&bench.pmc, MSR_LASTBRANCH_0_FROM_IP + 4,
				    address | (part->has_info ? 0 : FLAGS));
		if (part->has_info)
			pmc_expect_writable(&bench.pmc, MSR_LBR_INFO_0 + 5,
					    0xffff | (part->has_tsx ? FLAGS : LBR_MISPREDICTED));
		branch_close();
	}
	branch_open("profile=alderlake");
	assert_false(pmc_has_msr(&bench.pmc, MSR_LBR_SELECT));
	assert_false(pmc_has_msr(&bench.pmc, MSR_LASTBRANCH_TOS));
	assert_false(pmc_has_msr(&bench.pmc, MSR_LASTBRANCH_0_FROM_IP));
	branch_close();
}

/* A kernel restores a task's stack this way. */
static void a_written_word_leaves_the_others_as_they_were(void **state)
{
	(void)state;
	branch_open("");
	wrmsr(MSR_LASTBRANCH_0_TO_IP + 9, KERNEL_CODE);
	assert_int_equal(rdmsr(MSR_LASTBRANCH_0_FROM_IP + 9), 0);
	assert_int_equal(rdmsr(MSR_LBR_INFO_0 + 9), 0);
	wrmsr(MSR_LASTBRANCH_0_FROM_IP + 9, USER_CODE);
	wrmsr(MSR_LBR_INFO_0 + 9, LBR_IN_TSX | 77);
	assert_int_equal(rdmsr(MSR_LASTBRANCH_0_FROM_IP + 9), USER_CODE);
	assert_int_equal(rdmsr(MSR_LASTBRANCH_0_TO_IP + 9), KERNEL_CODE);
	assert_int_equal(rdmsr(MSR_LBR_INFO_0 + 9), LBR_IN_TSX | 77);
	assert_int_equal(rdmsr(MSR_LASTBRANCH_0_TO_IP + 8), 0);
	branch_close();
}

/* LBR-1, LBR-4. The entries start out popped, so whatever they held must stay hidden. */
static void a_write_changes_its_own_register_alone(void **state)
{
	static const uint32_t banks[] = { MSR_LASTBRANCH_0_FROM_IP, MSR_LASTBRANCH_0_TO_IP,
					  MSR_LBR_INFO_0 };
	struct random random = random_stream(1, "writes", 0);

	(void)state;
	for_each_part() {
		uint64_t words[3][LBR_DEPTH_MAX] = { { 0 } }, select = 0x3c4, tos = 0;
		uint64_t flags = part->has_tsx ? FLAGS : LBR_MISPREDICTED;
		unsigned used = part->has_info ? 3 : 2;

		start(part->settings, select);
		for (unsigned n = 0; n < 2 * part->depth; n++)
			branch_onward(n < part->depth ? FLOW_CALL_INDIRECT : FLOW_RETURN);
		wrmsr(MSR_DEBUGCTL, 0);
		for (unsigned step = 0; step < 80; step++) {
			uint32_t entry = (uint32_t)random_below(&random, part->depth);
			uint64_t bank = random_below(&random, used), bits = random_next(&random);
			uint64_t value = canonical(bits);

			if (bank == 2)
				value = bits & (flags | 0xffff);
			else if (bank == 0 && !part->has_info)
				value = (value & ~FLAGS) | (bits & FLAGS);
			if (step % 8 == 3) {
				select = bits & 0x3ff;
				wrmsr(MSR_LBR_SELECT, select);
			} else if (step % 8 == 7) {
				tos = bits % part->depth;
				wrmsr(MSR_LASTBRANCH_TOS, tos);
			} else {
				words[bank][entry] = value;
				wrmsr(banks[bank] + entry, value);
				assert_false(cpu_wrmsr(bench.pmc.cpu, banks[bank] + entry,
						       value ^ MSR_BIT(47 + step % 14)));
			}
			for (unsigned i = 0; i < used; i++)
				assert_int_equal(rdmsr(banks[i] + entry), words[i][entry]);
			assert_int_equal(rdmsr(MSR_LBR_SELECT), select);
			assert_int_equal(top(), tos);
		}
		for (uint32_t n = 0; n < used * part->depth; n++)
			assert_int_equal(rdmsr(banks[n % used] + n / used),
					 words[n % used][n / used]);
		branch_close();
	}
}

static void the_stack_keeps_the_newest_taken_branches(void **state)
{
	struct branch taken[41];

	(void)state;
	for_each_part() {
		branch_open(part->settings);
		branch_onward(FLOW_JUMP);
		wrmsr(MSR_DEBUGCTL, DEBUGCTL_LBR);
		for (unsigned n = 1; n <= 40; n++) {
			taken[n] = branch_onward(FLOW_TAKEN + n % 7);
			if (n % 3 == 0)
				branch_onward(n % 2 ? FLOW_NOT_TAKEN : FLOW_NONE);
		}
		wrmsr(MSR_DEBUGCTL, 0);
		branch_onward(FLOW_JUMP);
		assert_int_equal(top(), 40 % part->depth);
		for (unsigned n = 40; n > 40 - part->depth; n--)
			expect_entry(n % part->depth, taken[n]);
		assert_int_equal(checker_stats(bench.checker).branches.lbr_records, 40);
		branch_close();
	}
}

static void each_filter_leaves_out_its_own_kind(void **state)
{
	static const unsigned filtered_by[] = {
		[FLOW_TAKEN] = 2,  [FLOW_CALL] = 3,	     [FLOW_CALL_INDIRECT] = 4,
		[FLOW_RETURN] = 5, [FLOW_JUMP_INDIRECT] = 6, [FLOW_JUMP] = 7,
		[FLOW_FAR] = 8,	   [FLOW_EVENT] = 8,
	};

	(void)state;
	start("", 0);
	for (unsigned bit = 2; bit <= 8; bit++) {
		wrmsr(MSR_LBR_SELECT, MSR_BIT(bit));
		for (enum flow flow = FLOW_TAKEN; flow <= FLOW_EVENT; flow++) {
			uint32_t before = top();

			branch_onward(flow);
			assert_int_equal(top() != before, filtered_by[flow] != bit);
		}
	}
	branch_close();
}

static void the_privilege_filters_go_by_the_target(void **state)
{
	(void)state;
	for (uint64_t select = LBR_SELECT_CPL_EQ_0; select <= LBR_SELECT_CPL_NEQ_0; select++) {
		struct branch in, within, out, after;

		start("", select);
		in = branch_take(FLOW_EVENT, KERNEL_CODE);
		within = branch_onward(FLOW_JUMP);
		out = branch_take(FLOW_FAR, USER_CODE);
		after = branch_onward(FLOW_JUMP);
		assert_int_equal(top(), 2);
		expect_entry(1, select == LBR_SELECT_CPL_EQ_0 ? out : in);
		expect_entry(2, select == LBR_SELECT_CPL_EQ_0 ? after : within);
		branch_close();
	}
}

static void in_call_stack_mode_a_return_pops_its_call(void **state)
{
	(void)state;
	for_each_part() {
		struct branch outer, inner;

		start(part->settings, 0x3c4);
		outer = branch_onward(FLOW_CALL);
		branch_onward(FLOW_CALL_INDIRECT);
		branch_onward(FLOW_CALL);
		branch_onward(FLOW_RETURN);
		branch_onward(FLOW_RETURN);
		branch_onward(FLOW_TAKEN);
		branch_take(FLOW_CALL, bench.pmc.cpu->pmu.ip + GROUP_BYTES);
		inner = branch_onward(FLOW_CALL_INDIRECT);
		assert_int_equal(top(), 2);
		expect_entry(1, outer);
		expect_entry(2, inner);
		expect_entry(3, (struct branch){ 0 });
		for (int n = 0; n < 3; n++)
			branch_onward(FLOW_RETURN);
		assert_int_equal(top(), part->depth - 1);
		branch_close();
	}
}

static void an_entry_says_whether_its_branch_was_mispredicted(void **state)
{
	(void)state;
	for_each_part() {
		start(part->settings, 0);
		/* The same indirect jump twice: its target is known only the second time. */
		for (int lap = 0; lap < 2; lap++) {
			branch_take(FLOW_JUMP, USER_CODE);
			assert_int_equal(newest_flags(part), 0);
			branch_onward(FLOW_JUMP_INDIRECT);
			assert_int_equal(newest_flags(part), lap ? 0 : LBR_MISPREDICTED);
		}
		branch_close();
	}
}

static void an_entry_says_how_it_stands_to_a_transaction(void **state)
{
	(void)state;
	for_each_part() {
		start(part->settings, 0);
		device_set_transaction(&bench.pmc.cpu->pmu, TX_INSIDE);
		branch_onward(FLOW_NONE);
		branch_onward(FLOW_JUMP);
		assert_int_equal(newest_flags(part), part->has_tsx ? LBR_IN_TSX : 0);
		device_set_transaction(&bench.pmc.cpu->pmu, TX_ABORTED);
		branch_onward(FLOW_EVENT);
		device_set_transaction(&bench.pmc.cpu->pmu, TX_OUTSIDE);
		assert_int_equal(newest_flags(part),
				 part->has_tsx ? LBR_IN_TSX | LBR_TSX_ABORT : 0);
		branch_onward(FLOW_JUMP);
		assert_int_equal(newest_flags(part), 0);
		branch_close();
	}
}

static void an_entry_has_the_cycles_since_the_last_and_they_saturate(void **state)
{
	static const uint64_t gaps[] = { 1, 2, 500, 0xfffe, 0xffff, 0x10000, UINT64_C(1) << 40 };

	(void)state;
	start("", 0);
	for (size_t i = 0; i < COUNT_OF(gaps); i++) {
		uint64_t earlier = branch_onward(FLOW_JUMP).cycle;

		device_advance(&bench.pmc.cpu->pmu, earlier + gaps[i]);
		branch_onward(FLOW_JUMP);
		assert_int_equal(rdmsr(MSR_LBR_INFO_0 + top()), min_u64(gaps[i], 0xffff));
	}
	branch_close();
}

static void a_pmi_freezes_the_stack_only_if_asked_to(void **state)
{
	(void)state;
	for_each_part() {
		for (uint64_t freeze = 0; freeze < 2; freeze++) {
			struct branch cause;

			start(part->settings, 0);
			wrmsr(MSR_DEBUGCTL, DEBUGCTL_LBR | freeze * DEBUGCTL_FREEZE_LBRS);
			pmc_count(&bench.pmc, 0, BRANCHES | USR | INT, MINUS(2));
			branch_onward(FLOW_JUMP);
			cause = branch_onward(FLOW_JUMP);
			assert_int_equal(pmc_pmis(&bench.pmc), 1);
			branch_onward(FLOW_JUMP);
			assert_int_equal(top(), freeze ? 2 : 3);
			expect_entry(2, cause);
			assert_int_equal(rdmsr(MSR_DEBUGCTL) & DEBUGCTL_LBR,
					 !freeze || part->has_frozen_bit);

			if (part->has_frozen_bit)
				wrmsr(MSR_PERF_GLOBAL_STATUS_RESET, LBR_FRZ);
			else
				wrmsr(MSR_DEBUGCTL, DEBUGCTL_LBR);
			branch_onward(FLOW_JUMP);
			assert_int_equal(top(), freeze ? 3 : 4);
			branch_close();
		}
	}
}

static void older_parts_record_no_branch_while_they_trace(void **state)
{
	(void)state;
	for_each_part() {
		start(part->settings, 0);
		bts_store(DS_AREA, BTS_BUFFER, 10, 11);
		wrmsr(MSR_DEBUGCTL, DEBUGCTL_LBR | BTS_ON);
		trace_start();
		branch_onward(FLOW_JUMP);
		wrmsr(MSR_RTIT_CTL, 0);
		branch_onward(FLOW_JUMP);
		assert_int_equal(top(), part->trace_suspends ? 1 : 2);
		assert_int_equal(peek(DS_AREA + DS_BTS_INDEX), BTS_BUFFER + top() * BTS_RECORD);
		branch_close();
	}
}

/* Forty jumps fill the stack, the newest last, and the next instruction triggers a record. */
static void fill_and_trigger(struct branch taken[40], uint64_t configuration)
{
	wrmsr(MSR_PEBS_DATA_CFG, configuration);
	for (unsigned n = 0; n < 40; n++)
		taken[n] = branch_onward(FLOW_JUMP);
	pmc_count(&bench.pmc, 0, INSTRUCTIONS | USR | ADAPTIVE, MINUS(1));
	branch_onward(FLOW_NONE);
	assert_true(cpu_settle(bench.pmc.cpu));
}

static void expect_words(uint64_t address, uint64_t stride, struct branch branch)
{
	assert_int_equal(peek(address), branch.from);
	assert_int_equal(peek(address + stride), branch.to);
	assert_int_equal(peek(address + 2 * stride), 1);
}

static void an_adaptive_record_ends_with_the_stack(void **state)
{
	struct branch taken[40];

	(void)state;
	for (uint64_t entries = 1; entries <= 32; entries++) {
		uint64_t groups = entries % 8, configuration = (entries - 1) << 24 | 8 | groups;
		uint64_t before =
			32 + (groups & 1) * 32 + (groups >> 1 & 1) * 144 + (groups >> 2) * 256;

		start("profile=tremont", 0);
		pmc_debug_store(&bench.pmc, 4096);
		pmc_poke(&bench.pmc, DS_RESET(0), MINUS(100));
		wrmsr(MSR_PEBS_ENABLE, 1);
		fill_and_trigger(taken, configuration);
		assert_int_equal(pmc_recorded(&bench.pmc), before + 24 * entries);
		assert_int_equal(peek(PEBS_BUFFER), (before + 24 * entries) << 48 | configuration);
		for (uint64_t age = 0; age < entries; age++)
			expect_words(PEBS_BUFFER + before + 24 * age, 8, taken[39 - age]);
		branch_close();
	}
}

/* A BBP is 02 63 and the type; a BIP is a header with its id, and 8 bytes (PKT-27, PKT-28). */
static void expect_stack_in_trace(uint64_t entries, uint64_t groups)
{
	struct branch taken[40];
	uint64_t at = TRACE_BUFFER;

	start("profile=tremont", 0);
	trace_start();
	wrmsr(MSR_RELOAD_PMC0, MINUS(100));
	wrmsr(MSR_PEBS_ENABLE, PEBS_TO_PT | 1);
	fill_and_trigger(taken, (entries - 1) << 24 | PEBS_DATA_LBRS | groups);
	wrmsr(MSR_RTIT_CTL, 0);
	while ((peek(at) & 0xffffff) != 0x086302)
		assert_true(++at < TRACE_BUFFER + PAGE_BYTES);
	for (uint64_t age = 0; age < min_u64(entries, 30); age++, at += 27) {
		if (age % 10 == 0) {
			assert_int_equal(peek(at) & 0xffffff, (8 + age / 10) << 16 | 0x6302);
			at += 3;
		}
		assert_int_equal(peek(at) & 0xff, age % 10 * 3 << 3 | 4);
		expect_words(at + 1, 9, taken[39 - age]);
	}
	assert_int_equal(peek(at) & 0x7fff, 0x3302); /* BEP */
	branch_close();
}

static void the_trace_has_thirty_entries_in_three_blocks(void **state)
{
	static const uint64_t entries[] = { 32, 31, 30, 29, 21, 20, 11, 10, 1 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(entries); i++)
		expect_stack_in_trace(entries[i], i % 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_part_has_its_own_registers),
		cmocka_unit_test(a_written_word_leaves_the_others_as_they_were),
		cmocka_unit_test(a_write_changes_its_own_register_alone),
		cmocka_unit_test(the_stack_keeps_the_newest_taken_branches),
		cmocka_unit_test(each_filter_leaves_out_its_own_kind),
		cmocka_unit_test(the_privilege_filters_go_by_the_target),
		cmocka_unit_test(in_call_stack_mode_a_return_pops_its_call),
		cmocka_unit_test(an_entry_says_whether_its_branch_was_mispredicted),
		cmocka_unit_test(an_entry_says_how_it_stands_to_a_transaction),
		cmocka_unit_test(an_entry_has_the_cycles_since_the_last_and_they_saturate),
		cmocka_unit_test(a_pmi_freezes_the_stack_only_if_asked_to),
		cmocka_unit_test(older_parts_record_no_branch_while_they_trace),
		cmocka_unit_test(an_adaptive_record_ends_with_the_stack),
		cmocka_unit_test(the_trace_has_thirty_entries_in_three_blocks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
