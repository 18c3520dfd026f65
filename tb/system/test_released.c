/* Holds the tree to what each release offered, as frozen in tb/released. */
#include "tb/system/shell.h"

#define SCRIPTS "\"$TREE/tb/released\""
#define FROZEN	SCRIPTS "/0.1.0"
/* The released header, and today's library. */
#define LINK " -I " FROZEN "/include $CFLAGS -L \"$BUILT\" -ltopasim -Wl,-rpath,\"$BUILT\""

static void assert_none_missing(const char *released, const char *present)
{
	assert_string_equal(shell_ok("%s >released && test -s released && %s >present && "
				     "{ grep -vxFf present released || true; }",
				     released, present),
			    "");
}

static void every_name_flag_target_and_default_is_still_there(void **state)
{
	(void)state;
	assert_none_missing("cat " FROZEN "/interface.txt", SCRIPTS "/interface.sh \"$TREE\"");
}

static void every_setting_still_takes_its_words_and_its_limits(void **state)
{
	(void)state;
	write_scratch("idle.scn", "wait 1\n");
	shell_ok("while read -r setting; do topasim run --set profile=alderlake --set $setting "
		 "idle.scn || exit; done <" FROZEN "/values.txt");
}

static void the_headers_only_grow(void **state)
{
	(void)state;
	assert_none_missing(SCRIPTS "/declarations.sh " FROZEN "/include",
			    SCRIPTS "/declarations.sh \"$TREE/sim/include\"");
	assert_none_missing("grep -v '^typedef' " FROZEN "/include/topasim.h | "
			    "sed -n 's/^[a-z].*\\(topasim_[a-z_]*\\)(.*/\\1@@TOPASIM_0/p'",
			    "nm -D --defined-only -j \"$BUILT/libtopasim.so.0\"");
}

static void a_changed_header_would_show(void **state)
{
	static const char *const edits[] = { "s/uint32_t cpu;/uint64_t cpu;/",
					     "s/unsigned accesses/int accesses/",
					     "s/TOPASIM_PERF_TYPE_PT 8/TOPASIM_PERF_TYPE_PT 9/",
					     "s/^struct topasim_pmi {/& int first;/" };

	(void)state;
	shell_ok(SCRIPTS "/declarations.sh " FROZEN "/include >released");
	for (size_t i = 0; i < sizeof(edits) / sizeof(edits[0]); i++)
		shell_ok("rm -rf edited && cp -r " FROZEN
			 "/include edited && sed -i '%s' edited/topasim.h"
			 " && " SCRIPTS
			 "/declarations.sh edited >present && grep -vxFf present released",
			 edits[i]);
}

static void programs_built_against_it_run(void **state)
{
	(void)state;
	assert_contains(shell_ok("cc " FROZEN "/own_driver.c" LINK " && ./a.out"),
			"decode.instructions  2000000\n");
	assert_contains(shell_ok("cc " FROZEN "/consumer.c" LINK " && ./a.out true"),
			"libipt rebuilt");
}

static void a_plugin_built_against_it_loads(void **state)
{
	(void)state;
	shell_ok("cc -shared -fPIC -I " FROZEN "/include " FROZEN "/plugin.c -o plugin.so && "
		 "topasim run --set driver=./plugin.so " FROZEN "/scenarios/wrap.scn " FROZEN
		 "/scenarios/full-ring.scn");
}

static void its_scenarios_pass_unchanged_and_report_in_its_format(void **state)
{
	(void)state;
	shell_ok("topasim run --json all.json " FROZEN "/scenarios/*.scn");
	assert_none_missing("{ echo '{\"format\": 1'; printf '\"%s\"\\n' scenario seed result "
			    "$(sed -n 's/^key //p' " FROZEN "/interface.txt); }",
			    "head -n 1 all.json | grep -oE '^[^,]*|\"[a-z._]*\"'");
}

static void a_design_on_its_pmu_top_still_fits(void **state)
{
	(void)state;
	shell_ok("${VERILATOR:-verilator} --lint-only -Wall --top-module pmu_top_user "
		 "-F \"$TREE/rtl/files.f\" " FROZEN "/pmu_top_user.sv");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_flag_target_and_default_is_still_there),
		cmocka_unit_test(every_setting_still_takes_its_words_and_its_limits),
		cmocka_unit_test(the_headers_only_grow),
		cmocka_unit_test(a_changed_header_would_show),
		cmocka_unit_test(programs_built_against_it_run),
		cmocka_unit_test(a_plugin_built_against_it_loads),
		cmocka_unit_test(its_scenarios_pass_unchanged_and_report_in_its_format),
		cmocka_unit_test(a_design_on_its_pmu_top_still_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
