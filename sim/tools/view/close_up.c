/* The last transactions before a failure: positions in the ring's stream, over time. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/tools/view/failure.h"
#include "sim/tools/view/plot.h"
#include "sim/tools/view/svg.h"

#define SHOWN_STARTS 3
/* An earlier transaction is left out if it would squeeze the later ones by more than this. */
#define MOST_SQUEEZE 8
#define FAILURE_X    (LEFT + 0.58 * (RIGHT - LEFT))
#define KEY_LEFT     (RIGHT + 84)
#define EVENT_ROWS   3
#define ROW_HEIGHT   13.0
#define HEIGHT	     280.0

struct close_up {
	FILE *stream;
	const struct timeline *timeline;
	const struct story *story;
	const struct point *points[TIMELINE_POINTS]; /* of the ring, newest first */
	size_t count;
	struct range cycles, positions;
	double top;
};

enum line {
	LINE_OUTPUT,
	LINE_HEAD,
	LINE_TAIL,
	LINE_LIMIT,
};

static void gather(struct close_up *panel, uint64_t failure)
{
	const struct timeline *timeline = panel->timeline;
	size_t starts = 0, kept = 0;
	uint64_t span = 0;

	for (uint64_t age = 0; timeline_at(timeline, age) && starts < SHOWN_STARTS; age++) {
		const struct point *point = timeline_at(timeline, age);
		uint64_t back = failure - min_u64(point->cycle, failure);

		if (point->ring != timeline->ledger)
			continue;
		if (kept && back > MOST_SQUEEZE * span) {
			panel->count = kept;
			break;
		}
		panel->points[panel->count++] = point;
		starts += point->kind == POINT_START;
		if (point->kind == POINT_START && point->position != timeline->ring.position) {
			kept = panel->count;
			span = back;
		}
	}
	panel->cycles =
		(struct range){ min_u64(panel->points[panel->count - 1]->cycle, failure), failure };
}

static void include(struct range *range, uint64_t position)
{
	range->low = min_u64(range->low, position);
	range->high = max_u64(range->high, position);
}

static const struct point *last_start(const struct close_up *panel)
{
	for (size_t i = 0; i < panel->count; i++)
		if (panel->points[i]->kind == POINT_START)
			return panel->points[i];
	return NULL;
}

static void choose_positions(struct close_up *panel)
{
	const struct story *story = panel->story;
	const struct point *start = last_start(panel);
	struct range *range = &panel->positions;
	uint64_t margin;

	*range = (struct range){ NEVER, 0 };
	for (size_t i = 0; i < panel->count; i++)
		include(range, panel->points[i]->position);
	if (panel->timeline->ring.head > range->high)
		include(range, min_u64(panel->timeline->ring.head,
				       range->high + 2 * panel->timeline->ring.size));
	if (story->has_place) {
		include(range, story->expected);
		include(range, min_u64(story->found, range->high + 2 * panel->timeline->ring.size));
	}
	if (story->overran && start && start->stop_at)
		include(range, start->stop_at);
	margin = max_u64((range->high - range->low) / 10, 8);
	range->low -= min_u64(range->low, margin);
	range->high += margin;
}

static double x_at(const struct close_up *panel, uint64_t cycle)
{
	struct range cycles = panel->cycles;

	cycle = max_u64(min_u64(cycle, cycles.high), cycles.low);
	return FAILURE_X - (FAILURE_X - LEFT - 12) * (double)(cycles.high - cycle) /
				   (double)max_u64(cycles.high - cycles.low, 1);
}

static bool is_shown(const struct close_up *panel, uint64_t position)
{
	return position >= panel->positions.low && position <= panel->positions.high;
}

static double y_at(const struct close_up *panel, uint64_t position)
{
	struct range range = panel->positions;

	position = max_u64(min_u64(position, range.high), range.low);
	return panel->top +
	       HEIGHT * (double)(range.high - position) / (double)(range.high - range.low);
}

