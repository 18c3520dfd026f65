/* Follows each byte from the FIFO's input to memory, and the MSR writes that steer it. */
#include <inttypes.h>
#include <string.h>

#include "sim/check/internal.h"

#define PSB_HALF   UINT64_C(0x8202820282028202)
#define OVF_PACKET 0xf302

static uint64_t *drop_counter(const struct shadow *shadow)
{
	return &shadow->checker->dropped[shadow->state == OUTPUT_STOPPED ? DROP_STOP
					 : shadow->state == OUTPUT_ERROR ? DROP_ERROR
									 : DROP_OFF];
}

void shadow_halt(struct shadow *shadow, enum output_state state)
{
	misuse_inspect_tables(shadow);
	shadow->state = state;
	shadow->sticky_status |= state == OUTPUT_STOPPED ? STATUS_STOPPED : STATUS_ERROR;
	if (state == OUTPUT_STOPPED)
		announce(shadow->cpu, STOP, shadow->pending.count);
	else
		announce(shadow->cpu, ERROR, shadow->pending.count);
	*drop_counter(shadow) += shadow->pending.count;
	deque_drop(&shadow->pending, shadow->pending.count);
	deque_drop(&shadow->marks, shadow->marks.count);
	if (shadow->ring)
		ring_stopped(shadow->ring, state == OUTPUT_STOPPED);
}

/* Retire port */

static uint32_t on_retire(void *context, const struct retire_group *group)
{
	struct shadow *shadow = context;
	struct decoder *decoder = shadow->ring ? shadow->ring->decoder : NULL;

	if (decoder && group->count && enables_packet_en(&shadow->enables) &&
	    shadow_is_writing(shadow))
		decoder_retired(decoder, group, shadow->code);
	enables_step(&shadow->enables, group);
	return decoder ? decoder_tag(decoder) : 0;
}

/* FIFO */

static void add_mark(struct shadow *shadow, enum mark_kind kind, uint64_t position, uint32_t tag)
{
	struct mark mark = { .kind = kind, .position = position };

	if (!shadow->ring || !shadow->ring->decoder)
		return;
	mark.retired = decoder_expand_tag(shadow->ring->decoder, tag);
	if (!deque_append(&shadow->marks, &mark, 1))
		check_out_of_memory(shadow->checker);
}

/* Notes where a decoder can pick the flow up again: at each PSB, and at each OVF. */
static void look_for_marks(struct shadow *shadow, uint64_t bytes, unsigned count, uint32_t tag)
{
	/* A PTW's payload can look like half a PSB, so it is the last two halves that count. */
	if (bytes == PSB_HALF) {
		shadow->psb_halves++;
		return;
	}
	if (shadow->psb_halves >= 2)
		add_mark(shadow, MARK_PSB, shadow->entered - 16, tag);
	shadow->psb_halves = 0;
	if (count == 2 && bytes == OVF_PACKET) {
		shadow->checker->overflows++;
		announce(shadow->cpu, OVERFLOW, 0);
		add_mark(shadow, MARK_OVF, shadow->entered, tag);
	}
}

static void on_fifo(void *context, uint64_t bytes, unsigned count, uint32_t tag)
{
	struct shadow *shadow = context;
	struct deque *pending = &shadow->pending;

	if (unlikely(!shadow_is_writing(shadow))) {
		*drop_counter(shadow) += count;
		return;
	}
	if (shadow->checker->machine->settings.source != SOURCE_RAW)
		look_for_marks(shadow, bytes, count, tag);
	if (unlikely(pending->first + pending->count + 8 > pending->capacity) &&
	    !deque_make_room(pending, 8 * KIB)) {
		check_out_of_memory(shadow->checker);
		return;
	}
	memcpy(deque_at(pending, pending->count), &bytes, 8);
	pending->count += count;
	shadow->entered += count;
	shadow->pending_peak = max_u64(shadow->pending_peak, pending->count);
}

/* Memory */

static void on_table_read(void *context, uint64_t address, uint64_t entry)
{
	walk_fetched(context, address, entry);
}

static bool write_is_in_place(struct shadow *shadow, uint64_t address, unsigned count)
{
	static const char *const when[] = {
		[OUTPUT_OFF] = "with tracing off",
		[OUTPUT_STOPPED] = "after a STOP region had filled",
		[OUTPUT_ERROR] = "after an operational error",
	};

	if (unlikely(!shadow_is_writing(shadow)))
		shadow_fail(shadow, RULE_WRITE_AFTER_STOP, "the hardware wrote to %#" PRIx64 " %s",
			    address, when[shadow->state]);
	else if (unlikely(shadow->overruled.text[0]))
		shadow_fail(shadow, shadow->overruled_rule,
			    "the hardware wrote to %#" PRIx64 ", but %s", address,
			    shadow->overruled.text);
	else if (unlikely(shadow->state != OUTPUT_RUNNING ||
			  address != shadow->region + shadow->offset ||
			  shadow->offset + count > shadow->region_size))
		shadow_fail(shadow, RULE_WRITE_OUTSIDE_REGION,
			    "the hardware wrote %u bytes to %#" PRIx64
			    ", but is at offset %#" PRIx64 " of the region at %#" PRIx64,
			    count, address, shadow->offset, shadow->region);
	else
		return true;
	return false;
}

