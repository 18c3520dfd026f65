/* Sampling-buffer formats: modules that decide what a sample looks like in the data ring. */
#ifndef DRIVER_PERF_FORMAT_H
#define DRIVER_PERF_FORMAT_H

#include "driver/perf/output.h"

#define PERF_MAX_FORMATS 16

struct perf_sample {
	struct perf_origin origin;
	struct perf_regs regs;
	uint64_t address; /* of a page fault */
	uint64_t period;
	/* The record, if hardware took the sample. Then regs.ip is the triggering instruction. */
	const void *record;
	size_t record_size; /* a multiple of 8 */
};

struct perf_format {
	const char *name;
	/* Optional. Refuses, with an errno, a sampling event that the format cannot serve. */
	int (*check)(const struct perf_event *event);
	/* May run in an NMI. Returns false if the sample was dropped, which counts it as lost. */
	bool (*write)(struct perf_event *event, const struct perf_sample *sample);
};

/* @format must outlive @core. Returns 0, -EEXIST if the name is taken, or -ENOSPC. */
int perf_format_register(struct perf_core *core, const struct perf_format *format);

/* The header's misc field for a sample. */
uint16_t perf_sample_misc(const struct perf_sample *sample);
/* The counts that attr.read_format asks for, the whole group's included, and their size. */
void perf_output_counts(struct perf_output *out);
size_t perf_counts_size(const struct perf_event *event);

#endif
