#include "sim/tools/view/tables.h"

#include <inttypes.h>

#include "sim/base/map.h"
#include "sim/check/scoreboard/tables.h"

#define ALWAYS_SHOWN 8

struct entry_text entry_describe(uint64_t entry)
{
	struct entry_text result = { "" };

	if (entry & ENTRY_END)
		text_append(result.text, sizeof(result.text), "END -> ");
	else
		text_append(result.text, sizeof(result.text), "%s at ",
			    size_text(entry_size(entry)).text);
	text_append(result.text, sizeof(result.text), "0x%" PRIx64 "%s%s", entry_address(entry),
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
static uint64_t dump_table(FILE *stream, const struct device *device, uint64_t table,
			   struct output_pointers at)
{
	uint64_t skipped = 0;

	fprintf(stream, "  table 0x%" PRIx64 "\n", table);
	for (uint64_t index = 0;; index++) {
		uint64_t entry = tables_read(device, table, index).value;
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
			return entry ? entry_address(entry) : table;
	}
}

void tables_dump(FILE *stream, const struct device *device, struct output_pointers at)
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
		table = dump_table(stream, device, table, at);
	map_free(&shown);
}
