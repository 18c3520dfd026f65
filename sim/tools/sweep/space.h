/* The runs of a sweep: every combination of the varied names' values. */
#ifndef SIM_TOOLS_SWEEP_SPACE_H
#define SIM_TOOLS_SWEEP_SPACE_H

#include <stdint.h>

#include "sim/base/deque.h"
#include "sim/base/error.h"

#define MAX_AXES	16
#define MAX_AXIS_VALUES 100000

struct axis {
	char *name;
	struct deque assignments; /* char *, each NAME=VALUE */
};

/* Points are numbered so that the last axis changes fastest. All zero is an empty one. */
struct space {
	struct axis axes[MAX_AXES];
	size_t count;
};

/*
 * Adds NAME=V1,V2,... A value of the form FIRST:LAST:STEP or FIRST:LAST:xFACTOR is a series, and \,
 * is a comma within a value. Free the space after a failure too.
 */
int space_add(struct space *space, const char *text, struct error *error);
void space_free(struct space *space);
/* Whether an axis has the key of @assignment, which may also be a bare name. */
bool space_varies(const struct space *space, const char *assignment);

/* How many points the axes from @axis on make, or UINT64_MAX for that many or more. */
uint64_t space_size(const struct space *space, size_t axis);
char *space_assignment(const struct space *space, uint64_t point, size_t axis);
const char *space_value(const struct space *space, uint64_t point, size_t axis);

#endif
