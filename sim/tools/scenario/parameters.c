/* The `param` step, and $NAME in the steps after it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/tools/scenario/step.h"

#define MAX_PARAMETERS 256

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (!isdigit((unsigned char)*text) &&
	       (isalnum((unsigned char)text[length]) || text[length] == '_'))
		length++;
	return length;
}

static bool is_named(const char *name, const char *text, size_t length)
{
	return !strncasecmp(name, text, length) && !name[length];
}

static bool is_setting(const char *text, size_t length)
{
	for (size_t i = 0; i < setting_count; i++)
		if (is_named(setting_table[i].name, text, length))
			return true;
	return false;
}

static const struct parameter *find(const struct loader *loader, const char *text, size_t length)
{
	for (size_t i = 0; i < loader->parameters.count; i++) {
		const struct parameter *parameter = deque_at(&loader->parameters, i);

		if (is_named(parameter->name, text, length))
			return parameter;
	}
	return NULL;
}

bool override_is_of_parameter(const char *assignment)
{
	size_t length = name_length(assignment);

	return length && assignment[length] == '=' && !is_setting(assignment, length);
}

int override_check(const char *assignment, struct error *error)
{
	struct settings trial = settings_default();

	return override_is_of_parameter(assignment) ? 0
						    : settings_assign(&trial, assignment, error);
}

static int declare(struct loader *loader, const char *word)
{
	size_t length = name_length(word);
	struct parameter parameter;
	char *copy;

	if (!length || word[length] != '=')
		return load_error(
			loader,
			"'%.64s' is not of the form NAME=DEFAULT, with a name of letters, digits and _ that starts with no digit",
			word);
	if (is_setting(word, length))
		return load_error(loader, "'%.*s' is a setting; give the parameter another name",
				  (int)length, word);
	if (find(loader, word, length))
		return load_error(loader, "the parameter '%.*s' is declared already",
				  (int)min_u64(length, 64), word);
	if (loader->parameters.count == MAX_PARAMETERS)
		return load_error(loader, "a scenario may have at most %d parameters",
				  MAX_PARAMETERS);
	copy = keep(loader, strdup(word));
	if (!copy)
		return -ENOMEM;
	copy[length] = '\0';
	parameter = (struct parameter){ copy, copy + length + 1 };
	for (size_t i = 0; i < loader->overrides.count; i++)
		if (!strncasecmp(loader->overrides.assignments[i], word, length + 1))
			parameter.value = loader->overrides.assignments[i] + length + 1;
	return deque_append(&loader->parameters, &parameter, 1)
		       ? 0
		       : load_error(loader, "out of memory");
}

int load_param(struct loader *loader, struct step *step)
{
	int err = loader->arg_count ? 0 : usage_error(loader, step);

	for (const char *word; !err && (word = take_word(loader));)
		err = declare(loader, word);
	return err;
}

/* The value of the reference that @text starts with, or NULL. Moves @text past one. */
static const char *take_reference(const struct loader *loader, const char **text)
{
	const struct parameter *parameter;
	const char *name = *text + 1;
	size_t length;
	bool braced;

	if (**text != '$')
		return NULL;
	braced = *name == '{';
	name += braced;
	length = name_length(name);
	parameter = braced && name[length] != '}' ? NULL : find(loader, name, length);
	if (!parameter)
		return NULL;
	*text = name + length + braced;
	return parameter->value;
}

/* A value stays within its word, whatever it holds, and is not looked into again. */
int parameters_substitute(struct loader *loader)
{
	char *to = loader->substituted, *end = to + sizeof(loader->substituted);

	for (size_t i = 0; loader->parameters.count && i < loader->arg_count; i++) {
		const char *from = loader->args[i];

		if (!strchr(from, '$'))
			continue;
		loader->args[i] = to;
		for (bool more = true; more;) {
			const char *value = take_reference(loader, &from);
			size_t length = value ? strlen(value) : 1;

			more = value || *from;
			if (length > (size_t)(end - to))
				return load_error(
					loader,
					"with its parameters' values, the line is longer than %d bytes",
					SCENARIO_MAX_LINE);
			to = mempcpy(to, value ? value : from++, length);
		}
	}
	return 0;
}

int parameters_check_overrides(struct loader *loader)
{
	const struct deque *declared = &loader->parameters;

	for (size_t i = 0; i < loader->overrides.count; i++) {
		const char *assignment = loader->overrides.assignments[i];
		struct settings unused = loader->scenario->settings;
		char *text = loader->error->text;

		if (!override_is_of_parameter(assignment) ||
		    find(loader, assignment, name_length(assignment)))
			continue;
		/* This words the refusal, with the setting that may have been meant. */
		settings_assign(&unused, assignment, loader->error);
		error_format(loader->error, "%s: %s (%s",
			     i < loader->overrides.count - loader->overrides.varied ? "--set"
										    : "--vary",
			     text,
			     declared->count ? "the scenario's parameters are"
					     : "the scenario has no 'param'");
		for (size_t k = 0; k < declared->count; k++)
			text_append(text, sizeof(loader->error->text), "%s %s", k ? "," : "",
				    ((const struct parameter *)deque_at(declared, k))->name);
		text_append(text, sizeof(loader->error->text), ")");
		return -ENOENT;
	}
	return 0;
}
