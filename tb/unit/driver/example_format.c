#include "tb/unit/driver/example_format.h"

#include "driver/perf/format.h"

static bool write_address(struct perf_event *event, const struct perf_sample *sample)
{
	const struct perf_record record = {
		.type = EXAMPLE_RECORD_ADDRESS,
		.size = sizeof(sample->regs.ip),
		.origin = sample->origin,
		.bare = true,
	};
	struct perf_output out;

	if (!perf_output_begin(&out, event, &record))
		return false;
	perf_output_u64(&out, sample->regs.ip);
	perf_output_end(&out);
	return true;
}

int example_format_register(struct perf_core *core)
{
	static const struct perf_format format = { .name = "address", .write = write_address };

	return perf_format_register(core, &format);
}
