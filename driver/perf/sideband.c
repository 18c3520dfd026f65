/* The records that tell a decoder what ran, and from which files. */
#include "driver/perf/internal.h"

#define COMM_LENGTH_MAX	 15
#define PATH_LENGTH_MAX	 4095
#define PROTECTION_READ	 0x1u
#define PROTECTION_WRITE 0x2u
#define PROTECTION_EXEC	 0x4u
#define FLAGS_SHARED	 0x1
#define FLAGS_PRIVATE	 0x2

struct notice {
	uint64_t wanted_by;   /* an event with any of these attr flags hears of it... */
	uint64_t mask, match; /* ...if these of its flags have this value */
	uint32_t type;
	uint16_t misc;
	const void *body;
	size_t body_size;
	const char *text; /* follows the body, if there is one */
	size_t text_length;
};

static void notify_context(struct perf_context *context, const struct perf_task *task,
			   const struct notice *notice)
{
	const struct perf_cpu *cpu = perf_this_cpu(task->core);
	size_t padding = notice->text ? 8 - notice->text_length % 8 : 0;
	struct perf_record record = {
		.type = notice->type,
		.misc = notice->misc,
		.size = notice->body_size + notice->text_length + padding,
	};

	list_for_each(struct perf_event, event, &context->events, context_link) {
		struct perf_output out;

		if (event->state < PERF_STATE_INACTIVE || !perf_event_allows_cpu(event, cpu) ||
		    !perf_event_has(event, notice->wanted_by) ||
		    (event->attr.flags & notice->mask) != notice->match)
			continue;
		record.origin = perf_origin_here(task->core, task);
		if (!perf_output_begin(&out, event, &record))
			continue;
		perf_output_put(&out, notice->body, notice->body_size);
		perf_output_put(&out, notice->text, notice->text_length);
		perf_output_put(&out, NULL, padding);
		perf_output_end(&out);
	}
}

static void notify(struct perf_task *task, const struct notice *notice)
{
	notify_context(&perf_this_cpu(task->core)->context, task, notice);
	notify_context(&task->context, task, notice);
}

void perf_report_comm(struct perf_task *task, const char *name, uint16_t misc)
{
	const uint32_t body[] = { task->pid, task->tid };
	const struct notice notice = {
		.wanted_by = ABI_ATTR_COMM,
		.type = ABI_RECORD_COMM,
		.misc = misc,
		.body = body,
		.body_size = sizeof(body),
		.text = name,
		.text_length = (size_t)min64(text_length(name), COMM_LENGTH_MAX),
	};
	struct perf_task *current = perf_this_cpu(task->core)->task;

	notify(current ? current : task, &notice);
}

/* MMAP's body ends before the file's identity. */
struct mmap2_body {
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		} file;
		struct {
			uint32_t size;
			uint8_t bytes[PERF_BUILD_ID_MAX];
		} build_id;
	};
	uint32_t protection, flags;
};

void perf_report_mmap(struct perf_task *task, const struct perf_mapping *mapping)
{
	const char *path = mapping->path ? mapping->path : "//anon";
	const struct perf_mapping_details *details = &mapping->details;
	struct mmap2_body body = {
		.pid = task->pid,
		.tid = task->tid,
		.start = mapping->start,
		.length = mapping->length,
		.offset = mapping->path ? mapping->offset : mapping->start,
		.file = { details->major, details->minor, details->inode, 0 },
		.protection = (details->unreadable ? 0 : PROTECTION_READ) |
			      (details->writable ? PROTECTION_WRITE : 0) | PROTECTION_EXEC,
		.flags = details->shared ? FLAGS_SHARED : FLAGS_PRIVATE,
	};
	struct notice notice = {
		.wanted_by = ABI_ATTR_MMAP2,
		.mask = details->build_id_size ? ABI_ATTR_BUILD_ID : 0,
		.type = ABI_RECORD_MMAP2,
		.misc = ABI_RECORD_MISC_USER,
		.body = &body,
		.body_size = sizeof(body),
		.text = text_length(path) > PATH_LENGTH_MAX ? "//toolong" : path,
	};

	notice.text_length = text_length(notice.text);
	notify(task, &notice);

	if (details->build_id_size) {
		body.build_id.size = details->build_id_size;
		__builtin_memcpy(body.build_id.bytes, details->build_id, PERF_BUILD_ID_MAX);
		notice.match = ABI_ATTR_BUILD_ID;
		notice.misc |= ABI_RECORD_MISC_MMAP_BUILD_ID;
		notify(task, &notice);
	}

	notice.wanted_by = ABI_ATTR_MMAP;
	notice.mask = ABI_ATTR_MMAP2;
	notice.match = 0;
	notice.misc = ABI_RECORD_MISC_USER;
	notice.type = ABI_RECORD_MMAP;
	notice.body_size = offsetof(struct mmap2_body, file);
	notify(task, &notice);
}

void perf_report_task(struct perf_task *witness, const struct perf_task *task, uint32_t type)
{
	/* A birth names the thread that caused it, and a death the process that will hear of it. */
	bool born = type == ABI_RECORD_FORK;
	const struct {
		uint32_t pid, parent_pid, tid, parent_tid;
		uint64_t time;
	} body = { task->pid, born ? witness->pid : task->parent_pid, task->tid,
		   born ? witness->tid : task->parent_pid, perf_now(task->core) };
	const struct notice notice = {
		.wanted_by = ABI_ATTR_TASK | ABI_ATTR_COMM | ABI_ATTR_MMAP | ABI_ATTR_MMAP2 |
			     ABI_ATTR_MMAP_DATA,
		.type = type,
		.body = &body,
		.body_size = sizeof(body),
	};

	notify(witness, &notice);
}

void perf_report_switch(struct perf_task *task, uint16_t misc)
{
	/* Every switch passes through the idle task, whose ids are 0. */
	const uint32_t other_task[] = { 0, 0 };
	struct notice notice = {
		.wanted_by = ABI_ATTR_CONTEXT_SWITCH,
		.type = ABI_RECORD_SWITCH,
		.misc = misc,
	};

	notify_context(&task->context, task, &notice);

	notice.type = ABI_RECORD_SWITCH_CPU_WIDE;
	notice.body = other_task;
	notice.body_size = sizeof(other_task);
	notify_context(&perf_this_cpu(task->core)->context, task, &notice);
}

void perf_report_itrace_start(struct perf_event *event)
{
	const struct perf_origin origin = perf_origin_here(event->core, NULL);
	const uint32_t body[] = { origin.pid, origin.tid };

	perf_output_record(event, ABI_RECORD_ITRACE_START, body, sizeof(body));
}
