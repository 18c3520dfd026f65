/*
 * Speed as a ratio to the empty design, and memory at two lengths, all measured in one run.
 * Usage: bench TOPASIM FOLDER, where FOLDER takes the scenarios that it writes.
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tb/bench/empty.h"

#define ROUNDS	     5
#define EMPTY_CYCLES 50000000
#define RING	     "open pt aux=64K watermark=16K\nreader auto\nenable\n"
#define GZIP_INPUT   " /bin/gzip /bin/ls"

struct measurement {
	double seconds, cycles, instructions, peak_mb;
};

static const char *topasim;

static _Noreturn void give_up(const char *what)
{
	fprintf(stderr, "bench: %s\n", what);
	exit(EXIT_FAILURE);
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static struct measurement measure(const char *scenario)
{
	FILE *file = fopen("bench.scn", "w");
	struct measurement result;
	struct rusage usage;
	json_t *report;
	int status;
	pid_t child;

	if (!file || fputs(scenario, file) < 0 || fclose(file))
		give_up("cannot write a scenario");
	fflush(stdout);
	child = fork();
	if (!child) {
		if (freopen("bench.log", "w", stdout))
			execl(topasim, topasim, "run", "--json", "bench.json", "bench.scn", NULL);
		_exit(127);
	}
	if (wait4(child, &status, 0, &usage) != child || status)
		give_up("a scenario failed; see bench.log");
	report = json_load_file("bench.json", 0, NULL);
	result = (struct measurement){
		.seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
		.cycles = json_number_value(json_object_get(report, "cycles")),
		.instructions = json_number_value(json_object_get(report, "instructions")),
		.peak_mb = (double)usage.ru_maxrss * 1024 / 1e6,
	};
	json_decref(report);
	return result;
}

static double empty_cycles_a_second(void)
{
	clock_t start = clock();

	if (empty_design_run(EMPTY_CYCLES) != EMPTY_CYCLES)
		give_up("the empty design miscounted");
	return EMPTY_CYCLES / ((double)(clock() - start) / CLOCKS_PER_SEC);
}

/* The rounds alternate, so that a busy host slows both sides alike. */
static void report_speed(void)
{
	double empty = 0, traced = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct measurement run = measure("set check.decode=off\n" RING "execute 40M\n");
		double reference = empty_cycles_a_second();

		empty = reference > empty ? reference : empty;
		traced = run.cycles / run.seconds > traced ? run.cycles / run.seconds : traced;
	}
	printf("%-52s %7.1f M cycles/s\n", "Empty design", empty / 1e6);
	printf("%-52s %7.1f M cycles/s, 1/%.1f of the empty design\n",
	       "Synthetic workload, tracing and ledger on, decode off", traced / 1e6,
	       empty / traced);
}

static void report_memory(const char *label, const char *scenario)
{
	struct measurement run = measure(scenario);

	printf("%-52s %7.1f MB at most, for %.0f M instructions\n", label, run.peak_mb,
	       run.instructions / 1e6);
}

#define TEN_TIMES(text) text text text text text text text text text text

int main(int argc, char **argv)
{
	if (argc != 3 || !(topasim = realpath(argv[1], NULL)) || chdir(argv[2]))
		give_up("usage: bench TOPASIM FOLDER");
	report_speed();
	report_memory("gzip, decode on", "program gzip -c" GZIP_INPUT "\n" RING "execute\ndrain\n");
	report_memory("The same, ten times as long",
		      "program gzip -c" TEN_TIMES(GZIP_INPUT) "\n" RING "execute\ndrain\n");
	return EXIT_SUCCESS;
}
