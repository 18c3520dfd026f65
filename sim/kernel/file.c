/* Perf files: the system calls, and the consumer's view of each event for the checker. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "sim/kernel/internal.h"

static void enter(struct os *os)
{
	os->refusal[0] = '\0';
	os_enter_kernel(os);
}

static int leave(struct os *os, int result)
{
	os_leave_driver(os);
	return result;
}

/* Watches */

struct watch *find_watch(const struct task *task, const struct perf_file *file)
{
	for (size_t i = 0; i < task->watches.count; i++) {
		struct watch *watch = deque_at(&task->watches, i);

		if (watch->file == file)
			return watch;
	}
	return NULL;
}

void file_note_enabled(struct perf_file *file, bool enabled)
{
	file->enabled = enabled;
	for (struct task *task = file->os->tasks; task; task = task->next) {
		struct watch *watch = find_watch(task, file);

		if (watch)
			watch->enabled = enabled;
	}
	if (enabled && file->aux.address)
		ring_enabled(file->ledger);
}

static void drop_watches(struct perf_file *file)
{
	for (struct task *task = file->os->tasks; task; task = task->next) {
		struct watch *watch = find_watch(task, file);

		if (watch)
			*watch = *(struct watch *)deque_at(&task->watches, --task->watches.count);
	}
}

int file_expected_cpu(const struct perf_file *file)
{
	const struct os *os = file->os;
	unsigned first = file->cpu < 0 ? 0 : (unsigned)file->cpu;
	unsigned end = file->cpu < 0 ? os->machine->cpu_count : first + 1;

	if (file->grouped || file->has_rivals)
		return RING_ANYWHERE;
	if (file->per_cpu)
		return file->enabled ? file->cpu : RING_NOWHERE;
	for (unsigned cpu = first; cpu < end; cpu++) {
		const struct watch *watch =
			os->running[cpu] ? find_watch(os->running[cpu], file) : NULL;

		if (watch && watch->enabled)
			return (int)cpu;
	}
	return RING_NOWHERE;
}

/* Open and close */

static int open_event(struct perf_file *file, const struct perf_event_attr *attr, int pid)
{
	struct os *os = file->os;
	struct task *task = pid > 0 ? task_find(os, (uint32_t)pid) : pid ? NULL : os->last_task;
	struct perf_open_request request = {
		.attr = attr,
		.task = task ? task->perf : NULL,
		.cpu = file->cpu,
		.leader = file->leader ? file->leader->event : NULL,
		.owner = file,
		.format = os->counting.format,
	};
	int err;

	if (!task && pid != -1)
		return -ESRCH;
	if (task && !deque_make_room(&task->watches, 1))
		return -ENOMEM;
	memcpy(&file->attr, attr,
	       min_u64(max_u64(attr->size, PERF_ATTR_SIZE_VER0), sizeof(file->attr)));
	err = counting_prepare(file);
	if (!err)
		err = perf_event_open(os->core, &request, &file->event);
	if (err) {
		count_ledger_destroy(file->counts);
		return err;
	}
	file->opener = os->running[os->cpu->index] ? os->running[os->cpu->index]->tid : 0;
	file->enabled = !attr->disabled;
	if (task)
		deque_append(&task->watches,
			     &(struct watch){ file, file->enabled, attr->enable_on_exec }, 1);
	if (file->leader)
		file->grouped = file->leader->grouped = true;
	counting_opened(file);
	return 0;
}

int sys_perf_event_open(struct os *os, const struct perf_event_attr *attr, int pid, int cpu,
			struct perf_file *leader, struct perf_file **result)
{
	struct perf_file *file = malloc(sizeof(*file));
	int err = file ? os_boot(os) : -ENOMEM;

	enter(os);
	if (!err)
		err = os_load_driver(os);
	if (!err) {
		*file = (struct perf_file){ .os = os,
					    .next = os->files,
					    .leader = leader,
					    .cpu = cpu,
					    .per_cpu = pid == -1,
					    .reader_due = NEVER };
		err = open_event(file, attr, pid);
	}
	if (err)
		free(file);
	else
		*result = os->files = file;
	return leave(os, err);
}

