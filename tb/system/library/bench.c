#include "tb/system/library/bench.h"

struct bench *bench_open(const char *settings)
{
	struct bench *bench = calloc(1, sizeof(*bench));
	char *copy = strdup(settings), *rest = copy;
	const char *words[16] = { NULL };

	if (!bench || !copy)
		give_up("out of memory");
	for (size_t i = 0; rest && *rest && i + 1 < COUNT_OF(words); i++)
		words[i] = strsep(&rest, " ");
	assert_done(topasim_create(words, &bench->sim));
	free(copy);
	return bench;
}

void bench_close(struct bench *bench)
{
	assert_done(topasim_destroy(bench->sim));
	free(bench);
}

uint64_t bench_add_region(struct bench *bench, uint64_t size)
{
	struct topasim_region *region = &bench->regions[bench->region_count++];
	void *pages;

	assert_done(topasim_alloc(bench->sim, size, &pages, &region->address));
	region->size = size;
	bench->size += size;
	return region->address | ENTRY_SIZE(__builtin_ctzll(size / PAGE_BYTES));
}

void bench_build_table(struct bench *bench, size_t count, uint64_t size)
{
	void *table;

	assert_done(topasim_alloc(bench->sim, 8 * MAX_REGIONS, &table, &bench->table_address));
	bench->table = table;
	for (size_t i = 0; i < count; i++)
		bench->table[i] = bench_add_region(bench, size);
	bench->table[count] = bench->table_address | ENTRY_END;
}

void bench_declare(struct bench *bench, unsigned flags)
{
	assert_done(topasim_ring_declare(bench->sim, bench->regions, bench->region_count, flags,
					 &bench->ring));
}

uint64_t bench_rd(struct bench *bench, uint32_t msr)
{
	uint64_t value;

	assert_done(topasim_rdmsr(bench->sim, bench->cpu, msr, &value));
	return value;
}

void bench_wr(struct bench *bench, uint32_t msr, uint64_t value)
{
	assert_done(topasim_wrmsr(bench->sim, bench->cpu, msr, value));
}

void bench_start(struct bench *bench)
{
	bench_wr(bench, MSR_RTIT_OUTPUT_BASE, bench->table_address);
	bench_wr(bench, MSR_RTIT_OUTPUT_MASK_PTRS, 0x7f);
	bench_wr(bench, MSR_RTIT_CTL, TRACE_TOPA);
}

uint64_t bench_index(struct bench *bench)
{
	return (uint32_t)bench_rd(bench, MSR_RTIT_OUTPUT_MASK_PTRS) >> 7;
}

uint64_t bench_offset(struct bench *bench)
{
	return bench_rd(bench, MSR_RTIT_OUTPUT_MASK_PTRS) >> 32;
}

void bench_execute(struct bench *bench, uint64_t instructions)
{
	assert_done(topasim_execute(bench->sim, instructions));
}

int bench_feed(struct bench *bench, size_t count)
{
	uint8_t *bytes = malloc(count);
	int result;

	if (!bytes)
		give_up("out of memory");
	for (size_t i = 0; i < count; i++)
		bytes[i] = (uint8_t)(1 + i % 251);
	result = topasim_feed(bench->sim, bench->cpu, bytes, count);
	free(bytes);
	return result;
}

int bench_consume(struct bench *bench, uint64_t offset, uint64_t count)
{
	uint8_t *bytes = malloc(count + 1);
	uint64_t done = 0;
	int result;

	for (size_t i = 0; done < count; i = (i + 1) % bench->region_count) {
		struct topasim_region region = bench->regions[i];
		uint64_t skipped = min_u64(offset, region.size);
		uint64_t run = min_u64(region.size - skipped, count - done);

		assert_done(topasim_read_memory(bench->sim, region.address + skipped, bytes + done,
						run));
		offset -= skipped;
		done += run;
	}
	result = topasim_ring_consume(bench->ring, bytes, count);
	free(bytes);
	return result;
}

uint64_t bench_figure(struct bench *bench, const char *key)
{
	uint64_t value;

	assert_done(topasim_figure(bench->sim, key, &value));
	return value;
}

void assert_no_findings(struct bench *bench)
{
	const struct topasim_finding *finding;

	if (!topasim_check(bench->sim))
		return;
	assert_done(topasim_finding(bench->sim, 0, &finding));
	give_up("%s: %s", finding->rule, finding->text);
}

void assert_finding(struct bench *bench, const char *rule, bool fatal, const char *words)
{
	const struct topasim_finding *finding;

	assert_done(topasim_finding(bench->sim, (unsigned)topasim_check(bench->sim) - 1, &finding));
	assert_contains(finding->text, words);
	assert_string_equal(finding->rule, rule);
	assert_int_equal(finding->fatal, fatal);
}

void assert_all_decoded(struct bench *bench, uint64_t instructions)
{
	assert_int_equal(bench_figure(bench, "decode.instructions"), instructions);
	assert_int_equal(bench_figure(bench, "bytes.delivered"),
			 bench_figure(bench, "bytes.written"));
	assert_no_findings(bench);
}

void bench_take_pmis(struct bench *bench, topasim_pmi_handler *handler)
{
	assert_done(topasim_on_pmi(bench->sim, handler, bench));
	bench_wr(bench, MSR_X2APIC_LVT_PMI, LVT_NMI);
}
