/* The picture of a failure. */
#ifndef SIM_TOOLS_VIEW_FAILURE_H
#define SIM_TOOLS_VIEW_FAILURE_H

#include "sim/tools/client/report.h"
#include "sim/tools/view/history.h"
#include "sim/tools/view/log.h"
#include "sim/tools/view/timeline.h"

struct failure {
	const char *title;
	const struct report *report;
	const struct timeline *timeline;
	const struct event_log *log;
	const struct history *history;
};

void failure_plot_write(FILE *stream, const struct failure *failure);

/* What the parts of the picture share */

enum pointer {
	POINTER_OUTPUT,
	POINTER_HEAD,
	POINTER_TAIL,
	POINTER_NONE,
};

/* What happened against what should have, in words. */
struct story {
	struct error headline;
	bool has_place;
	enum pointer culprit;			    /* which went to the wrong position */
	uint64_t expected, found;		    /* positions */
	struct error happened, should_have, damage; /* the last names the bytes between the two */
	bool overran;				    /* output passed tail + size */
	uint64_t proper_stop; /* then, where the region that needed STOP ends; 0 if none could */
};

/* story.c */
struct story story_of(const struct failure *failure);

/* Each takes so much of the picture's height, from @top down. */
#define CLOSE_UP_HEIGHT 400
#define RING_MAP_HEIGHT 150

/* close_up.c */
void draw_close_up(FILE *stream, const struct failure *failure, const struct story *story,
		   double top);
/* ring_map.c */
void draw_ring_map(FILE *stream, const struct timeline *timeline, const struct story *story,
		   bool as_it_should_be, double top);

#endif
