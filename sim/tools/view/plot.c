#include "sim/tools/view/plot.h"

#include <inttypes.h>

#include "sim/base/util.h"
#include "sim/tools/view/svg.h"

#define HEIGHT	     690
#define LINE_HEIGHT  15.0
#define SMALL_HEIGHT 44.0

/* A stretch of the picture, and the columns that run across it. */
struct panel {
	FILE *stream;
	const struct series *series;
	double top, height;
};

#define FIELD(name) offsetof(struct column, name)

static uint64_t value_at(const struct panel *panel, size_t index, size_t field)
{
	return *(const uint64_t *)((const char *)&panel->series->columns[index] + field);
}

static double x_at(const struct panel *panel, double columns)
{
	return LEFT + (RIGHT - LEFT) * columns / (double)panel->series->count;
}

static double y_at(const struct panel *panel, uint64_t value, uint64_t full)
{
	return panel->top + panel->height * (1 - (double)min_u64(value, full) / (double)full);
}

static void draw_frame(const struct panel *panel, const char *heading, const char *top_label)
{
	svg_text(panel->stream, "heading", LEFT, panel->top - 7, "%s", heading);
	svg_rect(panel->stream, "frame", LEFT, panel->top, RIGHT - LEFT, panel->height);
	if (!top_label)
		return;
	svg_text(panel->stream, "right", LEFT - 6, panel->top + 9, "%s", top_label);
	svg_text(panel->stream, "right", LEFT - 6, panel->top + panel->height, "0");
}

