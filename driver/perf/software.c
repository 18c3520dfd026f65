/* The software PMU. Its dummy event counts nothing, and exists to collect side-band records. */
#include "driver/perf/internal.h"

static int software_event_init(struct perf_event *event)
{
	if (event->attr.config != ABI_COUNT_SW_DUMMY)
		return host_refuse(event->pmu->host, -ENOENT, "perf: no such software event");
	return 0;
}

static int software_add(struct perf_event *event)
{
	(void)event;
	return 0;
}

static void software_del(struct perf_event *event)
{
	(void)event;
}

static void software_release(struct perf_pmu *pmu)
{
	host_free(pmu->host, pmu);
}

static const struct perf_pmu_ops software_ops = {
	.event_init = software_event_init,
	.release = software_release,
	.add = software_add,
	.del = software_del,
};

int perf_software_register(struct perf_core *core)
{
	struct perf_pmu *pmu = host_alloc(core->host, sizeof(*pmu));

	if (!pmu)
		return -ENOMEM;
	pmu->ops = &software_ops;
	pmu->type = ABI_TYPE_SOFTWARE;
	pmu->flags = PERF_PMU_SOFTWARE;
	return perf_pmu_register(core, pmu);
}
