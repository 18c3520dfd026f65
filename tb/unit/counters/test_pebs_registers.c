/* The core's registers in PEBS records, from a host that has them. */
#include "sim/hw/rewind.h"
#include "tb/system/shell.h"
#include "tb/unit/counters/pmc_bench.h"

#define OUTPUT UINT64_C(0x40000000)

enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	RFLAGS = 16,
	XMM0 = 32
};

/* PEBS-11, PEBS-16. R8 to R15 follow each. */
static const unsigned classic_order[] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP };
static const unsigned adaptive_order[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };

static struct device_host host;
static unsigned host_reads;

/* No two registers are alike, nor is one the same after any two instructions. */
static uint64_t value_after(uint64_t instructions, unsigned name)
{
	return (instructions << 6 | name) * UINT64_C(0x9e3779b97f4a7c15);
}

static void supply(struct device *device, unsigned back, struct core_registers *registers)
{
	uint64_t instructions = device->user_instructions - back;

	host_reads++;
	registers->flags = value_after(instructions, RFLAGS);
	for (unsigned i = 0; i < 16; i++) {
		registers->general[i] = value_after(instructions, i);
		registers->xmm[i][0] = value_after(instructions, XMM0 + 2 * i);
		registers->xmm[i][1] = value_after(instructions, XMM0 + 2 * i + 1);
	}
}

static struct pmc_bench open_with_registers(const char *settings)
{
	struct pmc_bench bench = pmc_open(settings);

	host = *bench.cpu->pmu.host;
	host.registers = supply;
	host_reads = 0;
	bench.cpu->pmu.host = &host;
	pmc_debug_store(&bench, MIB);
	return bench;
}

/* Each of these takes the address of the first word, and the bytes from one word to the next. */
static void expect_general(const struct pmc_bench *bench, uint64_t at, uint64_t stride,
			   const unsigned *order, uint64_t instructions)
{
	assert_int_equal(pmc_peek(bench, at), value_after(instructions, RFLAGS));
	assert_int_equal(pmc_peek(bench, at + stride), pmc_ip(instructions));
	for (unsigned i = 0; i < 16; i++)
		assert_int_equal(pmc_peek(bench, at + (2 + i) * stride),
				 value_after(instructions, i < R8 ? order[i] : i));
}

static void expect_xmm(const struct pmc_bench *bench, uint64_t at, uint64_t stride,
		       uint64_t instructions)
{
	for (unsigned i = 0; i < 32; i++)
		assert_int_equal(pmc_peek(bench, at + i * stride),
				 value_after(instructions, XMM0 + i));
}

/* A period of 3 puts a record at each place of a group, and several in one. */
static void classic_records_hold_the_registers_after_their_instruction(void **state)
{
	static const struct {
		const char *settings;
		uint64_t bytes, start;
	} cases[] = {
		{ "profile=broadwell", 192, PEBS_BUFFER },
		{ "profile=skylake mem.latency=1", 200, PEBS_BUFFER },
		{ "profile=skylake mem.stall=1..9 mem.stall_gap=1..9", 200, PEBS_BUFFER + 4 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct pmc_bench bench = open_with_registers(cases[i].settings);

		pmc_poke(&bench, DS_INDEX, cases[i].start);
		pmc_pebs(&bench, 0, INSTRUCTIONS, 3);
		pmc_run(&bench, 48);
		assert_true(cpu_settle(bench.cpu));
		for (uint64_t n = 0; n < 16; n++) {
			uint64_t record = cases[i].start + n * cases[i].bytes;

			expect_general(&bench, record, 8, classic_order, 3 * (n + 1));
			for (uint64_t field = 0x98; field < 0xb0; field += 8)
				assert_int_equal(pmc_peek(&bench, record + field), 0);
		}
		assert_int_equal(host_reads, 16);
		pmc_close(&bench);
	}
}

static void adaptive_records_hold_the_registers_of_their_groups(void **state)
{
	(void)state;
	for (uint64_t groups = 0; groups < 8; groups++) {
		struct pmc_bench bench = open_with_registers("profile=alderlake");
		uint64_t general = PEBS_BUFFER + 32 + (groups & 1 ? 32 : 0);

		pmc_write(&bench, MSR_PEBS_DATA_CFG, groups);
		pmc_pebs(&bench, 0, INSTRUCTIONS | ADAPTIVE, 5);
		pmc_run(&bench, 8);
		assert_true(cpu_settle(bench.cpu));
		for (uint64_t at = PEBS_BUFFER + 32; at < general; at += 8)
			assert_int_equal(pmc_peek(&bench, at), 0);
		if (groups & 2)
			expect_general(&bench, general, 8, adaptive_order, 5);
		if (groups & 4)
			expect_xmm(&bench, general + (groups & 2 ? 144 : 0), 8, 5);
		assert_int_equal(host_reads, groups >= 2);
		pmc_close(&bench);
	}
}

/* No register has an address between RFLAGS and XMM0. */
static void the_core_is_asked_for_xmm_registers_only_if_they_are_recorded(void **state)
{
	struct pmc_bench bench = pmc_open("profile=tremont");
	struct device *device = &bench.cpu->pmu;

	(void)state;
	pmc_debug_store(&bench, MIB);
	pmc_pebs(&bench, 0, INSTRUCTIONS | ADAPTIVE, 5);
	for (uint64_t groups = 0; groups < 16; groups++) {
		uint64_t general = MSR_BIT(RFLAGS + 1) - 1, xmm = -MSR_BIT(XMM0), asked = 0;

		pmc_write(&bench, MSR_PEBS_DATA_CFG, groups);
		pmc_run(&bench, 5);
		for (; *device->ports.assist_o; device_advance(device, device->now + 1))
			if (*device->ports.reg_read_o)
				asked |= MSR_BIT(*device->ports.reg_addr_o);
		assert_int_equal(asked & ~general, groups & 4 ? xmm : 0);
		if (groups & 2)
			assert_int_equal(asked & general, general);
	}
	pmc_close(&bench);
}

/*
 * PEBS-3. The third cycle triggers. If it retires no instruction, the record has the core as it was
 * before that cycle. The port counts an event that is a whole group as an instruction.
 */
static void a_cycle_without_an_instruction_records_the_one_that_was_next(void **state)
{
	const struct retire_group event = { .ip = pmc_ip(16),
					    .next_ip = KERNEL_STUB_IP,
					    .flow = FLOW_EVENT,
					    .cpl = CPL_USER,
					    .next_cpl = CPL_KERNEL };

	(void)state;
	for (unsigned events = 0; events < 2; events++) {
		struct pmc_bench bench = open_with_registers("");

		pmc_pebs(&bench, 0, CYCLES, 3);
		pmc_poke(&bench, DS_RESET(0), MINUS(MIB));
		pmc_run(&bench, 16);
		if (events)
			device_retire(&bench.cpu->pmu, &event);
		assert_int_equal(pmc_recorded(&bench), 200);
		assert_int_equal(pmc_peek(&bench, PEBS_BUFFER), value_after(16 - events, RFLAGS));
		assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 8), pmc_ip(16));
		assert_int_equal(pmc_peek(&bench, PEBS_BUFFER + 0xb0), pmc_ip(16));
		pmc_close(&bench);
	}
}