static bool write_is_pending(struct shadow *shadow, uint64_t bytes, unsigned count)
{
	uint64_t expected = 0;

	if (likely(shadow->pending.count >= 8))
		memcpy(&expected, deque_at(&shadow->pending, 0), 8);
	else if (shadow->pending.count)
		memcpy(&expected, deque_at(&shadow->pending, 0), shadow->pending.count);
	if (likely(count <= shadow->pending.count && (expected ^ bytes) << (64 - 8 * count) == 0))
		return true;
	shadow_fail(shadow, RULE_BYTES_DIFFER,
		    "the hardware wrote %u bytes, %#" PRIx64
		    ", that are not the next of the %zu in the FIFO",
		    count, bytes, shadow->pending.count);
	return false;
}

static void write_to_ring(struct shadow *shadow, uint64_t address, uint64_t bytes, unsigned count)
{
	struct ring_ledger *ring = shadow->ring;
	uint64_t written_after = shadow->entered - shadow->pending.count + count;

	if (unlikely(address / PAGE_BYTES != shadow->cached_frame)) {
		uint64_t place = map_get(&shadow->checker->ring_pages, address / PAGE_BYTES);

		if (place >> 32 != ring->index + 1) {
			shadow_fail(shadow, RULE_RING_ORDER,
				    "the table sent output to %#" PRIx64
				    ", which is not in the ring",
				    address);
			return;
		}
		shadow->cached_frame = address / PAGE_BYTES;
		shadow->cached_ring_page = (uint32_t)place;
	}
	ring_write(ring, shadow->cached_ring_page * PAGE_BYTES + address % PAGE_BYTES, bytes,
		   count);

	while (unlikely(shadow->marks.count)) {
		struct mark mark = *(struct mark *)deque_at(&shadow->marks, 0);

		if (mark.position >= written_after)
			break;
		mark.position += ring->position - written_after;
		decoder_mark(ring->decoder, &mark);
		deque_drop(&shadow->marks, 1);
	}
}

static void take_write(struct shadow *shadow, uint64_t address, uint64_t bytes, unsigned count)
{
	if (!write_is_in_place(shadow, address, count) || !write_is_pending(shadow, bytes, count))
		return;
	if (shadow->ring)
		write_to_ring(shadow, address, bytes, count);
	else if (shadow->checker->ring_pages.count)
		shadow_fail(shadow, RULE_RING_ORDER,
			    "the table sent output to %#" PRIx64 ", which is in no ring", address);
	deque_drop(&shadow->pending, count);
	shadow->checker->written += count;
	shadow->offset += count;
	if (unlikely(shadow->offset == shadow->region_size))
		walk_finish_region(shadow);
}

__attribute__((noinline)) static void take_part_of_word(struct shadow *shadow, uint64_t address,
							uint64_t word, uint8_t strobe)
{
	unsigned lane = (unsigned)__builtin_ctz(strobe | 0x100);
	unsigned count = (unsigned)__builtin_ctz(~((unsigned)strobe >> lane));

	if (!count || strobe >> lane >> count)
		shadow_fail(shadow, RULE_WRITE_OUTSIDE_REGION,
			    "the strobe %#x of a write is not one run of bytes", strobe);
	else
		take_write(shadow, address + lane, word >> 8 * lane, count);
}

/* Flattened, so that the checks are compiled for a whole word, as nearly every write is. */
__attribute__((flatten)) static void on_trace_write(void *context, uint64_t address, uint64_t word,
						    uint8_t strobe)
{
	if (likely(strobe == 0xff))
		take_write(context, address, word, 8);
	else
		take_part_of_word(context, address, word, strobe);
}

/* MSRs */

