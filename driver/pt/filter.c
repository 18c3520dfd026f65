/* Address ranges: which ones the hardware takes, and how they reach its MSRs. */
#include "driver/pt/internal.h"

/* The two canonical halves of a 48-bit address space. */
#define LOW_HALF_LAST	MASK64(46, 0)
#define HIGH_HALF_FIRST MASK64(63, 47)

int pt_filters_check(struct host *host, const struct pt_caps *caps,
		     const struct perf_filter *filters, size_t count)
{
	uint32_t ranges = caps->value[PT_CAP_NUM_ADDRESS_RANGES];

	if (count && !caps->value[PT_CAP_IP_FILTERING])
		return host_refuse(host, -EOPNOTSUPP, "pt: this CPU has no address filters");
	if (count > ranges)
		return host_refuse(host, -EOPNOTSUPP, "pt: more address filters than ranges");
	for (size_t i = 0; i < count; i++) {
		if (filters[i].action != PERF_FILTER_TRACE && filters[i].action != PERF_FILTER_STOP)
			return host_refuse(host, -EOPNOTSUPP,
					   "pt: a range can filter or stop, not start");
		if (!filters[i].size)
			return host_refuse(host, -EOPNOTSUPP, "pt: an address filter needs a size");
	}
	return 0;
}

static bool is_canonical(uint64_t address)
{
	return address <= LOW_HALF_LAST || address >= HIGH_HALF_FIRST;
}

/* Bounds are inclusive, and must be canonical (MSR-13). An empty range becomes 0 to 0. */
static void config_range(struct host *host, uint32_t n, const struct perf_range *range)
{
	uint64_t first = range->start;
	uint64_t last = first + min64(range->size - 1, UINT64_MAX - first);

	if (!is_canonical(first))
		first = HIGH_HALF_FIRST;
	if (!is_canonical(last))
		last = LOW_HALF_LAST;
	if (!range->size || first > last)
		first = last = 0;
	host_wrmsr(host, MSR_RTIT_ADDR_A(n), first);
	host_wrmsr(host, MSR_RTIT_ADDR_B(n), last);
}

uint64_t pt_config_filters(struct host *host, const struct perf_event *event)
{
	uint64_t ctl = 0;

	for (uint32_t n = 0; n < event->nr_ranges; n++) {
		config_range(host, n, &event->ranges[n]);
		ctl |= event->ranges[n].action == PERF_FILTER_STOP ? RTIT_CTL_ADDR_STOP(n)
								   : RTIT_CTL_ADDR_FILTER(n);
	}
	return ctl;
}

bool pt_filters_can_stop(const struct perf_event *event)
{
	for (size_t n = 0; n < event->nr_ranges; n++) {
		if (event->ranges[n].action == PERF_FILTER_STOP)
			return true;
	}
	return false;
}
