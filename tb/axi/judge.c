/*
 * Presents topa_axi's ports to the checker as those of a device with a raw source. A write counts
 * when it gets its OKAY. The checker knows no bus errors, so here they halt its scoreboard. The
 * registers and the interrupt are then held to what the scoreboard says.
 */
#include <inttypes.h>

#include "sim/check/scoreboard/internal.h"
#include "tb/axi/bench.h"

#define STICKY (TOPA_STATUS_ERROR | TOPA_STATUS_STOPPED)

static bool peek(const struct device *device, enum address_space space, uint64_t address,
		 void *bytes, size_t count)
{
	const struct bench *bench = device->context;

	memory_read(bench->memory, address, bytes, count);
	return space == ADDRESS_PHYSICAL;
}

void judge_init(struct bench *bench)
{
	static const struct device_host host = { .peek = peek };
	struct judge *judge = &bench->judge;

	judge->profile = profiles[PROFILE_SKYLAKE];
	judge->profile.trace = (struct cpuid_regs){ .ecx = PT_ECX_TOPA | PT_ECX_MULTI_ENTRY |
							   PT_ECX_SINGLE_RANGE };
	judge->profile.phys_bits = (uint8_t)axi_parameters.addr_bits;
	judge->sim.settings = settings_default();
	judge->sim.settings.source = SOURCE_RAW;
	judge->sim.settings.topa_rest_on_end = judge->sim.settings.topa_stop_on_last = 0;
	judge->sim.profile = &judge->profile;
	judge->sim.devices[judge->sim.device_count++] = &judge->device;
	judge->device = (struct device){ .sim = &judge->sim, .host = &host, .context = bench };
	judge->checker = checker_create(&judge->sim, false);
	assert_non_null(judge->checker);
}

static struct scoreboard *scoreboard(struct judge *judge)
{
	return scoreboard_of(judge->checker, &judge->device);
}

void judge_verdict(struct bench *bench)
{
	const struct finding *failure = checker_failure(bench->judge.checker);

	if (failure)
		bench_fail(bench, "%s: %s", rules[failure->rule].name, failure->text);
}

static void expect_irq_soon(struct judge *judge, uint32_t bit)
{
	judge->irq_allowed |= bit;
	judge->irq_owed |= bit;
}

/* Takes note of a halt that the scoreboard has come to; an error has the given @cause. */
static void follow_halt(struct judge *judge, uint32_t cause)
{
	struct scoreboard *sb = scoreboard(judge);

	if (judge->read_failed && sb->state == OUTPUT_NEEDS_ENTRY) {
		scoreboard_halt(sb, OUTPUT_ERROR);
		cause = TOPA_STATUS_CAUSE_READ;
	}
	if (judge->halted || scoreboard_is_writing(sb))
		return;
	judge->halted = true;
	if (sb->state == OUTPUT_STOPPED) {
		judge->irq_rising |= TOPA_IRQ_STOPPED;
		situations[SAW_STOP]++;
		return;
	}
	judge->cause = cause;
	expect_irq_soon(judge, TOPA_IRQ_ERROR);
	situations[cause == TOPA_STATUS_CAUSE_WRITE  ? SAW_WRITE_ERROR
		   : cause == TOPA_STATUS_CAUSE_READ ? SAW_READ_ERROR
						     : SAW_TABLE_ERROR]++;
}

void judge_beat(struct bench *bench, uint64_t data, uint64_t keep)
{
	struct judge *judge = &bench->judge;
	uint64_t bytes = 0, count = 0;

	if (!bench->ports.trace_active_o) {
		if (!(judge->stream & TOPA_STREAM_DISCARD))
			bench_fail(bench, "%s", "a beat was taken while nothing was traced");
		situations[SAW_DISCARD]++;
		return;
	}
	for (unsigned lane = 0; lane < 8; lane++)
		if (keep >> lane & 1)
			bytes |= (data >> 8 * lane & 0xff) << 8 * count++;
	if (count)
		notify(&judge->device, FIFO, .values = { bytes, count });
}

