#include "sim/tools/client/pt_terms.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/base/util.h"

#define PMU_NAME "intel_pt"

/* perf asks for an MTC every 8 crystal ticks, and a PSB every 16 KiB. */
#define DEFAULT_PERIOD 3

static const struct term {
	const char *name;
	unsigned shift, bits;
	uint32_t needs; /* in CPUID.(14H,0):EBX */
} terms[] = {
	{ "pt", 0, 1, 0 },
	{ "cyc", 1, 1, PT_EBX_PSB_CYC },
	{ "pwr_evt", 4, 1, PT_EBX_POWER_EVENTS },
	{ "fup_on_ptw", 5, 1, PT_EBX_PTWRITE },
	{ "mtc", 9, 1, PT_EBX_MTC },
	{ "tsc", 10, 1, 0 },
	{ "noretcomp", 11, 1, 0 },
	{ "ptw", 12, 1, PT_EBX_PTWRITE },
	{ "branch", 13, 1, 0 },
	{ "mtc_period", 14, 4, PT_EBX_MTC },
	{ "cyc_thresh", 19, 4, PT_EBX_PSB_CYC },
	{ "psb_period", 24, 4, PT_EBX_PSB_CYC },
	{ "event", 31, 1, PT_EBX_EVENT_TRACE },
	{ "notnt", 55, 1, PT_EBX_TNT_DISABLE },
	{ "config", 0, 64, 0 },
};

static uint64_t largest_value(const struct term *term)
{
	return UINT64_MAX >> (64 - term->bits);
}

uint64_t pt_term_mask(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(terms); i++)
		if (!strcmp(terms[i].name, name))
			return largest_value(&terms[i]) << terms[i].shift;
	return 0;
}

static int apply_term(char *text, uint64_t *config, struct error *error)
{
	const char *name = strsep(&text, "=");
	int found = names_find(NAMES_OF(terms), "event term", name, error), err = 0;
	uint64_t value = 1, mask;

	if (found < 0)
		return found;
	mask = largest_value(&terms[found]);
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

void pt_terms_offered(const struct profile *profile, char *text, size_t size)
{
	text[0] = '\0';
	for (size_t i = 0; i < COUNT_OF(terms); i++)
		if (!(terms[i].needs & ~profile->trace.ebx))
			text_append(text, size, "%s%s", text[0] ? ", " : "", terms[i].name);
}

/* The field with the nearest value to the default that @legal lists, looking below it first. */
static uint64_t default_period(const char *name, uint32_t legal)
{
	uint32_t below = legal & ((2U << DEFAULT_PERIOD) - 1);
	int value = below ? 31 - __builtin_clz(below) : legal ? __builtin_ctz(legal) : 0;

	return (uint64_t)value << __builtin_ctzll(pt_term_mask(name));
}

uint64_t pt_terms_default(const struct profile *profile)
{
	uint64_t config = pt_term_mask("pt") | pt_term_mask("branch") | pt_term_mask("tsc");

	if (profile->trace.ebx & PT_EBX_MTC)
		config |= pt_term_mask("mtc") |
			  default_period("mtc_period", profile->trace_1.eax >> 16);
	if (profile->trace.ebx & PT_EBX_PSB_CYC)
		config |= default_period("psb_period", profile->trace_1.ebx >> 16);
	return config;
}

static int check_modifiers(const char *modifiers, struct error *error)
{
	if (strchr(modifiers, 'k'))
		return error_set(
			error, -EINVAL,
			"the kernel cannot be traced, since only a program's user-mode code is real; end the event with /u");
	if (*modifiers && strcmp(modifiers, "u") != 0)
		return error_set(error, -EINVAL,
				 "unknown event modifier '%.64s'; the only one is u", modifiers);
	return 0;
}

int pt_event_parse(const char *event, uint64_t *config, struct error *error)
{
	const char *first = strchr(event, '/'), *last = first ? strchr(first + 1, '/') : NULL;
	char *list;
	int err;

	if (!last || strncmp(event, PMU_NAME "/", strlen(PMU_NAME "/")) != 0)
		return error_set(error, -EINVAL,
				 "'%.64s' is not of the form " PMU_NAME "/TERMS/u, as in " PMU_NAME
				 "//u or " PMU_NAME "/cyc/u",
				 event);
	if (strchr(last, ','))
		return error_set(error, -EINVAL, "only one event can be recorded, not '%.64s'",
				 event);
	err = check_modifiers(last + 1, error);
	if (err)
		return err;
	list = strndup(first + 1, (size_t)(last - first - 1));
	err = list ? pt_terms_apply(list, config, error)
		   : error_set(error, -ENOMEM, "out of memory");
	free(list);
	return err;
}
