/* The "pebs" sample format: the hardware's records, passed on whole. */
#include "driver/counters/internal.h"

static int pebs_format_check(const struct perf_event *event)
{
	if (event->pmu->type != ABI_TYPE_RAW || !perf_event_has(event, ABI_ATTR_PRECISE_IP) ||
	    perf_event_has(event, ABI_ATTR_AUX_OUTPUT))
		return host_refuse(event->pmu->host, -EINVAL,
				   "counters: the pebs format needs a precise counter event");
	return 0;
}

static bool pebs_format_write(struct perf_event *event, const struct perf_sample *sample)
{
	const struct perf_record record = {
		.type = COUNTERS_RECORD_PEBS,
		.misc = perf_sample_misc(sample),
		.size = 16 + sample->record_size,
		.origin = sample->origin,
		.bare = true,
	};
	struct perf_output out;

	if (!perf_output_begin(&out, event, &record))
		return false;
	perf_output_u64(&out, perf_event_id(event));
	perf_output_origin(&out, &sample->origin, ABI_SAMPLE_TID);
	perf_output_put(&out, sample->record, sample->record_size);
	perf_output_end(&out);
	return true;
}

static const struct perf_format pebs_format = {
	.name = "pebs",
	.check = pebs_format_check,
	.write = pebs_format_write,
};

int pebs_format_register(struct perf_core *core)
{
	return perf_format_register(core, &pebs_format);
}
