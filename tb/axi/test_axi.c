/* topa_axi as docs/axi.md describes it. Usage: test_axi [FIRST_SEED..LAST_SEED] */
#include <inttypes.h>
#include <stdio.h>

#include "sim/hw/msr.h"
#include "tb/axi/bench.h"

#define TOPA_ON (TOPA_CTL_TOPA | TOPA_CTL_TRACE_EN)
/* Each situation must come up this often in every hundred seeds. */
#define SITUATION_RATE 3

static struct range seeds = { 1, 100 };

static int set_up(void **state)
{
	*state = bench_create(1);
	return 0;
}

static int tear_down(void **state)
{
	bench_destroy(*state);
	return 0;
}

/* Two tables of two pages each, in a ring. The first page has @markers. Returns the first table. */
static uint64_t make_ring(struct bench *bench, uint64_t markers)
{
	uint64_t tables[] = { bench_alloc(bench, 0), bench_alloc(bench, 0) };

	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		bench_set_entry(bench, tables[i], 0, bench_alloc(bench, 0) | (i ? 0 : markers));
		bench_set_entry(bench, tables[i], 1, bench_alloc(bench, 0));
		bench_set_entry(bench, tables[i], 2, tables[!i] | ENTRY_END);
	}
	return tables[0];
}

static void send(struct bench *bench, uint64_t bytes, uint64_t cycles)
{
	bench->to_send = bytes;
	bench_run(bench, cycles);
}

static uint64_t written(struct bench *bench)
{
	return checker_stats(bench->judge.checker).bytes.written;
}

static void assert_refused(struct bench *bench, uint32_t offset, uint32_t value)
{
	uint32_t before = bench_read(bench, offset);

	assert_int_equal(bench_try_write(bench, offset, value, 0xf), RESP_SLVERR);
	assert_int_equal(bench_read(bench, offset), before);
}

static void reset_leaves_the_documented_values(void **state)
{
	struct bench *bench = *state;

	assert_int_equal(bench_read(bench, TOPA_REG_ID), TOPA_ID);
	assert_int_equal(bench_read(bench, TOPA_REG_PARAMS),
			 1U << 24 | (unsigned)__builtin_ctz(axi_parameters.fifo_bytes) << 8 |
				 axi_parameters.addr_bits);
	for (uint32_t offset = TOPA_REG_CTL; offset <= TOPA_REG_STREAM; offset += 4)
		assert_int_equal(bench_read(bench, offset), offset == TOPA_REG_MASK ? 0x7f : 0);
	assert_false(bench->ports.irq_o || bench->ports.s_axis_tready_o);
}

static void an_unmapped_address_gets_slverr(void **state)
{
	uint32_t value;

	for (uint32_t offset = TOPA_REG_STREAM + 4; offset < PAGE_BYTES; offset += 4) {
		assert_int_equal(bench_try_read(*state, offset, &value), RESP_SLVERR);
		assert_int_equal(value, 0);
		assert_int_equal(bench_try_write(*state, offset, 1, 0xf), RESP_SLVERR);
	}
	bench_disable(*state);
}

static void a_write_gets_slverr_exactly_if_it_sets_a_reserved_bit(void **state)
{
	const uint32_t defined[][2] = {
		{ TOPA_REG_ID, 0 },
		{ TOPA_REG_PARAMS, 0 },
		{ TOPA_REG_CTL, 0x101 },
		{ TOPA_REG_STATUS, 0x3134 },
		{ TOPA_REG_BASE_LO, 0xffffff80 },
		{ TOPA_REG_BASE_HI, (1U << (axi_parameters.addr_bits - 32)) - 1 },
		{ TOPA_REG_IRQ_ENABLE, 0xf },
		{ TOPA_REG_STREAM, 0x1 },
	};

	for (size_t i = 0; i < COUNT_OF(defined); i++)
		for (unsigned bit = 0; bit < 32; bit++)
			if (!(defined[i][1] >> bit & 1))
				assert_refused(*state, defined[i][0], defined[i][1] | 1U << bit);
	/* Those after CTL, which would start a trace. */
	for (size_t i = 3; i < COUNT_OF(defined); i++)
		bench_write(*state, defined[i][0], defined[i][1]);
}

