#include "tb/axi/bench.h"

#include <inttypes.h>

#define RESET_CYCLES 2
/* Far more than an access or a flush takes with the slowest traffic. */
#define ACCESS_LIMIT 10000
#define FLUSH_LIMIT  (20 * MIB)

uint64_t situations[SITUATIONS];

struct bench *bench_create(uint64_t seed)
{
	struct bench *bench = calloc(1, sizeof(*bench));

	if (!bench || memory_create(axi_parameters.addr_bits, seed, &bench->memory))
		give_up("out of memory");
	bench->seed = seed;
	bench->random = random_stream(seed, "axi", 0);
	bench->model = axi_model_create(seed);
	subordinate_init(&bench->subordinate);
	judge_init(bench);
	for (int i = 0; i < RESET_CYCLES; i++)
		axi_model_clock(bench->model, &bench->ports);
	bench->ports.rst_ni = 1;
	return bench;
}

void bench_destroy(struct bench *bench)
{
	judge_verdict(bench);
	checker_destroy(bench->judge.checker);
	subordinate_release(&bench->subordinate);
	axi_model_destroy(bench->model);
	memory_destroy(bench->memory);
	free(bench);
}

bool bench_chance(struct bench *bench, unsigned in_1024)
{
	return in_1024 && random_below(&bench->random, 1024) < in_1024;
}

static unsigned draw_chance(struct bench *bench, unsigned most)
{
	return bench_chance(bench, 512) ? 0 : (unsigned)random_below(&bench->random, most + 1);
}

static struct range draw_latency(struct bench *bench)
{
	uint64_t high =
		random_below(&bench->random, LONGEST_LATENCY >> random_below(&bench->random, 7));

	return (struct range){ random_below(&bench->random, high + 1), high };
}

void bench_draw_traffic(struct bench *bench)
{
	struct traffic *traffic = &bench->traffic;

	traffic->aw_stalls = draw_chance(bench, 1000);
	traffic->w_stalls = draw_chance(bench, 800);
	traffic->ar_stalls = draw_chance(bench, 1000);
	traffic->register_stalls = draw_chance(bench, 800);
	traffic->source_pauses = draw_chance(bench, 800);
	traffic->partial_beats = draw_chance(bench, 1024);
	traffic->write_errors = draw_chance(bench, 24);
	traffic->read_errors = draw_chance(bench, 128);
	traffic->order = (enum write_order)random_below(&bench->random, ORDER_DATA_FIRST + 1);
	traffic->write_latency = draw_latency(bench);
	traffic->read_latency = draw_latency(bench);
}

/* Returns whether the coming edge takes a beat. */
static bool source_cycle(struct bench *bench)
{
	struct axi_ports *ports = &bench->ports;

	if (!ports->s_axis_tvalid_i) {
		uint64_t keep = 0xff;

		if (bench_chance(bench, bench->traffic.partial_beats))
			keep &= random_next(&bench->random);
		while ((uint64_t)__builtin_popcountll(keep) > bench->to_send && bench->to_send)
			keep &= keep - 1;
		ports->s_axis_tdata_i = random_next(&bench->random);
		ports->s_axis_tkeep_i = keep;
		if (!bench->to_send || bench_chance(bench, bench->traffic.source_pauses))
			return false;
		ports->s_axis_tvalid_i = 1;
		bench->to_send -= (uint64_t)__builtin_popcountll(keep);
	}
	if (!ports->s_axis_tready_o) {
		situations[SAW_FULL_FIFO] += ports->trace_active_o;
		return false;
	}
	judge_beat(bench, ports->s_axis_tdata_i, ports->s_axis_tkeep_i);
	return true;
}

/* The caller ends the cycle with judge_cycle(). */
static void clock_edge(struct bench *bench)
{
	bool beat_taken = source_cycle(bench);

	subordinate_cycle(bench);
	axi_model_clock(bench->model, &bench->ports);
	bench->now++;
	if (beat_taken)
		bench->ports.s_axis_tvalid_i = 0;
}

void bench_run(struct bench *bench, uint64_t cycles)
{
	while (cycles--) {
		clock_edge(bench);
		judge_cycle(bench);
	}
}

/* One channel of a register access: @valid rises at some time, and falls once it is taken. */
static void offer(struct bench *bench, uint64_t *valid, uint64_t ready, bool *taken)
{
	*valid = !*taken && (*valid || !bench_chance(bench, bench->traffic.register_stalls));
	*taken |= *valid && ready;
}

static void take_response(struct bench *bench, uint64_t *ready)
{
	judge_cycle(bench);
	while (bench_chance(bench, bench->traffic.register_stalls))
		bench_run(bench, 1);
	*ready = 1;
	bench_run(bench, 1);
	*ready = 0;
}

