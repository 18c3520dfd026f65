/*
 * Run under a new emulator, with FIRST and then another variable for its environment. Prints the
 * ways in which that differs from Linux, by the names in sim/workload/program/qemu.c.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define STACK_ALIGNMENT 16

static volatile uintptr_t handlers_frame;

static void handler(int number)
{
	(void)number;
	handlers_frame = (uintptr_t)__builtin_frame_address(0);
}

int main(int argc, char **argv, char **envp)
{
	(void)argc, (void)argv;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	raise(SIGUSR1);
	if (handlers_frame % STACK_ALIGNMENT)
		puts("misaligns-signal-stack");
	if (strncmp(envp[0], "FIRST=", strlen("FIRST=")) != 0)
		puts("reverses-environment");
	return !handlers_frame;
}
