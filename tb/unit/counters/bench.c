#include "tb/unit/counters/bench.h"

#include <stdio.h>

#define CODE_START UINT64_C(0x7f1234560000)

/* Lengths go 1, 2, 3, 4, 5 and round again, so that no two neighbours are alike. */
uint64_t bench_ip(uint64_t n)
{
	return CODE_START + n / 5 * 15 + n % 5 * (n % 5 + 1) / 2;
}

struct bench bench_open(const char *settings)
{
	struct settings chosen = settings_default();
	struct bench bench = { 0 };
	struct error error;
	char word[64];

	for (int used; sscanf(settings, "%63s%n", word, &used) == 1; settings += used)
		assert_int_equal(settings_assign(&chosen, word, &error), 0);
	if (machine_create(&chosen, &bench.machine, &error))
		give_up("%s", error.text);
	bench.cpu = &bench.machine->cpus[0];
	return bench;
}

struct bench bench_open_profile(enum profile_id profile)
{
	char setting[64];

	snprintf(setting, sizeof(setting), "profile=%s", profiles[profile].name);
	return bench_open(setting);
}

void bench_close(struct bench *bench)
{
	assert_false(bench->machine->halted);
	machine_destroy(bench->machine);
}

uint64_t bench_read(struct bench *bench, uint32_t msr)
{
	uint64_t value;

	if (!cpu_rdmsr(bench->cpu, msr, &value))
		give_up("reading %s faulted", msr_name(msr).text);
	return value;
}

void bench_write(struct bench *bench, uint32_t msr, uint64_t value)
{
	if (!cpu_wrmsr(bench->cpu, msr, value))
		give_up("writing %s faulted", msr_name(msr).text);
}

void bench_expect_writable(struct bench *bench, uint32_t msr, uint64_t writable)
{
	uint64_t taken = 0;

	for (unsigned bit = 0; bit < 64; bit++) {
		uint64_t before = bench_read(bench, msr);

		if (cpu_wrmsr(bench->cpu, msr, MSR_BIT(bit)))
			taken |= MSR_BIT(bit);
		else
			assert_int_equal(bench_read(bench, msr), before);
	}
	assert_int_equal(taken, writable);
}

bool bench_has_msr(struct bench *bench, uint32_t msr)
{
	uint64_t value;

	return cpu_rdmsr(bench->cpu, msr, &value);
}

uint64_t bench_peek(const struct bench *bench, uint64_t address)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < 8; i++)
		value |= (uint64_t) * (uint8_t *)memory_at(bench->machine->memory, address + i)
			 << 8 * i;
	return value;
}

void bench_poke(struct bench *bench, uint64_t address, uint64_t value)
{
	for (unsigned i = 0; i < 8; i++)
		*(uint8_t *)memory_at(bench->machine->memory, address + i) =
			(uint8_t)(value >> 8 * i);
}

static void set_bits(struct bench *bench, uint32_t msr, uint64_t bits)
{
	bench_write(bench, msr, bench_read(bench, msr) | bits);
}

void bench_count(struct bench *bench, unsigned counter, uint64_t select, uint64_t value)
{
	bench_write(bench, MSR_A_PMC0 + counter, value);
	bench_write(bench, MSR_PERFEVTSEL0 + counter, select | EN);
	set_bits(bench, MSR_PERF_GLOBAL_CTRL, MSR_BIT(counter));
}

void bench_group(struct bench *bench, unsigned count, enum flow flow)
{
	struct retire_group group = {
		.ip = bench_ip(bench->next),
		.next_ip = bench_ip(bench->next + count),
		.count = (uint8_t)count,
		.flow = (uint8_t)flow,
		.cpl = CPL_USER,
		.next_cpl = CPL_USER,
	};

	for (unsigned i = 0; i < count; i++)
		group.lengths |= (uint32_t)(bench->next++ % 5 + 1) << 4 * i;
	while (!cpu_run(bench->cpu, &group, 1, NEVER))
		assert_false(bench->machine->halted);
}

void bench_run(struct bench *bench, uint64_t count)
{
	for (uint64_t end = bench->next + count; bench->next < end;)
		bench_group(bench, (unsigned)min_u64(end - bench->next, RETIRE_WIDTH), FLOW_NONE);
}

uint64_t bench_pmis(struct bench *bench)
{
	assert_true(cpu_settle(bench->cpu));
	return bench->cpu->counts.pmis_masked;
}

void bench_debug_store(struct bench *bench, uint64_t bytes)
{
	bench_poke(bench, DS_AREA + 0x20, PEBS_BUFFER);
	bench_poke(bench, DS_INDEX, PEBS_BUFFER);
	bench_poke(bench, DS_MAXIMUM, PEBS_BUFFER + bytes);
	bench_poke(bench, DS_THRESHOLD, UINT64_MAX);
	bench_write(bench, MSR_DS_AREA, DS_AREA);
}

void bench_pebs(struct bench *bench, unsigned counter, uint64_t select, uint64_t period)
{
	bench_poke(bench, DS_RESET(counter), -(period - 1));
	set_bits(bench, MSR_PEBS_ENABLE, MSR_BIT(counter));
	bench_count(bench, counter, select | USR, MINUS(period - 1));
}

uint64_t bench_recorded(struct bench *bench)
{
	assert_true(cpu_settle(bench->cpu));
	return bench_peek(bench, DS_INDEX) - PEBS_BUFFER;
}
