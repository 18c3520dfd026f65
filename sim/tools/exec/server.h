/*
 * Runs a command whose perf calls the simulated kernel answers. The server stands between the
 * program's stream and the kernel: it serves the calls, and drops the code that no event follows.
 */
#ifndef SIM_TOOLS_EXEC_SERVER_H
#define SIM_TOOLS_EXEC_SERVER_H

#include "sim/kernel/os.h"
#include "sim/workload/program.h"

/*
 * Starts the program of @options, whose notice hook also gets the server's notices, and attaches
 * it to @os, which then owns *@workload. Returns 0, -ENOTSUP if a part is not installed, or an
 * errno of program_open(). After a failure @os can only be destroyed.
 *
 * Call server_stop() ahead of os_destroy(), and ahead of a report.
 */
int server_start(struct os *os, const struct program_options *options, struct workload **workload,
		 struct error *error);

/* Takes the consumer's last word on each ring, and closes every event. Takes NULL. */
void server_stop(struct workload *workload);

#endif