void sys_perf_close(struct perf_file *file)
{
	struct perf_file **link;
	struct os *os;

	if (!file)
		return;
	os = file->os;
	sys_perf_munmap(file, file->aux.address);
	sys_perf_munmap(file, file->data.address);
	enter(os);
	perf_event_close(file->event);
	drop_watches(file);
	for (link = &os->files; *link;) {
		if ((*link)->leader == file)
			(*link)->leader = NULL;
		if (*link == file)
			*link = file->next;
		else
			link = &(*link)->next;
	}
	count_ledger_destroy(file->counts);
	free(file);
	leave(os, 0);
}

/* Mappings */

/* An enabled event starts inside the mmap, so its ledger opens as soon as it has its pages. */
bool file_note_aux_chunk(struct os *os, const void *chunk, unsigned order)
{
	struct aux_in_making *aux = &os->aux_in_making;
	struct perf_file *file = aux->file;

	for (size_t i = 0; i < (size_t)1 << order; i++) {
		uint64_t page = memory_phys(os->machine->memory, chunk) + i * PAGE_BYTES;

		if (!deque_append(&aux->pages, &page, 1))
			return false;
	}
	if (aux->pages.count == aux->page_count)
		aux->ledger = checker_add_ring(
			os->checker,
			&(struct ring_layout){
				.pages = deque_at(&aux->pages, 0),
				.page_count = aux->page_count,
				.snapshot = aux->snapshot,
				.control = file->data.address,
				.data_size = (file->data.map.nr_pages - 1) * PAGE_BYTES,
			});
	return true;
}

static int map(struct perf_file *file, struct file_mapping *mapping,
	       const struct perf_mmap_request *request)
{
	struct os *os = file->os;
	int err = perf_event_mmap(file->event, request, &mapping->map);

	if (err)
		return err;
	/* A read-only control page could not even be told where the AUX area goes. */
	if (!request->offset || os->aux_in_making.ledger)
		mapping->address =
			memory_view(os->machine->memory, mapping->map.pages, mapping->map.nr_pages,
				    request->writable || !request->offset);
	if (mapping->address)
		return 0;
	perf_event_munmap(file->event, &mapping->map);
	return -ENOMEM;
}

int sys_perf_mmap(struct perf_file *file, uint64_t offset, uint64_t length, bool writable,
		  void **address)
{
	struct os *os = file->os;
	struct aux_in_making *aux = &os->aux_in_making;
	struct file_mapping *mapping = offset ? &file->aux : &file->data;
	int err;

	enter(os);
	if (mapping->address || (offset && !file->data.address))
		return -EINVAL;
	*aux = (struct aux_in_making){ file, length / PAGE_BYTES, !writable, DEQUE_OF(uint64_t),
				       NULL };
	err = map(file, mapping,
		  &(struct perf_mmap_request){ offset, length, writable, true, &os->account });
	deque_free(&aux->pages);
	if (aux->ledger && err)
		ring_retire(aux->ledger);
	else if (aux->ledger)
		file->ledger = aux->ledger;
	if (!err)
		*address = mapping->address;
	return leave(os, err);
}

int sys_perf_munmap(struct perf_file *file, void *address)
{
	struct file_mapping *mapping = file->aux.address ? &file->aux : &file->data;
	size_t length = mapping->map.nr_pages * PAGE_BYTES;

	if (!address || address != mapping->address)
		return -EINVAL;
	enter(file->os);
	perf_event_munmap(file->event, &mapping->map);
	if (mapping == &file->aux)
		ring_retire(file->ledger);
	else if (file->counts)
		count_ledger_forget_ring(file->counts);
	munmap(address, length);
	mapping->address = NULL;
	return leave(file->os, 0);
}

/* Control */

