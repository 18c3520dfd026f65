/* The ring at a failure, from its first byte to its last. */
#include <inttypes.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/tools/view/failure.h"
#include "sim/tools/view/plot.h"
#include "sim/tools/view/svg.h"

#define MAP_RIGHT   (PLOT_WIDTH - LEFT)
#define BAR_HEIGHT  30.0
#define ROW_HEIGHT  14.0
#define LEAST_WIDTH 5.0 /* so that a few bytes show */

struct map_panel {
	FILE *stream;
	const struct timeline *timeline;
	uint64_t size;
	double top; /* of the bar */
};

static double x_at(const struct map_panel *panel, uint64_t offset)
{
	return LEFT + (MAP_RIGHT - LEFT) * (double)offset / (double)panel->size;
}

/* Positions from @start up to @end, in two pieces where they wrap. */
static void shade(const struct map_panel *panel, const char *style, uint64_t start, uint64_t end,
		  double least)
{
	uint64_t offset = timeline_offset(panel->timeline, start);

	for (uint64_t left = min_u64(end - min_u64(start, end), panel->size); left; offset = 0) {
		uint64_t run = min_u64(left, panel->size - offset);
		double width = x_at(panel, run) - LEFT;

		svg_rect(panel->stream, style, x_at(panel, offset), panel->top,
			 width < least ? least : width, BAR_HEIGHT);
		left -= run;
	}
}

/* To the right of @x, or to its left where it would not fit. */
static void label(const struct map_panel *panel, const char *style, double x, double y,
		  const char *text)
{
	bool fits = x + CHARACTER_WIDTH * 1.15 * (double)strlen(text) < PLOT_WIDTH - 10;
	struct error classes;

	error_format(&classes, "%s%s", style, fits ? "" : " right");
	svg_text(panel->stream, classes.text, x + (fits ? 4 : -4), y, "%s", text);
}

static void draw_regions(const struct map_panel *panel, const struct story *story, bool proper)
{
	const struct timeline *timeline = panel->timeline;
	bool moves_stop = proper && story->overran;

	for (size_t i = 0; i < timeline->regions.count; i++) {
		const struct region *region = deque_at(&timeline->regions, i);
		double left = x_at(panel, region->offset),
		       right = x_at(panel, region->offset + region->size);
		bool stop = moves_stop
				    ? story->proper_stop &&
					      (region->offset + region->size) % panel->size ==
						      timeline_offset(timeline, story->proper_stop)
				    : region->has_stop;

		if (right - left >= LEAST_WIDTH)
			svg_line(panel->stream, "boundary", left, panel->top - 12, left,
				 panel->top + BAR_HEIGHT);
		if (right - left >= 130)
			svg_text(panel->stream, "small quiet", left + 4, panel->top - 4,
				 "%s at 0x%" PRIx64, size_text(region->size).text, region->offset);
		if (stop) {
			svg_line(panel->stream, "threshold", right, panel->top - 14, right,
				 panel->top + BAR_HEIGHT);
			svg_text(panel->stream,
				 !story->overran ? "right bold"
				 : proper	 ? "right bold proper"
						 : "right bold wrong",
				 right - 4, panel->top - 4, "STOP");
		} else if (region->has_int && !moves_stop && right - left >= 1) {
			svg_text(panel->stream, "right small", right - 4, panel->top - 4, "INT");
		}
	}
	svg_rect(panel->stream, "frame", LEFT, panel->top, MAP_RIGHT - LEFT, BAR_HEIGHT);
}

/* Each has a row of its own, as several often stand at one offset. */
static void draw_pointer(const struct map_panel *panel, enum pointer pointer, uint64_t position,
			 const char *style)
{
	static const char *const names[] = { "output", "head", "tail" };
	uint64_t offset = timeline_offset(panel->timeline, position);
	double x = x_at(panel, offset),
	       y = panel->top + BAR_HEIGHT + ROW_HEIGHT * (1 + (double)pointer);
	struct error text;

	error_format(&text, "%s: offset 0x%" PRIx64 ", position %" PRIu64, names[pointer], offset,
		     position);
	svg_line(panel->stream, "boundary", x, panel->top + BAR_HEIGHT, x, y + 2);
	label(panel, style, x, y, text.text);
}

static void draw_damage(const struct map_panel *panel, const struct story *story)
{
	uint64_t start = min_u64(story->expected, story->found);
	uint64_t end = max_u64(max_u64(story->expected, story->found), start + 1);
	uint64_t offset = timeline_offset(panel->timeline, start);
	double x = x_at(panel, offset);
	double width = x_at(panel, min_u64(end - start, panel->size - offset)) - LEFT;
	bool inside = width > CHARACTER_WIDTH * 1.2 * (double)strlen(story->damage.text);

	shade(panel, "wrong", start, end, LEAST_WIDTH);
	label(panel, inside ? "bold light" : "bold wrong halo",
	      inside ? x : x + (width < LEAST_WIDTH ? LEAST_WIDTH : width),
	      panel->top + BAR_HEIGHT / 2 + 4, story->damage.text);
}

static void draw_key(const struct map_panel *panel, double y)
{
	static const char *const rows[][2] = { { "published", "Published, not read yet" },
					       { "unread", "Written, not published yet" },
					       { "frame", "Free" } };

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		double x = LEFT + 210 * (double)i;

		svg_rect(panel->stream, rows[i][0], x, y - 9, 22, 10);
		svg_text(panel->stream, "small quiet", x + 28, y, "%s", rows[i][1]);
	}
}

void draw_ring_map(FILE *stream, const struct timeline *timeline, const struct story *story,
		   bool as_it_should_be, double top)
{
	const struct ring_sample *ring = &timeline->ring;
	struct map_panel panel = { stream, timeline, ring->size, top + 26 };
	uint64_t at[] = { ring->position, ring->head, ring->consumed };
	const char *style = as_it_should_be ? "bold proper halo" : "bold wrong halo";
	bool is_last = as_it_should_be || story->culprit == POINTER_NONE;

	if (story->culprit != POINTER_NONE)
		at[story->culprit] = as_it_should_be ? story->expected : story->found;
	if (as_it_should_be && story->proper_stop)
		at[POINTER_OUTPUT] = story->proper_stop;
	if (as_it_should_be)
		svg_text(stream, "heading proper", LEFT, top, "What should have happened: %s",
			 story->should_have.text);
	else if (story->has_place)
		svg_text(stream, "heading wrong", LEFT, top, "What happened in the %s ring: %s",
			 size_text(ring->size).text, story->happened.text);
	else
		svg_text(stream, "heading", LEFT, top, "The %s ring at the failure",
			 size_text(ring->size).text);
	shade(&panel, "unread", ring->consumed,
	      as_it_should_be ? at[POINTER_OUTPUT] : ring->position, 1);
	if (!ring->snapshot)
		shade(&panel, "published", ring->consumed, at[POINTER_HEAD], 1);
	draw_regions(&panel, story, as_it_should_be);
	if (story->has_place && !as_it_should_be)
		draw_damage(&panel, story);
	for (enum pointer pointer = POINTER_NONE; pointer-- > 0;)
		draw_pointer(&panel, pointer, at[pointer],
			     pointer == story->culprit ? style : "halo");
	if (is_last)
		draw_key(&panel, panel.top + BAR_HEIGHT + 4 * ROW_HEIGHT + 6);
}
