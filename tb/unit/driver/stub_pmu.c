#include "tb/unit/driver/stub_pmu.h"

int stub_accept(struct perf_event *event)
{
	(void)event;
	return 0;
}

void stub_ignore(struct perf_event *event)
{
	(void)event;
}

void stub_release(struct perf_pmu *pmu)
{
	(void)pmu;
}

void *stub_setup_aux(struct perf_event *event, const struct perf_aux_area *area)
{
	(void)area;
	return event->pmu;
}

void stub_free_aux(void *buffer)
{
	(void)buffer;
}
