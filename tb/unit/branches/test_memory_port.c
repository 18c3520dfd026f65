/* BTS, PEBS and the trace on the memory port, cycle by cycle (docs/core.md). */
#include "tb/unit/branches/branch_bench.h"

#define TOPA_TABLE   UINT64_C(0x500000)
#define IP_MASK	     (MSR_BIT(48) - 1)
#define BASIC_RECORD UINT64_C(32) /* PEBS-14 */
#define TAGS	     4
#define LONGEST_WAIT 2000

struct request {
	uint64_t valid, tag, address, word, strobe;
};

struct channel {
	struct request refused;
	uint64_t wait, taken[TAGS];
};

struct reply {
	uint64_t due, word;
	uint8_t tag;
};

/* Unlike the simulator's, this memory is ready only once it sees a request, and overlaps reads. */
static struct {
	struct random random;
	struct range wait, latency;
	struct channel read, write;
	struct reply replies[TAGS];
	unsigned owed;
	uint64_t ip, pmis, overlaps, fed;
	bool feeds;
} host;

static const struct model_ports *ports;

static void open_host(const char *settings, struct range wait, struct range latency)
{
	bench.pmc = pmc_open(settings);
	ports = &bench.pmc.cpu->pmu.ports;
	memset(&host, 0, sizeof(host));
	host.random = random_stream(1, "memory", 0);
	host.ip = bench.pmc.cpu->pmu.ip & IP_MASK;
	host.wait = wait;
	host.latency = latency;
}

static bool takes(struct channel *channel, struct request request)
{
	if (channel->refused.valid)
		assert_memory_equal(&request, &channel->refused, sizeof(request));
	if (!request.valid)
		return false;
	assert_int_equal(request.address, request.address & IP_MASK & ~UINT64_C(7));
	if (channel->wait) {
		channel->wait--;
		channel->refused = request;
		return false;
	}
	channel->wait = random_in(&host.random, host.wait);
	channel->refused.valid = false;
	channel->taken[request.tag]++;
	return true;
}

static void serve_reads(uint64_t now)
{
	struct request request = { *ports->mem_read_valid_o, *ports->mem_read_tag_o,
				   *ports->mem_read_addr_o, 0, 0 };

	*ports->mem_reply_valid_i = host.owed && now >= host.replies[0].due;
	*ports->mem_reply_tag_i = (uint8_t)random_below(&host.random, TAGS);
	*ports->mem_reply_data_i = random_next(&host.random);
	if (*ports->mem_reply_valid_i) {
		*ports->mem_reply_tag_i = host.replies[0].tag;
		*ports->mem_reply_data_i = host.replies[0].word;
		memmove(host.replies, host.replies + 1, --host.owed * sizeof(struct reply));
	}
	*ports->mem_read_ready_i = takes(&host.read, request);
	if (!*ports->mem_read_ready_i)
		return;
	for (unsigned i = 0; i < host.owed; i++)
		assert_int_not_equal(host.replies[i].tag, request.tag);
	host.overlaps += host.owed;
	host.replies[host.owed++] = (struct reply){ now + random_in(&host.random, host.latency),
						    peek(request.address), (uint8_t)request.tag };
}

static void serve_writes(void)
{
	struct request request = { *ports->mem_write_valid_o, *ports->mem_write_tag_o,
				   *ports->mem_write_addr_o, *ports->mem_write_data_o,
				   *ports->mem_write_strobe_o };
	uint64_t mask = 0;

	*ports->mem_write_ready_i = takes(&host.write, request);
	if (!*ports->mem_write_ready_i)
		return;
	for (unsigned lane = 0; lane < 8; lane++)
		mask |= (request.strobe >> lane & 1) * 0xff << 8 * lane;
	pmc_poke(&bench.pmc, request.address,
		 (peek(request.address) & ~mask) | (request.word & mask));
}

static uint64_t trace_word(uint64_t number)
{
	return random_next(&(struct random){ number });
}

static void tick(void)
{
	struct device *device = &bench.pmc.cpu->pmu;

	serve_reads(device->now);
	serve_writes();
	host.pmis += *ports->pmi_o;
	*ports->feed_count_i = host.feeds && *ports->feed_ready_o ? 8 : 0;
	if (*ports->feed_count_i)
		*ports->feed_data_i = trace_word(host.fed++);
	*ports->tsc_i = device->now;
	model_clock(device->model, device->now++);
	*ports->retire_valid_i = *ports->msr_valid_i = 0;
}

