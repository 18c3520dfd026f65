#include "tb/interop/recording.h"

#include <inttypes.h>
#include <stdio.h>

struct recording record(const char *format, ...)
{
	struct recording recording;
	struct outcome outcome;
	char arguments[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(arguments, sizeof(arguments), format, args);
	va_end(args);
	outcome = shell("rm -f perf.data report.json; ulimit -c 0; "
			"topasim record --json report.json %s",
			arguments);
	if (outcome.status == 125)
		give_up("topasim record %s:\n%s", arguments, outcome.err);
	recording.status = outcome.status;
	snprintf(recording.summary, sizeof(recording.summary), "%s", outcome.err);
	snprintf(recording.report, sizeof(recording.report), "%s", shell_ok("cat report.json"));
	return recording;
}

const char *past_qemus_warning(const char *text)
{
	const char *warning = strstr(text, QEMUS_WARNING);

	return warning ? warning + strcspn(warning, "\n") + 1 : text;
}

uint64_t figure(const struct recording *recording, const char *key)
{
	return json_figure(recording->report, key);
}

struct deque perf_addresses(uint64_t stride, size_t limit)
{
	const char *line =
		shell_ok(PERF "script --itrace=i%" PRIu64 "i -F ip | head -n %zu", stride, limit);
	struct deque addresses = DEQUE_OF(uint64_t);

	for (char *end; *line; line = end + 1) {
		uint64_t address = strtoull(line, &end, 16);

		if (*end != '\n')
			give_up("perf printed: %.200s", line);
		assert_true(deque_append(&addresses, &address, 1));
	}
	return addresses;
}

const char *perf_errors(void)
{
	return shell_ok(PERF "script --itrace=e");
}

uint64_t count_occurrences(const char *text, const char *part)
{
	uint64_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

/* perf's histogram counts far faster than its script prints. */
static uint64_t perf_instruction_count(void)
{
	static const char label[] = "# Event count (approx.): ";
	const char *report = shell_ok(PERF "report --stdio --itrace=i1i --sort=pid");
	const char *event = strstr(report, "of event 'instructions:u");

	if (!event || !strstr(event, label))
		give_up("perf decoded no instruction:\n%s", report);
	return strtoull(strstr(event, label) + strlen(label), NULL, 10);
}

void assert_decodes_whole(const struct recording *recording)
{
	assert_contains(recording->summary, "lost       nothing");
	assert_string_equal(perf_errors(), "");
	assert_int_equal(perf_instruction_count(), figure(recording, "instructions"));
}

void append_addresses(struct deque *addresses, const struct retire_group *group)
{
	for (unsigned i = 0; group->cpl == CPL_USER && i < group->count; i++) {
		uint64_t address = group->ip + retire_bytes(group->lengths, i);

		assert_true(deque_append(addresses, &address, 1));
	}
}

struct deque branches_addresses(enum front_end front_end, const char *scale, uint64_t stride)
{
	char *argv[] = { "branches", (char *)scale, NULL };
	struct program_options options = { .path = BRANCHES_PATH,
					   .argv = argv,
					   .front_end = front_end };
	struct deque kept = DEQUE_OF(uint64_t), fresh = DEQUE_OF(uint64_t);
	struct workload_item item;
	struct workload *workload;
	struct error error;

	if (program_open(&options, &workload, &error))
		give_up("%s", error.text);
	do {
		if (workload_next(workload, &item, &error))
			give_up("%s", error.text);
		for (size_t i = 0; item.kind == WORKLOAD_RUN && i < item.run.count; i++)
			append_addresses(&fresh, &item.run.groups[i]);
		for (; fresh.count >= stride; deque_drop(&fresh, stride))
			assert_true(deque_append(&kept, deque_at(&fresh, stride - 1), 1));
	} while (item.kind != WORKLOAD_END);
	workload_close(workload);
	deque_free(&fresh);
	return kept;
}

void assert_same_addresses(struct deque *decoded, const struct deque *expected, size_t limit)
{
	assert_true(expected->count > 0);
	for (size_t i = 0; i < min_u64(limit, min_u64(decoded->count, expected->count)); i++)
		if (number_at(decoded, i) != number_at(expected, i))
			give_up("address %zu is %#" PRIx64 ", not %#" PRIx64, i,
				number_at(decoded, i), number_at(expected, i));
	assert_int_equal(min_u64(decoded->count, limit), min_u64(expected->count, limit));
	deque_free(decoded);
}
