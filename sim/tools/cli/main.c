#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/base/util.h"
#include "sim/include/topasim.h"
#include "sim/tools/cli/cli.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "run", command_run, "run scenarios against the RTL and the driver" },
	{ "regress", command_regress, "run seeded random scenarios, and shrink those that fail" },
	{ "sweep", command_sweep, "run a scenario over many settings, and find where loss begins" },
	{ "record", command_record, "trace a program, and write a perf.data that perf decodes" },
	{ "exec", command_exec, "run perf, a debugger or any other consumer on the simulated PMU" },
	{ "boot", command_boot, "run a command under a real Linux kernel whose PMU is the RTL" },
	{ "list", command_list, "list profiles, settings, scenarios, steps, rules or report keys" },
};

static void print_usage(FILE *stream)
{
	fputs("Usage: topasim COMMAND [ARGUMENT]...\n\n"
	      "A cycle-level simulator of a PMU with Processor Trace, and a driver for it.\n\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'topasim COMMAND --help' says more.\n", stream);
}

static int dispatch(int argc, char **argv)
{
	struct error error;
	int command;

	if (argc < 2) {
		print_usage(stderr);
		return EXIT_BAD_INPUT;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("topasim " TOPASIM_VERSION);
		return EXIT_SUCCESS;
	}
	command = names_find(NAMES_OF(commands), "command", argv[1], &error);
	if (command >= 0)
		return commands[command].run(argc - 1, argv + 1);
	complain("%s", error.text);
	return EXIT_BAD_INPUT;
}

static void carry_on(int signal)
{
	(void)signal;
}

/*
 * A file would otherwise be given a closed stream's number, and with it that stream's text. The
 * stand-in refuses reads and writes alike, and a program that we start finds the stream closed.
 */
static void reserve_closed_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

int main(int argc, char **argv)
{
	int status;

	reserve_closed_streams();
	/* A file size limit then fails the write. Unlike SIG_IGN, a handler ends at exec. */
	sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = carry_on }, NULL);
	status = dispatch(argc, argv);
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	/* The errno of the write that failed may be long gone. An empty write finds a closed
	 * stream. */
	if (write(STDOUT_FILENO, "", 0) >= 0 && errno != EFBIG && errno != EPIPE)
		errno = ENOSPC;
	complain("cannot write the standard output: %s", host_failure(errno));
	return EXIT_BAD_INPUT;
}
