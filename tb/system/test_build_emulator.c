/* How make comes by its emulator, and what it does without one. */
#include "tb/system/shell.h"

#define MAKE \
	"MAKEFLAGS= make -s DEPS=no -C \"$TREE\" BUILD=\"$PWD/out\" EMULATORS=\"$PWD/out/emulators\" "
#define PLUGIN	 " \"$PWD/out/topasim-qemu.so\""
#define BUILDING "  QEMU "

/* A source tree whose build only copies the emulator that is under test. */
static int make_source_tree(void **state)
{
	(void)state;
	write_scratch(
		"configure",
		"#!/bin/sh\n"
		"printf 'rule copy\\n command = cp \"%%s\" $out\\nbuild qemu-x86_64: copy\\n' "
		"\"$BUILT/topasim-qemu-x86_64\" >build.ninja\n");
	shell_ok(
		"rm -rf out 'my qemu' && mkdir 'my qemu' && cd 'my qemu' && install ../configure . && "
		"mkdir -p linux-user/x86_64 python/wheels && echo 10.0.0 >VERSION && "
		"touch linux-user/main.c linux-user/x86_64/meson.build python/wheels/meson.whl && "
		"cp \"$BUILT\"/qemu/COPYING \"$BUILT\"/qemu/LICENSE \"$BUILT\"/qemu/qemu-plugin.h .");
	return 0;
}

static void a_supplied_tree_is_only_read_and_is_built_once(void **state)
{
	(void)state;
	assert_contains(shell_ok("cp -a 'my qemu' before && " MAKE "QEMU=\"$PWD/my qemu\"" PLUGIN),
			BUILDING);
	shell_ok("diff -r before 'my qemu' && cp \"$BUILT/topasim\" out && "
		 "out/topasim record --set program.front_end=qemu true");
	assert_string_equal(shell_ok(MAKE PLUGIN), "");
	assert_null(strstr(shell_ok(MAKE "CFLAGS=-O0 qemu-user"), BUILDING));
	assert_string_equal(shell_ok(MAKE "clean && ls out"), "emulators\n");
	assert_null(
		strstr(shell_ok(MAKE "qemu-user && test -x out/topasim-qemu-x86_64"), BUILDING));
	assert_contains(shell_ok("echo >>'my qemu/linux-user/main.c' && " MAKE "qemu-user"),
			BUILDING);
	shell_ok(MAKE "distclean && test ! -e out");
}

static void a_supplied_archive_may_go_once_it_is_built(void **state)
{
	(void)state;
	assert_contains(shell_ok("tar -czf \"it's.tar.gz\" 'my qemu' && " MAKE
				 "QEMU=\"$PWD/it's.tar.gz\" qemu-user"),
			BUILDING);
	assert_contains(shell_ok("rm it*.tar.gz && " MAKE "clean && " MAKE
				 "needs-qemu && cat out/qemu/ORIGIN"),
			"QEMU 10.0.0, built from it's.tar.gz");
}

static void assert_refused(const char *source, const char *cause)
{
	struct outcome outcome = shell(MAKE "QEMU=\"$PWD/%s\" qemu-user", source);

	assert_int_not_equal(outcome.status, 0);
	assert_contains(outcome.err, cause);
}

static void a_bad_source_is_refused_with_the_cause(void **state)
{
	(void)state;
	assert_refused("nowhere", "is neither a QEMU source tree nor an archive");
	assert_refused("configure", "could not be unpacked");
	shell_ok(
		"tar -cf other.tar 'my qemu/VERSION' && echo 'echo no glib; exit 1' >>'my qemu/configure'");
	assert_refused("other.tar", "does not hold QEMU's source");
	assert_refused("my qemu", "no glib\nQEMU 10.0.0 did not build");
	shell_ok("echo 6.2.0 >'my qemu/VERSION'");
	assert_refused("my qemu", "is QEMU 6.2.0, and topasim needs 7.2 or later");
}

static void with_no_archive_make_succeeds_and_programs_are_stepped(void **state)
{
	struct outcome outcome;

	(void)state;
	shell_ok("mkdir offline && ln -s /bin/false offline/apt-get");
	outcome = shell("PATH=$PWD/offline:$PATH " MAKE PLUGIN);
	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.err, "there is no emulator");
	assert_contains(outcome.err, "make QEMU=PATH");
	assert_contains(shell(MAKE "QEMU=no needs-qemu").err, "needs the emulator");

	shell_ok(
		"cd \"$BUILT\" && cp topasim topasim-preload.so topasim-debugger.so \"$OLDPWD/out\"");
	assert_contains(shell_ok(MAKE "-o all sim"), "gzip-stepped  pass");
	outcome = shell("out/topasim exec true");
	assert_int_equal(outcome.status, 125);
	assert_contains(outcome.err, "make QEMU=PATH");
}

#define WITH_SOURCE(test) cmocka_unit_test_setup(test, make_source_tree)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_SOURCE(a_supplied_tree_is_only_read_and_is_built_once),
		WITH_SOURCE(a_supplied_archive_may_go_once_it_is_built),
		WITH_SOURCE(a_bad_source_is_refused_with_the_cause),
		WITH_SOURCE(with_no_archive_make_succeeds_and_programs_are_stepped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
