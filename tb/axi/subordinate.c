/* Memory, as an AXI4 subordinate that stalls, delays and fails as the bench's traffic says. */
#include <inttypes.h>

#include "tb/axi/bench.h"

#define SIZE_8_BYTES 3
#define BURST_INCR   1

struct burst {
	uint64_t address, beats, id, due;
};

struct beat {
	uint64_t word, strobe, last;
};

void subordinate_init(struct subordinate *subordinate)
{
	*subordinate = (struct subordinate){ .bursts = DEQUE_OF(struct burst),
					     .beats = DEQUE_OF(struct beat) };
}

void subordinate_release(struct subordinate *subordinate)
{
	deque_free(&subordinate->bursts);
	deque_free(&subordinate->beats);
}

bool subordinate_is_idle(const struct bench *bench)
{
	const struct subordinate *sub = &bench->subordinate;
	const struct axi_ports *ports = &bench->ports;

	return !sub->bursts.count && !sub->beats.count && !sub->reading &&
	       !ports->m_axi_awvalid_o && !ports->m_axi_wvalid_o && !ports->m_axi_arvalid_o;
}

/* SLVERR or DECERR, or else OKAY. */
static uint64_t draw_response(struct bench *bench, unsigned errors)
{
	return bench_chance(bench, errors) ? RESP_SLVERR + random_below(&bench->random, 2)
					   : RESP_OKAY;
}

static void store(struct bench *bench, uint64_t address, const struct beat *beat)
{
	uint8_t *bytes = memory_at(bench->memory, address);

	judge_write(bench, address, beat->word, beat->strobe);
	assert_non_null(bytes);
	for (unsigned lane = 0; lane < 8; lane++)
		if (beat->strobe >> lane & 1)
			bytes[lane] = (uint8_t)(beat->word >> 8 * lane);
}

static void respond_to_write(struct bench *bench)
{
	struct subordinate *sub = &bench->subordinate;
	struct axi_ports *ports = &bench->ports;
	const struct burst *burst = sub->complete_bursts ? deque_at(&sub->bursts, 0) : NULL;

	ports->m_axi_bvalid_i = burst && bench->now >= burst->due;
	ports->m_axi_bresp_i = RESP_SLVERR;
	if (!ports->m_axi_bvalid_i)
		return;
	assert_true(ports->m_axi_bready_o);
	ports->m_axi_bid_i = burst->id;
	ports->m_axi_bresp_i = draw_response(bench, bench->traffic.write_errors);
	if (ports->m_axi_bresp_i != RESP_OKAY)
		judge_failed_write(bench);
	for (size_t i = 0; ports->m_axi_bresp_i == RESP_OKAY && i < burst->beats; i++)
		store(bench, burst->address + 8 * i, deque_at(&sub->beats, i));
	sub->complete_beats -= burst->beats;
	sub->complete_bursts--;
	deque_drop(&sub->beats, burst->beats);
	deque_drop(&sub->bursts, 1);
}

static void expect_attributes(uint64_t size, uint64_t burst, uint64_t cache, uint64_t prot)
{
	assert_int_equal(size, SIZE_8_BYTES);
	assert_int_equal(burst, BURST_INCR);
	assert_int_equal(cache, axi_parameters.cache);
	assert_int_equal(prot, axi_parameters.prot);
}

static void take_address(struct bench *bench)
{
	const struct axi_ports *ports = &bench->ports;
	struct deque *bursts = &bench->subordinate.bursts;
	struct burst burst = { ports->m_axi_awaddr_o, ports->m_axi_awlen_o + 1, ports->m_axi_awid_o,
			       0 };

	if (burst.address % 8 || burst.address % PAGE_BYTES + 8 * burst.beats > PAGE_BYTES ||
	    burst.beats > axi_parameters.max_beats || burst.id != axi_parameters.id ||
	    bursts->count == axi_parameters.max_outstanding)
		bench_fail(bench,
			   "a burst of %" PRIu64 " beats to %#" PRIx64 " with id %" PRIu64
			   ", while %zu are outstanding",
			   burst.beats, burst.address, burst.id, bursts->count);
	expect_attributes(ports->m_axi_awsize_o, ports->m_axi_awburst_o, ports->m_axi_awcache_o,
			  ports->m_axi_awprot_o);
	assert_true(deque_append(bursts, &burst, 1));
	situations[SAW_LONGEST_BURST] += burst.beats == axi_parameters.max_beats;
	situations[SAW_MOST_OUTSTANDING] += bursts->count == axi_parameters.max_outstanding;
}

