#include "tb/unit/counters/pmc_bench.h"

#include "tb/system/settings_from.h"

#define CODE_START UINT64_C(0x7f1234560000)

/* Lengths go 1, 2, 3, 4, 5 and round again, so that no two neighbours are alike. */
uint64_t pmc_ip(uint64_t n)
{
	return CODE_START + n / 5 * 15 + n % 5 * (n % 5 + 1) / 2;
}

struct pmc_bench pmc_open(const char *settings)
{
	struct settings chosen = settings_from(settings);
	struct pmc_bench bench = { 0 };
	struct error error;

	if (machine_create(&chosen, &bench.machine, &error))
		give_up("%s", error.text);
	bench.cpu = &bench.machine->cpus[0];
	return bench;
}

struct pmc_bench pmc_open_profile(enum profile_id profile)
{
	char setting[64];

	snprintf(setting, sizeof(setting), "profile=%s", profiles[profile].name);
	return pmc_open(setting);
}

void pmc_close(struct pmc_bench *bench)
{
	assert_false(bench->machine->sim.halted);
	machine_destroy(bench->machine);
}

uint64_t pmc_read(struct pmc_bench *bench, uint32_t msr)
{
	uint64_t value;

	if (!cpu_rdmsr(bench->cpu, msr, &value))
		give_up("reading %s faulted", msr_name(msr).text);
	return value;
}

void pmc_write(struct pmc_bench *bench, uint32_t msr, uint64_t value)
{
	if (!cpu_wrmsr(bench->cpu, msr, value))
		give_up("writing %s faulted", msr_name(msr).text);
}

void pmc_expect_writable(struct pmc_bench *bench, uint32_t msr, uint64_t writable)
{
	uint64_t taken = 0;

	assert_int_equal(cpu_wrmsr(bench->cpu, msr, 0), writable != 0);
	for (unsigned bit = 0; bit < 64; bit++) {
		uint64_t before = pmc_read(bench, msr);

		if (cpu_wrmsr(bench->cpu, msr, MSR_BIT(bit)))
			taken |= MSR_BIT(bit);
		else
			assert_int_equal(pmc_read(bench, msr), before);
	}
	assert_int_equal(taken, writable);
}

bool pmc_has_msr(struct pmc_bench *bench, uint32_t msr)
{
	uint64_t value;

	return cpu_rdmsr(bench->cpu, msr, &value);
}

/* The machine has no paging, and drops an address's sign extension. */
static uint8_t *byte_at(const struct pmc_bench *bench, uint64_t address)
{
	return memory_at(bench->machine->memory, address % MSR_BIT(48));
}

uint64_t pmc_peek(const struct pmc_bench *bench, uint64_t address)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < 8; i++)
		value |= (uint64_t)*byte_at(bench, address + i) << 8 * i;
	return value;
}

void pmc_poke(struct pmc_bench *bench, uint64_t address, uint64_t value)
{
	for (unsigned i = 0; i < 8; i++)
		*byte_at(bench, address + i) = (uint8_t)(value >> 8 * i);
}

static void set_bits(struct pmc_bench *bench, uint32_t msr, uint64_t bits)
{
	pmc_write(bench, msr, pmc_read(bench, msr) | bits);
}

void pmc_count(struct pmc_bench *bench, unsigned counter, uint64_t select, uint64_t value)
{
	pmc_write(bench, MSR_A_PMC0 + counter, value);
	pmc_write(bench, MSR_PERFEVTSEL0 + counter, select | EN);
	set_bits(bench, MSR_PERF_GLOBAL_CTRL, MSR_BIT(counter));
}

void pmc_group(struct pmc_bench *bench, unsigned count, enum flow flow)
{
	struct retire_group group = {
		.ip = pmc_ip(bench->next),
		.next_ip = pmc_ip(bench->next + count),
		.count = (uint8_t)count,
		.flow = (uint8_t)flow,
		.cpl = CPL_USER,
		.next_cpl = CPL_USER,
	};

	for (unsigned i = 0; i < count; i++)
		group.lengths |= (uint32_t)(bench->next++ % 5 + 1) << 4 * i;
	while (!cpu_run(bench->cpu, &group, 1, NEVER))
		assert_false(bench->machine->sim.halted);
}

void pmc_run(struct pmc_bench *bench, uint64_t count)
{
	for (uint64_t end = bench->next + count; bench->next < end;)
		pmc_group(bench, (unsigned)min_u64(end - bench->next, RETIRE_WIDTH), FLOW_NONE);
}

uint64_t pmc_pmis(struct pmc_bench *bench)
{
	assert_true(cpu_settle(bench->cpu));
	return bench->cpu->counts.pmis_masked;
}

uint64_t pmc_write_now(struct pmc_bench *bench, uint32_t msr, uint64_t value)
{
	struct msr_access access = { .msr = msr, .write = true, .value = value };
	uint64_t began = bench->cpu->pmu.now;

	device_access_msr(&bench->cpu->pmu, &access);
	assert_false(access.fault);
	return began;
}

void pmc_retire(struct pmc_bench *bench, unsigned count, enum flow flow, uint8_t next_cpl)
{
	struct device *pmu = &bench->cpu->pmu;
	struct retire_group group = {
		.ip = pmu->ip,
		.next_ip = pmu->ip + count + (flow == FLOW_EVENT ? PAGE_BYTES : 0),
		.lengths = (uint32_t)(0x11111111 % MSR_BIT(4 * count)),
		.count = (uint8_t)count,
		.flow = (uint8_t)flow,
		.cpl = pmu->cpl,
		.next_cpl = next_cpl,
	};

	device_retire(pmu, &group);
}

void pmc_wait_until(struct pmc_bench *bench, uint64_t cycle)
{
	while (bench->cpu->pmu.now < cycle) {
		assert_false(bench->machine->sim.halted);
		device_advance(&bench->cpu->pmu, cycle);
	}
}

void pmc_debug_store(struct pmc_bench *bench, uint64_t bytes)
{
	pmc_poke(bench, DS_AREA + 0x20, PEBS_BUFFER);
	pmc_poke(bench, DS_INDEX, PEBS_BUFFER);
	pmc_poke(bench, DS_MAXIMUM, PEBS_BUFFER + bytes);
	pmc_poke(bench, DS_THRESHOLD, UINT64_MAX);
	pmc_write(bench, MSR_DS_AREA, DS_AREA);
}

void pmc_pebs(struct pmc_bench *bench, unsigned counter, uint64_t select, uint64_t period)
{
	pmc_poke(bench, DS_RESET(counter), -(period - 1));
	set_bits(bench, MSR_PEBS_ENABLE, MSR_BIT(counter));
	pmc_count(bench, counter, select | USR, MINUS(period - 1));
}

uint64_t pmc_recorded(struct pmc_bench *bench)
{
	assert_true(cpu_settle(bench->cpu));
	return pmc_peek(bench, DS_INDEX) - PEBS_BUFFER;
}
