/* Ways to make a scenario's text simpler. They know of lines, words and numbers, not of meaning. */
#ifndef SIM_TOOLS_REGRESS_EDITS_H
#define SIM_TOOLS_REGRESS_EDITS_H

#include "sim/base/deque.h"

/* Every candidate is shorter or has a smaller number, so that repeated editing ends. */
struct candidates {
	const char *text;   /* whole lines */
	struct deque texts; /* char *, the boldest first */
	bool out_of_memory;
};

typedef void editor(struct candidates *candidates);

void edit_drop_lines(struct candidates *candidates);
/* Options of a step, and items of a list. */
void edit_drop_words(struct candidates *candidates);
/* Makes one step of two that have the same name, by adding up their amounts. */
void edit_merge_steps(struct candidates *candidates);
/* Makes one step of a loop whose first step has an amount. */
void edit_fold_loops(struct candidates *candidates);
void edit_lower_numbers(struct candidates *candidates);

void candidates_free(struct candidates *candidates);
size_t count_lines(const char *text);

#endif
