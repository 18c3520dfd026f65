#include "sim/client/pt_terms.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"

static const struct term {
	const char *name;
	unsigned shift, bits;
} terms[] = {
	{ "pt", 0, 1 },		 { "cyc", 1, 1 },	  { "pwr_evt", 4, 1 },
	{ "fup_on_ptw", 5, 1 },	 { "mtc", 9, 1 },	  { "tsc", 10, 1 },
	{ "noretcomp", 11, 1 },	 { "ptw", 12, 1 },	  { "branch", 13, 1 },
	{ "mtc_period", 14, 4 }, { "cyc_thresh", 19, 4 }, { "psb_period", 24, 4 },
	{ "event", 31, 1 },	 { "notnt", 55, 1 },	  { "config", 0, 64 },
};

static int apply_term(char *text, uint64_t *config, struct error *error)
{
	const char *name = strsep(&text, "=");
	int found = names_find(NAMES_OF(terms), "event term", name, error), err = 0;
	uint64_t value = 1, mask;

	if (found < 0)
		return found;
	mask = UINT64_MAX >> (64 - terms[found].bits);
	if (text)
		err = parse_within(text, terms[found].name, (struct range){ 0, mask }, &value,
				   error);
	*config = (*config & ~(mask << terms[found].shift)) | value << terms[found].shift;
	return err;
}

int pt_terms_apply(const char *text, uint64_t *config, struct error *error)
{
	char *copy = strdup(text), *rest;
	uint64_t result = *config;
	int err = 0;

	if (!copy)
		return error_set(error, -ENOMEM, "out of memory");
	for (char *term = strtok_r(copy, ", ", &rest); term && !err;
	     term = strtok_r(NULL, ", ", &rest))
		err = apply_term(term, &result, error);
	free(copy);
	if (!err)
		*config = result;
	return err;
}
