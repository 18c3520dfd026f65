/*
 * The command's standard streams. A terminal here only carries bytes: the host's own does the
 * echoing and the editing, in the modes that the command sets on this one.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "sim/base/util.h"
#include "sim/shims/qemu/system/init/init.h"

static int open_terminal(struct relay *relay, const struct guest_job *job)
{
	if (relay->terminal < 0) {
		relay->terminal = must(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC),
				       "open a terminal");
		unlockpt(relay->terminal);
		relay->modes = job->terminal;
		relay->modes.c_lflag |= EXTPROC;
		relay->window = job->window;
		tcsetattr(relay->terminal, TCSANOW, &relay->modes);
		tcgetattr(relay->terminal, &relay->modes);
		ioctl(relay->terminal, TIOCSWINSZ, &relay->window);
	}
	return must(open(ptsname(relay->terminal), O_RDWR | O_NOCTTY | O_CLOEXEC),
		    "open a terminal");
}

/* It has no name, and what has been sent of it is given back. */
static int open_output_file(struct relay *relay, int *ours)
{
	char path[32];

	*ours = must(open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666), "make a file");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", *ours);
	if (relay->changes < 0)
		relay->changes = must(inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
				      "use inotify, which needs CONFIG_INOTIFY_USER");
	must(inotify_add_watch(relay->changes, path, IN_MODIFY), "watch a file");
	return must(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), "open a file");
}

