#include "sim/tools/cli/table.h"

#include <inttypes.h>
#include <string.h>

#include "sim/base/util.h"

#define AT(field) offsetof(struct run_stats, field)

static const struct {
	struct report_key key;
	int width;
} columns[] = {
	{ { "wraps", AT(check.rings.wraps), NULL }, 5 },
	{ { "PMIs", AT(cpus.pmis), NULL }, 5 },
	{ { "written", AT(check.bytes.written), NULL }, 9 },
	{ { "delivered", AT(check.bytes.delivered), NULL }, 9 },
	{ { "unread", AT(check.bytes.unread), NULL }, 7 },
	{ { "overwritten", AT(check.bytes.overwritten), NULL }, 11 },
	{ { "dropped", AT(dropped), NULL }, 7 },
	{ { "retired", AT(instructions), NULL }, 9 },
	{ { "decoded", AT(check.decode.instructions), NULL }, 9 },
	{ { "overflows", AT(check.overflows), NULL }, 9 },
};

void table_print_heading(FILE *stream, int name_width)
{
	fprintf(stream, "%-*s result", name_width, "scenario");
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		fprintf(stream, " %*s", columns[i].width, columns[i].key.name);
	fputc('\n', stream);
}

void table_print_row(FILE *stream, int name_width, const struct report *report)
{
	struct error name;

	error_format(&name, "%s", report->name);
	fprintf(stream, "%-*s %-6s", name_width, name.text, report->failed ? "FAIL" : "pass");
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		fprintf(stream, " %*" PRIu64, columns[i].width,
			stats_get(&report->stats, &columns[i].key));
	fputc('\n', stream);
}

void print_failure(FILE *stream, const struct report *report)
{
	for (const char *line = report->failure; *line;) {
		size_t length = strcspn(line, "\n");

		fprintf(stream, "    %.*s\n", (int)length, line);
		line += length + (line[length] != '\0');
	}
}