static void a_byte_without_a_strobe_keeps_its_value(void **state)
{
	struct bench *bench = *state;

	bench_write(bench, TOPA_REG_OFFSET, 0x11223344);
	assert_int_equal(bench_try_write(bench, TOPA_REG_OFFSET, 0xaabbccdd, 0x6), RESP_OKAY);
	assert_int_equal(bench_read(bench, TOPA_REG_OFFSET), 0x11bbcc44);
	assert_int_equal(bench_try_write(bench, TOPA_REG_CTL, 0xffff01ff, 0x2), RESP_OKAY);
	assert_int_equal(bench_read(bench, TOPA_REG_CTL), TOPA_CTL_TOPA);
}

static void a_read_and_a_write_overlap_and_neither_waits_for_the_others_response(void **state)
{
	struct bench *bench = *state;
	struct axi_ports *ports = &bench->ports;

	for (uint32_t read_at = 0; read_at < 12; read_at++) {
		ports->s_axil_araddr_i = TOPA_REG_ID;
		ports->s_axil_awaddr_i = TOPA_REG_OFFSET;
		ports->s_axil_wdata_i = read_at;
		ports->s_axil_wstrb_i = 0x1;
		for (uint32_t cycle = 0; cycle < 20; cycle++) {
			bool read_taken = ports->s_axil_arready_o;
			bool write_taken = ports->s_axil_awready_o;

			ports->s_axil_arvalid_i |= cycle == read_at;
			ports->s_axil_wvalid_i = ports->s_axil_awvalid_i |= cycle == 5;
			bench_run(bench, 1);
			ports->s_axil_arvalid_i &= !read_taken;
			ports->s_axil_awvalid_i &= !write_taken;
		}
		assert_true(ports->s_axil_rvalid_o && ports->s_axil_bvalid_o);
		assert_int_equal(ports->s_axil_rdata_o, TOPA_ID);
		assert_int_equal(ports->s_axil_bresp_o, RESP_OKAY);
		ports->s_axil_rready_i = ports->s_axil_bready_i = 1;
		bench_run(bench, 1);
		ports->s_axil_rready_i = ports->s_axil_bready_i = 0;
		judge_register_write(bench, TOPA_REG_OFFSET, read_at, 0x1);
		assert_int_equal(bench_read(bench, TOPA_REG_OFFSET), read_at);
	}
}

static void a_slow_memory_gets_all_outstanding_bursts_and_then_stalls_the_stream(void **state)
{
	struct bench *bench = *state;

	bench->traffic.write_latency = (struct range){ 20000, 20000 };
	bench_set_pointers(bench, make_ring(bench, 0), 0, 0);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	send(bench, GIB, 20000);
	assert_int_equal(bench->subordinate.complete_bursts, axi_parameters.max_outstanding);
	assert_true(bench->ports.trace_active_o && !bench->ports.s_axis_tready_o);
	bench->traffic.write_latency = (struct range){ 0, 0 };
	bench_disable(bench);
}

static void a_flush_does_not_wait_for_a_burst_to_fill(void **state)
{
	struct bench *bench = *state;
	uint64_t began;

	bench_set_pointers(bench, make_ring(bench, 0), 0, 0);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	bench_run(bench, 100);
	began = bench->now;
	send(bench, 8, 2);
	bench_write(bench, TOPA_REG_CTL, TOPA_CTL_TOPA);
	while (bench_read(bench, TOPA_REG_STATUS) & TOPA_STATUS_BUSY)
		assert_true(bench->now - began < 32); /* after which a burst ends by itself */
	bench_disable(bench);
	assert_int_equal(written(bench), 8);
}

static void a_burst_waits_up_to_32_idle_cycles_for_its_next_word(void **state)
{
	struct bench *bench = *state;

	bench_set_pointers(bench, make_ring(bench, 0), 0, 0);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	bench_run(bench, 100);
	for (uint64_t gap = 1; gap <= 40; gap++) {
		uint64_t before = situations[SAW_LONGEST_BURST];

		for (unsigned beat = 0; beat < axi_parameters.max_beats; beat++)
			send(bench, 8, gap);
		bench_run(bench, 100 + axi_parameters.max_beats);
		assert_int_equal(situations[SAW_LONGEST_BURST] - before, gap <= 32);
	}
}

