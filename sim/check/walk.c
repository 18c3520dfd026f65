/*
 * Where output must go next (TOPA-1 to TOPA-27, SR-1 to SR-3). The walk uses the entries that
 * the hardware was seen to fetch, since it need not notice later edits (TOPA-15).
 */
#include <errno.h>
#include <inttypes.h>

#include "sim/check/internal.h"

#define INDEX_MASK	   ((UINT64_C(1) << 25) - 1)
#define SMALLEST_RANGE	   128
#define EDITED_AFTER_FETCH "after the hardware had read it (TOPA-15)"

static uint64_t current_slot(const struct shadow *shadow)
{
	return shadow->base + 8 * shadow->index;
}

static uint64_t entry_in_memory(const struct shadow *shadow)
{
	return memory_load(shadow->checker->machine->memory, current_slot(shadow));
}

static int judge_link(const struct shadow *shadow, uint64_t entry, bool single_entry,
		      struct error *why)
{
	if (entry & (ENTRY_INT | ENTRY_STOP))
		return error_set(why, -EINVAL, "END comes with INT or STOP (TOPA-23): %s is set",
				 entry & ENTRY_INT ? "INT, bit 2," : "STOP, bit 4,");
	if (!shadow->index)
		return error_set(why, -EINVAL, "END is in entry 0 (TOPA-24)");
	if (single_entry && entry_address(entry) != shadow->base)
		return error_set(why, -EINVAL,
				 "on a single-entry part END must name its own table (TOPA-25)");
	return 0;
}

static int judge_entry(const struct shadow *shadow, uint64_t entry, struct error *why)
{
	const struct profile *profile = shadow->checker->machine->profile;
	bool single_entry = !(profile->trace.ecx & PT_ECX_MULTI_ENTRY);

	if (entry & ENTRY_RESERVED)
		return error_set(why, -EINVAL, "a reserved bit is set (TOPA-20): bit %d",
				 __builtin_ctzll(entry & ENTRY_RESERVED));
	if (entry >> profile->phys_bits)
		return error_set(
			why, -EINVAL,
			"the address is beyond MAXPHYADDR (TOPA-21): bit %d is set, and addresses have %u bits",
			63 - __builtin_clzll(entry), profile->phys_bits);
	if (entry & ENTRY_END)
		return judge_link(shadow, entry, single_entry, why);
	if (entry_address(entry) % entry_size(entry))
		return error_set(
			why, -EINVAL,
			"the region is not aligned to its size (TOPA-21): Size, bits 9:6, gives %s",
			size_text(entry_size(entry)).text);
	if (single_entry && shadow->index)
		return error_set(why, -EINVAL,
				 "on a single-entry part entry 1 must be END (TOPA-25)");
	if (shadow->offset >= entry_size(entry))
		return error_set(why, -EINVAL,
				 "OutputOffset is not inside the region (TOPA-22): it is %#" PRIx64
				 ", and Size gives %s",
				 shadow->offset, size_text(entry_size(entry)).text);
	return 0;
}

static void enter_region(struct shadow *shadow, uint64_t entry)
{
	uint64_t now = entry_in_memory(shadow);

	shadow->state = OUTPUT_RUNNING;
	shadow->entry = entry;
	shadow->region = entry_address(entry);
	shadow->region_size = entry_size(entry);
	if (shadow->ring && (now ^ entry) & ~(ENTRY_INT | ENTRY_STOP)) {
		shadow->overruled_rule = RULE_WRITE_OUTSIDE_REGION;
		error_format(&shadow->overruled,
			     "entry %" PRIu64 " of the table at %#" PRIx64
			     " was changed from %#" PRIx64 " to %#" PRIx64 " " EDITED_AFTER_FETCH,
			     shadow->index, shadow->base, entry, now);
	}
}

