/*
 * glibc's posix_spawn() shares memory with its child, which leaves the errno of a failed exec in
 * the structure that it was passed. qemu makes a plain fork of that, so the parent would see
 * success. Here the parent waits, as it would have, and takes over the child's changes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/shims/qemu/user/plugin.h"

#define SPAWN_FLAGS	(CLONE_VM | CLONE_VFORK)
#define FORKED_NOT_EXEC 0x40 /* in the flags of /proc/PID/stat */
#define POLL_US		500

/* The structure's address, during a clone() by this thread; otherwise 0. */
static _Thread_local uint64_t arguments;
static _Thread_local uint64_t before[SPAWN_WORDS];

/* Set in the child. */
static struct {
	struct channel *channel;
	uint32_t owner;
	uint64_t arguments;
} parent;

void spawn_prepare(const struct system_call *call)
{
	struct channel *channel = thread.producer.channel;

	/* clone() has put the child's function on the new stack, and then its argument. */
	if (call->number != SYS_clone || (call->arguments[0] & SPAWN_FLAGS) != SPAWN_FLAGS ||
	    !call->arguments[1] ||
	    !guest_read(&arguments, call->arguments[1] + sizeof(uint64_t), sizeof(arguments)) ||
	    !guest_read(before, arguments, sizeof(before)))
		arguments = 0;
	memcpy(channel->spawn_arguments, before, sizeof(before));
}

static bool yet_to_exec(pid_t child)
{
	char text[512], flags[16], state = 'X';
	const char *fields;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", child);
	file = fopen(text, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	fields = strrchr(text, ')');
	return fields && sscanf(fields, ") %c %*s %*s %*s %*s %*s %15s", &state, flags) == 2 &&
	       state != 'Z' && strtoul(flags, NULL, 10) & FORKED_NOT_EXEC;
}

void spawn_await(pid_t child)
{
	const uint64_t *after = thread.producer.channel->spawn_arguments;

	if (!arguments)
		return;
	while (yet_to_exec(child))
		usleep(POLL_US);
	for (size_t i = 0; i < SPAWN_WORDS; i++)
		if (after[i] != before[i])
			((uint64_t *)arguments)[i] = after[i];
}

void spawn_begin(void)
{
	parent.channel = thread.producer.channel;
	parent.owner = thread.owner;
	parent.arguments = arguments;
}

void spawn_exit(void)
{
	if (parent.arguments &&
	    process.queue->owners[parent.channel - process.queue->channels] == parent.owner)
		guest_read(parent.channel->spawn_arguments, parent.arguments,
			   sizeof(parent.channel->spawn_arguments));
}