static void the_cause_stays_as_long_as_error_does(void **state)
{
	struct bench *bench = *state;

	bench_set_pointers(bench, make_ring(bench, ENTRY_END | ENTRY_STOP), 0, 0);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	send(bench, 8, 100);
	bench_disable(bench);
	bench_write(bench, TOPA_REG_STATUS, TOPA_STATUS_ERROR);
	assert_int_equal(bench_read(bench, TOPA_REG_STATUS),
			 TOPA_STATUS_ERROR | TOPA_STATUS_CAUSE_TABLE);
	bench_write(bench, TOPA_REG_STATUS, TOPA_STATUS_STOPPED);
	assert_int_equal(bench_read(bench, TOPA_REG_STATUS), TOPA_STATUS_STOPPED);
}

static void the_setup_is_locked_from_the_enable_to_the_last_response(void **state)
{
	struct bench *bench = *state;

	bench->traffic.write_latency = (struct range){ 1000, 1000 };
	bench_set_pointers(bench, make_ring(bench, 0), 0, 0);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	send(bench, 8, 100);
	assert_refused(bench, TOPA_REG_CTL, TOPA_CTL_TRACE_EN);
	bench_write(bench, TOPA_REG_CTL, 0);
	assert_refused(bench, TOPA_REG_CTL, TOPA_ON);
	for (uint32_t offset = TOPA_REG_STATUS; offset <= TOPA_REG_OFFSET; offset += 4)
		assert_refused(bench, offset, 0);
	assert_int_equal(bench_read(bench, TOPA_REG_STATUS), TOPA_STATUS_BUSY);
	assert_int_equal(bench_read(bench, TOPA_REG_IRQ_STATUS), 0);
	assert_int_equal(bench_disable(bench), 0);
	assert_int_equal(bench_read(bench, TOPA_REG_IRQ_STATUS), TOPA_IRQ_FLUSHED);
}

static void a_running_trace_keeps_its_kind_of_output(void **state)
{
	struct bench *bench = *state;

	for (uint32_t topa = 0; topa <= TOPA_CTL_TOPA; topa += TOPA_CTL_TOPA) {
		bench_set_pointers(bench, topa ? make_ring(bench, 0) : bench_alloc(bench, 0), 0, 0);
		bench_write(bench, TOPA_REG_CTL, topa | TOPA_CTL_TRACE_EN);
		send(bench, 8, 100);
		assert_refused(bench, TOPA_REG_CTL, topa ^ TOPA_ON);
		bench_write(bench, TOPA_REG_CTL, topa | TOPA_CTL_TRACE_EN);
		send(bench, 8, 100);
		assert_int_equal(bench_disable(bench), 0);
	}
	assert_int_equal(written(bench), 32);
}

static void int_and_stop_wait_for_the_response(void **state)
{
	struct bench *bench = *state;

	bench->traffic.write_latency = (struct range){ 1000, 1000 };
	bench_set_pointers(bench, make_ring(bench, ENTRY_INT | ENTRY_STOP), 0, PAGE_BYTES - 3);
	bench_write(bench, TOPA_REG_IRQ_ENABLE, TOPA_IRQ_INT);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	send(bench, 8, 900);
	assert_int_equal(bench_read(bench, TOPA_REG_STATUS), TOPA_STATUS_BUSY);
	assert_false(bench->ports.irq_o);
	bench_run(bench, 200);
	assert_true(bench->ports.irq_o);
	assert_int_equal(bench_read(bench, TOPA_REG_STATUS), TOPA_STATUS_STOPPED);
	assert_int_equal(bench_read(bench, TOPA_REG_IRQ_STATUS), TOPA_IRQ_INT | TOPA_IRQ_STOPPED);
	bench_write(bench, TOPA_REG_IRQ_STATUS, TOPA_IRQ_INT);
	assert_false(bench->ports.irq_o);
	assert_int_equal(written(bench), 3);
}

