/* The picture of a failure: its words, its panels and its last events. */
#include <inttypes.h>
#include <string.h>

#include "sim/tools/view/failure.h"
#include "sim/tools/view/plot.h"
#include "sim/tools/view/svg.h"

#define LINE_HEIGHT  15.0
#define LINE_LENGTH  135
#define TEXT_TOP     74.0
#define SHOWN_EVENTS 10

/* The part of @text that fits on a line. */
static size_t line_length(const char *text)
{
	size_t length = strcspn(text, "\n"), cut = LINE_LENGTH;

	if (length <= LINE_LENGTH)
		return length;
	while (cut > LINE_LENGTH / 2 && text[cut] != ' ')
		cut--;
	/* Not inside a character of several bytes. */
	while (cut > 1 && (text[cut] & 0xc0) == 0x80)
		cut--;
	return cut;
}

/* Returns its height. Without a stream it only measures. */
static double draw_text(FILE *stream, const char *text)
{
	const char *style = "";
	double height = 0;

	for (size_t length; *text; text += length + (text[length] && strchr(" \n", text[length]))) {
		length = line_length(text);
		if (stream)
			svg_text(stream, style, LEFT, TEXT_TOP + height, "%.*s", (int)length, text);
		style = text[length] == '\n' ? "quiet" : style;
		height += LINE_HEIGHT;
	}
	return height;
}

/* Calls, reads and fetches are many, and say little without the lines around them. */
static bool is_telling(const struct log_entry *entry, unsigned cpu)
{
	return entry->cpu == cpu && entry->kind != EVENT_CALL && entry->kind != EVENT_ENTRY_FETCH &&
	       entry->kind != EVENT_PMI_RETURN && entry->kind != EVENT_RECORD &&
	       (entry->kind != EVENT_MSR || entry->values[1] || entry->values[2]);
}

static double draw_events(FILE *stream, const struct failure *failure, double top)
{
	const struct log_entry *shown[SHOWN_EVENTS];
	size_t count = 0;

	for (uint64_t age = 0; count < SHOWN_EVENTS && log_kept(failure->log, age); age++)
		if (is_telling(log_kept(failure->log, age), failure->report->cpu))
			shown[count++] = log_kept(failure->log, age);
	if (stream && count)
		svg_text(stream, "heading", LEFT, top, "The last events on CPU %u, by cycle",
			 failure->report->cpu);
	for (size_t i = 0; stream && i < count; i++) {
		const struct log_entry *entry = shown[count - 1 - i];
		double y = top + LINE_HEIGHT * (double)(i + 1) + 2;

		svg_text(stream, "code right", LEFT + 70, y, "%" PRIu64, entry->cycle);
		svg_text(stream, "code", LEFT + 82, y, "%.125s", log_describe(entry).text);
	}
	return count ? LINE_HEIGHT * (double)count + 48 : 0;
}

void failure_plot_write(FILE *stream, const struct failure *failure)
{
	const struct report *report = failure->report;
	struct story story = story_of(failure);
	bool has_ring = failure->timeline->ledger, compares = story.culprit != POINTER_NONE;
	double y = TEXT_TOP + draw_text(NULL, report->failure) + 22;

	svg_begin(stream, PLOT_WIDTH,
		  (int)(y + has_ring * (CLOSE_UP_HEIGHT + (1 + compares) * RING_MAP_HEIGHT) +
			draw_events(NULL, failure, 0) + FAILED_RUN_HEIGHT));
	svg_text(stream, "title wrong", LEFT, 26, "%s FAILED: %s at cycle %" PRIu64, failure->title,
		 report_rule(report), report->cycle);
	svg_text(stream, "large bold", LEFT, 51, "%s", story.headline.text);
	draw_text(stream, report->failure);
	if (has_ring) {
		draw_close_up(stream, failure, &story, y);
		y += CLOSE_UP_HEIGHT;
		for (int proper = 0; proper <= compares; proper++, y += RING_MAP_HEIGHT)
			draw_ring_map(stream, failure->timeline, &story, proper, y);
	}
	y += draw_events(stream, failure, y);
	plot_failed_run(stream, failure->history, y, report->cycle);
	svg_end(stream);
}
