/* The few SVG shapes that plots are made of. Styles are classes of the sheet in svg.c. */
#ifndef SIM_TOOLS_VIEW_SVG_H
#define SIM_TOOLS_VIEW_SVG_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* At most this wide, on average, is a character of plain text. */
#define CHARACTER_WIDTH 6.8

void svg_begin(FILE *stream, int width, int height);
void svg_end(FILE *stream);

void svg_rect(FILE *stream, const char *style, double x, double y, double width, double height);
void svg_line(FILE *stream, const char *style, double x1, double y1, double x2, double y2);
void svg_circle(FILE *stream, const char *style, double x, double y, double radius);
/* Whatever it holds is shown as text. */
void svg_text(FILE *stream, const char *style, double x, double y, const char *format, ...)
	__attribute__((format(printf, 5, 6)));

/* The least of 1, 2, 5, 10, 20... that fits into @span at most @most times. */
uint64_t svg_tick_step(uint64_t span, uint64_t most);

/* A path that leaves out the inner points of level stretches. */
struct pen {
	FILE *stream;
	bool down, holding;
	double held_x, drawn_y;
};

struct pen pen_begin(FILE *stream, const char *style);
void pen_to(struct pen *pen, double x, double y);
void pen_lift(struct pen *pen);
void pen_end(struct pen *pen);

#endif