/* The address of the first BIP's value, in the first block of @type (PKT-27, PKT-28). */
static uint64_t find_block(const struct pmc_bench *bench, uint64_t type)
{
	for (uint64_t at = OUTPUT; at < OUTPUT + PAGE_BYTES; at++)
		if ((uint32_t)pmc_peek(bench, at) == (0x04006302 | type << 16))
			return at + 4;
	give_up("the trace has no block of type %u", (unsigned)type);
}

static void blocks_in_the_trace_hold_the_registers(void **state)
{
	(void)state;
	for (uint64_t groups = 2; groups < 8; groups++) {
		struct pmc_bench bench = open_with_registers("profile=tremont");

		pmc_write(&bench, MSR_RTIT_OUTPUT_BASE, OUTPUT);
		pmc_write(&bench, MSR_RTIT_OUTPUT_MASK_PTRS, PAGE_BYTES - 1);
		pmc_write(&bench, MSR_RTIT_CTL, CTL_TRACE_EN | CTL_USER | CTL_BRANCH_EN);
		pmc_write(&bench, MSR_PEBS_DATA_CFG, groups);
		pmc_write(&bench, MSR_RELOAD_PMC0, MINUS(100));
		pmc_write(&bench, MSR_PEBS_ENABLE, PEBS_TO_PT | 1);
		pmc_count(&bench, 0, INSTRUCTIONS | USR | ADAPTIVE, MINUS(4));
		pmc_run(&bench, 8);
		pmc_write(&bench, MSR_RTIT_CTL, 0);
		if (groups & 2)
			expect_general(&bench, find_block(&bench, 1), 9, adaptive_order, 5);
		if (groups & 4)
			expect_xmm(&bench, find_block(&bench, 16), 9, 5);
		pmc_close(&bench);
	}
}

static void waves_from_the_rewind_log_show_the_same_record(void **state)
{
	struct pmc_bench bench = open_with_registers("");
	struct error error;

	(void)state;
	assert_int_equal(rewind_start(&bench.cpu->pmu), 0);
	pmc_pebs(&bench, 0, INSTRUCTIONS, 5);
	pmc_run(&bench, 8);
	assert_true(cpu_settle(bench.cpu));
	assert_int_equal(rewind_write_waves(&bench.cpu->pmu, scratch_path("again.fst"),
					    (struct range){ 0, NEVER }, &error),
			 0);
	pmc_close(&bench);
	shell_ok("fst2vcd again.fst >again.vcd");
	for (unsigned name = 0; name <= RFLAGS; name++) {
		char bits[65] = "";

		for (unsigned bit = 0; bit < 64; bit++)
			bits[bit] = value_after(5, name) >> (63 - bit) & 1 ? '1' : '0';
		shell_ok("grep -qxF \"b%s $(awk '$5 == \"mem_write_data_o\" { print $4; exit }' "
			 "again.vcd)\" again.vcd",
			 bits);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(classic_records_hold_the_registers_after_their_instruction),
		cmocka_unit_test(adaptive_records_hold_the_registers_of_their_groups),
		cmocka_unit_test(the_core_is_asked_for_xmm_registers_only_if_they_are_recorded),
		cmocka_unit_test(a_cycle_without_an_instruction_records_the_one_that_was_next),
		cmocka_unit_test(blocks_in_the_trace_hold_the_registers),
		cmocka_unit_test(waves_from_the_rewind_log_show_the_same_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
