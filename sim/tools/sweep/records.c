#include "sim/tools/sweep/records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/utf8.h"
#include "sim/tools/scenario/scenario.h"

struct key {
	char text[sizeof("param.") + SCENARIO_MAX_LINE];
};

/* A parameter may have the name of one of the report's own keys. */
static struct key key_of(const struct axis *axis)
{
	bool taken = !strcasecmp(axis->name, "format") || !strcasecmp(axis->name, "scenario") ||
		     !strcasecmp(axis->name, "result");
	struct key key;

	for (size_t i = 0; i < report_key_count; i++)
		taken |= !strcasecmp(axis->name, report_keys[i].name);
	snprintf(key.text, sizeof(key.text), "%s%s", taken ? "param." : "", axis->name);
	return key;
}

/* RFC 4180. An apostrophe keeps a spreadsheet from running the text as a formula. */
static bool write_cell(FILE *stream, const char *text, const char *separator)
{
	char *clean = utf8_clean(text);
	const char *quote, *start;

	if (!clean)
		return false;
	start = clean + strspn(clean, " \t\n");
	quote = strpbrk(clean, ",;\"\t\n") ? "\"" : "";
	fprintf(stream, "%s%s", quote, *start && strchr("=+-@", *start) ? "'" : "");
	for (const char *c = clean; *c; c++)
		fprintf(stream, *c == '"' ? "\"%c" : "%c", *c);
	fprintf(stream, "%s%s", quote, separator);
	free(clean);
	return true;
}

bool sweep_write_csv_header(FILE *stream, const struct space *space)
{
	bool whole = true;

	for (size_t i = 0; i < space->count; i++)
		whole &= write_cell(stream, key_of(&space->axes[i]).text, ",");
	fputs(space_varies(space, "seed") ? "scenario,result," : "scenario,seed,result,", stream);
	for (size_t i = 0; i < report_key_count; i++)
		fprintf(stream, "%s,", report_keys[i].name);
	fputs("failure.rule,failure.text\n", stream);
	return whole;
}

bool sweep_write_csv_row(FILE *stream, const struct space *space, uint64_t point,
			 const struct report *report)
{
	struct error failure;
	bool whole = true;

	for (size_t i = 0; i < space->count; i++)
		whole &= write_cell(stream, space_value(space, point, i), ",");
	whole &= write_cell(stream, report->name, ",");
	if (!space_varies(space, "seed"))
		fprintf(stream, "%" PRIu64 ",", report->seed);
	fputs(report->failed ? "fail," : "pass,", stream);
	for (size_t i = 0; i < report_key_count; i++)
		fprintf(stream, "%" PRIu64 ",", stats_get(&report->stats, &report_keys[i]));
	fprintf(stream, "%s,", report->failed ? report_rule(report) : "");
	error_format(&failure, "%.*s", (int)strcspn(report->failure, "\n"), report->failure);
	return write_cell(stream, failure.text, "\n") && whole;
}

bool sweep_write_json(FILE *stream, const struct space *space, uint64_t point,
		      const struct report *report)
{
	struct report_field fields[MAX_AXES];
	struct key keys[MAX_AXES];
	size_t count = 0;

	for (size_t i = 0; i < space->count; i++) {
		keys[i] = key_of(&space->axes[i]);
		if (strcasecmp(keys[i].text, "seed") != 0)
			fields[count++] =
				(struct report_field){ keys[i].text, space_value(space, point, i) };
	}
	return report_write_json_with(report, fields, count, stream);
}
