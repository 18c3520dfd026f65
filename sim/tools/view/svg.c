#include "sim/tools/view/svg.h"

#include <stdarg.h>

#include "sim/base/utf8.h"

/* The colours stay apart under the common kinds of colour blindness. */
static const char STYLE_SHEET[] =
	"text{font:12px sans-serif;fill:#333}\n"
	".title{font-size:17px;font-weight:bold}.heading{font-size:13px;font-weight:bold}\n"
	".right{text-anchor:end}.middle{text-anchor:middle}.quiet{fill:#666}\n"
	".paper{fill:#fff}.frame{fill:none;stroke:#999}.grid{stroke:#e2e2e2}\n"
	".unread{fill:#cfe5f5}.level{fill:#7fb8de}.window{fill:#000;opacity:.07}\n"
	".position,.head,.tail,.int,.stop,.pmi,.wrap{fill:none}\n"
	".position{stroke:#0072b2;stroke-width:2.5}.head{stroke:#333}.tail{stroke:#009e73;stroke-width:2}\n"
	".int{stroke:#e69f00;stroke-width:2}.stop{stroke:#d55e00;stroke-width:2;stroke-dasharray:5 3}\n"
	".pmi{stroke:#e69f00;stroke-width:2}.wrap{stroke:#0072b2;stroke-dasharray:2 3}\n"
	".full{fill:#d55e00}.off{fill:#888}.error{fill:#000}.overflow{fill:#cc79a7}\n"
	".overwritten{fill:#0072b2}.records{fill:#009e73}\n"
	".small{font-size:11px}.lossless{fill:#e3f3ec}.lossy{fill:#fbe9df}.failed{fill:#444}.light{fill:#fff}\n"
	".threshold{stroke:#000;stroke-width:2.5}\n"
	".wrong{fill:#c8102e}.bold{font-weight:bold}.large{font-size:15px}\n"
	".wrong-line{fill:none;stroke:#c8102e;stroke-width:2.5}.proper{fill:#00704f}\n"
	".proper-line{fill:none;stroke:#00704f;stroke-width:2;stroke-dasharray:6 3}\n"
	".limit{fill:none;stroke:#8a4fbf;stroke-width:2}.boundary{stroke:#555}.thin{stroke:#bbb;stroke-dasharray:2 3}\n"
	".published{fill:#7fb8de}.code{font-family:monospace;font-size:11px;white-space:pre}\n"
	".halo{paint-order:stroke;stroke:#fff;stroke-width:3px}\n";

void svg_begin(FILE *stream, int width, int height)
{
	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n<style>\n%s</style>\n",
		width, height, width, height, STYLE_SHEET);
	svg_rect(stream, "paper", 0, 0, width, height);
}

void svg_end(FILE *stream)
{
	fputs("</svg>\n", stream);
}

void svg_rect(FILE *stream, const char *style, double x, double y, double width, double height)
{
	fprintf(stream,
		"<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>\n",
		style, x, y, width, height);
}

void svg_line(FILE *stream, const char *style, double x1, double y1, double x2, double y2)
{
	fprintf(stream, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", style, x1, y1, x2, y2);
}

void svg_circle(FILE *stream, const char *style, double x, double y, double radius)
{
	fprintf(stream, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>\n", style, x, y,
		radius);
}

void svg_text(FILE *stream, const char *style, double x, double y, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stream, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", style, x, y);
	if (!xml_write_text(stream, text))
		fputs("(out of memory)", stream);
	fputs("</text>\n", stream);
}

uint64_t svg_tick_step(uint64_t span, uint64_t most)
{
	uint64_t step = 1;

	for (unsigned i = 0; span / step > most; i++)
		step = i % 3 == 1 ? step * 5 / 2 : step * 2;
	return step;
}

struct pen pen_begin(FILE *stream, const char *style)
{
	fprintf(stream, "<path class=\"%s\" d=\"", style);
	return (struct pen){ .stream = stream };
}

static void draw(struct pen *pen, double x, double y)
{
	fprintf(pen->stream, "%c%.1f %.1f", pen->down ? 'L' : 'M', x, y);
	pen->down = true;
	pen->drawn_y = y;
	pen->holding = false;
}

void pen_to(struct pen *pen, double x, double y)
{
	if (pen->down && y == pen->drawn_y) {
		pen->held_x = x;
		pen->holding = true;
		return;
	}
	if (pen->holding)
		draw(pen, pen->held_x, pen->drawn_y);
	draw(pen, x, y);
}

void pen_lift(struct pen *pen)
{
	if (pen->holding)
		draw(pen, pen->held_x, pen->drawn_y);
	pen->down = false;
}

void pen_end(struct pen *pen)
{
	pen_lift(pen);
	fputs("\"/>\n", pen->stream);
}
