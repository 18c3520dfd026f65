/* Writes a perf.data file that holds Processor Trace. Its memory does not grow with the file. */
#ifndef SIM_TOOLS_CLIENT_PERF_DATA_H
#define SIM_TOOLS_CLIENT_PERF_DATA_H

#include <linux/perf_event.h>
#include <stdio.h>

#include "sim/hw/settings.h"

enum perf_data_role {
	PERF_DATA_TRACE,
	PERF_DATA_SIDE_BAND,
	PERF_DATA_EVENTS,
};

struct perf_data_event {
	const char *name;
	struct perf_event_attr attr;
	uint64_t ids[MAX_CPUS]; /* one for each ring */
};

/* What a decoder must know besides the records. */
struct perf_data_session {
	const struct profile *profile;
	unsigned cpus, rings;
	bool per_cpu, snapshot;
	uint32_t tid;			   /* of the first task */
	struct perf_event_mmap_page clock; /* only its time_* fields are used */
	const char *filter;		   /* as the kernel took it, or NULL */
	char *const *command;		   /* ends with NULL */
	struct perf_data_event events[PERF_DATA_EVENTS];
};

struct perf_data {
	FILE *stream;
	const struct perf_data_session *session;
	uint64_t size, records_at, records_end;
	int failure; /* the errno of the first write that failed; none is tried after it */
};

/* @stream must be empty, seekable and readable. It and @session must outlive the writer. */
void perf_data_begin(struct perf_data *file, FILE *stream, const struct perf_data_session *session);
/* Adds one record from a data ring. */
void perf_data_add_record(struct perf_data *file, const void *record, size_t size);
/*
 * Adds trace from position @offset of a ring's stream, read when the TSC was @tsc. perf cannot
 * rejoin a packet that is cut between two calls.
 */
void perf_data_add_trace(struct perf_data *file, unsigned ring, uint64_t offset, uint64_t tsc,
			 const uint8_t *bytes, size_t count);
/* Completes the file, which is valid only if the writer's failure is still 0. */
void perf_data_finish(struct perf_data *file);

#endif
