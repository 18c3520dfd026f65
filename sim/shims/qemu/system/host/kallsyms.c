/* The kernel's symbols. Most runs never ask for one, so they are read on first use. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/shims/qemu/system/host/host.h"
#include "sim/tools/boot/files.h"

/* No function is this long, and code that has no symbol must not borrow a distant one. */
#define LONGEST_FUNCTION 0x10000

struct symbol {
	uint64_t address;
	const char *name;
	bool is_code;
};

static struct {
	bool is_there, is_read;
	char *text;
	struct symbol *sorted;
	size_t count;
} table;

/* Of two names for one address the later wins, as the earlier tends to mark a section's start. */
static int by_address(const void *a, const void *b)
{
	const struct symbol *one = a, *other = b;

	if (one->address != other->address)
		return one->address < other->address ? -1 : 1;
	return (one->name > other->name) - (one->name < other->name);
}

/* A line is an address, a letter for the type and a name, and then perhaps a tab and a module. */
static void read_table(void)
{
	size_t size = file_size(link_fd(FILE_SYMBOLS)), lines = 1;
	char *rest;

	if (!table.is_there || table.is_read)
		return;
	table.is_read = true;
	rest = table.text = calloc(size + 1, 1);
	if (!rest || !file_read_at(link_fd(FILE_SYMBOLS), rest, size, 0))
		return;
	for (const char *end = rest; (end = strchr(end, '\n')); end++)
		lines++;
	table.sorted = calloc(lines, sizeof(*table.sorted));
	for (char *line; table.sorted && (line = strsep(&rest, "\n"));) {
		uint64_t address = strtoull(line, &line, 16);

		if (strlen(line) <= strlen(" t "))
			continue;
		line[strcspn(line, "\t")] = '\0';
		table.sorted[table.count++] =
			(struct symbol){ address, line + strlen(" t "),
					 strchr("tw", tolower(line[1])) != NULL };
	}
	if (table.sorted)
		qsort(table.sorted, table.count, sizeof(*table.sorted), by_address);
}

void kallsyms_load(void)
{
	free(table.text);
	free(table.sorted);
	memset(&table, 0, sizeof(table));
	table.is_there = true;
}

const char *kallsyms_function_at(uint64_t address, uint64_t *offset)
{
	const struct symbol *symbol;
	size_t low = 0, high;

	read_table();
	for (high = table.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (table.sorted[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	symbol = low ? &table.sorted[low - 1] : NULL;
	if (!symbol || !symbol->is_code || address - symbol->address >= LONGEST_FUNCTION)
		return NULL;
	if (offset)
		*offset = address - symbol->address;
	return symbol->name;
}

bool kallsyms_find(const char *name, uint64_t *address)
{
	read_table();
	for (size_t i = 0; i < table.count; i++) {
		if (!strcmp(table.sorted[i].name, name)) {
			*address = table.sorted[i].address;
			return true;
		}
	}
	return false;
}

void describe_address(uint64_t ip, uint8_t cpl, char *text, size_t size)
{
	uint64_t offset;
	const char *function = cpl == CPL_KERNEL ? kallsyms_function_at(ip, &offset) : NULL;

	if (function)
		snprintf(text, size, "in %s+%#" PRIx64, function, offset);
	else
		snprintf(text, size, "in %s at %#" PRIx64,
			 cpl == CPL_KERNEL ? "the kernel" : "user mode", ip);
}
