/* conformance [TOPIC [QUESTION]] */
#include <stdarg.h>
#include <sys/socket.h>

#include "tb/conformance/conformance.h"

uint32_t trace_type;
static const char *program, *topic, *question;

void say(const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	dprintf(STDOUT_FILENO, "%s %s %s\n", topic, question, text);
}

const char *outcome(long result)
{
	static char texts[8][24];
	static unsigned next;
	char *text = texts[next++ % COUNT_OF(texts)];

	snprintf(text, sizeof(texts[0]), "%ld", result);
	return result < 0 ? strerrorname_np((int)-result) : text;
}

const char *success(long result)
{
	return result < 0 ? outcome(result) : "ok";
}

void say_call(const char *text, long result)
{
	say("%s: %s", text, outcome(result < 0 ? -errno : result));
}

const char *try_on(struct perf_event_attr *attr, pid_t pid, int cpu, int leader, long flags)
{
	int fd = open_on(attr, pid, cpu, leader, flags);

	if (fd >= 0)
		close(fd);
	return success(fd);
}

const char *try_open(struct perf_event_attr *attr)
{
	return try_on(attr, 0, -1, -1, 0);
}

int open_member(struct perf_event_attr *attr, int leader)
{
	int fd = open_on(attr, 0, -1, leader, 0);

	REQUIRE(fd >= 0);
	return fd;
}

int open_own(struct perf_event_attr *attr)
{
	return open_member(attr, -1);
}

uint64_t count_of(int fd)
{
	uint64_t words[8] = { 0 };

	REQUIRE(kernel(SYS_read, fd, (long)words, sizeof(words), 0, 0, 0) > 0);
	return words[0];
}

uint64_t id_of(int fd)
{
	uint64_t id = 0;

	REQUIRE(!IOCTL(fd, ID, &id));
	return id;
}

control_page *map_ring(int fd, size_t pages)
{
	long page = kernel(SYS_mmap, 0, (long)((1 + pages) * PAGE), READ_WRITE, MAP_SHARED, fd, 0);

	REQUIRE(page > 0);
	return (control_page *)page;
}

void spin_enabled(int fd, long passes)
{
	IOCTL(fd, ENABLE, 0);
	spin(passes);
	IOCTL(fd, DISABLE, 0);
}

struct child hold_child(void (*work)(void))
{
	int ends[2];
	pid_t pid;
	char go;

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	pid = fork();
	if (!pid) {
		if (write(ends[1], "", 1) == 1 && read(ends[1], &go, 1) == 1)
			work();
		_exit(0);
	}
	close(ends[1]);
	REQUIRE(read(ends[0], &go, 1) == 1);
	return (struct child){ pid, ends[0] };
}

void release(struct child child)
{
	int status;

	REQUIRE(write(child.gate, "", 1) == 1);
	while (waitpid(child.pid, &status, 0) < 0)
		REQUIRE(errno == EINTR);
	REQUIRE(!status);
	close(child.gate);
}

void spin_a_while(void)
{
	spin(50000);
}

void exec_idle(void)
{
	execl(program, program, "idle", NULL);
	_exit(1);
}

const struct perf_event_header *next_record(control_page *page)
{
	static union {
		struct perf_event_header header;
		uint64_t alignment;
		uint8_t bytes[UINT16_MAX];
	} record;
	const volatile uint8_t *data = (const volatile uint8_t *)page + page->data_offset;
	uint64_t tail = page->data_tail;

	if (tail == page->data_head)
		return NULL;
	for (size_t i = 0; i < sizeof(record.header) || i < record.header.size; i++)
		record.bytes[i] = data[(tail + i) % page->data_size];
	REQUIRE(record.header.size);
	page->data_tail = tail + record.header.size;
	return &record.header;
}

unsigned count_records(control_page *page, uint32_t type)
{
	unsigned count = 0;

	for (const struct perf_event_header *record; (record = next_record(page));)
		count += record->type == type;
	return count;
}

/* Returns whether the question was asked to its end. */
static bool ask(const struct question *asked)
{
	int status;

	question = asked->name;
	if (!fork()) {
		alarm(SECONDS_ALLOWED);
		asked->ask();
		_exit(0);
	}
	wait(&status);
	if (status)
		say("ended early: status %#x", status);
	return !status;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		const struct question *questions;
	} topics[] = { NAMED(opening),	    NAMED(controlling), NAMED(reading),	 NAMED(waiting),
		       NAMED(signalling),   NAMED(mapping),	NAMED(sampling), NAMED(sideband),
		       NAMED(surroundings), NAMED(sequences) };
	bool complete = true;

	program = argv[0];
	if (argc > 1 && !strcmp(argv[1], "idle"))
		return 0;
	trace_type = read_number(PT_FOLDER "type", 10);
	for (size_t i = 0; i < COUNT_OF(topics); i++) {
		topic = topics[i].name;
		for (const struct question *next = topics[i].questions; next->name; next++)
			if ((argc < 2 || !strcmp(argv[1], topic)) &&
			    (argc < 3 || !strcmp(argv[2], next->name)))
				complete &= ask(next);
	}
	return !complete;
}
