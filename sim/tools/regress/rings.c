/* The trace events that a seed opens. */
#include "driver/host.h"
#include "sim/tools/regress/generator.h"
#include "sim/workload/synthetic/image.h"

/* With single pages, a ring of this size takes more than one table. */
#define MANY_TABLES (2 * MIB)

static struct range region_around(const struct ring_plan *ring, uint64_t position)
{
	uint64_t start = position - position % ring->size;

	for (size_t i = 0;; i = (i + 1) % ring->chunk_count) {
		if (position < start + ring->chunks[i])
			return (struct range){ start, start + ring->chunks[i] };
		start += ring->chunks[i];
	}
}

uint64_t region_start(const struct ring_plan *ring, uint64_t position)
{
	return region_around(ring, position).low;
}

uint64_t region_end(const struct ring_plan *ring, uint64_t position)
{
	return region_around(ring, position).high;
}

static uint64_t choose_size(struct generator *generator)
{
	if (!is_fed(generator))
		return PAGE_BYTES * ONE_OF(generator, 1, 1, 2, 2, 2, 4, 4, 8, 16);
	if (generator->ring_count == 1 && chance(generator, 1))
		return MANY_TABLES << between(generator, 0, 1);
	return PAGE_BYTES * ONE_OF(generator, 1, 2, 2, 4, 4, 4, 8, 8, 16, 32);
}

static void choose_watermark(struct generator *generator, struct ring_plan *ring)
{
	uint64_t size = ring->size, any = between(generator, 1, size);
	uint64_t pages = PAGE_BYTES * between(generator, 1, size / PAGE_BYTES);

	ring->watermark = size / 2;
	if (ring->snapshot || chance(generator, 20))
		return;
	ring->watermark = ONE_OF(generator, 1, PAGE_BYTES / 2, PAGE_BYTES, size / 8, size / 4,
				 size / 4, size, pages, pages - 1, min_u64(pages + 1, size), any);
	fprintf(generator->out, " watermark=%s", size_text(ring->watermark).text);
}

/* As a fragmented allocator would give them: no larger than asked for, and in any order. */
static void choose_chunks(struct generator *generator, struct ring_plan *ring)
{
	uint64_t wanted = ring->snapshot ? ring->size : ring->watermark, largest = PAGE_BYTES;
	uint64_t left =
		ring->size < MANY_TABLES ? ring->size : PAGE_BYTES << chance(generator, 20) * 2;

	while (largest < wanted && largest < PAGE_BYTES << HOST_MAX_ORDER)
		largest *= 2;
	/* Single-entry hardware cannot leave a region without the driver's help. */
	if ((ring->snapshot && !(profile_of(generator)->trace.ecx & PT_ECX_MULTI_ENTRY)) ||
	    !wants(generator, FEATURE_CHUNKS, ring->size < MANY_TABLES ? 45 : 90)) {
		ring->chunks[ring->chunk_count++] = largest;
		return;
	}
	while (left) {
		uint64_t chunk = PAGE_BYTES << ONE_OF(generator, 0, 0, 1, 1, 2, 3, 5);

		while (chunk > min_u64(left, largest))
			chunk /= 2;
		fprintf(generator->out, ring->chunk_count ? ",%s" : " chunks=%s",
			size_text(chunk).text);
		ring->chunks[ring->chunk_count++] = chunk;
		left -= chunk;
	}
}

/* One of the values that a CPUID bitmap allows, the low ones more often. */
static unsigned choose_encoding(struct generator *generator, uint32_t allowed)
{
	uint16_t left = (uint16_t)allowed;

	while (left & (left - 1) && chance(generator, 55))
		left &= (uint16_t)(left - 1);
	return (unsigned)__builtin_ctz(left);
}

static void choose_terms(struct generator *generator)
{
	const struct profile *profile = profile_of(generator);
	uint32_t has = profile->trace.ebx;
	FILE *out = generator->out;

	fprintf(out, " terms=tsc=%d", chance(generator, 60));
	if (chance(generator, 30))
		fputs(",noretcomp", out);
	if (chance(generator, 15))
		fputs(profile->needs_branch_en || chance(generator, 50) ? ",pt,branch" : ",pt",
		      out);
	if (has & PT_EBX_PSB_CYC && chance(generator, 40))
		fprintf(out, ",cyc,cyc_thresh=%u",
			choose_encoding(generator, profile->trace_1.ebx));
	if (has & PT_EBX_PSB_CYC && chance(generator, 30))
		fprintf(out, ",psb_period=%u",
			choose_encoding(generator, profile->trace_1.ebx >> 16));
	if (has & PT_EBX_MTC && chance(generator, 40))
		fprintf(out, ",mtc,mtc_period=%u",
			choose_encoding(generator, profile->trace_1.eax >> 16));
	if (has & PT_EBX_PTWRITE && chance(generator, 60))
		fputs(chance(generator, 50) ? ",ptw,fup_on_ptw" : ",ptw", out);
	if (has & PT_EBX_POWER_EVENTS && chance(generator, 15))
		fputs(",pwr_evt", out);
}

/* Ranges that begin and end anywhere in the synthetic program's code. */
static void choose_filters(struct generator *generator)
{
	uint64_t count = between(generator, 1, profile_address_ranges(profile_of(generator)));

	for (uint64_t i = 0; i < count; i++) {
		uint64_t start = segment_addresses[between(generator, 0, SEGMENT_KERNEL)];
		bool stops = chance(generator, 30);
		uint64_t size = stops ? any_scale(generator, 256) : 64 * any_scale(generator, 1024);

		start += chance(generator, 25) ? 0 : between(generator, 0, 8 * KIB);
		fprintf(generator->out, "%s%s %#" PRIx64 "/%#" PRIx64, i ? "," : " filter=\"",
			stops ? "stop" : "filter", start, size);
	}
	fputc('"', generator->out);
}

static void open_ring(struct generator *generator, struct ring_plan *ring)
{
	ring->size = choose_size(generator);
	ring->snapshot = wants(generator, FEATURE_SNAPSHOTS, 15);
	fprintf(generator->out, "open pt aux=%s%s", size_text(ring->size).text,
		ring->snapshot ? " snapshot" : "");
	choose_watermark(generator, ring);
	choose_chunks(generator, ring);
	ring->has_small_data_ring = chance(generator, 15);
	if (ring->has_small_data_ring)
		fputs(" data=4K", generator->out);
	if (is_fed(generator))
		return;
	if (wants(generator, FEATURE_KERNEL, 40))
		fputs(" kernel", generator->out);
	if (wants(generator, FEATURE_TERMS, 65))
		choose_terms(generator);
	if (profile_address_ranges(profile_of(generator)) && wants(generator, FEATURE_FILTERS, 20))
		choose_filters(generator);
}

void generate_rings(struct generator *generator)
{
	bool per_cpu = wants(generator, FEATURE_PER_CPU, generator->settings.cpus > 1 ? 45 : 15);
	const char *scope = chance(generator, 50) ? "inherit" : "all-tasks";

	generator->ring_count = per_cpu ? min_u64(generator->settings.cpus, MAX_RINGS) : 1;
	if (per_cpu)
		snprintf(generator->first_target, sizeof(generator->first_target), " cpu=0 %s",
			 scope);
	for (size_t i = 0; i < generator->ring_count; i++) {
		open_ring(generator, &generator->rings[i]);
		if (per_cpu)
			fprintf(generator->out, " cpu=%zu %s", i, scope);
		if (names_events(generator))
			fprintf(generator->out, " as=ring%zu", i);
		fputc('\n', generator->out);
	}
}
