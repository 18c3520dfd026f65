/* Every bit of a record's fields, of a reload value and of the Debug Store's addresses matters. */
#include "tb/unit/counters/pmc_bench.h"

#define ROUNDS 48

/* PEBS-14 */
enum {
	RECORD_IP = 0x08,
	RECORD_COUNTERS = 0x10,
	RECORD_TSC = 0x18,
	RECORD_BYTES = 0x20
};

struct trial {
	unsigned slot; /* general counters 0 to 7, then fixed counter 0 */
	uint64_t area, buffer, reload, output;
	struct retire_group group;
};

static struct trial draw_trial(struct random *random, unsigned slot)
{
	struct trial trial = { .slot = slot };
	bool kernel = random_below(random, 2);

	trial.area = (random_below(random, MSR_BIT(48)) - MSR_BIT(47)) & ~UINT64_C(3);
	trial.buffer = (random_below(random, MSR_BIT(48)) - MSR_BIT(47)) & ~UINT64_C(3);
	trial.reload = random_next(random);
	trial.group.ip = random_below(random, MSR_BIT(47)) - (kernel ? MSR_BIT(47) : 0);
	trial.group.next_ip = trial.group.ip ^ random_below(random, MSR_BIT(47));
	trial.group.cpl = trial.group.next_cpl = kernel ? CPL_KERNEL : CPL_USER;
	trial.group.count = RETIRE_WIDTH;
	trial.group.flow = FLOW_JUMP;
	for (unsigned i = 0; i < RETIRE_WIDTH; i++)
		trial.group.lengths |= (uint32_t)(1 + random_below(random, 15)) << 4 * i;
	return trial;
}

static uint64_t counter_bit(unsigned slot)
{
	return slot < 8 ? MSR_BIT(slot) : FIXED(0);
}

static uint32_t counter_msr(unsigned slot)
{
	return slot < 8 ? MSR_A_PMC0 + slot : MSR_FIXED_CTR0;
}

/* Instruction @trigger of the group is the one after the overflow (PEBS-2). */
static void run_trial(struct pmc_bench *bench, const struct trial *trial, unsigned trigger)
{
	/* The core goes there first, so that nothing but the group is counted. */
	const struct retire_group entry = {
		.ip = bench->cpu->pmu.ip,
		.next_ip = trial->group.ip,
		.lengths = 1,
		.count = 1,
		.flow = FLOW_FAR,
		.cpl = bench->cpu->pmu.cpl,
		.next_cpl = trial->group.cpl,
	};

	assert_int_equal(cpu_run(bench->cpu, &entry, 1, NEVER), 1);
	pmc_poke(bench, trial->area + DS_INDEX - DS_AREA, trial->buffer);
	pmc_poke(bench, trial->area + DS_MAXIMUM - DS_AREA, trial->buffer + RECORD_BYTES);
	pmc_poke(bench, trial->area + DS_RESET(trial->slot) - DS_AREA, trial->reload);
	pmc_write(bench, MSR_DS_AREA, trial->area);
	pmc_write(bench, MSR_PEBS_ENABLE, counter_bit(trial->slot) | trial->output);
	pmc_write(bench, counter_msr(trial->slot), MINUS(trigger));
	pmc_write(bench, MSR_PERF_GLOBAL_CTRL, counter_bit(trial->slot));
	assert_int_equal(cpu_run(bench->cpu, &trial->group, 1, NEVER), 1);
	pmc_write(bench, MSR_PERF_GLOBAL_CTRL, 0);
}

static void a_record_and_its_reload_keep_every_bit(void **state)
{
	struct pmc_bench bench = pmc_open("profile=alderlake");
	struct random random = random_stream(1, "widths", 0);
	unsigned generals = profile_general_counters(bench.machine->sim.profile);

	(void)state;
	for (unsigned n = 0; n < generals; n++)
		pmc_write(&bench, MSR_PERFEVTSEL0 + n, INSTRUCTIONS | USR | OS | EN);
	pmc_write(&bench, MSR_FIXED_CTR_CTRL, 3);
	for (unsigned round = 0; round < ROUNDS; round++) {
		unsigned turn = round % (generals + 1), trigger = 1 + round % 7;
		struct trial trial = draw_trial(&random, turn < generals ? turn : 8);
		uint64_t before;

		cpu_spend(bench.cpu, random_below(&random, MSR_BIT(57)));
		before = bench.cpu->pmu.now;
		run_trial(&bench, &trial, trigger);
		assert_int_equal(pmc_peek(&bench, trial.area + DS_INDEX - DS_AREA),
				 trial.buffer + RECORD_BYTES);
		assert_int_equal(pmc_peek(&bench, trial.buffer + RECORD_IP),
				 trial.group.ip + retire_bytes(trial.group.lengths, trigger));
		assert_int_equal(pmc_peek(&bench, trial.buffer + RECORD_COUNTERS),
				 counter_bit(trial.slot));
		assert_in_range(pmc_peek(&bench, trial.buffer + RECORD_TSC), before,
				bench.cpu->pmu.now);
		assert_int_equal(pmc_read(&bench, counter_msr(trial.slot)),
				 (trial.reload + 7 - trigger) & MINUS(1));
	}
	pmc_close(&bench);
}

