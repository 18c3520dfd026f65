#include "sim/tools/boot/console.h"

#include <fcntl.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/tools/boot/files.h"

#define LAST_LINES 12

static const struct {
	const char *mark, *name;
} REPORTS[] = {
	{ "] WARNING: ", "a warning" },
	{ "WARNING: CPU:", "a warning" },
	{ "kernel BUG at", "an oops" },
	{ "BUG: soft lockup", "a hang" },
	{ "BUG: ", "an oops" },
	{ "Oops: ", "an oops" },
	{ "general protection fault,", "an oops" },
	{ "] INFO: task ", "a hang" },
	{ "rcu: INFO: ", "a hang" },
	{ "panic_on_warn set", "a warning" },
	{ "Kernel panic", "a panic" },
};

static void keep(struct console *console, const char *bytes, size_t count)
{
	size_t half = sizeof(console->latest) / 2;

	for (size_t i = 0; i < count; i++) {
		if (console->kept == sizeof(console->latest) - 1) {
			console->kept -= half;
			memmove(console->latest, console->latest + half, console->kept);
		}
		if (bytes[i] && bytes[i] != '\r')
			console->latest[console->kept++] = bytes[i];
		if (bytes[i] != '\r' && console->copy)
			putc(bytes[i], console->copy);
	}
	console->latest[console->kept] = '\0';
}

void console_follow(struct console *console, int fd, bool keeps_file)
{
	size_t size = file_size(fd);
	char part[PAGE_BYTES];

	if (console->taken >= size)
		return;
	for (size_t count; console->taken < size; console->taken += count) {
		count = min_u64(size - console->taken, sizeof(part));
		if (file_read_at(fd, part, count, console->taken))
			keep(console, part, count);
	}
	if (console->copy)
		fflush(console->copy);
	if (!keeps_file)
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
}

void console_forget(struct console *console)
{
	console->kept = 0;
	console->latest[0] = '\0';
}

static const char *first_report(const struct console *console, const char **name)
{
	const char *first = NULL;

	*name = NULL;
	for (size_t i = 0; i < COUNT_OF(REPORTS); i++) {
		const char *found = strstr(console->latest, REPORTS[i].mark);

		if (found && (!first || found < first)) {
			first = found;
			*name = REPORTS[i].name;
		}
	}
	return first;
}

const char *console_trouble(const struct console *console)
{
	const char *name;

	first_report(console, &name);
	return name;
}

/* The start of the line that is @lines before the one with @at. */
static const char *lines_back(const char *text, const char *at, unsigned lines)
{
	for (; at > text; at--)
		if (at[-1] == '\n' && !lines--)
			break;
	return at;
}

/* What leads up to a report, such as the text of a warning, is on the few lines before it. */
void console_print(const struct console *console, FILE *stream)
{
	const char *name, *report = first_report(console, &name);
	const char *line =
		report ? lines_back(console->latest, report, 3)
		       : lines_back(console->latest, console->latest + console->kept, LAST_LINES);

	while (*line) {
		int length = (int)strcspn(line, "\n");

		fprintf(stream, "    %.*s\n", length, line);
		line += length + (line[length] == '\n');
	}
}