static void a_failed_write_leaves_the_pointers_on_its_first_byte(void **state)
{
	struct bench *bench = *state;
	uint64_t table = make_ring(bench, 0);

	bench->traffic.write_latency = (struct range){ 40, 40 };
	bench_set_pointers(bench, table, 1, PAGE_BYTES - 21);
	bench_write(bench, TOPA_REG_IRQ_ENABLE, TOPA_IRQ_ERROR);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	send(bench, 10, 500);
	bench->traffic.write_errors = 1024;
	send(bench, 2 * PAGE_BYTES, 3000);
	assert_true(bench->ports.irq_o);
	assert_int_equal(bench_disable(bench), TOPA_STATUS_ERROR | TOPA_STATUS_CAUSE_WRITE);
	assert_int_equal(bench_read(bench, TOPA_REG_BASE_LO), (uint32_t)table);
	assert_int_equal(bench_read(bench, TOPA_REG_MASK) >> 7, 1);
	assert_int_equal(bench_read(bench, TOPA_REG_OFFSET), PAGE_BYTES - 11);
}

static void a_failed_read_is_an_error_when_output_reaches_the_entry(void **state)
{
	struct bench *bench = *state;

	bench_set_pointers(bench, make_ring(bench, 0), 0, PAGE_BYTES - 16);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	while (!bench->ports.m_axi_rvalid_i && bench->now < 1000)
		bench_run(bench, 1);
	bench->traffic.read_errors = 1024;
	send(bench, 15, 200);
	assert_int_equal(bench_read(bench, TOPA_REG_STATUS),
			 TOPA_STATUS_BUSY | TOPA_STATUS_TRIGGER_EN);
	send(bench, 1, 200);
	assert_int_equal(bench_disable(bench), TOPA_STATUS_ERROR | TOPA_STATUS_CAUSE_READ);
	assert_int_equal(bench_read(bench, TOPA_REG_MASK) >> 7, 1);
	assert_int_equal(written(bench), 16);
}

static void a_beat_waits_for_the_enable_unless_it_is_to_be_discarded(void **state)
{
	struct bench *bench = *state;

	bench_set_pointers(bench, make_ring(bench, 0), 0, 0);
	send(bench, 13, 100);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	bench_run(bench, 200);
	assert_int_equal(written(bench), 13); /* with no flush */
	bench_disable(bench);

	bench_write(bench, TOPA_REG_STREAM, TOPA_STREAM_DISCARD);
	send(bench, 80, 10);
	assert_false(bench->to_send || bench->ports.s_axis_tvalid_i);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	bench_disable(bench);
	assert_int_equal(written(bench), 13);
}

static void bytes_are_issued_within_40_cycles_without_a_flush(void **state)
{
	struct bench *bench = *state;

	bench_set_pointers(bench, make_ring(bench, 0), 0, 0);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	bench_run(bench, 100);
	for (uint64_t count = 1, total = 1; count <= 8; total += ++count) {
		send(bench, count, 40);
		assert_int_equal(written(bench), total);
	}
	send(bench, 4, 40); /* which completes a word */
	assert_int_equal(written(bench), 40);
}

/* Bytes a cycle that the stream port takes, once the FIFO has had time to fill. */
static double throughput(uint64_t response_cycles, enum write_order order)
{
	struct bench *bench = bench_create(1);
	struct range latency = { response_cycles - 1, response_cycles - 1 };
	uint64_t cycles = 64 * KIB, before;
	double rate;

	bench->traffic = (struct traffic){ .order = order,
					   .write_latency = latency,
					   .read_latency = latency };
	bench_set_pointers(bench, make_ring(bench, ENTRY_INT), 0, 5);
	bench_write(bench, TOPA_REG_CTL, TOPA_ON);
	send(bench, GIB, cycles);
	before = bench->to_send;
	bench_run(bench, cycles);
	rate = (double)(before - bench->to_send) / (double)cycles;
	bench_disable(bench);
	bench_destroy(bench);
	return rate;
}

/* docs/axi.md gives the rule. */
static bool is_sized_for(uint64_t response_cycles)
{
	return (uint64_t)(axi_parameters.max_outstanding - 1) * axi_parameters.max_beats >=
	       response_cycles + 2;
}

