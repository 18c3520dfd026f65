#include "sim/workload/program/merger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

struct merger_thread {
	struct thread_id id;
	struct channel *channel;
	unsigned tail, head; /* the head as this round found it */
	bool asking, dead;
	struct stitcher stitcher;
};

static int corrupt(const struct merger_thread *thread, struct error *error)
{
	return error_set(error, -EPROTO, "process %u overwrote the queue that carries its trace",
			 thread->id.pid);
}

static int add_thread(struct merger *merger, struct thread_id id, struct error *error)
{
	struct queue *queue = merger->queue;
	struct merger_thread *thread;
	size_t index = 0;

	while (index < QUEUE_CHANNELS && queue->owners[index])
		index++;
	if (index == QUEUE_CHANNELS || merger->thread_count == QUEUE_CHANNELS)
		return error_set(error, -E2BIG, "the program has more than %d threads at once",
				 QUEUE_CHANNELS);
	thread = calloc(1, sizeof(*thread));
	if (!thread)
		return error_set(error, -ENOMEM, "out of memory for the program's threads");
	thread->id = id;
	thread->channel = &queue->channels[index];
	thread->head = thread->tail = thread->channel->tail;
	merger->threads[merger->thread_count++] = thread;
	queue->owners[index] = id.tid;
	queue_advance(&queue->births);
	return 0;
}

/* Leaves the channel fit for another thread, and its ring without memory. */
static void remove_thread(struct merger *merger, size_t index)
{
	struct merger_thread *thread = merger->threads[index];
	struct channel *channel = thread->channel;

	madvise(channel->records, sizeof(channel->records), MADV_REMOVE);
	channel->head = channel->tail = 0;
	channel->unfinished = 0;
	channel->served = channel->asked;
	queue_wake(&channel->served);
	merger->queue->owners[channel - merger->queue->channels] = 0;
	free(thread);
	for (size_t i = index + 1; i < merger->thread_count; i++)
		merger->threads[i - 1] = merger->threads[i];
	merger->thread_count--;
	merger->drained--;
	merger->visited -= index < merger->visited;
}

int merger_init(struct merger *merger, struct queue *queue, uint32_t pid, struct error *error)
{
	merger->queue = queue;
	return add_thread(merger, (struct thread_id){ pid, pid }, error);
}

void merger_begin_round(struct merger *merger, enum roll_call roll_call)
{
	for (size_t i = 0; i < merger->thread_count; i++) {
		struct merger_thread *thread = merger->threads[i];

		thread->dead = roll_call == ROLL_CALL_ALL_DEAD ||
			       (roll_call == ROLL_CALL_ASK_KERNEL &&
				kill((pid_t)thread->id.pid, 0) && errno == ESRCH);
		thread->asking = thread->channel->asked != thread->channel->served;
	}
	/* The heads come second, so that they cover all that ran before any of the above. */
	for (size_t i = 0; i < merger->thread_count; i++)
		merger->threads[i]->head = merger->threads[i]->channel->head;
	merger->drained = merger->visited = 0;
}

/* Makes an item of the groups that @thread's stitcher has just written, if there are any. */
static int yield_groups(struct merger *merger, const struct merger_thread *thread,
			struct workload_item *item)
{
	item->kind = WORKLOAD_RUN;
	item->thread = thread->id;
	item->run.groups = merger->batch;
	item->run.count = (size_t)(thread->stitcher.out - merger->batch);
	return item->run.count != 0;
}

static int drain(struct merger *merger, struct merger_thread *thread, struct workload_item *item,
		 struct error *error)
{
	struct channel *channel = thread->channel;

	thread->stitcher.out = merger->batch;
	if (thread->head - thread->tail > RING_RECORDS ||
	    !stitcher_feed(&thread->stitcher, channel->records, &thread->tail, thread->head,
			   merger->batch + MERGER_BATCH))
		return corrupt(thread, error);
	channel->tail = thread->tail;
	if (channel->waiting && channel->head - thread->tail <= RING_RECORDS / 2) {
		channel->waiting = 0;
		queue_wake(&channel->waiting);
	}
	return yield_groups(merger, thread, item);
}

