/* The pages of rules have a row for every id, and name only tests that exist. */
#include <stdio.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/base/util.h"
#include "tb/system/shell.h"

#define MAX_NUMBER 35

struct family {
	const char *name;
	unsigned last;
};

static const struct family trace_families[] = {
	{ "MSR", 23 }, { "CTL", 20 }, { "STS", 6 },  { "TOPA", 35 }, { "SR", 3 },   { "EN", 11 },
	{ "PKT", 31 }, { "IPC", 5 },  { "EV", 20 },  { "ORD", 5 },   { "RET", 4 },  { "PSB", 5 },
	{ "TIM", 9 },  { "OVF", 5 },  { "CPU", 20 }, { "OPEN", 15 }, { "ERR", 16 },
};

static const struct family counter_families[] = {
	{ "PMC", 22 },
	{ "DS", 4 },
	{ "PEBS", 20 },
	{ "BTS", 3 },
};

/* @known has each test and scenario between two newlines. */
static void check_tests(const char *id, char *cell, const char *known)
{
	char *rest;

	for (char *name = strtok_r(cell, "`, ", &rest); name; name = strtok_r(NULL, "`, ", &rest)) {
		char line[160] = "";

		text_append(line, sizeof(line), "\n%s\n", name);
		if (!strstr(known, line))
			give_up("%s names %s, which does not exist", id, name);
	}
}

static void check_basis(const char *id, char *cell, bool tested)
{
	char *rest;

	if (!strcmp(cell, " not modelled "))
		return;
	if (!tested)
		give_up("%s is modelled, but names no test", id);
	for (char *word = strtok_r(cell, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
		if (strcmp(word, "manual") != 0 && strcmp(word, "silicon") != 0 &&
		    strcmp(word, "choice") != 0)
			give_up("%s has the basis '%s'", id, word);
}

/* Checks a line if it is a row of @family, and counts it for each of its ids. */
static void check_row(char *line, const struct family *family, const char *known, unsigned *rows)
{
	char start[16] = "", *id, *basis, *tests;
	unsigned long first, last;

	text_append(start, sizeof(start), "| %s-", family->name);
	if (strncmp(line, start, strlen(start)) != 0)
		return;
	line++;
	id = strsep(&line, "|");
	strsep(&line, "|");
	basis = strsep(&line, "|");
	tests = strsep(&line, "|");
	if (!line)
		give_up("the row of%s does not have four cells", id);
	first = strtoul(strchr(id, '-') + 1, NULL, 10);
	last = strtoul(strrchr(id, '-') + 1, NULL, 10);
	assert_in_range(first, 1, last);
	assert_in_range(last, first, family->last);
	while (first <= last)
		rows[first++]++;
	check_basis(id, basis, strchr(tests, '`'));
	check_tests(id, tests, known);
}

static void check_page(const char *path, const struct family *families, size_t count)
{
	const char *known = shell_ok(
		"echo; ls \"$TREE\"/tb/scenarios; "
		"grep -rhzoP 'cmocka_unit_test\\w*\\(\\s*\\K\\w+' \"$TREE\"/tb | tr '\\0' '\\n'");
	FILE *page = fopen(path, "r");
	char line[1024];

	assert_non_null(page);
	for (const struct family *family = families; family < families + count; family++) {
		unsigned rows[MAX_NUMBER + 1] = { 0 };

		rewind(page);
		while (fgets(line, sizeof(line), page))
			check_row(line, family, known, rows);
		for (unsigned number = 1; number <= family->last; number++)
			if (rows[number] != 1)
				give_up("%s-%u has %u rows in %s", family->name, number,
					rows[number], path);
	}
	fclose(page);
}

static void every_trace_rule_has_a_row_whose_tests_exist(void **state)
{
	(void)state;
	check_page("docs/hardware-rules.md", trace_families, COUNT_OF(trace_families));
}

static void every_counter_rule_has_a_row_whose_tests_exist(void **state)
{
	(void)state;
	if (!access("docs/counter-rules.md", F_OK))
		check_page("docs/counter-rules.md", counter_families, COUNT_OF(counter_families));
}

static void every_test_that_the_prose_names_exists(void **state)
{
	(void)state;
	assert_string_equal(
		shell_ok(
			"cd \"$TREE\" && grep -ohE '`[a-z0-9]+(_[a-z0-9]+){4,}`' docs/hardware-rules.md | tr -d '`' | sort -u |"
			"while read -r name; do grep -rqF \"static void $name(\" tb/unit || echo $name; done"),
		"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_trace_rule_has_a_row_whose_tests_exist),
		cmocka_unit_test(every_counter_rule_has_a_row_whose_tests_exist),
		cmocka_unit_test(every_test_that_the_prose_names_exists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