/* The boundaries of regions, where they are far enough apart to tell. */
static void draw_boundaries(const struct close_up *panel)
{
	const struct timeline *timeline = panel->timeline;
	uint64_t size = timeline->ring.size, low = panel->positions.low,
		 span = panel->positions.high - low;
	uint64_t first = timeline_offset(timeline, low);
	double top_label = panel->top + HEIGHT, bottom_label = panel->top;

	for (size_t i = 0; i < timeline->regions.count; i++) {
		const struct region *region = deque_at(&timeline->regions, i);
		double gap = HEIGHT * (double)region->size / (double)span;

		for (uint64_t at = low + (region->offset + size - first) % size;
		     (gap >= 4 || (!region->offset && span / size < 20)) && is_shown(panel, at);
		     at += size) {
			double y = y_at(panel, at);

			svg_line(panel->stream, "grid", LEFT, y, RIGHT, y);
			if (gap < 14 && region->offset)
				continue;
			top_label = fmin(top_label, y);
			bottom_label = fmax(bottom_label, y);
			svg_text(panel->stream, "small right", LEFT - 5, y + 4, "%" PRIu64, at);
			svg_text(panel->stream, "small quiet", RIGHT + 4, y + 4, "0x%" PRIx64,
				 region->offset);
		}
	}
	if (top_label <= bottom_label)
		svg_text(panel->stream, "small quiet", RIGHT + 4, panel->top - 8,
			 "A region starts at offset");
	if (top_label > panel->top + HEIGHT / 3)
		svg_text(panel->stream, "small right", LEFT - 5, panel->top + 9, "%" PRIu64,
			 low + span);
	if (bottom_label < panel->top + 2 * HEIGHT / 3)
		svg_text(panel->stream, "small right", LEFT - 5, panel->top + HEIGHT, "%" PRIu64,
			 low);
}

static uint64_t value_of(const struct close_up *panel, const struct point *point, enum line line)
{
	return line == LINE_OUTPUT ? point->position
	       : line == LINE_HEAD
		       ? point->head
		       : point->consumed + (line == LINE_LIMIT ? panel->timeline->ring.size : 0);
}

/* Output moves through every position between two points; the others jump. */
static bool draw_line(const struct close_up *panel, const char *style, enum line line)
{
	struct pen pen = pen_begin(panel->stream, style);
	bool drawn = false;

	for (size_t i = panel->count; i-- > 0;) {
		uint64_t value = value_of(panel, panel->points[i], line);
		double x = x_at(panel, panel->points[i]->cycle);

		if (line != LINE_OUTPUT && pen.down)
			pen_to(&pen, x, pen.drawn_y);
		if (is_shown(panel, value))
			pen_to(&pen, x, y_at(panel, value));
		else
			pen_lift(&pen);
		drawn |= is_shown(panel, value);
	}
	pen_end(&pen);
	return drawn;
}

/* Each holds from a start to the next. */
static bool draw_marker(const struct close_up *panel, const char *style, bool stop)
{
	double until = FAILURE_X;
	bool drawn = false;

	for (size_t i = 0; i < panel->count; i++) {
		const struct point *point = panel->points[i];
		uint64_t at = stop ? point->stop_at : point->int_at;
		double x = x_at(panel, point->cycle);

		if (point->kind != POINT_START)
			continue;
		if (at && is_shown(panel, at) && (stop || at != point->stop_at)) {
			svg_line(panel->stream, style, x, y_at(panel, at), until, y_at(panel, at));
			drawn = true;
		}
		until = x;
	}
	return drawn;
}

static struct error name_point(const struct point *point)
{
	static const char *const names[] = {
		[POINT_PLAIN] = "",  [POINT_START] = "start",		[POINT_END] = "",
		[POINT_PMI] = "PMI", [POINT_STOP] = "output hits STOP", [POINT_RECORD] = ""
	};
	struct error name;

	error_format(&name, "%s", point->read ? "read" : names[point->kind]);
	if (point->kind == POINT_RECORD)
		error_format(&name, "record: %" PRIu64 " bytes%s", point->record_size,
			     point->truncated ? ", TRUNCATED" : "");
	return name;
}

/* Above the panel, the newest first, each in the first row that has space for it. */
static void draw_events(const struct close_up *panel)
{
	double taken_from[EVENT_ROWS] = { PLOT_WIDTH, PLOT_WIDTH, PLOT_WIDTH };

	for (size_t i = 0; i < panel->count; i++) {
		const struct point *point = panel->points[i];
		struct error name = name_point(point);
		double x = x_at(panel, point->cycle), y;
		bool blamed = point->kind == POINT_RECORD &&
			      panel->story->culprit == POINTER_HEAD &&
			      point->cycle == panel->cycles.high;
		size_t row = 0;

		while (row < EVENT_ROWS &&
		       x + 8 + 6.2 * (double)strlen(name.text) > taken_from[row])
			row++;
		if (!*name.text || row == EVENT_ROWS)
			continue;
		taken_from[row] = x;
		y = panel->top - 4 - ROW_HEIGHT * (double)row;
		svg_line(panel->stream, "thin", x, y - 9, x, panel->top + HEIGHT);
		svg_text(panel->stream, blamed ? "small bold wrong" : "small", x + 3, y, "%s",
			 name.text);
	}
}

static void draw_callout(const struct close_up *panel, const char *style, double y,
			 const char *text)
{
	svg_text(panel->stream, style, FAILURE_X + 16, y + 4, "%s", text);
}

