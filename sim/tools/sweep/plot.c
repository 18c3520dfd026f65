/* A sweep as an SVG picture: a strip of bars along the first axis, for each row. */
#include <inttypes.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/tools/sweep/losses.h"
#include "sim/tools/view/svg.h"

#define STRIP_WIDTH   720.0
#define TOP	      64.0
#define GAP	      4.0
#define LINE_HEIGHT   17.0
#define LONGEST_LABEL 48

struct layout {
	FILE *stream;
	const struct loss_map *map;
	uint64_t rows, columns, peaks[LOSS_KIND_COUNT];
	double left, right_margin, cell, height;
	bool has_failure, has_gap;
};

static const struct run_loss *loss_at(const struct layout *layout, uint64_t row, uint64_t column)
{
	return &layout->map->losses[loss_map_point(layout->map, row, column)];
}

static double width_of(const char *text)
{
	return CHARACTER_WIDTH * (double)strlen(text);
}

static struct layout lay_out(const struct loss_map *map, FILE *stream)
{
	struct layout layout = { .stream = stream,
				 .map = map,
				 .rows = space_size(map->space, 1),
				 .columns = map->space->axes[0].assignments.count };
	uint64_t name = 0, judgement = 0;

	for (uint64_t row = 0; row < layout.rows; row++) {
		name = max_u64(name, strlen(loss_map_name_row(map, row).text));
		judgement = max_u64(judgement, strlen(loss_map_judge_row(map, row).text));
		for (uint64_t column = 0; column < layout.columns; column++) {
			const struct run_loss *loss = loss_at(&layout, row, column);
			uint64_t *peak = &layout.peaks[loss->kind ? loss->kind - loss_kinds : 0];

			*peak = max_u64(*peak, loss->amount);
			layout.has_failure |= loss->failed;
			layout.has_gap |= !loss->ran;
		}
	}
	layout.left = 30 + CHARACTER_WIDTH * (double)name;
	layout.right_margin = 30 + CHARACTER_WIDTH * (double)judgement;
	layout.cell = STRIP_WIDTH / (double)layout.columns;
	layout.height = layout.rows == 1 ? 180 : layout.rows <= 12 ? 56 : 20;
	return layout;
}

static bool is_bad(const struct run_loss *loss)
{
	return loss->kind || loss->failed;
}

static void draw_cell(const struct layout *layout, const struct run_loss *loss, double x, double y)
{
	double gap = layout->cell > 8, width = layout->cell - gap, bar;
	struct short_text amount;

	if (!loss->ran)
		return;
	svg_rect(layout->stream, is_bad(loss) ? "lossy" : "lossless", x, y, width, layout->height);
	if (loss->kind) {
		bar = 2 + (layout->height - LINE_HEIGHT - 2) * (double)loss->amount /
				  (double)layout->peaks[loss->kind - loss_kinds];
		svg_rect(layout->stream, loss->kind->style, x, y + layout->height - bar, width,
			 bar);
	}
	if (loss->failed)
		svg_rect(layout->stream, "failed", x, y, width, LINE_HEIGHT - 2);
	snprintf(amount.text, sizeof(amount.text), "%" PRIu64, loss->amount);
	if (width_of(amount.text) <= layout->cell)
		svg_text(layout->stream, loss->failed ? "small middle light" : "small middle",
			 x + width / 2, y + 12, "%s", amount.text);
}

static void draw_row(const struct layout *layout, uint64_t row, double y)
{
	double middle = y + layout->height / 2 + 4;

	for (uint64_t column = 0; column < layout->columns; column++)
		draw_cell(layout, loss_at(layout, row, column),
			  layout->left + layout->cell * (double)column, y);
	for (uint64_t column = 1; column < layout->columns; column++) {
		const struct run_loss *before = loss_at(layout, row, column - 1),
				      *after = loss_at(layout, row, column);
		double x = layout->left + layout->cell * (double)column - 0.5;

		if (before->ran && after->ran && is_bad(before) != is_bad(after))
			svg_line(layout->stream, "threshold", x, y, x, y + layout->height);
	}
	svg_text(layout->stream, "right", layout->left - 8, middle, "%s",
		 loss_map_name_row(layout->map, row).text);
	svg_text(layout->stream, "", layout->left + STRIP_WIDTH + 8, middle, "%s",
		 loss_map_judge_row(layout->map, row).text);
}

static void draw_axis(const struct layout *layout, double y)
{
	const struct space *space = layout->map->space;
	uint64_t longest = 0, every;

	for (uint64_t column = 0; column < layout->columns; column++)
		longest = max_u64(
			longest,
			strlen(space_value(space, loss_map_point(layout->map, 0, column), 0)));
	every = 1 + (uint64_t)(CHARACTER_WIDTH * (double)(min_u64(longest, LONGEST_LABEL) + 1) /
			       layout->cell);
	for (uint64_t column = 0; column < layout->columns; column += every) {
		double x = layout->left + layout->cell * ((double)column + 0.5);

		svg_line(layout->stream, "frame", x, y - GAP, x, y);
		svg_text(layout->stream, "middle", x, y + 13, "%.*s", LONGEST_LABEL,
			 space_value(space, loss_map_point(layout->map, 0, column), 0));
	}
	svg_text(layout->stream, "heading middle", layout->left + STRIP_WIDTH / 2, y + 32, "%s",
		 space->axes[0].name);
}

static void draw_key(const struct layout *layout, double y)
{
	FILE *stream = layout->stream;
	double x = layout->left;

	svg_rect(stream, "lossless", x, y - 10, 22, 11);
	svg_text(stream, "", x + 29, y, "Nothing was lost%s",
		 layout->has_gap ? ". A blank is a run that was not made" : "");
	for (size_t i = 0; i < LOSS_KIND_COUNT; i++) {
		if (!layout->peaks[i])
			continue;
		svg_rect(stream, loss_kinds[i].style, x, (y += LINE_HEIGHT) - 10, 22, 11);
		svg_text(stream, "", x + 29, y, "%s, at most %" PRIu64 ": %s", loss_kinds[i].key,
			 layout->peaks[i], loss_kinds[i].meaning);
	}
	if (layout->has_failure) {
		svg_rect(stream, "failed", x, (y += LINE_HEIGHT) - 10, 22, 11);
		svg_text(stream, "", x + 29, y, "The run failed, and ended there");
	}
}

void loss_map_plot(const struct loss_map *map, const char *title, FILE *stream)
{
	struct layout layout = lay_out(map, stream);
	double bottom = TOP + (layout.height + GAP) * (double)layout.rows;
	double key_lines = 1 + layout.has_failure;

	for (size_t i = 0; i < LOSS_KIND_COUNT; i++)
		key_lines += layout.peaks[i] > 0;
	svg_begin(stream, (int)(layout.left + STRIP_WIDTH + layout.right_margin),
		  (int)(bottom + 54 + LINE_HEIGHT * key_lines));
	svg_text(stream, "title", layout.left, 26, "%s", title);
	svg_text(stream, "quiet", layout.left, 46,
		 "What each run lost. A black line stands where loss begins or ends.");
	for (uint64_t row = 0; row < layout.rows; row++)
		draw_row(&layout, row, TOP + (layout.height + GAP) * (double)row);
	draw_axis(&layout, bottom);
	draw_key(&layout, bottom + 56);
	svg_end(stream);
}
