/* A kernel developer's use: images, modules, the kernel's failures, and GDB. */
#include "tb/interop/boot/booting.h"

#define STOCK	  "\"$BUILT\"/kernels/6.12/"
#define EXERCISER "--module \"$BUILT\"/tb/boot/exerciser.ko "
#define EXERCISE(words) \
	"sh -ec 'for word in " words "; do echo $word >/sys/module/exerciser/parameters/run; done'"

static const char *failure_of(const char *arguments)
{
	struct outcome outcome = shell(BOOT "%s", arguments);

	if (outcome.status != 125)
		give_up("%s\nexited with %d:\n%s", arguments, outcome.status, outcome.err);
	return outcome.err;
}

static void a_module_counts_faults_and_traces_by_itself(void **state)
{
	const char *report = shell_ok(BOOT EXERCISER "--json - " EXERCISE("count fault trace"));

	(void)state;
	assert_in_range(json_figure(report, "bytes.written"), 1000 / 6, 1000);
}

static void a_broken_rule_names_the_function_and_leaves_its_waves(void **state)
{
	const char *said =
		failure_of(EXERCISER "--wave w.fst --wave-at failure " EXERCISE("stray"));

	(void)state;
	assert_contains(said, "0x4000000000, which is not RAM");
	assert_contains(said, "in trace_past_memory+");
	/* "trace_pa" in ASCII */
	shell_ok(
		"fst2vcd w.fst | grep -q ^b0111010001110010011000010110001101100101010111110111000001100001");
}

static void trouble_ends_the_run_with_the_kernels_own_lines(void **state)
{
	static const struct {
		const char *arguments, *verdict, *line;
	} cases[] = {
		{ "sh -c 'echo c >/proc/sysrq-trigger'", "stopped with a panic",
		  "sysrq_handle_crash" },
		{ EXERCISER EXERCISE("warn"), "stopped with a warning", "was told to warn" },
		{ EXERCISER EXERCISE("oops"), "stopped with an oops", "RIP: 0010:oops_on_purpose" },
		{ EXERCISER EXERCISE("hang"), "hangs: CPU 0 was in hang_on_purpose",
		  "RIP: 0010:hang_on_purpose" },
		{ "sh -c 'echo b >/proc/sysrq-trigger'", "was reset", "sysrq: Resetting" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *said = failure_of(cases[i].arguments);

		assert_contains(said, cases[i].verdict);
		assert_contains(said, cases[i].line);
	}
}

static void the_console_has_the_boot_and_the_run(void **state)
{
	(void)state;
	assert_string_equal(
		shell_ok(BOOT "--console console sh -c 'echo \"<3>marker\" >/dev/kmsg' 2>&1"), "");
	shell_ok("grep -q 'Linux version 6.12' console && grep -q '] marker$' console");
}

static void a_bad_image_is_named_at_once(void **state)
{
	(void)state;
	assert_contains(failure_of("--kernel 2.4 true"), "make boot KERNEL=2.4");
	assert_contains(failure_of("--kernel ./missing true"), "No such file");
	assert_contains(failure_of("--kernel /bin/sh true"), "is an ELF file");
	assert_contains(failure_of("--kernel /etc/passwd true"), "not an x86 Linux image");
	shell_ok("head -c 100000 " STOCK "vmlinuz >short");
	assert_contains(failure_of("--kernel short true"), "is cut short");
	shell_ok("mkdir -p own/kernel && cp " STOCK "vmlinuz " STOCK "config own");
	assert_contains(failure_of("--kernel own/vmlinuz true"), "=m, and ");
	shell_ok("cp -r " STOCK
		 "kernel own && sed -i '/CONFIG_PERF_EVENTS=/d; /CONFIG_9P_FS=/d' own/config");
	assert_contains(failure_of("--kernel own/vmlinuz true"),
			"without CONFIG_PERF_EVENTS=y CONFIG_9P_FS");
}

static void a_module_for_another_kernel_is_refused(void **state)
{
	(void)state;
	shell_ok(
		"sed 's/module_layout/module_layoux/; s/vermagic=6/vermagic=5/; s/SMP preempt/SMQ preempt/' "
		"\"$BUILT\"/tb/boot/exerciser.ko >other.ko");
	assert_contains(failure_of("--module other.ko true"), "built for another kernel");
}

/* A processor starts at offset 0xfff0, and a PC's firmware jumps from there to 0xe05b. */
static void gdb_attaches_by_the_printed_command(void **state)
{
	(void)state;
	write_scratch("debug",
		      "topasim boot --gdb --timeout 600 --append 'topasim.word=1' "
		      "grep -o 'nokaslr.*' /proc/cmdline 2>said & boot=$!\n"
		      "until grep -qs 'gdb -ex' said; do sleep 0.1; kill -0 $boot || exit; done\n"
		      "socket=$(sed -n \"s/.*remote \\(.*\\)'/\\1/p\" said)\n"
		      "stat -c %%a \"${socket%%/*}\"\n"
		      "eval \"$(grep 'gdb -ex' said)\" -nx -batch -ex \"'p/x \\$pc'\" "
		      "-ex stepi -ex \"'p/x \\$pc'\" -ex detach "
		      "2>&1 | grep '^\\$'\n"
		      "wait $boot && test ! -e \"${socket%%/*}\"\n");
	assert_string_equal(shell_ok("sh debug"),
			    "700\n$1 = 0xfff0\n$2 = 0xe05b\nnokaslr topasim.word=1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_module_counts_faults_and_traces_by_itself),
		cmocka_unit_test(a_broken_rule_names_the_function_and_leaves_its_waves),
		cmocka_unit_test(trouble_ends_the_run_with_the_kernels_own_lines),
		cmocka_unit_test(the_console_has_the_boot_and_the_run),
		cmocka_unit_test(a_bad_image_is_named_at_once),
		cmocka_unit_test(a_module_for_another_kernel_is_refused),
		cmocka_unit_test(gdb_attaches_by_the_printed_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
