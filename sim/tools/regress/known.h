/* A list of the causes of failure that a user knows of. */
#ifndef SIM_TOOLS_REGRESS_KNOWN_H
#define SIM_TOOLS_REGRESS_KNOWN_H

#include "sim/base/deque.h"
#include "sim/tools/regress/verdict.h"

struct known_cause {
	struct cause cause; /* or the first words of some */
	uint64_t seeds;	    /* that it has matched */
};

/* Fills @known with a struct known_cause for each line. Free it after a failure too. */
int known_causes_read(struct deque *known, const char *path, struct error *error);
/* Counts a seed for each entry that matches, and returns whether one did. */
bool known_causes_match(struct deque *known, const struct cause *cause);

#endif
