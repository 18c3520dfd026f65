/* One seed of random tables, pointers, register accesses and traffic, faults included. */
#include "sim/hw/msr.h"
#include "tb/axi/bench.h"

#define ROUNDS	     6
#define MOST_TABLES  3
#define MOST_REGIONS 3

static uint64_t below(struct bench *bench, uint64_t bound)
{
	return random_below(&bench->random, bound);
}

static uint64_t spoil(struct bench *bench, uint64_t value, unsigned bits)
{
	return bench_chance(bench, 48) ? value ^ UINT64_C(1) << below(bench, bits) : value;
}

/* Mostly near the end, so that a short trace crosses it. */
static uint64_t draw_offset(struct bench *bench, uint64_t size)
{
	uint64_t reach = min_u64(size, UINT64_C(4) << below(bench, 12));

	return bench_chance(bench, 128) ? 0 : spoil(bench, size - 1 - below(bench, reach), 16);
}

static uint64_t draw_region(struct bench *bench)
{
	unsigned order = bench_chance(bench, 128);

	return bench_alloc(bench, order) | ENTRY_SIZE(order) |
	       (bench_chance(bench, 400) ? ENTRY_INT : 0) |
	       (bench_chance(bench, 150) ? ENTRY_STOP : 0);
}

static void set_up_tables(struct bench *bench)
{
	uint64_t count = 1 + below(bench, MOST_TABLES), first = bench_alloc(bench, 0);
	uint64_t table = first, start = 0;

	for (uint64_t i = 0; i < count; i++) {
		uint64_t regions = 1 + below(bench, MOST_REGIONS);
		uint64_t next = i + 1 < count ? bench_alloc(bench, 0) : first;

		for (uint64_t index = 0; index <= regions; index++) {
			uint64_t entry = index < regions ? draw_region(bench) : next | ENTRY_END;

			bench_set_entry(bench, table, index,
					spoil(bench, entry, bench_chance(bench, 512) ? 12 : 64));
		}
		if (!i)
			start = below(bench, regions + 1);
		table = next;
	}
	bench_set_pointers(bench, spoil(bench, first >> 7, 5) << 7, start,
			   draw_offset(bench, PAGE_BYTES));
}

static void set_up_range(struct bench *bench)
{
	uint64_t size = UINT64_C(128) << below(bench, 7);
	uint64_t base = bench_alloc(bench, 1) + size * below(bench, 2 * PAGE_BYTES / size);

	bench_set_pointers(bench, spoil(bench, base >> 7, 6) << 7, spoil(bench, (size - 1) >> 7, 8),
			   draw_offset(bench, size));
}

/* The judge fails a write to STATUS or a pointer that is not refused. */
static void access_while_tracing(struct bench *bench)
{
	uint32_t offset = TOPA_REG_CTL + 4 * (uint32_t)below(bench, 9);
	uint32_t value = (uint32_t)below(bench, offset == TOPA_REG_STREAM ? 2 : 16);

	if (offset == TOPA_REG_CTL || bench_chance(bench, 512))
		bench_read(bench, offset);
	else
		bench_try_write(bench, offset, offset < TOPA_REG_IRQ_STATUS ? 0 : value,
				(unsigned)below(bench, 16));
}

static void trace(struct bench *bench, uint32_t ctl)
{
	bench_write(bench, TOPA_REG_CTL, ctl | TOPA_CTL_TRACE_EN);
	for (uint64_t steps = below(bench, 8); steps--;) {
		bench->to_send = below(bench, UINT64_C(4) << below(bench, 13));
		for (uint64_t end = bench->now + 2000; bench->to_send && bench->now < end;) {
			bench_run(bench, 1);
			if (bench_chance(bench, 16))
				access_while_tracing(bench);
			if (!bench->ports.trace_active_o && bench_chance(bench, 4))
				break;
		}
		bench_run(bench, below(bench, 64));
	}
	bench->to_send = below(bench, 64);
	bench_disable(bench);
}

void run_random_tables(uint64_t seed)
{
	struct bench *bench = bench_create(seed);
	uint32_t ctl = 0;

	for (int round = 0; round < ROUNDS; round++) {
		bench_draw_traffic(bench);
		/* Otherwise it goes on from where it stood. */
		if (!round || bench_chance(bench, 700)) {
			ctl = bench_chance(bench, 850) ? TOPA_CTL_TOPA : 0;
			(ctl ? set_up_tables : set_up_range)(bench);
		}
		if (bench_chance(bench, 950))
			bench_write(bench, TOPA_REG_STATUS, 0);
		if (bench_chance(bench, 800))
			bench_write(bench, TOPA_REG_IRQ_STATUS, 0xf);
		bench_write(bench, TOPA_REG_IRQ_ENABLE, (uint32_t)below(bench, 16));
		trace(bench, ctl);
	}
	assert_int_equal(checker_stats(bench->judge.checker).bytes.dropped[DROP_OFF], 0);
	bench_destroy(bench);
}
