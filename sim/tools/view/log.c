#include "sim/tools/view/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/util.h"
#include "sim/check/checker.h"

#define LINE_START "%10" PRIu64 " cpu%u "

static void write_entry(FILE *stream, struct range window, const struct log_entry *entry)
{
	if (entry->cycle >= window.low && entry->cycle <= window.high)
		fprintf(stream, LINE_START "%*s%s\n", entry->cycle, entry->cpu, 2 * entry->depth,
			"", log_describe(entry).text);
}

void log_add(struct event_log *log, const struct device *device, struct log_entry entry)
{
	struct log_entry *slot = &log->kept[log->count % KEPT_LOG_ENTRIES];

	entry.cycle = device->now;
	entry.cpu = (uint8_t)device->index;
	entry.depth = (uint8_t)min_u64(log->depth[device->index], UINT8_MAX);
	if (log->stream)
		write_entry(log->stream, log->window, &entry);
	if (log->frozen) {
		free(entry.copy);
		return;
	}
	if (slot->copy)
		free(slot->copy);
	*slot = entry;
	log->count++;
}

__attribute__((format(printf, 3, 4))) static void
add_text(struct event_log *log, const struct device *device, const char *format, ...)
{
	struct log_entry entry = { .kind = LOG_TEXT };
	va_list args;

	va_start(args, format);
	if (vasprintf(&entry.copy, format, args) < 0)
		entry.copy = NULL;
	va_end(args);
	log_add(log, device, entry);
}

static void add_packets(struct event_log *log, const struct device *device, const uint64_t *values)
{
	struct packet_reader *reader = &log->packets[device->index];
	struct packet_text packet;

	packet_reader_add(reader, values[0], values[1]);
	while (packet_reader_take(reader, &packet))
		add_text(log, device, "packet %s%s%s", packet.name, *packet.payload ? " " : "",
			 packet.payload);
}

void log_event(struct event_log *log, const struct device *device, const struct sim_event *event)
{
	const uint64_t *values = event->values;
	struct log_entry entry = { .kind = (uint8_t)event->kind,
				   .values = { values[0], values[1], values[2] } };

	switch (event->kind) {
	case EVENT_RETURN:
		log->depth[device->index] -= log->depth[device->index] > 0;
		break;
	case EVENT_FIFO:
		add_packets(log, device, values);
		break;
	case EVENT_MESSAGE:
		add_text(log, device, "driver's log: %s", event->text);
		break;
	case EVENT_FINDING:
		add_text(log, device, "%s: %s: %s", values[0] ? "broken" : "note",
			 rules[event->finding->rule].name, event->finding->text);
		break;
	case EVENT_MSR:
		log_add(log, device,
			(struct log_entry){ .kind = EVENT_MSR,
					    .values = { event->access->msr, event->access->write,
							event->access->fault,
							event->access->value } });
		break;
	case EVENT_STEP:
	case EVENT_CALL:
		entry.text = event->text;
		log_add(log, device, entry);
		log->depth[device->index] += event->kind == EVENT_CALL;
		break;
	default:
		log_add(log, device, entry);
		break;
	}
}

void log_free(struct event_log *log)
{
	for (size_t i = 0; i < min_u64(log->count, KEPT_LOG_ENTRIES); i++)
		free(log->kept[i].copy);
}

const struct log_entry *log_kept(const struct event_log *log, uint64_t age)
{
	return age < min_u64(log->count, KEPT_LOG_ENTRIES)
		       ? &log->kept[(log->count - 1 - age) % KEPT_LOG_ENTRIES]
		       : NULL;
}

void log_write_kept(const struct event_log *log, FILE *stream, struct range window, uint64_t count)
{
	for (uint64_t age = min_u64(count, min_u64(log->count, KEPT_LOG_ENTRIES)); age-- > 0;)
		write_entry(stream, window, log_kept(log, age));
}

void log_write_failure(FILE *stream, uint64_t cycle, unsigned cpu, const char *failure)
{
	size_t first = strcspn(failure, "\n");

	for (const char *line = failure + first; *line++; line += strcspn(line, "\n"))
		fprintf(stream, LINE_START "== %.*s\n", cycle, cpu, (int)strcspn(line, "\n"), line);
	fprintf(stream, LINE_START "== FAILED: %.*s\n", cycle, cpu, (int)first, failure);
}
