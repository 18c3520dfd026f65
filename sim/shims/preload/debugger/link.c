/* The way to the simulator for a process that runs natively: a channel of the queue. */
#include "sim/shims/preload/debugger/link.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/workload/program/tracee.h"

struct queue *link_queue(void)
{
	static struct queue *_Atomic queue;
	const char *path = queue ? NULL : getenv(QUEUE_VARIABLE);
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	void *mapped;

	if (fd < 0)
		return queue;
	mapped = mmap(NULL, sizeof(*queue), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (mapped != MAP_FAILED)
		queue = mapped;
	return queue;
}

/* Nothing is kept from call to call, so a forked child needs no care. */
void link_exchange(struct call *call)
{
	struct queue *queue = link_queue();
	struct producer producer;
	struct call *mailbox;
	sigset_t all, mask;

	if (!queue)
		return;
	/* A handler's call would take the mailbox. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &mask);
	producer_apply(&producer, queue,
		       (struct thread_id){ (uint32_t)getpid(), (uint32_t)gettid() });
	mailbox = &producer.channel->request.call;
	memcpy(mailbox, call, call_bytes(call));
	producer_request(&producer, REQUEST_CALL);
	memcpy(call, mailbox, call_bytes(mailbox));
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

bool link_introduce(pid_t tid)
{
	pid_t pid = tracee_status_id(tid, "Tgid:");
	struct producer producer;

	if (pid)
		producer_apply(&producer, link_queue(),
			       (struct thread_id){ (uint32_t)pid, (uint32_t)tid });
	return pid;
}

bool link_is_debugged(void)
{
	return tracee_is_traced(gettid());
}