void judge_fetch(struct bench *bench, uint64_t address, uint64_t entry, bool failed)
{
	struct judge *judge = &bench->judge;

	if (judge->read_failed)
		bench_fail(bench, "%#" PRIx64 " was read after a read that failed", address);
	judge->read_failed = failed;
	if (!failed)
		notify(&judge->device, ENTRY_FETCH, .values = { address, entry });
	situations[SAW_LINK] += entry & ENTRY_END;
	follow_halt(judge, TOPA_STATUS_CAUSE_TABLE);
}

void judge_write(struct bench *bench, uint64_t address, uint64_t word, uint64_t strobe)
{
	struct judge *judge = &bench->judge;

	/* Bursts that were issued before the error was known must still be completed. */
	if (judge->write_failed)
		return;
	notify(&judge->device, TRACE_WRITE, .values = { address, word, strobe });
	if (scoreboard(judge)->pmi.owed)
		judge->irq_rising |= TOPA_IRQ_INT;
	follow_halt(judge, TOPA_STATUS_CAUSE_TABLE);
}

void judge_failed_write(struct bench *bench)
{
	struct judge *judge = &bench->judge;

	if (judge->write_failed)
		return;
	if (judge->halted)
		bench_fail(bench, "%s", "there was a write after output had halted");
	judge->write_failed = true;
	scoreboard_halt(scoreboard(judge), OUTPUT_ERROR);
	follow_halt(judge, TOPA_STATUS_CAUSE_WRITE);
}

/* Registers */

static void tell(struct judge *judge, uint32_t msr, uint64_t value)
{
	struct msr_access access = { .msr = msr, .write = true, .value = value };

	notify(&judge->device, MSR, .access = &access);
	notify(&judge->device, MSR_DONE, .access = &access);
}

static bool is_off(const struct judge *judge)
{
	return !(judge->ctl & TOPA_CTL_TRACE_EN) && !judge->ending;
}

/* STATUS and the pointers have these values only while nothing is traced. */
static uint32_t expected_value(struct judge *judge, uint32_t offset)
{
	struct output_pointers pointers = checker_pointers(judge->checker, 0);

	switch (offset) {
	case TOPA_REG_CTL:
		return judge->ctl;
	case TOPA_REG_STATUS:
		return (uint32_t)scoreboard(judge)->sticky_status | judge->cause;
	case TOPA_REG_BASE_LO:
		return (uint32_t)pointers.base;
	case TOPA_REG_BASE_HI:
		return (uint32_t)(pointers.base >> 32);
	case TOPA_REG_MASK:
		return (uint32_t)pointers.index << 7 | 0x7f;
	case TOPA_REG_OFFSET:
		return (uint32_t)pointers.offset;
	case TOPA_REG_IRQ_ENABLE:
		return judge->irq_enable;
	case TOPA_REG_STREAM:
		return judge->stream;
	default:
		return 0;
	}
}

/* Error and the end of a flush may show only when the bus owes nothing. */
static uint32_t possible_irqs(const struct bench *bench)
{
	const struct judge *judge = &bench->judge;

	return judge->irq_set | judge->irq_unknown |
	       (subordinate_is_idle(bench) ? judge->irq_allowed : 0);
}

static void judge_status(struct bench *bench, uint32_t status)
{
	struct judge *judge = &bench->judge;

	if (status & STICKY & ~scoreboard(judge)->sticky_status)
		bench_fail(bench, "STATUS is %#x, but output has not halted so", status);
	if (!subordinate_is_idle(bench) &&
	    (status & TOPA_STATUS_ERROR || ~status & TOPA_STATUS_BUSY))
		bench_fail(bench, "STATUS is %#x, but memory has yet to respond", status);
	if (!judge->ending || status & TOPA_STATUS_BUSY)
		return;
	tell(judge, MSR_RTIT_CTL, judge->ctl);
	judge->ending = false;
	judge->irq_rising |= judge->irq_owed;
	judge->irq_unknown |= judge->irq_allowed;
	judge->irq_owed = judge->irq_allowed = 0;
}

