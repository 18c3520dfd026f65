/*
 * Runs the manual's commands: each ```sh block, and each line that starts with "$ ". A block that
 * is only a pattern is marked ```sh pattern. Since `make test` has built everything, `make` here
 * only checks that its targets exist, and long regressions are cut to 16 seeds.
 */
#include <glob.h>

#include "tb/system/shell.h"

#define EXTRACT                                                                              \
	"awk '/^```/ { inside = !inside; run = inside && $0 == \"```sh\";"                   \
	"              if (run) print \"(\"; else if (open) print \")\"; open = run; next }" \
	"     run { print } inside && !run && sub(/^\\$ /, \"\") { print }'"

static const char PRELUDE[] =
	"set -e\n"
	"export HOME=$PWD PKG_CONFIG_PATH=$BUILT SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=2\n"
	"sudo() { \"$@\"; }\n"
	"make() {\n"
	"	for word; do\n"
	"		case $word in\n"
	"		*=*) continue ;;\n"
	"		build/*.run) word=${word#build/}; test -f ${word%.run}.c; continue ;;\n"
	"		esac\n"
	"		(cd \"$TREE\" && grep -rq --include=Makefile --include=*.mk \"^$word:\" Makefile rtl sim tb waves)\n"
	"	done\n"
	"}\n";

/* A folder that looks like the top of a built tree, with the files that a reader would bring. */
static void lay_out_folder(void)
{
	shell_ok(
		"rm -rf top && mkdir -p top/build && cd top && ln -s \"$BUILT\"/* build && "
		"cp --remove-destination \"$BUILT\"/topasim build && "
		"ln -sf linux/6.1/driver.so build/topasim-linux.so && "
		"ln -s \"$TREE\"/rtl \"$TREE\"/sim \"$TREE\"/tb \"$TREE\"/waves . && cp tb/examples/own_driver.c app.c");
}

static void every_command_in_the_manual_works(void **state)
{
	long commands = 0;
	glob_t pages;

	(void)state;
	write_scratch("prelude", "%s", PRELUDE);
	assert_int_equal(glob("docs/*.md", 0, NULL, &pages), 0);
	assert_int_equal(glob("README.md", GLOB_APPEND, NULL, &pages), 0);
	for (size_t i = 0; i < pages.gl_pathc; i++) {
		const char *page = pages.gl_pathv[i];

		commands += strtol(
			shell_ok(
				EXTRACT
				" \"$TREE\"/%s | sed 's/1\\.\\.100000/1..16/' | tee commands | wc -l",
				page),
			NULL, 10);
		lay_out_folder();
		shell_ok(
			"cd top && cat ../prelude ../commands >script && sh script >/dev/null # %s",
			page);
	}
	globfree(&pages);
	assert_true(commands > 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_command_in_the_manual_works),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
