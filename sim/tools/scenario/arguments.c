/* Taking a step's arguments apart. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/hw/msr.h"
#include "sim/tools/scenario/step.h"

int usage_error(struct loader *loader, const struct step *step)
{
	const struct step_kind *kind = step->kind;

	if (loader->arg_count)
		return load_error(loader, "'%.64s' does not belong here; the form is: %s %s",
				  loader->args[0], kind->name, kind->usage);
	return load_error(loader, "too few arguments; the form is: %s %s", kind->name, kind->usage);
}

static char *take_at(struct loader *loader, size_t index)
{
	char *word = loader->args[index];

	loader->arg_count--;
	memmove(&loader->args[index], &loader->args[index + 1],
		(loader->arg_count - index) * sizeof(word));
	return word;
}

char *take_word(struct loader *loader)
{
	return loader->arg_count ? take_at(loader, 0) : NULL;
}

bool take_flag(struct loader *loader, const char *flag)
{
	for (size_t i = 0; i < loader->arg_count; i++)
		if (!strcasecmp(loader->args[i], flag))
			return take_at(loader, i);
	return false;
}

char *take_option(struct loader *loader, const char *key)
{
	size_t length = strlen(key);

	for (size_t i = 0; i < loader->arg_count; i++)
		if (!strncasecmp(loader->args[i], key, length) && loader->args[i][length] == '=')
			return take_at(loader, i) + length + 1;
	return NULL;
}

int take_number(struct loader *loader, const struct step *step, const char *what,
		struct range limits, uint64_t *value)
{
	const char *word = take_word(loader);

	return word ? parse_within(word, what, limits, value, loader->error)
		    : usage_error(loader, step);
}

int take_number_option(struct loader *loader, const char *key, struct range limits, uint64_t *value)
{
	const char *word = take_option(loader, key);

	return word ? parse_within(word, key, limits, value, loader->error) : 0;
}

static bool is_gone(const struct deque *plans, size_t event)
{
	return ((const struct event_plan *)deque_at(plans, event))->gone;
}

int find_event(struct loader *loader, const char *name, size_t *event)
{
	const struct deque *plans = &loader->scenario->plans;
	int found = names_find((struct names){ plans->storage, plans->count, plans->element_size },
			       "event", name, loader->error);

	if (found < 0)
		return found;
	*event = (size_t)found;
	return is_gone(plans, *event)
		       ? load_error(loader, "the event '%.64s' is not open here", name)
		       : 0;
}

int take_event(struct loader *loader, size_t *event)
{
	const struct deque *plans = &loader->scenario->plans;
	const char *name = take_option(loader, "on");

	*event = NO_EVENT;
	for (size_t i = plans->count; i-- > 0 && *event == NO_EVENT;)
		if (!is_gone(plans, i))
			*event = i;
	return name ? find_event(loader, name, event) : 0;
}

int take_address(struct loader *loader, struct step *step)
{
	unsigned bits = settings_profile(&loader->scenario->settings)->phys_bits;
	int err = take_number(loader, step, "the address", (struct range){ 0, UINT64_MAX },
			      &step->address);

	if (err)
		return err;
	if (step->address >> bits)
		return load_error(
			loader, "the address is beyond this CPU's %u physical address bits", bits);
	return step->address % 8 ? load_error(loader, "the address must be a multiple of 8") : 0;
}

int take_msr(struct loader *loader, struct step *step)
{
	const char *word = take_word(loader);
	uint32_t msr = 0;
	int err = word ? msr_parse(word, &msr, loader->error) : usage_error(loader, step);

	step->address = msr;
	return err;
}

void *keep(struct loader *loader, void *memory)
{
	if (memory && deque_append(&loader->scenario->memory, &memory, 1))
		return memory;
	free(memory);
	error_format(loader->error, "out of memory");
	return NULL;
}

int take_path(struct loader *loader, const char *name, struct step *step)
{
	char *path;

	if (asprintf(&path, "%s%s", name[0] == '/' ? "" : loader->scenario->folder, name) < 0)
		path = NULL;
	step->path = keep(loader, path);
	return step->path ? 0 : -ENOMEM;
}
