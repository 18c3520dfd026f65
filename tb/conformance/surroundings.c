/* Finding the PMU in /sys and with CPUID, and using ptrace beside it. */
#include <cpuid.h>
#include <dirent.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "tb/conformance/conformance.h"

#define PMU "/sys/bus/event_source/devices/intel_pt"

static bool holds_type(int fd)
{
	char text[16] = "";

	return read(fd, text, sizeof(text) - 1) > 0 && strtoul(text, NULL, 10) == trace_type;
}

static int is_format(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind;
	return !strcmp(path + place->base, "noretcomp");
}

static bool lists_pmu(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry = NULL;

	while (folder && (entry = readdir(folder)) && strcmp(entry->d_name, "intel_pt") != 0)
		continue;
	return entry && holds_type(openat(dirfd(folder), "intel_pt/type", O_RDONLY));
}

static void ways_into_sysfs(void)
{
	char path[PATH_MAX] = "";
	glob_t found;

	SAY(holds_type(openat(open("/sys/bus", O_DIRECTORY), "event_source/devices/intel_pt/type",
			      O_RDONLY)));
	SAY(holds_type(open("/usr/..//sys/./devices/system/../intel_pt/type", O_RDONLY)));
	SAY(holds_type(open(PMU "/../intel_pt/type", O_RDONLY)));
	SAY(holds_type((int)kernel(SYS_open, (long)(PMU "/type"), O_RDONLY, 0, 0, 0, 0)));
	SAY(holds_type(fileno(freopen(PMU "/type", "r", stdin))));
	SAY(glob("/sys/*/event_s*/devices/intel_p?/typ*", 0, NULL, &found) ?: (int)found.gl_pathc);
	SAY(nftw(PMU "/", is_format, 8, FTW_PHYS));
	SAY(lists_pmu("/sys/devices"));
	SAY(lists_pmu("/sys/bus/event_source/devices"));
	SAY_CALL(readlink(PMU, path, sizeof(path) - 1));
	say("link: %s", path);
	say("realpath: %s", realpath(PMU, path));
	SAY(!chdir("/sys") && holds_type(open("devices/intel_pt/type", O_RDONLY)));
	SAY(!chdir(PMU) && holds_type(open("type", O_RDONLY)));
	say("getcwd: %s", getcwd(path, sizeof(path)));
	SAY_CALL(access("../../../usr", F_OK));
	SAY_CALL(access("nothing", F_OK));
}

static void files(void)
{
	static const char *const patterns[] = { PMU "/format/*", PMU "/caps/*",
						PMU "/nr_addr_filters", PMU "/tsc_art_ratio",
						"/sys/devices/system/cpu/online" };
	glob_t found;

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		REQUIRE(!glob(patterns[i], i ? GLOB_APPEND : 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char text[64] = "";

		REQUIRE(read(open(found.gl_pathv[i], O_RDONLY), text, sizeof(text) - 1) > 0);
		say("%s: %.*s", found.gl_pathv[i], (int)strcspn(text, "\n"), text);
	}
}

static void processor(void)
{
	static const unsigned leaves[][2] = { { 0xa, 0 }, { 0x14, 0 }, { 0x14, 1 }, { 0x15, 0 } };
	unsigned a, b, c, d;
	cpu_set_t set;

	for (size_t i = 0; i < COUNT_OF(leaves); i++) {
		__cpuid_count(leaves[i][0], leaves[i][1], a, b, c, d);
		say("leaf %#x.%u: %#x %#x %#x %#x", leaves[i][0], leaves[i][1], a, b, c, d);
	}
	SAY(sysconf(_SC_NPROCESSORS_ONLN));
	SAY_CALL(sched_getaffinity(0, sizeof(set), &set) ?: CPU_COUNT(&set));
	SAY_CALL(sched_getcpu());
}

static void code_of_another(void)
{
	struct child child = hold_child(spin_a_while);
	char line[PATH_MAX];
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", child.pid);
	maps = fopen(line, "r");
	REQUIRE(maps != NULL);
	while (fgets(line, sizeof(line), maps)) {
		char *rest;
		uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);

		if (start <= (uintptr_t)say && (uintptr_t)say < end)
			say("the program's code:%.14s", rest);
	}
	release(child);
}

/* Returns the status of its next stop. */
static int resume(pid_t child)
{
	int status = 0;

	REQUIRE(!ptrace(PTRACE_CONT, child, NULL, NULL) && waitpid(child, &status, 0) == child);
	return status;
}

/* As a fuzzer does. The registers are those of the exec's return. */
static void tracing_a_child(void)
{
	struct user_regs_struct registers;
	pid_t child = fork();
	int status, fd;

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		raise(SIGSTOP);
		spin_a_while();
		raise(SIGSTOP);
		exec_idle();
	}
	waitpid(child, &status, 0);
	fd = open_on(INSTRUCTIONS(), child, -1, -1, 0);
	say("registers before an exec: %s",
	    success(kernel(SYS_ptrace, PTRACE_GETREGS, child, 0, (long)&registers, 0, 0)));
	SAY(resume(child));
	SAY(count_of(fd) / 10000);
	SAY(resume(child));
	SAY_CALL(ptrace(PTRACE_GETREGS, child, NULL, &registers) ?: (long)registers.rax);
	IOCTL(fd, RESET, 0);
	for (int step = 0; step < 100; step++)
		REQUIRE(!ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) &&
			waitpid(child, NULL, 0) == child);
	SAY(count_of(fd));
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

const struct question surroundings[] = {
	NAMED(ways_into_sysfs), NAMED(files),		NAMED(processor),
	NAMED(code_of_another), NAMED(tracing_a_child), { 0 },
};
