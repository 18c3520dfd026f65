/* Reads a scenario file, however it was saved, as lines of words. */
#ifndef SIM_TOOLS_SCENARIO_LEXER_H
#define SIM_TOOLS_SCENARIO_LEXER_H

#include <stdio.h>

#include "sim/base/deque.h"
#include "sim/base/error.h"

struct lexer {
	char *text, *next, *end;
	unsigned line;	    /* of the current words, from 1 */
	struct deque words; /* char *, into the text */
};

/* Reads all of @file. After a failure too, the lexer must be closed. */
int lexer_open(struct lexer *lexer, FILE *file, struct error *error);
void lexer_close(struct lexer *lexer);

/* Moves to the next line that has words. Returns 1, 0 at the end, or a negative errno. */
int lexer_next(struct lexer *lexer, struct error *error);

/* Makes one word of "key = a, b". */
void lexer_join_assignments(struct lexer *lexer);

#endif
