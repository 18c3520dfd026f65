/* The speed and the memory of `topasim boot`. */
#include <stdio.h>
#include <stdlib.h>

#include "tb/bench/measure.h"

#define BOOT  "HOME=\"$PWD\" TOPASIM_CACHE=machines topasim boot --json report.json </dev/null "
#define TRACE "perf record -N -B --no-bpf-event -o - -e intel_pt//u "

#define GZIP	  "gzip -kf short"
#define LONG_GZIP "gzip -kf long"

static void run(const char *command)
{
	if (system(command))
		give_up("a command failed");
}

static void report_start(void)
{
	struct measurement cold, warm;

	run("rm -rf machines");
	cold = measure_command(BOOT "true");
	warm = measure_command(BOOT "true");
	printf(LABEL "%6.2f s warm, %.1f s cold: 1/%.0f\n", "topasim boot -- true",
	       warm.wall_seconds, cold.wall_seconds, cold.wall_seconds / warm.wall_seconds);
}

/* The difference between two runs leaves out the start of perf. */
static void report_tracing(void)
{
	struct measurement direct = measure_command("topasim record --json report.json " LONG_GZIP);
	struct measurement brief = measure_command(BOOT TRACE GZIP " >/dev/null");
	struct measurement lasting = measure_command(BOOT TRACE LONG_GZIP " >/dev/null");
	double instructions = lasting.instructions - brief.instructions;
	double rate = instructions / (lasting.wall_seconds - brief.wall_seconds);

	printf(LABEL "%6.1f M instructions/s, %.2f of topasim record (%.2f by CPU time)\n",
	       "perf record of gzip under topasim boot", rate / 1e6,
	       rate / (direct.instructions / direct.wall_seconds),
	       instructions / (lasting.cpu_seconds - brief.cpu_seconds) /
		       (direct.instructions / direct.cpu_seconds));
	printf(LABEL "%6.1f MB for %.0f M instructions, from %.1f for %.0f M\n", "Its memory",
	       lasting.peak_mb, lasting.instructions / 1e6, brief.peak_mb,
	       brief.instructions / 1e6);
}

static void report_idle_cpus(void)
{
	const char *const busy = BOOT "--set cpus=8 perf stat -e instructions:u " LONG_GZIP;
	struct measurement one = measure_command(BOOT "perf stat -e instructions:u " LONG_GZIP),
			   many;

	measure_command(BOOT "--set cpus=8 true");
	many = measure_command(busy);
	printf(LABEL "%6.2f times the time; %.1f MB, from %.1f\n",
	       "perf stat of gzip, on 8 CPUs of which 7 are idle",
	       many.cpu_seconds / one.cpu_seconds, many.peak_mb, one.peak_mb);
}

void report_boot(void)
{
	run("head -c 100000 /bin/bash >short && head -c 1000000 /bin/bash >long");
	report_start();
	report_tracing();
	report_idle_cpus();
	run("rm -r machines");
}
