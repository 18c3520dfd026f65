#include "sim/workload/program/queue.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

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
				   strerror(cause));
}