void judge_register_read(struct bench *bench, uint32_t offset, uint32_t value)
{
	struct judge *judge = &bench->judge;
	bool moves = offset >= TOPA_REG_STATUS && offset <= TOPA_REG_OFFSET;

	if (offset == TOPA_REG_STATUS)
		judge_status(bench, value);
	judge_verdict(bench);
	if (offset == TOPA_REG_IRQ_STATUS) {
		if (judge->irq_set & ~value || value & ~possible_irqs(bench))
			bench_fail(bench, "IRQ_STATUS is %#x, not %#x", value, judge->irq_set);
	} else if (offset >= TOPA_REG_CTL && (!moves || is_off(judge)) &&
		   value != expected_value(judge, offset)) {
		bench_fail(bench, "register %#x is %#x, not %#x", offset, value,
			   expected_value(judge, offset));
	}
}

static void write_ctl(struct judge *judge, uint32_t value)
{
	uint32_t rising = value & ~judge->ctl, falling = ~value & judge->ctl;

	judge->ctl = value;
	if (falling & TOPA_CTL_TRACE_EN) {
		judge->ending = true;
		expect_irq_soon(judge, TOPA_IRQ_FLUSHED);
	} else if (rising & TOPA_CTL_TRACE_EN) {
		judge->halted = scoreboard(judge)->sticky_status;
		judge->read_failed = judge->write_failed = false;
		tell(judge, MSR_RTIT_CTL, value);
		follow_halt(judge, TOPA_STATUS_CAUSE_TABLE);
	}
}

static void write_pointer(struct judge *judge, uint32_t offset, uint64_t value)
{
	uint64_t other = expected_value(judge, offset ^ 4);

	tell(judge, offset < TOPA_REG_MASK ? MSR_RTIT_OUTPUT_BASE : MSR_RTIT_OUTPUT_MASK_PTRS,
	     offset & 4 ? value << 32 | other : other << 32 | value);
}

void judge_register_write(struct bench *bench, uint32_t offset, uint32_t value, unsigned strobe)
{
	struct judge *judge = &bench->judge;
	uint32_t mask = 0;

	for (unsigned lane = 0; lane < 4; lane++)
		mask |= strobe >> lane & 1 ? 0xffU << 8 * lane : 0;
	value = (value & mask) | (expected_value(judge, offset) & ~mask);

	if (offset == TOPA_REG_CTL) {
		write_ctl(judge, value);
	} else if (offset == TOPA_REG_IRQ_STATUS) {
		judge->irq_set &= ~value;
		judge->irq_owed &= ~value;
		judge->irq_unknown &= ~value;
	} else if (offset == TOPA_REG_IRQ_ENABLE) {
		judge->irq_enable = value;
	} else if (offset == TOPA_REG_STREAM) {
		judge->stream = value;
	} else if (offset < TOPA_REG_CTL || offset > TOPA_REG_OFFSET || !is_off(judge)) {
		bench_fail(bench, "a write to register %#x was not refused", offset);
	} else if (offset == TOPA_REG_STATUS) {
		tell(judge, MSR_RTIT_STATUS, value & STICKY);
		judge->cause = value & TOPA_STATUS_ERROR ? judge->cause : 0;
	} else {
		write_pointer(judge, offset, value);
	}
}

void judge_cycle(struct bench *bench)
{
	struct judge *judge = &bench->judge;

	judge->device.now = bench->now;
	if (judge->irq_rising & TOPA_IRQ_INT) {
		notify(&judge->device, PMI_RAISED, .text = NULL);
		situations[SAW_INT]++;
	}
	judge->irq_set |= judge->irq_rising;
	judge->irq_rising = 0;
	judge_verdict(bench);
	if (bench->ports.irq_o ? !(possible_irqs(bench) & judge->irq_enable)
			       : judge->irq_set & judge->irq_enable)
		bench_fail(bench,
			   "irq_o is %" PRIu64 ", but IRQ_STATUS must be %#x, with %#x enabled",
			   bench->ports.irq_o, judge->irq_set, judge->irq_enable);
}
