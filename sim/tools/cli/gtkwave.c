/* The GTKWave save file of a failure: a bundled view, with a marker, a zoom and a start. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/tools/cli/bundled.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/folder.h"
#include "sim/tools/cli/views.h"

#define PS_PER_CYCLE 1000
/* The waves' share of a view's window, and the pixels in which GTKWave shows 2^-zoom units. */
#define WAVE_PIXELS  1206.0
#define FRAME_PIXELS 200.0

struct suited_view {
	const char *rule, *view;
	uint64_t cycles; /* that the window shows before the failure */
};

static const struct suited_view suited[] = {
	{ "unread-overwritten", "wrap.gtkw", 4500 }, { "write-outside-region", "wrap.gtkw", 400 },
	{ "write-after-stop", "stop.gtkw", 400 },    { "ring-order", "pmi.gtkw", 120 },
	{ "record-size", "stop.gtkw", 330 },	     { "gap-unflagged", "stop.gtkw", 330 },
	{ "silent-stall", "stop.gtkw", 330 },	     { "bytes-differ", "packets.gtkw", 40 },
	{ "decode-mismatch", "packets.gtkw", 40 },   { "count-mismatch", "counters.gtkw", 500 },
	{ "sample-missing", "counters.gtkw", 500 },  { NULL, "pmi.gtkw", 500 },
};

static const struct suited_view *view_for(const char *rule)
{
	const struct suited_view *view = suited;

	while (view->rule && strcmp(view->rule, rule) != 0)
		view++;
	return view;
}

/*
 * GTKWave drops a start from which the window would pass the file's end, and the window's width is
 * the desktop's to decide. So focus.tcl zooms again, by the comment.
 */
static void write_focus(FILE *stream, const struct report *report, uint64_t before, uint64_t after)
{
	uint64_t time = report->cycle * PS_PER_CYCLE, lead = before * PS_PER_CYCLE;
	double span = (double)lead + (double)after * PS_PER_CYCLE / 2 + 1;

	fprintf(stream, "[*] failure: %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", report->cycle, before,
		after);
	fprintf(stream, "[timestart] %" PRIu64 "\n", time - lead);
	fprintf(stream, "*%.6f %" PRIu64 " %" PRIu64 "\n",
		-log2(0.999 * span * FRAME_PIXELS / WAVE_PIXELS), time, time);
	fprintf(stream, "[markername] A%s\n", report_rule(report));
}

/* A view's comments are for focus.tcl, and are about the scenario that it was made for. */
static int save(const char *path, const struct report *report, struct range cycles,
		struct error *error)
{
	const struct suited_view *suits = view_for(report_rule(report));
	char *bundled = find_bundled_view(suits->view), line[1024];
	FILE *view = bundled ? fopen(bundled, "re") : NULL;
	struct output output;
	int err = view ? folder_make_for(path, error)
		       : error_set(error, -ENOENT, "%s was not found beside this program",
				   suits->view);

	if (!err)
		err = output_open(&output, path, error);
	if (!err) {
		write_focus(output.stream, report,
			    min_u64(suits->cycles, (report->cycle - cycles.low) * 9 / 10),
			    cycles_of_failure(0, report->rule).high);
		while (fgets(line, sizeof(line), view))
			if (strncmp(line, "[*]", 3) != 0)
				fputs(line, output.stream);
		err = output_commit(&output, error);
	}
	if (view)
		fclose(view);
	free(bundled);
	return err;
}

/* So that it is not taken for an option. */
static void print_path(FILE *stream, const char *path)
{
	char word[PATH_MAX + 2];

	snprintf(word, sizeof(word), "%s%s", *path == '-' ? "./" : "", path);
	print_shell_word(stream, word);
}

void gtkwave_offer(const char *waves, const char *stem, const struct report *report,
		   struct range cycles, FILE *console)
{
	struct error error = { "out of memory" };
	char *path = NULL, *script = NULL;
	bool saved;

	if (!strcmp(waves, "-") || report->cycle < cycles.low || report->cycle > cycles.high)
		return;
	if (asprintf(&path, "%s.gtkw", stem) < 0)
		path = NULL;
	saved = path && !save(path, report, cycles, &error);
	if (!saved)
		fprintf(console, "    no saved view: %s\n", error.text);
	fputs("    see it with: gtkwave", console);
	print_path(console, waves);
	if (saved)
		print_path(console, path);
	if (saved && (script = find_bundled_view("focus.tcl"))) {
		fputs(" --script", console);
		print_shell_word(console, script);
	}
	fputc('\n', console);
	free(script);
	free(path);
}