static void draw_time_axis(const struct panel *panel)
{
	static const char *const units[] = { "", " k", " M", " G", " T" };
	uint64_t span = panel->series->count * panel->series->cycles_each, scale = 1;
	uint64_t step = svg_tick_step(span, 8);
	double bottom = panel->top + panel->height;
	size_t unit = 0;

	for (; step / scale >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		scale *= 1000;
	for (uint64_t cycle = 0; cycle <= span; cycle += step) {
		double x = x_at(panel, (double)cycle / (double)panel->series->cycles_each);

		svg_line(panel->stream, "frame", x, bottom, x, bottom + 4);
		svg_text(panel->stream, "middle", x, bottom + 17, "%" PRIu64 "%s", cycle / scale,
			 cycle ? units[unit] : "");
	}
	svg_text(panel->stream, "quiet", KEY + 10, bottom + 17, "%s",
		 panel->series->origin ? "cycles since tracing began" : "cycles");
}

/* The ring */

/* The end of a lap is drawn at the top, and only the next byte at the bottom. */
static uint64_t lap_of(uint64_t position, uint64_t size)
{
	return position ? (position - 1) / size : 0;
}

static double ring_y(const struct panel *panel, uint64_t position, uint64_t size)
{
	return y_at(panel, position - lap_of(position, size) * size, size);
}

/* Shades what is unread of one lap, between the tail and the write position. */
static void shade_lap(const struct panel *panel, uint64_t lap, uint64_t size)
{
	struct pen pen = pen_begin(panel->stream, "unread");
	size_t count = panel->series->count;

	for (size_t step = 0; step < 2 * count; step++) {
		size_t i = step < count ? step : 2 * count - 1 - step;
		uint64_t edge =
			value_at(panel, i, step < count ? FIELD(position) : FIELD(consumed));

		pen_to(&pen, x_at(panel, (double)i + 1),
		       y_at(panel, edge - min_u64(edge, lap * size), size));
	}
	pen_end(&pen);
}

/* A marker jumps from place to place; the others move through every offset between. */
static void draw_offsets(const struct panel *panel, const char *style, size_t field, uint64_t size,
			 bool marker)
{
	struct pen pen = pen_begin(panel->stream, style);
	uint64_t before = 0;

	for (size_t i = 0; i < panel->series->count; i++) {
		/* The tail is the next byte to read, so the end of a lap puts it at the bottom. */
		uint64_t position = value_at(panel, i, field) + (field == FIELD(consumed));

		if (marker ? position != before : lap_of(position, size) != lap_of(before, size))
			pen_lift(&pen);
		if (position || !marker)
			pen_to(&pen, x_at(panel, (double)i + 1), ring_y(panel, position, size));
		before = position;
	}
	pen_end(&pen);
}

static void mark_wraps(const struct panel *panel, uint64_t size)
{
	for (size_t i = 1; i < panel->series->count; i++) {
		double x = x_at(panel, (double)i + 0.5);

		if (lap_of(value_at(panel, i, FIELD(position)), size) ==
		    lap_of(value_at(panel, i - 1, FIELD(position)), size))
			continue;
		svg_line(panel->stream, "wrap", x, panel->top, x, panel->top + panel->height);
		svg_text(panel->stream, "right", x - 4, panel->top + panel->height - 5, "wrap");
	}
}

static void draw_ring_key(const struct panel *panel, bool snapshot)
{
	static const char *const rows[][3] = {
		{ "position", "Hardware writes here", "and wraps from the end to 0" },
		{ "unread", "Written, not read yet", NULL },
		{ "tail", "Tail: read up to here", NULL },
		{ "head", "Head: published by the driver", NULL },
		{ "int", "INT marker: on reaching it,", "hardware interrupts the driver" },
		{ "stop", "STOP marker: hardware halts", "here, short of unread data" },
	};
	double y = panel->top + 8;

	for (size_t i = 0; i < (snapshot ? 3 : COUNT_OF(rows)); i++) {
		if (i == 1)
			svg_rect(panel->stream, rows[i][0], KEY, y - 5, 22, 10);
		else
			svg_line(panel->stream, rows[i][0], KEY, y, KEY + 22, y);
		svg_text(panel->stream, "", KEY + 29, y + 4, "%s", rows[i][1]);
		if (rows[i][2])
			svg_text(panel->stream, "", KEY + 29, (y += LINE_HEIGHT) + 4, "%s",
				 rows[i][2]);
		y += LINE_HEIGHT + 10;
	}
}

static void draw_ring(const struct panel *panel, const struct history *history)
{
	const struct series *series = panel->series;
	uint64_t size = history->ring.size;

	if (!size) {
		draw_frame(panel, "Offset in the ring", NULL);
		svg_text(panel->stream, "middle quiet", (LEFT + RIGHT) / 2,
			 panel->top + panel->height / 2, "No ring was opened.");
		return;
	}
	for (uint64_t lap = 0;
	     lap <= min_u64(series->columns[series->count - 1].position / size, CLOSE_UP_LAPS + 1);
	     lap++)
		shade_lap(panel, lap, size);
	draw_frame(panel,
		   series == &history->whole ? "Offset in the ring"
					     : "Offset in the ring: the first laps",
		   size_text(size).text);
	mark_wraps(panel, size);
	draw_offsets(panel, "tail", FIELD(consumed), size, false);
	if (!history->ring.snapshot) {
		draw_offsets(panel, "head", FIELD(head), size, false);
		draw_offsets(panel, "int", FIELD(int_at), size, true);
		draw_offsets(panel, "stop", FIELD(stop_at), size, true);
	}
	draw_offsets(panel, "position", FIELD(position), size, false);
	draw_ring_key(panel, history->ring.snapshot);
	draw_time_axis(panel);
}

/* The whole run */

static uint64_t peak_of(const struct panel *panel, size_t field)
{
	uint64_t peak = 0;

	for (size_t i = 0; i < panel->series->count; i++)
		peak = max_u64(peak, value_at(panel, i, field));
	return peak;
}

static void draw_level(const struct panel *panel, const char *heading, size_t field, uint64_t full)
{
	struct pen pen = pen_begin(panel->stream, "level");

	pen_to(&pen, LEFT, panel->top + panel->height);
	for (size_t i = 0; full && i < panel->series->count; i++)
		pen_to(&pen, x_at(panel, (double)i + 0.5),
		       y_at(panel, value_at(panel, i, field), full));
	pen_to(&pen, RIGHT, panel->top + panel->height);
	pen_end(&pen);
	draw_frame(panel, heading, full ? size_text(full).text : NULL);
	svg_text(panel->stream, "", KEY, panel->top + 12, "At most %" PRIu64 " bytes",
		 peak_of(panel, field));
}

static void draw_pmis(const struct panel *panel, uint64_t count)
{
	uint64_t peak = peak_of(panel, FIELD(pmi_latency_peak));
	struct pen pen = pen_begin(panel->stream, "pmi");
	double bottom = panel->top + panel->height;

	for (size_t i = 0; i < panel->series->count; i++) {
		const struct column *column = &panel->series->columns[i];
		double x = x_at(panel, (double)i + 0.5),
		       y = y_at(panel, column->pmi_latency_peak, max_u64(peak, 1));

		if (!column->has_pmi)
			continue;
		pen_to(&pen, x, bottom);
		pen_to(&pen, x, y < bottom - 3 ? y : bottom - 3);
		pen_lift(&pen);
	}
	pen_end(&pen);
	draw_frame(panel, "Interrupts (PMIs), and the cycles that each took to arrive",
		   count ? size_text(peak).text : NULL);
	svg_text(panel->stream, "", KEY, panel->top + 12, "%" PRIu64 " in all", count);
}

static void draw_loss(const struct panel *panel, enum loss loss, const char *style, double y)
{
	const struct series *series = panel->series;

	for (size_t first = 0, end; first < series->count; first = end + 1) {
		for (end = first; end < series->count && series->columns[end].losses >> loss & 1;)
			end++;
		if (end > first)
			svg_rect(panel->stream, style, x_at(panel, (double)first) - 0.5, y,
				 x_at(panel, (double)end) - x_at(panel, (double)first) + 1,
				 LINE_HEIGHT - 4);
	}
}

static void draw_losses(const struct panel *panel, const struct history *history, bool failed)
{
	const struct check_stats *totals = &history->totals;
	const struct {
		const char *style, *cause, *unit;
		uint64_t total;
	} rows[LOSS_KINDS] = {
		[LOSS_STOP] = { "full", "Ring full (STOP)", "times", history->stops },
		[LOSS_OFF] = { "off", "Tracing off", "bytes", totals->bytes.dropped[DROP_OFF] },
		[LOSS_ERROR] = { "error", "Bad table", "bytes", totals->bytes.dropped[DROP_ERROR] },
		[LOSS_OVERFLOW] = { "overflow", "Encoder overflow", "times", totals->overflows },
		[LOSS_OVERWRITTEN] = { "overwritten", "Overwritten", "bytes",
				       totals->bytes.overwritten },
		[LOSS_RECORDS] = { "records", "Data ring full", "records", totals->rings.lost },
	};
	unsigned seen = 0;

	for (size_t i = 0; i < panel->series->count; i++)
		seen |= panel->series->columns[i].losses;
	draw_frame(panel, "Losses, by cause", NULL);
	if (!seen)
		svg_text(panel->stream, "middle quiet", (LEFT + RIGHT) / 2,
			 panel->top + panel->height / 2 + 4,
			 failed ? "No loss of these kinds was counted before the failure."
				: "Nothing was lost.");
	for (enum loss loss = 0; loss < LOSS_KINDS; loss++) {
		double y = panel->top + 2 + LINE_HEIGHT * (double)loss;

		draw_loss(panel, loss, rows[loss].style, y);
		svg_rect(panel->stream, rows[loss].style, KEY, y, 11, LINE_HEIGHT - 4);
		svg_text(panel->stream, rows[loss].total ? "" : "quiet", KEY + 17, y + 10,
			 "%s: %" PRIu64 " %s", rows[loss].cause, rows[loss].total, rows[loss].unit);
	}
	draw_time_axis(panel);
}

static void draw_whole_run(struct panel panel, const struct history *history, bool failed)
{
	panel.top += SMALL_HEIGHT + 36;
	draw_pmis(&panel, history->pmis);
	panel.top += SMALL_HEIGHT + 36;
	draw_level(&panel, "Bytes waiting in the FIFO", FIELD(fifo_peak), history->fifo_depth);
	panel.top += SMALL_HEIGHT + 36;
	panel.height = LINE_HEIGHT * (double)LOSS_KINDS;
	draw_losses(&panel, history, failed);
}

void plot_failed_run(FILE *stream, const struct history *history, double top, uint64_t cycle)
{
	const struct series *whole = &history->whole;
	struct panel panel = { stream, whole, top, SMALL_HEIGHT };
	double x = x_at(&panel, (double)(cycle - min_u64(cycle, whole->origin)) /
					(double)whole->cycles_each);

	draw_level(&panel, "The whole run, with the failure in red: unread bytes in the ring",
		   FIELD(unread_peak), history->ring.size);
	svg_line(stream, "wrong-line", x, top, x, top + SMALL_HEIGHT);
	draw_whole_run(panel, history, true);
}

void plot_write(FILE *stream, const struct history *history, const char *title)
{
	const struct series *whole = &history->whole, *close_up = &history->close_up;
	struct panel panel = { stream, close_up->count ? close_up : whole, 62, 210 };

	svg_begin(stream, PLOT_WIDTH, HEIGHT);
	svg_text(stream, "title", LEFT, 26, "%s", title);
	draw_ring(&panel, history);

	panel = (struct panel){ stream, whole, 328, SMALL_HEIGHT };
	draw_level(&panel,
		   close_up->count
			   ? "The whole run, with those laps shaded: unread bytes in the ring"
			   : "Unread bytes in the ring",
		   FIELD(unread_peak), history->ring.size);
	if (close_up->count)
		svg_rect(stream, "window", LEFT, panel.top,
			 x_at(&panel, (double)(close_up->count * close_up->cycles_each) /
					      (double)whole->cycles_each) -
				 LEFT,
			 panel.height);
	draw_whole_run(panel, history, false);
	svg_end(stream);
}