static void use_entry(struct shadow *shadow, struct fetched_entry fetched)
{
	struct error why;

	if (fetched.address != current_slot(shadow)) {
		shadow_fail(shadow, RULE_WRITE_OUTSIDE_REGION,
			    "the hardware fetched an entry from %#" PRIx64 " in place of %#" PRIx64,
			    fetched.address, current_slot(shadow));
	} else if (judge_entry(shadow, fetched.value, &why)) {
		check_misuse(shadow, RULE_OPERATIONAL_ERROR,
			     "entry %" PRIu64 " of the table at %#" PRIx64 " is %#" PRIx64 ": %s",
			     shadow->index, shadow->base, fetched.value, why.text);
		shadow->link_index = 0;
		shadow_halt(shadow, OUTPUT_ERROR);
	} else if (fetched.value & ENTRY_END) {
		shadow->link_base = shadow->base;
		shadow->link_index = shadow->index;
		shadow->base = entry_address(fetched.value);
		shadow->index = shadow->offset = 0;
	} else {
		enter_region(shadow, fetched.value);
	}
}

static void use_fetched_entries(struct shadow *shadow)
{
	while (shadow->state == OUTPUT_NEEDS_ENTRY && shadow->fetched.count) {
		use_entry(shadow, *(struct fetched_entry *)deque_at(&shadow->fetched, 0));
		deque_drop(&shadow->fetched, 1);
	}
}

void walk_fetched(struct shadow *shadow, uint64_t address, uint64_t entry)
{
	if (!deque_append(&shadow->fetched, &(struct fetched_entry){ address, entry }, 1))
		check_out_of_memory(shadow->checker);
	use_fetched_entries(shadow);
}

static const char *start_fault(const struct shadow *shadow)
{
	uint64_t range_size = (shadow->index + 1) * SMALLEST_RANGE;

	if (shadow->ctl & CTL_TOPA)
		return shadow->base % PAGE_BYTES ? "a table must be 4 KiB aligned (TOPA-21)" : NULL;
	if (!is_power_of_two(range_size))
		return "the mask is not one run of ones (SR-3)";
	if (shadow->base % range_size)
		return "the range is not aligned to its size (SR-3)";
	return shadow->offset >= range_size ? "OutputOffset is beyond the mask (SR-3)" : NULL;
}

void walk_start(struct shadow *shadow)
{
	const char *fault = start_fault(shadow);

	deque_drop(&shadow->fetched, shadow->fetched.count);
	shadow->overruled.text[0] = '\0';
	shadow->link_index = 0;
	shadow->entry = 0;
	shadow->region = shadow->base;
	shadow->region_size = (shadow->index + 1) * SMALLEST_RANGE;
	shadow->state = shadow->ctl & CTL_TOPA ? OUTPUT_NEEDS_ENTRY : OUTPUT_RUNNING;
	if (fault) {
		check_misuse(shadow, RULE_OPERATIONAL_ERROR, "RTIT_OUTPUT_BASE is %#" PRIx64 ": %s",
			     shadow->base, fault);
		shadow_halt(shadow, OUTPUT_ERROR);
	}
}

void walk_finish_region(struct shadow *shadow)
{
	if (shadow->entry & ENTRY_STOP) {
		shadow->offset -= shadow->checker->machine->settings.topa_stop_on_last;
		shadow_halt(shadow, OUTPUT_STOPPED);
		return;
	}
	shadow->offset = 0;
	if (!(shadow->ctl & CTL_TOPA))
		return;
	if (shadow->ring && entry_in_memory(shadow) & ENTRY_STOP) {
		shadow->overruled_rule = RULE_WRITE_AFTER_STOP;
		error_format(&shadow->overruled,
			     "STOP was set in entry %" PRIu64 " of the table at %#" PRIx64
			     " " EDITED_AFTER_FETCH,
			     shadow->index, shadow->base);
	}
	shadow->index = (shadow->index + 1) & INDEX_MASK;
	shadow->link_index = 0;
	shadow->state = OUTPUT_NEEDS_ENTRY;
	use_fetched_entries(shadow);
}

void walk_end(struct shadow *shadow)
{
	if (shadow->checker->machine->settings.topa_rest_on_end && shadow->link_index &&
	    shadow->state == OUTPUT_RUNNING && !shadow->offset) {
		shadow->base = shadow->link_base;
		shadow->index = shadow->link_index;
	}
	shadow->state = OUTPUT_OFF;
}

uint64_t walk_peek_region(const struct shadow *shadow)
{
	uint64_t entry = entry_in_memory(shadow);

	if (!(shadow->ctl & CTL_TOPA))
		return shadow->base;
	if (entry & ENTRY_END)
		entry = memory_load(shadow->checker->machine->memory, entry_address(entry));
	return entry_address(entry);
}