static void draw_verdict(const struct close_up *panel)
{
	static const char *const names[] = { "output", "head", "tail", "position" };
	const struct story *story = panel->story;
	const struct point *start = last_start(panel);
	double found = y_at(panel, story->found), expected = y_at(panel, story->expected);
	double sign = story->found < story->expected ? 1 : -1, gap = sign * (found - expected);
	double spread = gap < 34 ? (34 - gap) / 2 : 0;
	struct error text;

	svg_line(panel->stream, "wrong-line", FAILURE_X, expected, FAILURE_X, found);
	svg_circle(panel->stream, "wrong", FAILURE_X, found, 5.5);
	draw_callout(panel, "bold wrong halo", (found + expected) / 2, story->damage.text);
	if (story->culprit == POINTER_NONE)
		return;
	svg_circle(panel->stream, "proper-line", FAILURE_X, expected, 8);
	error_format(&text, "%s is at %" PRIu64, names[story->culprit], story->found);
	draw_callout(panel, "wrong halo", found + sign * spread, text.text);
	error_format(&text, "%s should %s %" PRIu64, names[story->culprit],
		     story->overran ? "halt by" : "be at", story->expected);
	draw_callout(panel, "bold proper halo", expected - sign * spread, text.text);
	if (!story->overran || !start || start->stop_at <= story->found ||
	    y_at(panel, start->stop_at) > found - 2 * ROW_HEIGHT - spread)
		return;
	error_format(&text, "STOP was set here, at %" PRIu64, start->stop_at);
	draw_callout(panel, "bold wrong halo", y_at(panel, start->stop_at), text.text);
}

static void draw_time_axis(const struct close_up *panel)
{
	uint64_t step = svg_tick_step(panel->cycles.high - panel->cycles.low, 4);
	double bottom = panel->top + HEIGHT;

	for (uint64_t cycle = (panel->cycles.low + step - 1) / step * step;
	     cycle < panel->cycles.high && x_at(panel, cycle) < FAILURE_X - 50; cycle += step) {
		svg_line(panel->stream, "frame", x_at(panel, cycle), bottom, x_at(panel, cycle),
			 bottom + 4);
		svg_text(panel->stream, "middle", x_at(panel, cycle), bottom + 17, "%" PRIu64,
			 cycle);
	}
	svg_text(panel->stream, "bold wrong", FAILURE_X - 4, bottom + 17,
		 "failure, at cycle %" PRIu64, panel->cycles.high);
}

static void add_key(const struct close_up *panel, double *y, const char *style, const char *text)
{
	svg_line(panel->stream, style, KEY_LEFT, *y, KEY_LEFT + 22, *y);
	svg_text(panel->stream, "", KEY_LEFT + 29, *y + 4, "%s", text);
	*y += 22;
}

void draw_close_up(FILE *stream, const struct failure *failure, const struct story *story,
		   double top)
{
	struct close_up panel = { .stream = stream,
				  .timeline = failure->timeline,
				  .story = story,
				  .top = top + 12 + EVENT_ROWS * ROW_HEIGHT };
	bool snapshot = failure->timeline->ring.snapshot;
	double y = panel.top + 8;

	gather(&panel, failure->report->cycle);
	choose_positions(&panel);
	svg_text(
		stream, "heading", LEFT, top,
		"Up to the failure: positions in the ring's stream, which go on counting past a wrap");
	svg_rect(stream, "window", FAILURE_X, panel.top, RIGHT - FAILURE_X, HEIGHT);
	draw_boundaries(&panel);
	draw_events(&panel);
	if (!snapshot && draw_line(&panel, "limit", LINE_LIMIT))
		add_key(&panel, &y, "limit", "Tail + size: the limit");
	if (draw_marker(&panel, "stop", true))
		add_key(&panel, &y, "stop", "STOP: halts output");
	if (draw_marker(&panel, "int", false))
		add_key(&panel, &y, "int", "INT: raises a PMI");
	if (draw_line(&panel, "tail", LINE_TAIL))
		add_key(&panel, &y, "tail", "Tail: has been read");
	if (!snapshot && draw_line(&panel, "head", LINE_HEAD))
		add_key(&panel, &y, "head", "Head: is published");
	draw_line(&panel, "position", LINE_OUTPUT);
	add_key(&panel, &y, "position", "Output: is written");
	svg_rect(stream, "frame", LEFT, panel.top, RIGHT - LEFT, HEIGHT);
	if (story->has_place)
		draw_verdict(&panel);
	else
		svg_line(stream, "wrong-line", FAILURE_X, panel.top, FAILURE_X, panel.top + HEIGHT);
	draw_time_axis(&panel);
}
