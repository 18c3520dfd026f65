#include "sim/tools/view/tables.h"

#include <inttypes.h>

#include "sim/base/map.h"
#include "sim/base/util.h"
#include "sim/hw/msr.h"

#define ALWAYS_SHOWN 8

static uint64_t region_size(uint64_t entry)
{
	return PAGE_BYTES << (entry >> 6 & 0xf);
}

static uint64_t address_of(uint64_t entry)
{
	return entry & ~(PAGE_BYTES - 1);
}

struct entry_text entry_describe(uint64_t entry)
{
	struct entry_text result = { "" };

	if (entry & ENTRY_END)
		text_append(result.text, sizeof(result.text), "END -> ");
	else
		text_append(result.text, sizeof(result.text), "%s at ",
			    size_text(region_size(entry)).text);
	text_append(result.text, sizeof(result.text), "0x%" PRIx64 "%s%s", address_of(entry),
		    entry & ENTRY_INT ? " INT" : "", entry & ENTRY_STOP ? " STOP" : "");
	return result;
}

static void close_run(FILE *stream, uint64_t *skipped)
{
	if (*skipped)
		fprintf(stream, "          ... %" PRIu64 " without markers\n", *skipped);
	*skipped = 0;
}

/* Returns the table that this one links to, or its own address if it just ends. */
static uint64_t dump_table(FILE *stream, const struct memory *memory, uint64_t table,
			   struct output_pointers at)
{
	uint64_t skipped = 0;

	fprintf(stream, "  table 0x%" PRIx64 "\n", table);
	for (uint64_t index = 0;; index++) {
		uint64_t entry = memory_load(memory, table + 8 * index);
		bool current = table == at.base && index == at.index;

		if (entry && !current && index >= ALWAYS_SHOWN &&
		    !(entry & (ENTRY_END | ENTRY_INT | ENTRY_STOP))) {
			skipped++;
			continue;
		}
		close_run(stream, &skipped);
		fprintf(stream, "  %6" PRIu64 "  %s", index,
			entry ? entry_describe(entry).text : "zero: no END closes this table");
		if (current)
			fprintf(stream, "   <- output, at offset 0x%" PRIx64, at.offset);
		fputc('\n', stream);
		if (!entry || entry & ENTRY_END)
			return entry ? address_of(entry) : table;
	}
}

void tables_dump(FILE *stream, const struct memory *memory, struct output_pointers at)
{
	struct map shown = { 0 };

	fprintf(stream, "  RTIT_CTL 0x%" PRIx64 ": tracing is %s\n", at.ctl,
		at.ctl & CTL_TRACE_EN ? "on" : "off");
	if (at.ctl & CTL_TRACE_EN && !(at.ctl & CTL_TOPA)) {
		fprintf(stream,
			"  one range of %s at 0x%" PRIx64 "   <- output, at offset 0x%" PRIx64 "\n",
			size_text((at.index + 1) << 7).text, at.base, at.offset);
		return;
	}
	for (uint64_t table = at.base; !map_get(&shown, table) && map_put(&shown, table, 1);)
		table = dump_table(stream, memory, table, at);
	map_free(&shown);
}

uint64_t tables_distance_to(const struct memory *memory, struct output_pointers at, uint64_t marker,
			    uint64_t limit)
{
	uint64_t passed = 0;

	while (at.ctl & CTL_TOPA && passed <= limit + at.offset) {
		uint64_t entry = memory_load(memory, at.base + 8 * at.index);

		if (entry & ENTRY_END && !at.index)
			break;
		at.index++;
		if (entry & ENTRY_END) {
			at.base = address_of(entry);
			at.index = 0;
			continue;
		}
		passed += region_size(entry);
		if (entry & marker)
			return passed > at.offset ? passed - at.offset : 0;
	}
	return 0;
}
