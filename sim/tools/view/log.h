/* The event log: a line for each notable event. The last ones are kept, not yet in words. */
#ifndef SIM_TOOLS_VIEW_LOG_H
#define SIM_TOOLS_VIEW_LOG_H

#include <stdio.h>

#include "sim/hw/device.h"

#define KEPT_LOG_ENTRIES 16384

/* What the views add to the kinds of event. */
enum {
	LOG_MARKER = EVENT_KINDS, /* table, index, the entry before and after */
	LOG_START,		  /* positions of output and of its next INT and STOP, or 0 */
	LOG_TEXT,		  /* text */
};

struct log_entry {
	uint64_t cycle, values[4];
	const char *text; /* that outlasts the log */
	char *copy;	  /* of text that does not */
	uint8_t kind, cpu, depth;
};

/* All zero is an empty one. */
struct event_log {
	FILE *stream; /* gets each line of @window as it comes; may be NULL */
	struct range window;
	struct log_entry kept[KEPT_LOG_ENTRIES];
	uint64_t count;		  /* in all */
	bool frozen;		  /* no more is kept */
	unsigned depth[MAX_CPUS]; /* of driver functions */
	struct packet_reader packets[MAX_CPUS];
};

/* Takes the kinds of event that cross no port, EVENT_MSR, EVENT_ENTRY_FETCH and EVENT_FIFO. */
void log_event(struct event_log *log, const struct device *device, const struct sim_event *event);
/* Fills in the entry's time and place, and takes over its copy. */
void log_add(struct event_log *log, const struct device *device, struct log_entry entry);
void log_free(struct event_log *log);

/* The kept entry that is @age older than the last one, or NULL. */
const struct log_entry *log_kept(const struct event_log *log, uint64_t age);
/* Writes the kept entries in @window, of the last @count. */
void log_write_kept(const struct event_log *log, FILE *stream, struct range window, uint64_t count);
/* Writes a failure's lines, its first one last. */
void log_write_failure(FILE *stream, uint64_t cycle, unsigned cpu, const char *failure);

/* log_text.c */
struct error log_describe(const struct log_entry *entry);

#endif