/* PEBS-5, PEBS-8. The slots counter, which is the twelfth, counts nothing. */
static void each_counter_records_or_is_declined_by_itself(void **state)
{
	(void)state;
	for (unsigned slot = 0; slot < 11; slot++) {
		struct pmc_bench bench = pmc_open("profile=alderlake");
		uint64_t bit = slot < 8 ? MSR_BIT(slot) : FIXED(slot - 8);
		uint32_t counter = slot < 8 ? MSR_A_PMC0 + slot : MSR_FIXED_CTR0 + slot - 8;

		pmc_run(&bench, 1);
		pmc_debug_store(&bench, 0);
		pmc_poke(&bench, DS_RESET(slot), MINUS(1000000));
		if (slot < 8)
			pmc_write(&bench, MSR_PERFEVTSEL0 + slot, INSTRUCTIONS | USR | EN);
		else
			pmc_write(&bench, MSR_FIXED_CTR_CTRL, UINT64_C(3) << 4 * (slot - 8));
		pmc_write(&bench, counter, MINUS(1));
		pmc_write(&bench, MSR_PEBS_ENABLE, bit);
		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, bit);
		pmc_run(&bench, 64);
		assert_int_equal(pmc_recorded(&bench), 0);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), bit);

		pmc_poke(&bench, DS_MAXIMUM, PEBS_BUFFER + PAGE_BYTES);
		pmc_run(&bench, 64);
		pmc_write(&bench, MSR_PERF_GLOBAL_CTRL, 0);
		assert_int_equal(pmc_recorded(&bench), RECORD_BYTES);
		assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + RECORD_COUNTERS), bit);
		assert_int_equal(pmc_read(&bench, MSR_PERF_GLOBAL_STATUS), 0);
		assert_in_range(pmc_read(&bench, counter), MINUS(1000000), MINUS(900000));
		pmc_close(&bench);
	}
}

/* PEBS-1, PEBS-15, PEBS-17 */
static void each_register_reads_back_what_was_last_written_to_it(void **state)
{
	static const struct {
		uint32_t msr;
		uint64_t bits;
	} registers[] = {
		{ MSR_PEBS_ENABLE, PEBS_TO_PT | PEBS_PMI_EACH | 0x70000000f },
		{ MSR_PEBS_DATA_CFG, 0x1f00000f },
		{ MSR_DS_AREA, MSR_BIT(47) - 1 },
		{ MSR_RELOAD_PMC0, MINUS(1) },
		{ MSR_RELOAD_PMC0 + 3, MINUS(1) },
		{ MSR_RELOAD_FIXED_CTR0, MINUS(1) },
		{ MSR_A_PMC0, MINUS(1) },
	};
	struct pmc_bench bench = pmc_open("profile=tremont");
	struct random random = random_stream(1, "registers", 0);
	uint64_t values[COUNT_OF(registers)] = { 0 };

	(void)state;
	for (unsigned round = 0; round < 12 * COUNT_OF(registers); round++) {
		size_t written = round % COUNT_OF(registers);

		values[written] = random_next(&random) & registers[written].bits;
		pmc_write(&bench, registers[written].msr, values[written]);
		for (size_t i = 0; i < COUNT_OF(registers); i++)
			assert_int_equal(pmc_read(&bench, registers[i].msr), values[i]);
	}
	pmc_close(&bench);
}

/* PEBS-19. The basic block is a BBP and then three BIPs, each of a header and eight bytes. */
static void a_record_in_the_trace_keeps_every_bit(void **state)
{
	struct pmc_bench bench = pmc_open("profile=tremont");
	struct random random = random_stream(1, "blocks", 0);

	(void)state;
	pmc_write(&bench, MSR_PERFEVTSEL0, INSTRUCTIONS | USR | OS | EN);
	pmc_write(&bench, MSR_RTIT_OUTPUT_BASE, PEBS_BUFFER);
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct trial trial = draw_trial(&random, 0);
		uint64_t block = PEBS_BUFFER;

		trial.output = PEBS_TO_PT;
		pmc_write(&bench, MSR_RELOAD_PMC0, trial.reload & MINUS(1));
		pmc_write(&bench, MSR_RTIT_OUTPUT_MASK_PTRS, PAGE_BYTES - 1);
		pmc_write(&bench, MSR_RTIT_CTL, CTL_TRACE_EN | CTL_USER | CTL_OS);
		run_trial(&bench, &trial, 7);
		pmc_write(&bench, MSR_RTIT_CTL, 0);
		while ((pmc_peek(&bench, block) & 0xffffff) != 0x046302)
			assert_true(++block < PEBS_BUFFER + PAGE_BYTES);
		assert_int_equal(pmc_peek(&bench, block + 4),
				 trial.group.ip + retire_bytes(trial.group.lengths, 7));
		assert_int_equal(pmc_read(&bench, MSR_A_PMC0), trial.reload & MINUS(1));
	}
	pmc_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_and_its_reload_keep_every_bit),
		cmocka_unit_test(each_counter_records_or_is_declined_by_itself),
		cmocka_unit_test(each_register_reads_back_what_was_last_written_to_it),
		cmocka_unit_test(a_record_in_the_trace_keeps_every_bit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
