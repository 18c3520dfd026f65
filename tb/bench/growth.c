/* How cost grows with the job, and what checking the decode adds. Times are CPU times. */
#include <stdio.h>
#include <stdlib.h>

#include "sim/base/util.h"
#include "tb/bench/measure.h"

#define RUN(steps) "{ " steps "; } >bench.scn; topasim run --json report.json bench.scn"
#define RECORD	   "topasim record --json report.json "
#define CHECKED	   RECORD "--set check.decode=on "

/* Each command takes its size from $N. */
static const struct {
	const char *label, *command;
	unsigned small, large, goal;
} jobs[] = {
	{ "Ten times the events",
	  RUN("yes open instructions enabled | head -n $N; echo execute 4M"), 100, 1000, 12 },
	{ "Ten times the rings, one after the other",
	  RUN("for i in $(seq $N); do printf '%s\\n' 'open pt aux=64K enabled' 'execute 20K' drain close; done"),
	  100, 1000, 12 },
	{ "Ten times the CPUs, each with a ring", RECORD "--set cpus=$N ./many calls 200000", 6, 60,
	  3 },
	{ "Ten times the live threads", RECORD "./many threads $N", 100, 1000, 15 },
	{ "Ten times the live processes", RECORD "./many forks $N", 50, 500, 15 },
	{ "Ten times the mappings", RECORD "./many mappings $N", 1000, 10000, 15 },
	{ "The same, under a filter", RECORD "--filter 'filter main' ./many mappings $N", 1000,
	  10000, 15 },
	{ "The same, at one address and with decode on", CHECKED "./many remappings $N", 1000,
	  10000, 15 },
	{ "The same, of generated code", CHECKED "./many generated $N", 1000, 10000, 15 },
	{ "Ten times the text in the file, with decode on", CHECKED "./many-$N calls 20000", 2, 20,
	  3 },
	{ "A snapshot ring of 256 MiB, in place of 4",
	  RUN("printf '%s\\n' \"open pt aux=${N}M snapshot enabled\" 'execute 4M' drain"), 4, 256,
	  3 },
};

static const char *const programs[][2] = {
	{ "python3", "python3 -c 'import json; json.dumps([str(i) for i in range(20000)])'" },
	{ "node, mostly in generated code",
	  "node -e 'let n = 0; for (let i = 0; i < 2e7; i++) n += i % 3 ? 1 : 2'" },
	{ "gcc, with cc1 and as", "gcc -O1 -c a.c" },
	{ "make -j4, of four such files", "make -B -j4 a.o b.o c.o d.o" },
	{ "xz -T2", "xz -T2 -1 --block-size=40K -c /bin/ls" },
};

static struct measurement measure_with(const char *before, const char *command)
{
	char line[1024];

	snprintf(line, sizeof(line), "%s %s", before, command);
	return measure_command(line);
}

static struct measurement measure_size(const char *command, unsigned size)
{
	char assignment[32];

	snprintf(assignment, sizeof(assignment), "N=%u;", size);
	return measure_with(assignment, command);
}

void report_growth(void)
{
	for (size_t i = 0; i < COUNT_OF(jobs); i++) {
		struct measurement small = measure_size(jobs[i].command, jobs[i].small);
		struct measurement large = measure_size(jobs[i].command, jobs[i].large);

		printf(LABEL "%6.2f times the time (goal %u); %.1f MB, from %.1f\n", jobs[i].label,
		       large.cpu_seconds / small.cpu_seconds, jobs[i].goal, large.peak_mb,
		       small.peak_mb);
	}
}

void report_decode(void)
{
	measure_command(
		"for name in a b c d; do echo 'int f(int n) { return n * n; }' >$name.c; done;"
		"echo {} >report.json");
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		struct measurement off =
			measure_with("unset MAKEFLAGS MAKELEVEL;" RECORD, programs[i][1]);
		struct measurement on =
			measure_with("unset MAKEFLAGS MAKELEVEL;" CHECKED, programs[i][1]);

		printf(LABEL
		       "%6.2f times the time with decode off; %.0f of %.0f instructions rebuilt\n",
		       programs[i][0], on.cpu_seconds / off.cpu_seconds, on.decoded,
		       on.instructions);
	}
}
