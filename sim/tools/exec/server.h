/*
 * Runs a command whose perf system calls the stand-in kernel answers. The server reads the
 * program's stream: it handles each call, and gives the kernel the code that an event follows.
 */
#ifndef SIM_TOOLS_EXEC_SERVER_H
#define SIM_TOOLS_EXEC_SERVER_H

#include "sim/kernel/os.h"
#include "sim/workload/program.h"

struct server;

/*
 * Starts the program of @options, whose notice hook also gets the server's notices. Returns 0,
 * -ENOTSUP if a part is not installed, or an errno of program_open(). It sets *@result either way.
 */
int server_start(struct os *os, const struct program_options *options, struct server **result,
		 struct error *error);
/* Deals with the stream's next item. Returns an enum os_progress, or a negative errno. */
int server_step(struct server *server, struct error *error);
void server_signal(struct server *server, int signal);

/* Takes the consumer's last word on each ring, and closes every event. Both take NULL. */
void server_stop(struct server *server);
/* Kills whatever still runs. Call it after os_destroy(), which may still decode its code. */
void server_destroy(struct server *server);

#endif
