/* The records that are not samples, and the attributes that ask for them. */
#include <pthread.h>
#include <sys/sysmacros.h>

#include "tb/conformance/conformance.h"

static pid_t other;

static const char *who(uint32_t id)
{
	pid_t pid = (pid_t)id;

	return pid == getpid()	  ? "self"
	       : pid == getppid() ? "parent"
	       : pid == other	  ? "other"
				  : "stranger";
}

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char name[];
};

static void say_mapping(const char *label, const struct mmap2_record *record)
{
	bool whole = record->header.type == PERF_RECORD_MMAP2;
	const char *name = whole ? record->name : (const char *)&record->major;
	const char *identity = record->inode ? "another inode" : "no inode";
	struct stat file;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		identity = outcome(
			(long)(record->inode >> 1 ^ record->generation >> 1 ^ record->major));
	else if (!stat(name, &file) && file.st_ino == record->inode &&
		 file.st_dev == makedev(record->major, record->minor))
		identity = "its inode";
	say("%s: type %u, misc %#x, %s, %#" PRIx64 " bytes from %s of %s, %s %#x %#x", label,
	    record->header.type, record->header.misc, who(record->tid), record->length,
	    record->offset == record->start ? "its address" : outcome((long)record->offset),
	    basename(name), whole ? identity : "", whole ? record->protection : 0,
	    whole ? record->flags : 0);
}

static void say_records(const char *label, control_page *page)
{
	unsigned count = 0;

	for (const struct perf_event_header *record; (record = next_record(page)); count++) {
		const uint32_t *ids = (const uint32_t *)(record + 1);

		if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
			say_mapping(label, (const void *)record);
		else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
			say("%s: type %u, misc %#x, size %u, %s of %s, %s of %s", label,
			    record->type, record->misc, record->size, who(ids[0]), who(ids[1]),
			    who(ids[2]), who(ids[3]));
		else
			say("%s: type %u, misc %#x, size %u, %s %s %s", label, record->type,
			    record->misc, record->size, who(ids[0]), who(ids[1]),
			    record->type == PERF_RECORD_COMM ? (const char *)&ids[2] : "");
	}
	if (!count)
		say("%s: none", label);
}

static void *wait_for_lock(void *lock)
{
	other = gettid();
	pthread_mutex_lock(lock);
	return NULL;
}

static void names(void)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	control_page *page = map_ring(open_own(DUMMY(.comm = 1)), 1);
	pthread_t thread;

	prctl(PR_SET_NAME, "a name that is far too long");
	say_records("prctl", page);
	dprintf(open("/proc/self/comm", O_WRONLY), "written");
	say_records("proc", page);
	pthread_mutex_lock(&lock);
	REQUIRE(!pthread_create(&thread, NULL, wait_for_lock, &lock));
	while (!__atomic_load_n(&other, __ATOMIC_SEQ_CST))
		usleep(1000);
	pthread_setname_np(thread, "thread");
	say_records("another thread", page);
}

static void births_and_deaths(void)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	control_page *page = map_ring(open_on(DUMMY(.task = 1, .inherit = 1), 0, 0, -1, 0), 1);
	struct child child = hold_child(spin_a_while);
	pthread_t thread;

	other = child.pid;
	release(child);
	say_records("process", page);
	REQUIRE(!pthread_create(&thread, NULL, wait_for_lock, &lock) &&
		!pthread_join(thread, NULL));
	/* A thread is joined before it has quite gone. */
	while (page->data_head - page->data_tail < 64)
		usleep(1000);
	say_records("thread", page);
}

static void exec_and_counts(void)
{
	int counter = open_on(INSTRUCTIONS(.inherit = 1, .inherit_stat = 1), 0, 0, -1, 0);
	control_page *counts = map_ring(counter, 1), *page;
	struct child child;

	open_own(DUMMY()); /* keeps Linux from exchanging the two tasks' events */
	child = hold_child(exec_idle);
	other = child.pid;
	page = map_ring(open_on(DUMMY(.comm = 1, .comm_exec = 1), other, -1, -1, 0), 1);
	release(child);
	say_records("exec", page);
	say_records("inherit_stat", counts);
}

static void map_each_way(control_page *page)
{
	const int code = PROT_READ | PROT_EXEC, anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
	int file = open("/bin/sh", O_RDONLY), memory = memfd_create("jit", 0);
	char *arena = mmap(NULL, 32 * PAGE, PROT_NONE, anonymous, -1, 0);
	const struct {
		const char *label;
		int protection, flags, fd;
	} ways[] = {
		{ "file", code, MAP_PRIVATE, file },
		{ "shared file", code, MAP_SHARED, memory },
		{ "writable file", code | PROT_WRITE, MAP_PRIVATE, file },
		{ "anonymous", code | PROT_WRITE, anonymous, -1 },
		{ "shared anonymous", code, MAP_SHARED | MAP_ANONYMOUS, -1 },
		{ "only executable", PROT_EXEC, anonymous, -1 },
		{ "data", READ_WRITE, anonymous, -1 },
	};

	REQUIRE(!ftruncate(memory, 4 * PAGE));
	page->data_tail = page->data_head;
	/* The gaps keep Linux from merging them. */
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		arena += 3 * PAGE;
		REQUIRE(mmap(arena, 2 * PAGE, ways[i].protection, ways[i].flags | MAP_FIXED,
			     ways[i].fd, ways[i].fd < 0 ? 0 : PAGE) == arena);
		say_records(ways[i].label, page);
	}
	for (int round = 0; round < 2; round++) {
		mprotect(arena, 2 * PAGE, READ_WRITE);
		page->data_tail = page->data_head;
		mprotect(arena, 2 * PAGE, code);
		say_records("made executable", page);
	}
}

