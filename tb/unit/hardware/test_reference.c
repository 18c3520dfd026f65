/*
 * The RTL beside the reference model, on random tables and MSR sequences. Most of what is drawn
 * is legal, so that output gets somewhere, and then has one bit flipped now and then.
 */
#include <inttypes.h>

#include "tb/unit/hardware/reference.h"
#include "tb/unit/hardware/rig.h"

#define SEEDS	      500
#define SESSIONS      12
#define TABLES	      3
#define TABLE_ENTRIES 5
#define INDEXES	      (UINT64_C(1) << 25)

struct store {
	uint64_t address;
	uint8_t byte;
};

static struct reference model;
static struct random dice;
static struct deque expected = { .element_size = sizeof(struct store) };
static uint64_t seed, events[REFERENCE_EVENTS];

static void expect_same(const char *what, uint64_t rtl, uint64_t reference)
{
	if (rtl != reference)
		give_up("%s, seed %" PRIu64 ", cycle %" PRIu64 ": %s is %#" PRIx64
			" in the RTL and %#" PRIx64 " in the reference",
			hw.machine->sim.profile->name, seed, hw.cpu->pmu.now, what, rtl, reference);
}

static void on_reference_store(uint64_t address, uint8_t byte)
{
	assert_true(deque_append(&expected, &(struct store){ address, byte }, 1));
}

/* The reference always goes first. */
static void on_rtl_write(void *context, const struct device *device, const struct sim_event *event)
{
	uint64_t address = event->values[0], word = event->values[1], strobe = event->values[2];

	(void)context;
	(void)device;
	for (; strobe; strobe >>= 1, word >>= 8, address++) {
		const struct store *next;

		if (!(strobe & 1))
			continue;
		expect_same("whether there is a write", true, expected.count > 0);
		next = deque_at(&expected, 0);
		expect_same("the address", address, next->address);
		expect_same("the byte", word & 0xff, next->byte);
		deque_drop(&expected, 1);
	}
}

static uint64_t roll(uint64_t sides)
{
	return random_below(&dice, sides);
}

static uint64_t one_in(uint64_t chances, uint64_t bits)
{
	return roll(chances) ? 0 : bits;
}

static uint64_t spoil(uint64_t chances, uint64_t value)
{
	return value ^ one_in(chances, MSR_BIT(roll(roll(2) ? 64 : 16)));
}

static void write_both(uint32_t msr, uint64_t value)
{
	bool taken;

	/* An empty entry names page 0, so a table there would be overwritten while in use. */
	if (msr == MSR_RTIT_OUTPUT_BASE && value < PAGE_BYTES)
		value |= TABLE;
	taken = reference_wrmsr(&model, msr, value);
	expect_same("whether a write is taken", cpu_wrmsr(hw.cpu, msr, value), taken);
	if (taken && msr == MSR_RTIT_CTL && !(value & CTL_TRACE_EN))
		expect_same("the count of bytes left by a flush", expected.count, 0);
}

static void compare_register(uint32_t msr)
{
	uint64_t of_a_core = STATUS_CONTEXT_EN | STATUS_FILTER_EN | STATUS_PEND_PSB, rtl, reference;
	bool exists = reference_rdmsr(&model, msr, &reference);

	expect_same("whether a read is taken", cpu_rdmsr(hw.cpu, msr, &rtl), exists);
	if (exists)
		expect_same(msr_name(msr).text, msr == MSR_RTIT_STATUS ? rtl & ~of_a_core : rtl,
			    reference);
}

static uint32_t any_msr(void)
{
	static const uint32_t firsts[] = { 0x55f, 0x570, 0x570, 0x580, 0x584 };
	uint32_t first = firsts[roll(COUNT_OF(firsts))];

	return first + (uint32_t)roll(4);
}

/* The LVT entry is masked, so the machine counts each request and delivers none. */
static void compare_all(void)
{
	hw_settle();
	expect_same("the count of bytes yet to be written", expected.count, 0);
	compare_register(MSR_RTIT_OUTPUT_BASE);
	compare_register(MSR_RTIT_OUTPUT_MASK_PTRS);
	compare_register(MSR_RTIT_CTL);
	compare_register(MSR_RTIT_STATUS);
	compare_register(any_msr());
	expect_same("the count of PMI requests", hw.cpu->counts.pmis_masked, model.pmi_requests);
	expect_same("GLOBAL_STATUS[55]", hw_read(MSR_PERF_GLOBAL_STATUS) >> 55 & 1, model.topa_pmi);
	if (!roll(3)) {
		hw_write(MSR_PERF_GLOBAL_STATUS_RESET, GLOBAL_STATUS_TOPA_PMI);
		model.topa_pmi = false;
	}
}

/* Tables lie far from the regions: the reference cannot see output overwrite an entry. */
static uint64_t table_address(uint64_t n)
{
	return TABLE + GIB * n + PAGE_BYTES * n;
}

static uint64_t any_region_entry(void)
{
	uint64_t code = roll(3) ? 0 : roll(16), size = PAGE_BYTES << code;
	uint64_t flags = one_in(3, ENTRY_INT);

	flags |= one_in(8, ENTRY_STOP);
	return (REGION(0) + size * roll(4 * GIB / size)) | ENTRY_SIZE(code) | flags;
}