/* Returns the cycles that it took. */
static uint64_t await(const uint8_t *port, uint8_t level)
{
	uint64_t cycles = 0;

	for (; *port != level; tick())
		assert_true(++cycles < LONGEST_WAIT);
	return cycles;
}

static uint64_t access_msr(uint32_t msr, bool write, uint64_t value)
{
	*ports->msr_valid_i = 1;
	*ports->msr_write_i = write;
	*ports->msr_addr_i = msr;
	*ports->msr_wdata_i = value;
	tick();
	await(ports->msr_done_o, 1);
	assert_false(*ports->msr_fault_o);
	return *ports->msr_rdata_o;
}

#define set(msr, value) access_msr(msr, true, value)

/* A jump at CPL 0, to anywhere in the lower half. */
static struct branch jump(void)
{
	struct branch branch = { .from = host.ip, .to = random_below(&host.random, MSR_BIT(47)) };

	*ports->retire_valid_i = 1;
	*ports->retire_i = (struct retire_port){
		.ip_and_flags = branch.from | MSR_BIT(RETIRE_COUNT_SHIFT) |
				(uint64_t)FLOW_JUMP << RETIRE_FLOW_SHIFT,
		.lengths = 2,
		.next_ip = branch.to,
	};
	host.ip = branch.to;
	tick();
	return branch;
}

/* Each buffer holds one record, and interrupts when it has it. */
static void empty_buffers(uint64_t area, uint64_t shift)
{
	const uint64_t bts = BTS_BUFFER + shift, pebs = PEBS_BUFFER + shift;
	const uint64_t fields[] = {
		bts,  bts,  bts + BTS_RECORD,	 bts + BTS_RECORD, /* DS-2 */
		pebs, pebs, pebs + BASIC_RECORD, pebs + BASIC_RECORD, MINUS(1000),
	};

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		pmc_poke(&bench.pmc, area + 8 * i, fields[i]);
	set(MSR_DS_AREA, area);
}

/* The next jump but one causes a PEBS record. */
static void count_to_a_record(void)
{
	set(MSR_PERFEVTSEL0, BRANCHES | OS | EN);
	set(MSR_A_PMC0, MINUS(1));
	set(MSR_PEBS_ENABLE, 1);
}

/* Makes a record of each kind, and returns as they begin. */
static struct branch start_records(uint64_t shift)
{
	empty_buffers(DS_AREA + shift, shift);
	count_to_a_record();
	set(MSR_DEBUGCTL, 0);
	jump();
	set(MSR_DEBUGCTL, BTS_ON);
	return jump();
}

static void expect_records(uint64_t shift, struct branch branch)
{
	await(ports->assist_o, 0);
	assert_int_equal(peek(DS_AREA + shift + DS_BTS_INDEX), BTS_BUFFER + shift + BTS_RECORD);
	assert_int_equal(peek(BTS_BUFFER + shift), branch.from);
	assert_int_equal(peek(BTS_BUFFER + shift + 8), branch.to);
	assert_int_equal(peek(DS_INDEX + shift), PEBS_BUFFER + shift + BASIC_RECORD);
	assert_int_equal(peek(PEBS_BUFFER + shift), BASIC_RECORD << 48);
	assert_int_equal(peek(PEBS_BUFFER + shift + 8), branch.from);
	assert_int_equal(peek(PEBS_BUFFER + shift + 16), 1);
	assert_int_equal(access_msr(MSR_PMC0, false, 0), MINUS(1000));
}