static void limit_wait(struct bench *bench, uint64_t since, uint64_t limit, const char *what)
{
	if (bench->now - since > limit)
		bench_fail(bench, "%s has not ended in %" PRIu64 " cycles", what, limit);
}

unsigned bench_try_read(struct bench *bench, uint32_t offset, uint32_t *value)
{
	struct axi_ports *ports = &bench->ports;
	bool taken = false;
	unsigned response;

	ports->s_axil_araddr_i = offset;
	for (uint64_t since = bench->now;; judge_cycle(bench)) {
		limit_wait(bench, since, ACCESS_LIMIT, "a register read");
		offer(bench, &ports->s_axil_arvalid_i, ports->s_axil_arready_o, &taken);
		clock_edge(bench);
		if (ports->s_axil_rvalid_o)
			break;
	}
	assert_true(taken);
	ports->s_axil_arvalid_i = 0;
	ports->s_axil_araddr_i = random_below(&bench->random, PAGE_BYTES);
	*value = (uint32_t)ports->s_axil_rdata_o;
	response = (unsigned)ports->s_axil_rresp_o;
	if (response == RESP_OKAY)
		judge_register_read(bench, offset, *value);
	take_response(bench, &ports->s_axil_rready_i);
	return response;
}

unsigned bench_try_write(struct bench *bench, uint32_t offset, uint32_t value, unsigned strobe)
{
	struct axi_ports *ports = &bench->ports;
	bool address_taken = false, data_taken = false;
	unsigned response;

	for (uint64_t since = bench->now;; judge_cycle(bench)) {
		limit_wait(bench, since, ACCESS_LIMIT, "a register write");
		ports->s_axil_awaddr_i = address_taken ? offset ^ 0xfff : offset;
		ports->s_axil_wdata_i = data_taken ? ~value : value;
		ports->s_axil_wstrb_i = data_taken ? strobe ^ 0xf : strobe;
		offer(bench, &ports->s_axil_awvalid_i, ports->s_axil_awready_o, &address_taken);
		offer(bench, &ports->s_axil_wvalid_i, ports->s_axil_wready_o, &data_taken);
		clock_edge(bench);
		if (ports->s_axil_bvalid_o)
			break;
	}
	assert_true(address_taken && data_taken);
	ports->s_axil_awvalid_i = ports->s_axil_wvalid_i = 0;
	response = (unsigned)ports->s_axil_bresp_o;
	if (response == RESP_OKAY)
		judge_register_write(bench, offset, value, strobe);
	take_response(bench, &ports->s_axil_bready_i);
	return response;
}

uint32_t bench_read(struct bench *bench, uint32_t offset)
{
	uint32_t value;

	if (bench_try_read(bench, offset, &value) != RESP_OKAY)
		bench_fail(bench, "a read of register %#x was refused", offset);
	return value;
}

void bench_write(struct bench *bench, uint32_t offset, uint32_t value)
{
	if (bench_try_write(bench, offset, value, 0xf) != RESP_OKAY)
		bench_fail(bench, "a write of %#x to register %#x was refused", value, offset);
}

void bench_set_pointers(struct bench *bench, uint64_t base, uint64_t index, uint64_t offset)
{
	bench_write(bench, TOPA_REG_BASE_LO, (uint32_t)base);
	bench_write(bench, TOPA_REG_BASE_HI, (uint32_t)(base >> 32));
	bench_write(bench, TOPA_REG_MASK, (uint32_t)index << 7);
	bench_write(bench, TOPA_REG_OFFSET, (uint32_t)offset);
}

uint32_t bench_disable(struct bench *bench)
{
	uint64_t since = bench->now;
	uint32_t status;

	bench_write(bench, TOPA_REG_CTL, 0);
	while ((status = bench_read(bench, TOPA_REG_STATUS)) & TOPA_STATUS_BUSY)
		limit_wait(bench, since, FLUSH_LIMIT, "the flush");
	for (uint32_t offset = TOPA_REG_CTL; offset <= TOPA_REG_STREAM; offset += 4)
		bench_read(bench, offset);
	return status;
}

uint64_t bench_alloc(struct bench *bench, unsigned order)
{
	void *pages = memory_alloc(bench->memory, order);

	assert_non_null(pages);
	return memory_phys(bench->memory, pages);
}

void bench_set_entry(struct bench *bench, uint64_t table, uint64_t index, uint64_t entry)
{
	assert_true(memory_write(bench->memory, table + 8 * index, &entry, sizeof(entry)));
}