static void draw_tables(void)
{
	bool single = !(hw.machine->sim.profile->trace.ecx & PT_ECX_MULTI_ENTRY);

	for (uint64_t n = 0; n < TABLES; n++) {
		uint64_t table = table_address(n);

		for (uint64_t i = 0; i < TABLE_ENTRIES; i++) {
			uint64_t target = single && roll(8) ? table : table_address(roll(TABLES));
			bool end = i == TABLE_ENTRIES - 1 || (i && roll(4) < (single ? 3U : 1U));

			hw_table(table + 8 * i,
				 spoil(12, end ? target | ENTRY_END | ENTRY_SIZE(roll(16))
					       : any_region_entry()));
		}
		hw_table(table + 8 * (INDEXES - 1), any_region_entry());
	}
}

/* Mostly close to the end of @size bytes. */
static uint64_t any_offset(uint64_t size)
{
	return (size - roll(roll(2) ? 24 : min_u64(size, 600))) & UINT32_MAX;
}

static void draw_pointers(bool topa)
{
	uint64_t base = table_address(roll(TABLES)), size = UINT64_C(128) << roll(26);
	uint64_t index = roll(2) ? 0 : roll(8) ? roll(TABLE_ENTRIES) : INDEXES - 1;

	if (topa) {
		size = PAGE_BYTES << (memory_load(hw.machine->memory, base + 8 * index) >> 6 & 15);
	} else {
		base = REGION(0) + size;
		index = (size - 1) >> 7;
	}
	write_both(MSR_RTIT_OUTPUT_BASE, spoil(12, base));
	write_both(MSR_RTIT_OUTPUT_MASK_PTRS, spoil(12, hw_mask_ptrs(index, any_offset(size))));
}

/* Some bytes, and often just enough to fill the region, or one more or less. */
static void feed_both(void)
{
	uint64_t left = (PAGE_BYTES - model.at.offset % PAGE_BYTES) - 1 + roll(3);
	uint8_t bytes[3 * PAGE_BYTES];
	size_t count = roll(2) ? left : roll(roll(4) ? 40 : sizeof(bytes));

	for (size_t i = 0; i < count; i++) {
		bytes[i] = (uint8_t)roll(256);
		reference_output(&model, bytes[i]);
	}
	for (size_t fed = 0; fed < count;)
		fed += cpu_feed(hw.cpu, bytes + fed, min_u64(count - fed, 1 + roll(20)), NEVER);
}

static void write_anything(void)
{
	uint32_t msr = any_msr();
	uint64_t value = 0;

	if (roll(2))
		reference_rdmsr(&model, msr, &value);
	else if (!roll(4))
		value = random_next(&dice) >> roll(64);
	write_both(msr, spoil(1, spoil(2, value)));
}

static void run_session(void)
{
	uint64_t ctl = CTL_OUTPUT ^ one_in(5, CTL_TOPA);

	if (hw.machine->sim.profile->trace.ebx & PT_EBX_PRESERVATION)
		ctl |= one_in(2, CTL_INJECT_PSB_PMI);
	if (!roll(3))
		draw_tables();
	if (roll(3))
		draw_pointers(ctl & CTL_TOPA);
	if (roll(6))
		write_both(MSR_RTIT_STATUS, one_in(2, model.status & STATUS_PEND_PMI));
	for (uint64_t n = roll(4); n--;)
		write_anything();
	write_both(MSR_RTIT_CTL, spoil(6, ctl));
	for (uint64_t n = roll(5); n--;) {
		if (!roll(2))
			compare_all();
		if (!roll(4))
			write_anything();
		feed_both();
	}
	write_both(MSR_RTIT_CTL, one_in(2, model.ctl & ~CTL_TRACE_EN));
	compare_all();
}

static void open_both(unsigned profile)
{
	static const char *const variations[] = {
		"msr.lag=on",
		"topa.stop_offset=last",
		"topa.rest_on_end=on",
		"flush.pad=on",
		"msr.cycles=0",
		"mem.latency=1..60",
		"mem.stall=1..80 mem.stall_gap=1..30",
		"fifo.depth=32",
		"fifo.depth=4096",
		"topa.early_pmi=13",
	};
	char settings[400] = "";

	dice = random_stream(seed, "reference", profile);
	text_append(settings, sizeof(settings), "seed=%" PRIu64 " topa.prefetch=%" PRIu64, seed,
		    roll(8));
	for (size_t i = 0; i < COUNT_OF(variations); i++)
		text_append(settings, sizeof(settings), " %s", roll(3) ? "" : variations[i]);
	hw_open_raw(profile, settings);
	hw_write(MSR_X2APIC_LVT_PMI, LVT_MASKED);
	hw.observer.on[EVENT_TRACE_WRITE] = on_rtl_write;
	deque_drop(&expected, expected.count);
	model = (struct reference){ .machine = hw.machine,
				    .store = on_reference_store,
				    .events = events };
	draw_tables();
	write_both(MSR_RTIT_OUTPUT_BASE, TABLE);
}

static void the_rtl_agrees_with_the_reference_model(void **state)
{
	(void)state;
	for (seed = 1; seed <= SEEDS; seed++) {
		for (unsigned profile = 0; profile < PROFILE_COUNT; profile++) {
			open_both(profile);
			for (int i = 0; i < SESSIONS; i++)
				run_session();
		}
	}
	for (int event = 0; event < REFERENCE_EVENTS; event++)
		if (events[event] < 20)
			give_up("event %d happened only %" PRIu64 " times", event, events[event]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rtl_agrees_with_the_reference_model),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
