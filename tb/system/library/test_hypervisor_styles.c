/* The ways in which two hypervisors program the hardware, and what each relies on. */
#include "tb/system/library/bench.h"

/* KVM-Nyx: 4 MiB with INT, then 64 KiB with STOP. VM entry and exit switch TraceEn. */

#define NYX_MAIN     (4 * MIB)
#define NYX_OVERFLOW (64 * KIB)
#define NYX_CTL	     (CTL_OS | CTL_USER | CTL_TOPA | CTL_BRANCH_EN | CTL_DIS_RETC)

static struct bench *nyx_open(const char *settings)
{
	struct bench *bench = bench_open(settings);

	bench_build_table(bench, 1, NYX_MAIN);
	bench->table[2] = bench->table[1];
	bench->table[1] = bench_add_region(bench, NYX_OVERFLOW) | ENTRY_STOP;
	bench->table[0] |= ENTRY_INT;
	bench_wr(bench, MSR_X2APIC_LVT_PMI, LVT_NMI);
	return bench;
}

static void nyx_enter(struct bench *bench, uint64_t pointers)
{
	bench_wr(bench, MSR_RTIT_STATUS, 0);
	bench_wr(bench, MSR_RTIT_OUTPUT_BASE, bench->table_address);
	bench_wr(bench, MSR_RTIT_OUTPUT_MASK_PTRS, pointers);
	bench_wr(bench, MSR_RTIT_CTL, NYX_CTL | CTL_TRACE_EN);
}

static uint64_t nyx_exit(struct bench *bench)
{
	bench_wr(bench, MSR_RTIT_CTL, NYX_CTL);
	return bench_rd(bench, MSR_RTIT_OUTPUT_MASK_PTRS);
}

static uint64_t nyx_fill(struct bench *bench, size_t bytes)
{
	uint64_t pointers;

	nyx_enter(bench, 0x7f);
	assert_done(bench_feed(bench, bytes));
	pointers = nyx_exit(bench);
	return ((uint32_t)pointers >> 7 ? NYX_MAIN : 0) + (pointers >> 32);
}

static void nyx_gets_a_psb_at_each_entry_and_a_trace_that_decodes(void **state)
{
	struct bench *bench = nyx_open("synthetic.syscall=0 synthetic.interrupt=0");
	uint64_t pointers = 0x7f, first;

	(void)state;
	bench_declare(bench, 0);
	for (int entry = 0; entry < 20; entry++) {
		uint64_t start = pointers >> 32;

		nyx_enter(bench, pointers);
		bench_execute(bench, 5000);
		pointers = nyx_exit(bench);
		assert_done(topasim_read_memory(bench->sim, bench->regions[0].address + start,
						&first, sizeof(first)));
		assert_int_equal(first, 0x8202820282028202);
	}
	assert_done(bench_consume(bench, 0, pointers >> 32));
	assert_true(bench_figure(bench, "decode.instructions") >= 100000);
	assert_no_findings(bench);
	bench_close(bench);
}

static void nyx_exit_at_pmi(struct topasim *sim, const struct topasim_pmi *pmi, void *bench)
{
	(void)sim;
	(void)pmi;
	nyx_exit(bench);
}

static void nyx_leaves_the_guest_within_the_overflow_region(void **state)
{
	struct bench *bench = nyx_open("source=raw pmi.skid=2000");
	uint64_t size;

	(void)state;
	bench_declare(bench, 0);
	bench_take_pmis(bench, nyx_exit_at_pmi);
	size = nyx_fill(bench, NYX_MAIN + 2 * NYX_OVERFLOW);
	assert_in_range(size, NYX_MAIN + 1, NYX_MAIN + NYX_OVERFLOW - 1);
	assert_done(bench_consume(bench, 0, size));
	assert_int_equal(bench_figure(bench, "bytes.unread"), 0);
	assert_no_findings(bench);
	bench_close(bench);
}

/* Its handler never unmasks the LVT entry, so the second lap has only STOP to end it. */
static void nyx_tells_a_full_buffer_from_an_empty_one(void **state)
{
	struct bench *bench = nyx_open("source=raw");

	(void)state;
	assert_int_equal(nyx_fill(bench, NYX_MAIN), NYX_MAIN);
	assert_int_equal(bench_rd(bench, MSR_RTIT_OUTPUT_MASK_PTRS), 1 << 7 | 0x7f);
	assert_int_equal(nyx_fill(bench, NYX_MAIN + 2 * NYX_OVERFLOW), NYX_MAIN + NYX_OVERFLOW);
	assert_int_equal(bench_index(bench), 1);
	assert_int_equal(bench_figure(bench, "pmis"), 1);
	assert_finding(bench, "lvt-masked", false, "since the last PMI");
	bench_close(bench);
}

/* Xen vmtrace: a single range for each virtual CPU, whose saved offset a tool polls. */

static void xen_polls_the_offset_of_a_single_range(void **state)
{
	struct bench *bench = bench_open("");
	uint64_t limit = 32 * KIB - 1, pointers = limit, status = 0, polled = 0;

	(void)state;
	bench_add_region(bench, limit + 1);
	bench_declare(bench, 0);
	for (int slice = 1; slice <= 30; slice++) {
		bench_wr(bench, MSR_RTIT_OUTPUT_BASE, bench->regions[0].address);
		bench_wr(bench, MSR_RTIT_OUTPUT_MASK_PTRS, pointers);
		bench_wr(bench, MSR_RTIT_STATUS, status);
		bench_wr(bench, MSR_RTIT_CTL, TRACE_USER | CTL_TSC_EN | CTL_DIS_RETC);
		bench_execute(bench, 40000);
		bench_wr(bench, MSR_RTIT_CTL, 0);
		pointers = bench_rd(bench, MSR_RTIT_OUTPUT_MASK_PTRS);
		status = bench_rd(bench, MSR_RTIT_STATUS);
		assert_int_equal((uint32_t)pointers, limit);
		assert_done(bench_consume(bench, polled, ((pointers >> 32) - polled) & limit));
		polled = pointers >> 32;
		if (slice == 20) {
			pointers = limit;
			status = polled = 0;
			assert_done(topasim_ring_rewind(bench->ring));
		}
	}
	assert_true(bench_figure(bench, "aux.wraps") > 0);
	assert_all_decoded(bench, 30 * 40000);
	bench_close(bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nyx_gets_a_psb_at_each_entry_and_a_trace_that_decodes),
		cmocka_unit_test(nyx_leaves_the_guest_within_the_overflow_region),
		cmocka_unit_test(nyx_tells_a_full_buffer_from_an_empty_one),
		cmocka_unit_test(xen_polls_the_offset_of_a_single_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