/* Yields the groups, if any, that take @thread into the kernel. */
static int stop(struct merger *merger, struct merger_thread *thread, struct workload_item *item)
{
	thread->stitcher.out = merger->batch;
	stitcher_stop(&thread->stitcher, thread->channel->unfinished);
	return yield_groups(merger, thread, item);
}

/* Yields a thread's last groups, or when called again, its exit. */
static int finish(struct merger *merger, size_t index, struct workload_item *item)
{
	if (!stop(merger, merger->threads[index], item)) {
		item->kind = WORKLOAD_EXIT;
		remove_thread(merger, index);
	}
	return 1;
}

/* The kernel gives every 64-bit process the same vDSO, so this process's own will do. */
static int copy_vdso(struct merger *merger, struct code_mapping *mapping, struct error *error)
{
	const void *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);

	mapping->path = vdso ? merger->vdso.path : NULL;
	mapping->temporary = vdso;
	if (!vdso || merger->vdso.path[0])
		return 0;
	return code_file_create(&merger->vdso, "vdso", vdso, mapping->length, error);
}

static int describe_request(struct merger *merger, const struct merger_thread *thread,
			    struct workload_item *item, struct error *error)
{
	struct request *request = &merger->request;

	switch (request->kind) {
	case REQUEST_FORK:
		item->kind = WORKLOAD_FORK;
		item->child = request->child;
		if ((pid_t)request->child.pid <= 0 || !request->child.tid)
			return corrupt(thread, error);
		return add_thread(merger, request->child, error);
	case REQUEST_EXEC:
		request->text[COMM_BYTES - 1] = '\0';
		item->kind = WORKLOAD_EXEC;
		item->exec.name = request->text;
		item->exec.setuid = request->setuid;
		return 0;
	case REQUEST_MAP:
		item->kind = WORKLOAD_MAP;
		item->mapping =
			(struct code_mapping){ request->start, request->length, request->offset,
					       request->text[0] ? request->text : NULL, false };
		return strcmp(request->text, "[vdso]") ? 0
						       : copy_vdso(merger, &item->mapping, error);
	default:
		return corrupt(thread, error);
	}
}

static int serve(struct merger *merger, size_t index, struct workload_item *item,
		 struct error *error)
{
	struct merger_thread *thread = merger->threads[index];
	struct request *request = &merger->request;
	int err;

	*request = thread->channel->request;
	request->text[sizeof(request->text) - 1] = '\0';
	if (request->kind == REQUEST_EXIT)
		return finish(merger, index, item);
	for (size_t i = 0; request->kind == REQUEST_EXEC && i < merger->thread_count; i++)
		if (i != index && merger->threads[i]->id.pid == thread->id.pid)
			return finish(merger, i, item);
	if (stop(merger, thread, item))
		return 1;
	thread->asking = false;
	merger->unanswered = thread->channel;
	err = describe_request(merger, thread, item, error);
	merger->drained = merger->thread_count;
	return err ? err : 1;
}

int merger_next(struct merger *merger, struct workload_item *item, struct error *error)
{
	if (merger->unanswered) {
		merger->unanswered->served = merger->unanswered->asked;
		queue_wake(&merger->unanswered->served);
		merger->unanswered = NULL;
	}
	while (merger->drained < merger->thread_count) {
		struct merger_thread *thread = merger->threads[merger->drained];
		int result = thread->tail == thread->head ? 0 : drain(merger, thread, item, error);

		if (result)
			return result;
		merger->drained++;
	}
	for (; merger->visited < merger->thread_count; merger->visited++) {
		const struct merger_thread *thread = merger->threads[merger->visited];

		if (thread->asking)
			return serve(merger, merger->visited, item, error);
		if (thread->dead)
			return finish(merger, merger->visited, item);
	}
	return 0;
}

void merger_kill(const struct merger *merger)
{
	for (size_t i = 0; i < merger->thread_count; i++)
		kill((pid_t)merger->threads[i]->id.pid, SIGKILL);
}

void merger_release(struct merger *merger)
{
	while (merger->thread_count)
		free(merger->threads[--merger->thread_count]);
	code_file_close(&merger->vdso);
}