static void mmap1(void)
{
	map_each_way(map_ring(open_own(DUMMY(.mmap = 1)), 1));
}

static void mmap2(void)
{
	map_each_way(map_ring(open_own(DUMMY(.mmap = 1, .mmap2 = 1)), 1));
}

static void build_ids(void)
{
	char start[PAGE];

	/* Linux looks only in pages that are cached. */
	REQUIRE(read(open("/bin/sh", O_RDONLY), start, sizeof(start)) > 0);
	map_each_way(map_ring(open_own(DUMMY(.mmap = 1, .mmap2 = 1, .build_id = 1)), 1));
}

static void data_mappings(void)
{
	control_page *page = map_ring(open_own(DUMMY(.mmap_data = 1)), 1);

	page->data_tail = page->data_head;
	REQUIRE(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("/bin/sh", O_RDONLY), 0) !=
		MAP_FAILED);
	SAY(count_records(page, PERF_RECORD_MMAP));
}

static void trailers(void)
{
	for (unsigned bit = 0; bit < 17; bit++) {
		int fd = open_on(DUMMY(.comm = 1, .sample_id_all = 1, .sample_type = 1U << bit), 0,
				 -1, -1, 0);
		control_page *page = fd < 0 ? NULL : map_ring(fd, 1);
		const uint64_t *words;

		if (!page)
			continue;
		prctl(PR_SET_NAME, "name");
		words = (const uint64_t *)next_record(page);
		REQUIRE(words != NULL);
		say("%u: %s", bit,
		    words[0] >> 48 == 24	  ? "none"
		    : words[3] == id_of(fd)	  ? "id"
		    : (pid_t)words[3] == getpid() ? "self"
		    : words[3]			  ? "time"
						  : "0");
	}
}

static void disabled_and_lost(void)
{
	int fd = open_own(DUMMY(.disabled = 1, .comm = 1, .read_format = PERF_FORMAT_LOST));
	control_page *page = map_ring(fd, 1);
	uint64_t words[2];

	prctl(PR_SET_NAME, "name");
	say_records("disabled", page);
	IOCTL(fd, ENABLE, 0);
	for (int i = 0; i < 200; i++)
		prctl(PR_SET_NAME, "name");
	REQUIRE(read(fd, words, sizeof(words)) > 0);
	say("kept and lost: %u %" PRIu64, count_records(page, PERF_RECORD_COMM), words[1]);
}

static void switches(void)
{
	struct child child = hold_child(spin_a_while);
	int fd = open_on(
		DUMMY(.context_switch = 1, .sample_id_all = 1, .sample_type = PERF_SAMPLE_TIME),
		child.pid, -1, -1, 0);
	control_page *page = map_ring(fd, 16);
	uint64_t time = 0, count = 0, outs = 0;
	bool orderly = true;

	REQUIRE(open_on(INSTRUCTIONS(), child.pid, -1, -1, 0) >= 0);
	release(child);
	for (const struct perf_event_header *record; (record = next_record(page)); count++) {
		uint64_t out = !!(record->misc & PERF_RECORD_MISC_SWITCH_OUT);

		orderly &= record->type == PERF_RECORD_SWITCH && record->size == 16 &&
			   ((const uint64_t *)record)[1] > time && (!count || out != outs);
		time = ((const uint64_t *)record)[1];
		outs = out;
	}
	SAY(count && orderly);
}

static void traces(void)
{
	struct trace trace = map_trace(open_own(TRACE(.disabled = 1)), 1, 16 * PAGE, READ_WRITE);
	uint64_t position = 0, starts = 0, flags = 0;

	spin_enabled(trace.fd, 6000);
	for (const struct perf_event_header *record; (record = next_record(trace.control));) {
		const uint64_t *words = (const uint64_t *)record;

		starts += record->type == PERF_RECORD_ITRACE_START && (pid_t)words[1] == getpid();
		if (record->type == PERF_RECORD_AUX && words[1] == position) {
			position += words[2];
			flags |= words[3];
		}
	}
	say("%" PRIu64 " start, flags %#" PRIx64 ": %d", starts, flags,
	    position == trace.control->aux_head && position > 1000);
}

const struct question sideband[] = {
	NAMED(names),
	NAMED(births_and_deaths),
	NAMED(exec_and_counts),
	NAMED(mmap1),
	NAMED(mmap2),
	NAMED(build_ids),
	NAMED(data_mappings),
	NAMED(trailers),
	NAMED(disabled_and_lost),
	NAMED(switches),
	NAMED(traces),
	{ 0 },
};
