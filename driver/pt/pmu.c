/* The trace driver as a PMU of the perf core. */
#include "driver/pt/internal.h"

static struct pt_pmu *to_pt_pmu(struct perf_pmu *pmu)
{
	return container_of(pmu, struct pt_pmu, pmu);
}

static struct pt *this_pt(struct perf_pmu *pmu)
{
	return &to_pt_pmu(pmu)->cpus[pmu->host->ops->cpu(pmu->host)];
}

static int pt_event_init(struct perf_event *event)
{
	struct pt_event *state = event->pmu_data;

	return pt_config_check(event->pmu->host, &to_pt_pmu(event->pmu)->caps, &event->attr,
			       &state->ctl);
}

static int pt_event_add(struct perf_event *event)
{
	HOST_FRAME(event->pmu->host);
	struct pt *pt = this_pt(event->pmu);

	if (pt->event)
		return -EBUSY;
	pt->event = event;
	if (pt_event_start(pt))
		return 0;
	pt->event = NULL;
	return -EINVAL;
}

static void pt_event_del(struct perf_event *event)
{
	HOST_FRAME(event->pmu->host);
	struct pt *pt = this_pt(event->pmu);

	pt_event_stop(pt);
	pt->event = NULL;
}

static uint64_t pt_pmi_bits(struct perf_pmu *pmu)
{
	(void)pmu;
	return GLOBAL_STATUS_TOPA_PMI;
}

static void pt_pmu_interrupt(struct perf_pmu *pmu, uint64_t status, const struct perf_regs *regs)
{
	(void)status;
	(void)regs;
	intel_pt_interrupt(this_pt(pmu));
}

static enum pt_layout pt_choose_layout(const struct pt_caps *caps, const struct perf_aux_area *area)
{
	/* A range cannot interrupt or stop, and some parts corrupt one above a page (ERR-12). */
	if (area->overwrite && area->nr_pages == 1 && caps->value[PT_CAP_SINGLE_RANGE_OUTPUT])
		return PT_SINGLE_RANGE;
	return caps->value[PT_CAP_TOPA_MULTIPLE_ENTRIES] ? PT_MULTI_ENTRY : PT_SINGLE_ENTRY;
}

static void *pt_pmu_setup_aux(struct perf_event *event, const struct perf_aux_area *area)
{
	return pt_buffer_setup_aux(event->pmu->host, area,
				   pt_choose_layout(&to_pt_pmu(event->pmu)->caps, area));
}

static bool pt_pmu_snapshot_aux(struct perf_event *event, struct perf_output *out, size_t size)
{
	return pt_event_snapshot_aux(this_pt(event->pmu), out, size);
}

static void pt_pmu_pause_aux(struct perf_event *event)
{
	pt_event_pause(this_pt(event->pmu));
}

static int pt_pmu_check_filters(struct perf_event *event, const struct perf_filter *filters,
				size_t count)
{
	return pt_filters_check(event->pmu->host, &to_pt_pmu(event->pmu)->caps, filters, count);
}

static void pt_pmu_release(struct perf_pmu *pmu)
{
	host_free(pmu->host, to_pt_pmu(pmu));
}

static const struct perf_pmu_ops pt_ops = {
	.event_init = pt_event_init,
	.release = pt_pmu_release,
	.add = pt_event_add,
	.del = pt_event_del,
	.pmi_bits = pt_pmi_bits,
	.interrupt = pt_pmu_interrupt,
	.setup_aux = pt_pmu_setup_aux,
	.free_aux = pt_buffer_free_aux,
	.snapshot_aux = pt_pmu_snapshot_aux,
	.pause_aux = pt_pmu_pause_aux,
	.check_filters = pt_pmu_check_filters,
};

struct idle_check {
	struct host *host;
	bool tracing;
};

static void check_idle(void *arg)
{
	struct idle_check *check = arg;

	if (host_rdmsr(check->host, MSR_RTIT_CTL) & RTIT_CTL_TRACEEN)
		check->tracing = true;
}

int pt_register(struct perf_core *core, uint32_t type)
{
	struct host *host = perf_core_host(core);
	HOST_FRAME(host);
	struct idle_check check = { .host = host };
	unsigned cpus = perf_core_cpus(core);
	struct pt_pmu *pt_pmu;
	struct pt_caps caps;
	int err = pt_caps_probe(host, &caps);

	if (err)
		return err;
	for (unsigned cpu = 0; cpu < cpus; cpu++)
		host->ops->call_on_cpu(host, cpu, check_idle, &check);
	if (check.tracing)
		return host_refuse(host, -EBUSY, "pt: something else is tracing already");

	pt_pmu = host_alloc(host, sizeof(*pt_pmu) + cpus * sizeof(pt_pmu->cpus[0]));
	if (!pt_pmu)
		return -ENOMEM;
	pt_pmu->caps = caps;
	pt_pmu->pmu = (struct perf_pmu){
		.ops = &pt_ops,
		.type = type,
		.flags = PERF_PMU_EXCLUSIVE | PERF_PMU_ITRACE,
		.event_size = sizeof(struct pt_event),
	};
	if (!caps.value[PT_CAP_TOPA_MULTIPLE_ENTRIES])
		pt_pmu->pmu.flags |= PERF_PMU_AUX_NO_SG;
	for (unsigned cpu = 0; cpu < cpus; cpu++)
		pt_pmu->cpus[cpu].host = host;

	err = perf_pmu_register(core, &pt_pmu->pmu);
	if (err)
		host_free(host, pt_pmu);
	return err;
}