/* Starts the response's delay for each burst that now has its address and all its data. */
static void complete_bursts(struct bench *bench)
{
	struct subordinate *sub = &bench->subordinate;

	while (sub->complete_bursts < sub->bursts.count) {
		struct burst *burst = deque_at(&sub->bursts, sub->complete_bursts);
		const struct beat *beats;

		if (sub->complete_beats + burst->beats > sub->beats.count)
			return;
		beats = deque_at(&sub->beats, sub->complete_beats);
		for (size_t i = 0; i < burst->beats; i++)
			if (beats[i].last != (i + 1 == burst->beats))
				bench_fail(bench, "WLAST is wrong in beat %zu of %" PRIu64, i,
					   burst->beats);
		situations[SAW_UNALIGNED_BURST] += burst->beats > 1 && !(beats[0].strobe & 1);
		burst->due =
			bench->now + 1 + random_in(&bench->random, bench->traffic.write_latency);
		sub->complete_beats += burst->beats;
		sub->complete_bursts++;
	}
}

static void take_write(struct bench *bench)
{
	struct subordinate *sub = &bench->subordinate;
	struct axi_ports *ports = &bench->ports;
	const struct traffic *traffic = &bench->traffic;
	bool address_leads = sub->bursts.count > sub->complete_bursts;
	bool data_leads = !address_leads && sub->beats.count > sub->complete_beats;

	ports->m_axi_awready_i = (traffic->order != ORDER_DATA_FIRST || data_leads) &&
				 !bench_chance(bench, traffic->aw_stalls);
	ports->m_axi_wready_i = (traffic->order != ORDER_ADDRESS_FIRST || address_leads) &&
				!bench_chance(bench, traffic->w_stalls);
	if (ports->m_axi_awvalid_o && ports->m_axi_awready_i)
		take_address(bench);
	if (ports->m_axi_wvalid_o && ports->m_axi_wready_i) {
		struct beat beat = { ports->m_axi_wdata_o, ports->m_axi_wstrb_o,
				     ports->m_axi_wlast_o };

		assert_true(deque_append(&sub->beats, &beat, 1));
	}
	complete_bursts(bench);
}

static void serve_read(struct bench *bench)
{
	struct subordinate *sub = &bench->subordinate;
	struct axi_ports *ports = &bench->ports;

	ports->m_axi_rvalid_i = ports->m_axi_rlast_i = sub->reading && bench->now >= sub->read_due;
	ports->m_axi_rresp_i = RESP_SLVERR;
	if (ports->m_axi_rvalid_i) {
		assert_true(ports->m_axi_rready_o);
		/* Also with an error, so that a manager that overlooks it carries on. */
		ports->m_axi_rdata_i = memory_load(bench->memory, sub->read_address);
		ports->m_axi_rresp_i = draw_response(bench, bench->traffic.read_errors);
		judge_fetch(bench, sub->read_address, ports->m_axi_rdata_i,
			    ports->m_axi_rresp_i != RESP_OKAY);
		sub->reading = false;
	}
	ports->m_axi_arready_i = !bench_chance(bench, bench->traffic.ar_stalls);
	if (ports->m_axi_arvalid_o && ports->m_axi_arready_i) {
		assert_false(sub->reading);
		assert_int_equal(ports->m_axi_arid_o, axi_parameters.id);
		assert_int_equal(ports->m_axi_arlen_o, 0);
		expect_attributes(ports->m_axi_arsize_o, ports->m_axi_arburst_o,
				  ports->m_axi_arcache_o, ports->m_axi_arprot_o);
		ports->m_axi_rid_i = ports->m_axi_arid_o;
		sub->reading = true;
		sub->read_address = ports->m_axi_araddr_o;
		sub->read_due =
			bench->now + 1 + random_in(&bench->random, bench->traffic.read_latency);
	}
}

void subordinate_cycle(struct bench *bench)
{
	respond_to_write(bench);
	take_write(bench);
	serve_read(bench);
}