static void it_sustains_eight_bytes_a_cycle_across_regions_and_links(void **state)
{
	static const uint64_t responses[] = { 1, 32, 46, 64, 128 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(responses); i++) {
		double rate = throughput(responses[i], ORDER_ANY);
		double address_first = throughput(responses[i], ORDER_ADDRESS_FIRST);

		print_message(
			"%3" PRIu64
			"-cycle response: %.3f bytes a cycle, or %.3f if WREADY waits for the address\n",
			responses[i], rate, address_first);
		if (is_sized_for(responses[i]))
			assert_true(rate >= 8.0 && address_first >= 7.0);
		else
			assert_true(rate > 0.0 && rate < 8.0);
	}
}

static void run_seeds(void (*run)(uint64_t seed), uint64_t unexpected)
{
	uint64_t count = seeds.high - seeds.low + 1;

	/* The largest parameters outlast any drawn latency, and leave these to a directed test. */
	if (is_sized_for(LONGEST_LATENCY))
		unexpected |= 1U << SAW_MOST_OUTSTANDING | 1U << SAW_FULL_FIFO;
	memset(situations, 0, sizeof(situations));
	for (uint64_t seed = seeds.low; seed <= seeds.high; seed++)
		run(seed);
	print_message("%" PRIu64 " seeds: %" PRIu64 " INT, %" PRIu64 " STOP, and %" PRIu64
		      " table, %" PRIu64 " read and %" PRIu64 " write errors\n",
		      count, situations[SAW_INT], situations[SAW_STOP], situations[SAW_TABLE_ERROR],
		      situations[SAW_READ_ERROR], situations[SAW_WRITE_ERROR]);
	for (unsigned i = 0; i < SITUATIONS; i++)
		if (!(unexpected >> i & 1) && situations[i] < count / 100 * SITUATION_RATE)
			give_up("situation %u of bench.h came up only %" PRIu64 " times", i,
				situations[i]);
}

static void random_tables_and_traffic_pass_the_checker(void **state)
{
	(void)state;
	run_seeds(run_random_tables, 1U << SAW_WRAP | 1U << SAW_TRUNCATION);
}

static void the_portable_driver_passes_the_checker(void **state)
{
	(void)state;
	run_seeds(run_driver, 1U << SAW_TABLE_ERROR);
}

#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		BENCH_TEST(reset_leaves_the_documented_values),
		BENCH_TEST(an_unmapped_address_gets_slverr),
		BENCH_TEST(a_write_gets_slverr_exactly_if_it_sets_a_reserved_bit),
		BENCH_TEST(a_byte_without_a_strobe_keeps_its_value),
		BENCH_TEST(a_read_and_a_write_overlap_and_neither_waits_for_the_others_response),
		BENCH_TEST(a_slow_memory_gets_all_outstanding_bursts_and_then_stalls_the_stream),
		BENCH_TEST(a_flush_does_not_wait_for_a_burst_to_fill),
		BENCH_TEST(a_burst_waits_up_to_32_idle_cycles_for_its_next_word),
		BENCH_TEST(the_cause_stays_as_long_as_error_does),
		BENCH_TEST(the_setup_is_locked_from_the_enable_to_the_last_response),
		BENCH_TEST(a_running_trace_keeps_its_kind_of_output),
		BENCH_TEST(int_and_stop_wait_for_the_response),
		BENCH_TEST(a_failed_write_leaves_the_pointers_on_its_first_byte),
		BENCH_TEST(a_failed_read_is_an_error_when_output_reaches_the_entry),
		BENCH_TEST(a_beat_waits_for_the_enable_unless_it_is_to_be_discarded),
		BENCH_TEST(bytes_are_issued_within_40_cycles_without_a_flush),
		cmocka_unit_test(it_sustains_eight_bytes_a_cycle_across_regions_and_links),
		cmocka_unit_test(random_tables_and_traffic_pass_the_checker),
		cmocka_unit_test(the_portable_driver_passes_the_checker),
	};
	struct error error;

	if (argc > 1 &&
	    parse_range(argv[1], "the seeds", (struct range){ 0, UINT32_MAX }, &seeds, &error)) {
		fprintf(stderr, "%s: %s\n", argv[0], error.text);
		return 2;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
