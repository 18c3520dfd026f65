/* The guide's driver, built as a user builds it, and what the libraries export. */
#include "tb/system/shell.h"

#define PKG_CONFIG  "PKG_CONFIG_PATH=\"$BUILT\" pkg-config"
#define FLAGS	    " $CFLAGS -Wall -Wextra -Werror $(" PKG_CONFIG " --cflags --libs topasim)"
#define EXAMPLE	    "\"$TREE/tb/examples/own_driver.c\""
#define ALL_DECODED "decode.instructions  2000000\n"

static void it_builds_from_c_and_from_cxx_with_only_pkg_config(void **state)
{
	(void)state;
	shell_ok("test $(wc -l <" EXAMPLE ") -lt 150");
	assert_contains(shell_ok("cc " EXAMPLE FLAGS " -o driver && ./driver"), ALL_DECODED);
	assert_contains(shell_ok("c++ -x c++ " EXAMPLE FLAGS " -o cxx && ./cxx"), ALL_DECODED);
}

static void it_copes_with_late_pmis_and_every_legal_variation(void **state)
{
	(void)state;
	shell_ok("cc " EXAMPLE FLAGS " -o driver");
	assert_null(strstr(shell_ok("./driver pmi.skid=100000"), ALL_DECODED));
	shell_ok("./driver pmi.skid=0..90000 topa.stop_offset=last topa.rest_on_end=on msr.lag=on "
		 "flush.pad=on topa.prefetch=7 mem.stall=0..50 profile=alderlake");
}

static void each_slip_in_the_guide_is_named(void **state)
{
	static const struct {
		const char *edit, *settings, *words;
	} slips[] = {
		{ "/taking the PMI masked it/d", "", "lvt-masked: a PMI was lost" },
		{ "/|= STOP/d", "pmi.skid=100000", "unread-overwritten: output ran past" },
		{ "/wrmsr(driver, CTL, 0)/d", "", "TraceEn is set, and must be cleared first" },
		{ "/topasim_execute/i driver.table[5] |= INT;", "", "table-edited: entry 5 " },
		{ "s/INT = 1 << 2/INT = 1 << 3/", "", "a reserved bit is set (TOPA-20): bit 3" },
		{ "s/USER = 1 << 3/USER = 1 << 4/", "", "bit 4, in PwrEvtEn, needs CPUID" },
		{ "", "profile=broadwell", "entry 1 must be END" },
	};

	(void)state;
	for (size_t i = 0; i < sizeof(slips) / sizeof(slips[0]); i++) {
		struct outcome outcome =
			shell("sed '%s' " EXAMPLE " >slip.c && cc slip.c" FLAGS " && ./a.out %s",
			      slips[i].edit, slips[i].settings);

		assert_contains(outcome.err, slips[i].words);
		assert_int_equal(outcome.status, 1);
	}
}

static void both_libraries_export_the_header_and_nothing_else(void **state)
{
	(void)state;
	shell_ok("grep -v '^typedef' \"$TREE/sim/include/topasim.h\" | "
		 "sed -n 's/^[a-z].*\\(topasim_[a-z_]*\\)(.*/\\1/p' | sort >declared && "
		 "nm -g --defined-only -j \"$BUILT/libtopasim.a\" | sort | diff declared - && "
		 "nm -D --defined-only -j \"$BUILT/libtopasim.so\" | "
		 "sed -n 's/@@TOPASIM_0//; /^TOPASIM_0$/!p' | sort | diff declared -");
	shell_ok("for name in $(cat declared); do grep -qw $name \"$TREE/docs/library.md\" || "
		 "{ echo $name is not documented; exit 1; }; done");
}

/* The library has functions of these names inside it, and these templates too. */
static void the_static_library_links_into_a_cxx_program_with_names_of_its_own(void **state)
{
	(void)state;
	write_scratch("own.cpp", "#include <map>\n#include <string>\n#include <vector>\n"
				 "extern \"C\" int os_create() { return 0; }\n"
				 "extern \"C\" int perf_event_open() {\n"
				 "std::map<std::string, std::vector<std::string>> m;\n"
				 "m[\"a\"].push_back(std::string(\"b\") + std::to_string(1));\n"
				 "return (int)m.size(); }\n");
	assert_contains(
		shell_ok("c++ -x c++ " EXAMPLE " own.cpp $CFLAGS $(" PKG_CONFIG
			 " --cflags --libs --static topasim | "
			 "sed 's/-ltopasim/-l:libtopasim.a/') && ! ldd a.out | grep topasim.so "
			 "&& ./a.out"),
		ALL_DECODED);
}

static void the_shared_library_finds_the_qemu_plugin_in_the_build_folder(void **state)
{
	(void)state;
	shell_ok("cc \"$TREE/tb/examples/consumer.c\"" FLAGS " && ./a.out true");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_builds_from_c_and_from_cxx_with_only_pkg_config),
		cmocka_unit_test(it_copes_with_late_pmis_and_every_legal_variation),
		cmocka_unit_test(each_slip_in_the_guide_is_named),
		cmocka_unit_test(both_libraries_export_the_header_and_nothing_else),
		cmocka_unit_test(the_static_library_links_into_a_cxx_program_with_names_of_its_own),
		cmocka_unit_test(the_shared_library_finds_the_qemu_plugin_in_the_build_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
