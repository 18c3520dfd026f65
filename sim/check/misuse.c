/* Slips of a driver that the hardware passes over in silence. */
#include <inttypes.h>

#include "sim/check/internal.h"

/* Each enable reads this many entries at most, since a table may have 2^25. */
#define WATCHED_ENTRIES 8192

void misuse_watch_tables(struct shadow *shadow)
{
	struct deque *reachable = &shadow->reachable;
	struct table_entry at = { .table = shadow->base, .index = shadow->index };

	deque_drop(reachable, reachable->count);
	/* Under the perf core an enable follows every PMI, and an edit is judged by its effect. */
	if (!(shadow->ctl & CTL_TOPA) || (shadow->ring && !shadow->ring->declared))
		return;
	do {
		at.value = memory_load(shadow->checker->machine->memory, at.table + 8 * at.index);
		if (!deque_append(reachable, &at, 1))
			check_out_of_memory(shadow->checker);
		if (!at.value || at.value & ENTRY_STOP)
			return;
		at.table = at.value & ENTRY_END ? entry_address(at.value) : at.table;
		at.index = at.value & ENTRY_END ? 0 : at.index + 1;
	} while (reachable->count < WATCHED_ENTRIES &&
		 (at.table != shadow->base || at.index != shadow->index));
}

static struct error changed_fields(uint64_t changed)
{
	static const struct {
		const char *name;
		uint64_t mask;
	} fields[] = {
		{ "END", ENTRY_END },	    { "INT", ENTRY_INT },
		{ "STOP", ENTRY_STOP },	    { "Size", ENTRY_SIZE(15) },
		{ "address", -PAGE_BYTES }, { "reserved bits", ENTRY_RESERVED },
	};
	struct error list = { "" };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (changed & fields[i].mask)
			text_append(list.text, sizeof(list.text), "%s%s", list.text[0] ? ", " : "",
				    fields[i].name);
	return list;
}

void misuse_inspect_tables(struct shadow *shadow)
{
	for (size_t i = 0; shadow_is_writing(shadow) && i < shadow->reachable.count; i++) {
		struct table_entry *entry = deque_at(&shadow->reachable, i);
		uint64_t now = memory_load(shadow->checker->machine->memory,
					   entry->table + 8 * entry->index);

		if (now == entry->value)
			continue;
		check_misuse(
			shadow, RULE_TABLE_EDITED,
			"entry %" PRIu64 " of the table at %#" PRIx64 " was changed from %#" PRIx64
			" to %#" PRIx64
			" (%s) while TraceEn was set; the hardware may see that late or never (TOPA-15)",
			entry->index, entry->table, entry->value, now,
			changed_fields(now ^ entry->value).text);
		entry->value = now;
	}
}

void checker_inspect_tables(struct checker *checker)
{
	for (unsigned i = 0; i < checker->machine->cpu_count; i++)
		misuse_inspect_tables(&checker->shadows[i]);
}

bool checker_sees_tracing(const struct checker *checker)
{
	for (unsigned i = 0; i < checker->machine->cpu_count; i++)
		if (checker->shadows[i].ctl & CTL_TRACE_EN)
			return true;
	return false;
}

/* A handler that is still running has yet to unmask, and software may mask on purpose. */
void misuse_pmi_requested(void *context)
{
	const struct shadow *shadow = context;

	if (!(shadow->cpu->lvt.entry & LVT_MASKED) || shadow->cpu->in_pmi ||
	    shadow->lvt_wanted_masked)
		return;
	check_misuse(shadow, RULE_LVT_MASKED,
		     "a PMI was lost, because the LVT entry %s: clear bit 16 of MSR 0x834 (PMC-16)",
		     shadow->lvt_written ? "has been left masked since the last PMI was taken"
					 : "has been masked since reset");
}