static void start_tracing(struct shadow *shadow)
{
	struct cpu *cpu = shadow->cpu;
	struct ring_ledger *ring = ring_at(shadow->checker, walk_peek_region(shadow));

	shadow->ring = ring;
	shadow->cached_frame = NEVER;
	shadow->psb_halves = 0;
	shadow->enables.ctl = shadow->ctl;
	shadow->enables.cr3 = cpu->cr3;
	enables_start(&shadow->enables, cpu->ip, cpu->cpl);
	if (ring) {
		ring->cpu = cpu->index;
		ring->tracing = true;
		markers_note_start(ring, shadow);
	}
	if (ring && ring->decoder) {
		decoder_configure(ring->decoder, shadow->ctl);
		*cpu->ports.probe_tag_i = decoder_tag(ring->decoder);
	}
	/* Following the flow costs time, so it is done only where something hangs on it. */
	if ((ring && ring->decoder) || shadow->ctl >> 32 & 0xffff)
		cpu->observer.retire = on_retire;

	if (!shadow->sticky_status) {
		misuse_watch_tables(shadow);
		walk_start(shadow);
		return;
	}
	shadow->state = shadow->sticky_status & STATUS_ERROR ? OUTPUT_ERROR : OUTPUT_STOPPED;
	/* Restoring a context that had stopped is legal, so this is never a failure. */
	if (ring && ring->declared)
		check_note(
			shadow, RULE_SILENT_STALL,
			"TraceEn was set with %s still set in RTIT_STATUS, so nothing will be written (MSR-16)",
			shadow->state == OUTPUT_ERROR ? "Error" : "Stopped");
}

static void stop_tracing(struct shadow *shadow)
{
	misuse_inspect_tables(shadow);
	if (shadow->pending.count)
		shadow_fail(shadow, RULE_BYTES_DIFFER,
			    "the flush ended with %zu bytes that never reached memory",
			    shadow->pending.count);
	if (shadow->enables.trace_stopped && shadow_is_writing(shadow) &&
	    shadow->checker->machine->settings.source != SOURCE_RAW)
		shadow->sticky_status |= STATUS_STOPPED;
	if (shadow->ring) {
		if (shadow->ring->decoder && shadow_is_writing(shadow))
			decoder_flushed(shadow->ring->decoder, shadow->ring->position);
		ring_flushed(shadow->ring);
	}
	walk_end(shadow);
	shadow->cpu->observer.retire = NULL;
}

static void on_msr_begin(void *context, const struct msr_access *access)
{
	struct shadow *shadow = context;

	if (access->write && !access->fault && access->msr == MSR_RTIT_CTL &&
	    access->value & ~shadow->ctl & CTL_TRACE_EN) {
		shadow->ctl = access->value;
		start_tracing(shadow);
	}
}

static void on_msr_end(void *context, const struct msr_access *access)
{
	struct shadow *shadow = context;
	uint32_t bound = access->msr - MSR_RTIT_ADDR0_A;

	if (access->fault || !access->write)
		return;
	if (access->msr == MSR_RTIT_CTL) {
		if (shadow->ctl & CTL_TRACE_EN && !(access->value & CTL_TRACE_EN))
			stop_tracing(shadow);
		shadow->ctl = access->value;
	} else if (access->msr == MSR_RTIT_STATUS) {
		shadow->sticky_status = access->value & (STATUS_STOPPED | STATUS_ERROR);
	} else if (access->msr == MSR_RTIT_OUTPUT_BASE) {
		shadow->base = access->value;
	} else if (access->msr == MSR_RTIT_OUTPUT_MASK_PTRS) {
		shadow->index = (uint32_t)access->value >> 7;
		shadow->offset = access->value >> 32;
	} else if (access->msr == MSR_RTIT_CR3_MATCH) {
		shadow->enables.cr3_match = access->value;
	} else if (access->msr == MSR_X2APIC_LVT_PMI) {
		shadow->lvt_written = true;
		shadow->lvt_wanted_masked = access->value & LVT_MASKED;
	} else if (bound < COUNT_OF(shadow->enables.bounds)) {
		shadow->enables.bounds[bound] = access->value;
	}
}

static void on_stuck(void *context, const char *why)
{
	shadow_fail((struct shadow *)context, RULE_NO_PROGRESS, "%s", why);
}

void shadow_attach(struct shadow *shadow, struct checker *checker, struct cpu *cpu)
{
	*shadow = (struct shadow){
		.checker = checker,
		.cpu = cpu,
		.pending = DEQUE_OF(uint8_t),
		.marks = DEQUE_OF(struct mark),
		.fetched = DEQUE_OF(struct fetched_entry),
		.reachable = DEQUE_OF(struct table_entry),
	};
	cpu->observer = (struct observer){
		.context = shadow,
		.fifo = on_fifo,
		.table_read = on_table_read,
		.trace_write = on_trace_write,
		.msr_begin = on_msr_begin,
		.msr_end = on_msr_end,
		.pmi_request = misuse_pmi_requested,
		.stuck = on_stuck,
	};
}

void shadow_release(struct shadow *shadow)
{
	shadow->cpu->observer = (struct observer){ 0 };
	deque_free(&shadow->pending);
	deque_free(&shadow->marks);
	deque_free(&shadow->fetched);
	deque_free(&shadow->reachable);
}
