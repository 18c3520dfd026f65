/* Edits to tables in use, which the hardware passes over in silence (TOPA-15). */
#include <inttypes.h>

#include "sim/check/scoreboard/internal.h"

/* Each enable reads this many entries at most, since a table may have 2^25. */
#define WATCHED_ENTRIES 8192

bool table_edits_watch(struct scoreboard *sb)
{
	struct deque *reachable = &sb->reachable;
	struct table_entry at = tables_read(sb->device, sb->base, sb->index);
	bool past_stop = false;

	deque_drop(reachable, reachable->count);
	sb->reachable_before_stop = 0;
	/* Under the perf core an enable follows every PMI, and an edit is judged by its effect. */
	if (!(sb->ctl & CTL_TOPA) || (sb->ring && !sb->ring->declared))
		return false;
	if (at.hidden)
		scoreboard_report(sb, NOTE, RULE_TABLE_EDITED,
				  "the checker cannot read the table at %#" PRIx64
				  " through its host, so it sees neither edits nor the ring",
				  at.table);
	while (reachable->count < WATCHED_ENTRIES) {
		if (!deque_append(reachable, &at, 1)) {
			checker_out_of_memory(sb->checker);
			break;
		}
		sb->reachable_before_stop += !past_stop;
		past_stop |= (at.value & ENTRY_STOP) != 0;
		if (!at.value || (past_stop && !sb->found.in_use))
			return false;
		at = tables_next(sb->device, at);
		if (at.table == sb->base && at.index == sb->index)
			return true;
	}
	return false;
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

void table_edits_inspect(struct scoreboard *sb)
{
	for (size_t i = 0; scoreboard_is_writing(sb) && i < sb->reachable_before_stop; i++) {
		struct table_entry *entry = deque_at(&sb->reachable, i);
		uint64_t now = tables_read(sb->device, entry->table, entry->index).value;

		if (now == entry->value)
			continue;
		scoreboard_report(
			sb, MISUSE, RULE_TABLE_EDITED,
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
	for (unsigned i = 0; i < checker->sim->device_count; i++)
		table_edits_inspect(&checker->scoreboards[i]);
}
