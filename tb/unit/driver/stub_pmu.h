/* Operations that do nothing, for the parts of a test's own PMU that the test does not watch. */
#ifndef TB_UNIT_DRIVER_STUB_PMU_H
#define TB_UNIT_DRIVER_STUB_PMU_H

#include "driver/perf/pmu.h"

/* No driver has this type, or any above it. */
#define STUB_TYPE      40
#define STUB_ATTR(...) ((struct abi_attr){ .type = STUB_TYPE, __VA_ARGS__ })

int stub_accept(struct perf_event *event);
void stub_ignore(struct perf_event *event);
void stub_release(struct perf_pmu *pmu);
/* Returns the event's PMU in place of a buffer. */
void *stub_setup_aux(struct perf_event *event, const struct perf_aux_area *area);
void stub_free_aux(void *buffer);

#endif