/* Returns the command's end, and stores init's. */
static int open_stream(struct relay *relay, const struct guest_job *job, int fd, int *ours)
{
	int ends[2];

	switch (job->streams[fd]) {
	case STREAM_NULL:
		return must(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
	case STREAM_FILE:
		return open_output_file(relay, ours);
	case STREAM_TERMINAL:
		ends[0] = open_terminal(relay, job);
		*ours = fcntl(relay->terminal, F_DUPFD_CLOEXEC, 0);
		return ends[0];
	case STREAM_LIKE_OUTPUT:
		return fcntl(relay->command_ends[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
	case STREAM_PIPE:
		must(pipe2(ends, O_CLOEXEC), "make a pipe");
		*ours = ends[fd == STDIN_FILENO];
		fcntl(*ours, F_SETFL, O_NONBLOCK);
		return ends[fd != STDIN_FILENO];
	default:
		return -1;
	}
}

void relay_open(struct relay *relay, const struct guest_job *job, int input_file)
{
	int *ours[] = { &relay->input, &relay->outputs[0], &relay->outputs[1] };

	relay->job = job;
	relay->terminal = relay->changes = relay->input = relay->outputs[0] = relay->outputs[1] =
		-1;
	relay->command_ends[STDIN_FILENO] = input_file;
	if (input_file >= 0)
		lseek(input_file, job->input_offset, SEEK_SET);
	for (int fd = input_file >= 0; fd < 3; fd++)
		relay->command_ends[fd] = open_stream(relay, job, fd, ours[fd]);
}

static void shut(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* The input's stays, to tell in the end how much was left unread. */
void relay_let_go(struct relay *relay)
{
	shut(&relay->command_ends[STDOUT_FILENO]);
	shut(&relay->command_ends[STDERR_FILENO]);
}

static void mirror_modes(struct relay *relay)
{
	struct termios modes = relay->modes;

	if (relay->terminal < 0 || tcgetattr(relay->terminal, &modes))
		return;
	if (!(modes.c_lflag & EXTPROC)) {
		modes.c_lflag |= EXTPROC;
		tcsetattr(relay->terminal, TCSANOW, &modes);
	}
	if (modes.c_iflag == relay->modes.c_iflag && modes.c_oflag == relay->modes.c_oflag &&
	    modes.c_lflag == relay->modes.c_lflag && !memcmp(modes.c_cc, relay->modes.c_cc, NCCS))
		return;
	relay->modes = modes;
	call_host(GUEST_TERMINAL, 0, &modes, sizeof(modes));
}

static bool is_file(const struct relay *relay, int which)
{
	return relay->job->streams[STDOUT_FILENO + which] == STREAM_FILE;
}

/* As read() on a pipe. A shell's `>/dev/stdout` empties the file, which then starts again. */
static ssize_t read_file(int fd, off_t *sent, char *bytes, size_t size)
{
	ssize_t count;

	if (lseek(fd, 0, SEEK_END) < *sent)
		*sent = 0;
	count = pread(fd, bytes, size, *sent);
	if (count <= 0) {
		errno = EAGAIN;
		return -1;
	}
	*sent += count;
	if (*sent % (off_t)PAGE_BYTES < count)
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, *sent);
	return count;
}

/* Returns whether there was any. */
static bool move_output(struct relay *relay, int which)
{
	static char bytes[GUEST_CALL_BYTES];
	int *fd = &relay->outputs[which];
	ssize_t count;

	if (*fd < 0)
		return false;
	count = is_file(relay, which) ? read_file(*fd, &relay->sent[which], bytes, sizeof(bytes))
				      : read(*fd, bytes, sizeof(bytes));
	if (count < 0 && errno == EAGAIN)
		return false;
	if (count > 0)
		mirror_modes(relay);
	if (count > 0 &&
	    !call_host(GUEST_OUTPUT, STDOUT_FILENO + which, bytes, (size_t)count)->value)
		return true;
	/* A file cannot refuse its writers, as a pipe now will. */
	if (is_file(relay, which))
		kill(-1, SIGPIPE);
	shut(fd);
	return false;
}

/* A writer on another CPU could keep a file growing for ever. */
static void drain(struct relay *relay, int which)
{
	off_t end = lseek(relay->outputs[which], 0, SEEK_END);

	while (move_output(relay, which) && (end < 0 || relay->sent[which] < end))
		continue;
}

static void fetch_input(struct relay *relay)
{
	const struct guest_call *answer = call_host(GUEST_INPUT, 0, NULL, 0);

	relay->input_start = 0;
	relay->input_end = answer->length;
	memcpy(relay->input_bytes, answer->data, answer->length);
	relay->input_is_late = answer->value == EAGAIN;
	if (!answer->length && !relay->input_is_late)
		shut(&relay->input);
}

static void move_input(struct relay *relay)
{
	ssize_t count;

	if (relay->input_start == relay->input_end)
		fetch_input(relay);
	if (relay->input_start == relay->input_end)
		return;
	count = write(relay->input, relay->input_bytes + relay->input_start,
		      relay->input_end - relay->input_start);
	if (count > 0)
		relay->input_start += (size_t)count;
	else if (errno != EAGAIN)
		shut(&relay->input);
}

void relay_pump(struct relay *relay, int other, int ms)
{
	struct pollfd waits[] = {
		{ .fd = is_file(relay, 0) ? -1 : relay->outputs[0], .events = POLLIN },
		{ .fd = is_file(relay, 1) ? -1 : relay->outputs[1], .events = POLLIN },
		{ .fd = relay->input_is_late ? -1 : relay->input, .events = POLLOUT },
		{ .fd = relay->changes, .events = POLLIN },
		{ .fd = other, .events = POLLIN },
	};
	char events[PAGE_BYTES];

	poll(waits, COUNT_OF(waits), ms);
	if (waits[3].revents && read(relay->changes, events, sizeof(events)) < 0)
		return;
	for (int which = 0; which < 2; which++) {
		if (waits[which].revents)
			move_output(relay, which);
		else if (waits[3].revents && is_file(relay, which))
			drain(relay, which);
	}
	if (waits[2].revents)
		move_input(relay);
}

void relay_tick(struct relay *relay, const struct guest_tick *tick)
{
	relay->input_is_late = false;
	mirror_modes(relay);
	if (relay->terminal >= 0 &&
	    memcmp(&relay->window, &tick->window, sizeof(tick->window)) != 0) {
		relay->window = tick->window;
		ioctl(relay->terminal, TIOCSWINSZ, &relay->window);
	}
}

void relay_close(struct relay *relay)
{
	int input = relay->command_ends[STDIN_FILENO], unread = 0;
	int64_t distance;

	drain(relay, 0);
	drain(relay, 1);
	if (relay->job->streams[STDIN_FILENO] == STREAM_FILE) {
		distance = lseek(input, 0, SEEK_CUR) - relay->job->input_offset;
	} else {
		ioctl(input, FIONREAD, &unread);
		distance = -(int64_t)(relay->input_end - relay->input_start) - unread;
	}
	call_host(GUEST_INPUT_END, 0, &distance, sizeof(distance));
}
