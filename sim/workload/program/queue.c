#include "sim/workload/program/queue.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "sim/base/memory_file.h"

/* A name is a path or, where `ulimit -f` forbids so large a memfd, the id of System V memory. */
static int segment_of(const char *name)
{
	return name[0] == '/' ? -1 : (int)strtol(name, NULL, 10);
}

struct queue *queue_create(char name[QUEUE_NAME_BYTES], int *fd)
{
	struct queue *queue;
	int segment;

	*fd = memory_file_create("topasim-queue", sizeof(*queue));
	if (*fd >= 0) {
		snprintf(name, QUEUE_NAME_BYTES, "/proc/%d/fd/%d", getpid(), *fd);
		return queue_map(name);
	}
	if (errno != EFBIG)
		return NULL;
	segment = shmget(IPC_PRIVATE, sizeof(*queue), SHM_NORESERVE | 0600);
	errno = EFBIG;
	if (segment < 0)
		return NULL;
	snprintf(name, QUEUE_NAME_BYTES, "%d", segment);
	queue = queue_map(name);
	/* It then goes with its last mapping, and until then Linux allows more. */
	shmctl(segment, IPC_RMID, NULL);
	return queue;
}

struct queue *queue_map(const char *name)
{
	void *queue = MAP_FAILED;
	int fd;

	if (segment_of(name) >= 0) {
		queue = shmat(segment_of(name), NULL, 0);
	} else if ((fd = open(name, O_RDWR | O_CLOEXEC)) >= 0) {
		queue = mmap(NULL, sizeof(struct queue), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		close(fd);
	}
	return queue == MAP_FAILED ? NULL : queue;
}

bool queue_is_in_reach(const char *name)
{
	struct shmid_ds status;

	return segment_of(name) >= 0 ? !shmctl(segment_of(name), IPC_STAT, &status)
				     : !faccessat(AT_FDCWD, name, R_OK | W_OK, AT_EACCESS);
}

int queue_wait(atomic_uint *word, unsigned value, long milliseconds)
{
	struct timespec timeout = { milliseconds / 1000, milliseconds % 1000 * 1000000 };

	return syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout) ? errno : 0;
}

void queue_wake(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

void queue_advance(atomic_uint *counter)
{
	atomic_fetch_add(counter, 1);
	queue_wake(counter);
}

void queue_fail(struct queue *queue, const char *action, const char *object)
{
	int cause = errno;

	queue->failure = error_set(&queue->cause, -cause, "cannot %s %s: %s", action, object,
				   host_failure(cause));
}