/* The trace always has a word to write, and reads seven entries ahead after each enable. */
static void records_get_their_turn_between_the_requests_of_a_busy_trace(void **state)
{
	const uint64_t entries = 24, offset = PAGE_BYTES - 64;

	(void)state;
	open_host("profile=tremont source=raw topa.prefetch=7", (struct range){ 0, 4 },
		  (struct range){ 1, 12 });
	for (uint64_t n = 0; n < entries; n++)
		pmc_poke(&bench.pmc, TOPA_TABLE + 8 * n, TRACE_BUFFER + n * PAGE_BYTES);
	set(MSR_RTIT_OUTPUT_BASE, TOPA_TABLE);
	for (uint64_t round = 0; round < 12; round++) {
		uint64_t first = host.fed, shift = round % 2 * 4;
		uint64_t at = TRACE_BUFFER + round * PAGE_BYTES + offset;

		set(MSR_RTIT_OUTPUT_MASK_PTRS, offset << 32 | round << 7);
		set(MSR_RTIT_CTL, CTL_TRACE_EN | CTL_TOPA);
		host.feeds = true;
		expect_records(shift, start_records(shift));
		host.feeds = false;
		set(MSR_RTIT_CTL, CTL_TOPA);
		assert_true(host.fed > first + 8);
		for (uint64_t n = first; n < host.fed; n++, at += 8)
			assert_int_equal(peek(at), trace_word(n));
	}
	assert_int_equal(host.write.taken[MEM_TAG_TRACE], host.fed);
	assert_true(host.overlaps > 12);
	pmc_close(&bench.pmc);
}

/*
 * An access takes three cycles: to ask, to be taken, and to be done. A read adds its latency.
 * Beyond that, the assist may hold the core for @overhead cycles.
 */
static void expect_stall(enum mem_tag tag, uint64_t reads, uint64_t writes, uint64_t overhead)
{
	host.read = host.write = (struct channel){ 0 };
	jump();
	assert_int_equal(await(ports->assist_o, 0),
			 3 * (reads + writes) + reads * host.latency.low + overhead);
	assert_int_equal(host.read.taken[tag], reads);
	assert_int_equal(host.write.taken[tag], writes);
}

/* docs/branch-records.md and docs/counters.md count the accesses. */
static void a_record_stalls_the_core_only_for_its_accesses(void **state)
{
	(void)state;
	for (uint64_t latency = 1; latency <= 3; latency += 2) {
		open_host("profile=tremont", (struct range){ 0, 0 },
			  (struct range){ latency, latency });
		empty_buffers(DS_AREA, 0);

		/* BTS takes a cycle to get the port, and one to interrupt. */
		set(MSR_DEBUGCTL, BTS_ON);
		expect_stall(MEM_TAG_BTS, 3, 4, 2);
		expect_stall(MEM_TAG_BTS, 5, 4, 2);
		set(MSR_DEBUGCTL, BTS_ON | DEBUGCTL_BTINT);
		expect_stall(MEM_TAG_BTS, 2, 0, 1);
		set(MSR_DEBUGCTL, 0);

		/* PEBS has the port. It takes two cycles to start, and one for each kind of PMI. */
		count_to_a_record();
		jump();
		expect_stall(MEM_TAG_PEBS, 4, BASIC_RECORD / 8 + 1, 4);
		pmc_close(&bench.pmc);
	}
}

static void reset(void)
{
	*ports->rst_ni = 0;
	for (int i = 0; i < MODEL_RESET_CYCLES; i++) {
		host.read = host.write = (struct channel){ 0 };
		tick();
	}
	*ports->rst_ni = 1;
	host.read = host.write = (struct channel){ 0 };
	host.owed = 0;
	host.ip = host.pmis = 0;
}

/* Each field takes two words, so a reset also comes between those. */
static void a_reset_abandons_records_in_any_cycle(void **state)
{
	uint64_t cycles;

	(void)state;
	open_host("profile=tremont", (struct range){ 0, 0 }, (struct range){ 1, 1 });
	start_records(4);
	cycles = await(ports->assist_o, 0);
	for (uint64_t when = 0; when <= cycles; when++) {
		struct branch branch = start_records(4);

		for (uint64_t n = 0; n < when; n++)
			tick();
		if (when == cycles)
			expect_records(4, branch);
		reset();
		for (int n = 0; n < 3; n++, tick())
			assert_false(*ports->assist_o || *ports->mem_read_valid_o ||
				     *ports->mem_write_valid_o || *ports->reg_read_o);
		assert_int_equal(access_msr(MSR_PERF_GLOBAL_STATUS, false, 0), 0);
		assert_int_equal(host.pmis, 0);
	}
	assert_int_equal(access_msr(MSR_DS_AREA, false, 0), 0);
	pmc_close(&bench.pmc);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_get_their_turn_between_the_requests_of_a_busy_trace),
		cmocka_unit_test(a_record_stalls_the_core_only_for_its_accesses),
		cmocka_unit_test(a_reset_abandons_records_in_any_cycle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