static void switch_event(struct perf_file *file, bool enabled, bool whole_group)
{
	struct perf_file *leader = file->leader ? file->leader : file;

	for (struct perf_file *other = file->os->files; other; other = other->next)
		if (other == file || (whole_group && (other == leader || other->leader == leader)))
			file_note_enabled(other, enabled);
	if (enabled)
		perf_event_enable(file->event, whole_group);
	else
		perf_event_disable(file->event, whole_group);
}

static int control(struct perf_file *file, unsigned long request, uintptr_t argument)
{
	switch (request) {
	case PERF_EVENT_IOC_ENABLE:
	case PERF_EVENT_IOC_DISABLE:
		switch_event(file, request == PERF_EVENT_IOC_ENABLE,
			     argument & PERF_IOC_FLAG_GROUP);
		return 0;
	case PERF_EVENT_IOC_ID:
		*(uint64_t *)argument = perf_event_id(file->event);
		return 0;
	case PERF_EVENT_IOC_SET_OUTPUT:
		counting_share_ring(file, (struct perf_file *)argument);
		return perf_event_set_output(
			file->event, argument ? ((struct perf_file *)argument)->event : NULL);
	case PERF_EVENT_IOC_SET_FILTER:
		return file_set_filter(file, "", (const char *)argument);
	default:
		return counting_ioctl(file, request, argument);
	}
}

int sys_perf_ioctl(struct perf_file *file, unsigned long request, uintptr_t argument)
{
	enter(file->os);
	return leave(file->os, control(file, request, argument));
}

int sys_perf_set_filter(struct perf_file *file, const char *folder, const char *text)
{
	enter(file->os);
	return leave(file->os, file_set_filter(file, folder, text));
}

long sys_perf_read(struct perf_file *file, uint64_t *buffer, size_t size)
{
	long length;

	enter(file->os);
	length = perf_event_read(file->event, buffer, size);
	os_leave_driver(file->os);
	if (length > 0 && file->counts && !file->os->machine->halted)
		counting_judge(file, buffer);
	return length;
}

int sys_prctl(struct os *os, int option)
{
	bool enable = option == PR_TASK_PERF_EVENTS_ENABLE;
	const struct task *task = os->last_task;

	enter(os);
	if (!enable && option != PR_TASK_PERF_EVENTS_DISABLE)
		return -EINVAL;
	if (!task || !task->perf)
		return 0;
	for (struct perf_file *file = os->files; file; file = file->next)
		if (file->opener == task->tid)
			file_note_enabled(file, enable);
	if (enable)
		perf_task_enable_events(task->perf);
	else
		perf_task_disable_events(task->perf);
	return leave(os, 0);
}

int sys_perf_poll(struct perf_file *file)
{
	unsigned state = perf_event_poll(file->event);

	return (state & PERF_POLL_READABLE ? POLLIN : 0) | (state & PERF_POLL_HANGUP ? POLLHUP : 0);
}

void perf_file_on_wakeup(struct perf_file *file, void (*reader)(void *context), void *context,
			 uint64_t delay)
{
	bool ready = reader && sys_perf_poll(file) & POLLIN;

	file->reader = reader;
	file->reader_context = context;
	file->reader_delay = delay;
	file->reader_due = ready ? file->os->cpu->now + delay : NEVER;
}

bool perf_file_is_enabled(const struct perf_file *file)
{
	for (const struct task *task = file->os->tasks; task; task = task->next) {
		const struct watch *watch = find_watch(task, file);

		if (watch && watch->enabled)
			return true;
	}
	return file->enabled;
}

struct sample_figures perf_file_samples(const struct perf_file *file)
{
	return file->counts ? count_ledger_figures(file->counts) : (struct sample_figures){ 0 };
}

uint64_t perf_file_pending_lost(const struct perf_file *file)
{
	return perf_event_pending_lost(file->event);
}

struct ring_ledger *perf_file_ledger(const struct perf_file *file)
{
	return file->ledger;
}
