/* Which counters there are, which events they can count, and who gets which. */
#include "driver/counters/internal.h"

#define CPUID_PERFMON	 0x0a
#define CPUID_ECX_DTES64 (1u << 2)
#define CPUID_ECX_PDCM	 (1u << 15)
#define CPUID_EDX_DS	 (1u << 21)

#define CAPABILITY_FULL_WIDTH	 BIT64(13)
#define CAPABILITY_PEBS_BASELINE BIT64(14)
#define CAPABILITY_PEBS_TO_PT	 BIT64(16)

#define EVTSEL_THRESHOLD (EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK)

#define FIXED(n)   BIT64(FIXED_FIRST + (n))
#define FIXED_ONLY 32

/* PMC-20. 0x0300 is no real encoding, but the name that perf uses for fixed counter 2. */
static const struct event_kind {
	uint64_t generic;
	uint64_t code;
	unsigned cpuid_bit;
	uint64_t fixed;
} kinds[] = {
	{ ABI_COUNT_HW_CPU_CYCLES, 0x003c, 0, FIXED(1) },
	{ ABI_COUNT_HW_INSTRUCTIONS, 0x00c0, 1, FIXED(0) },
	{ ABI_COUNT_HW_BUS_CYCLES, 0x013c, 2, 0 },
	{ ABI_COUNT_HW_BRANCH_INSTRUCTIONS, 0x00c4, 5, 0 },
	{ ABI_COUNT_HW_BRANCH_MISSES, 0x00c5, 6, 0 },
	{ ABI_COUNT_HW_REF_CPU_CYCLES, 0x0300, FIXED_ONLY, FIXED(2) },
};

static uint64_t low_bits(uint64_t count)
{
	return count < 64 ? BIT64(count) - 1 : UINT64_MAX;
}

static void probe_pebs(struct host *host, struct counter_caps *caps)
{
	const struct cpuid_leaf features = host->ops->cpuid(host, 1, 0);
	uint64_t capabilities;

	if (!(features.ecx & CPUID_ECX_PDCM))
		return;
	capabilities = host_rdmsr(host, MSR_PERF_CAPABILITIES);
	caps->full_width = capabilities & CAPABILITY_FULL_WIDTH;
	caps->pebs_format = (unsigned)bits_of(capabilities, 11, 8);

	/* Records older than format 2 do not name the triggering instruction. */
	if (!(features.edx & CPUID_EDX_DS) || !(features.ecx & CPUID_ECX_DTES64) ||
	    !caps->full_width || caps->pebs_format < 2 || caps->pebs_format > 5)
		return;
	caps->pebs = caps->general & (capabilities & CAPABILITY_PEBS_BASELINE ? UINT64_MAX : 0xf);
	caps->pebs_to_trace = capabilities & CAPABILITY_PEBS_TO_PT;
}

int counter_caps_probe(struct host *host, struct counter_caps *caps)
{
	const struct cpuid_leaf leaf = host->ops->cpuid(host, CPUID_PERFMON, 0);
	uint64_t version = bits_of(leaf.eax, 7, 0);
	uint64_t width = bits_of(leaf.eax, 23, 16);
	uint64_t fixed = low_bits(bits_of(leaf.edx, 4, 0)) | (version >= 5 ? leaf.ecx : 0);

	if (version < 2)
		return host_refuse(host, -ENODEV,
				   "counters: this CPU has no global counter controls");
	if (fixed)
		width = min64(width, bits_of(leaf.edx, 12, 5));

	*caps = (struct counter_caps){
		.general = low_bits(min64(bits_of(leaf.eax, 15, 8), GENERAL_MAX)),
		.fixed = fixed << FIXED_FIRST & low_bits(COUNTERS_MAX),
		.value_mask = low_bits(width),
		.missing = leaf.ebx | (uint32_t)~low_bits(bits_of(leaf.eax, 31, 24)),
	};
	probe_pebs(host, caps);
	/* Half the range is left for the events that follow an overflow. */
	caps->reach = caps->full_width ? caps->value_mask / 2 : INT32_MAX;
	return 0;
}

/* The upper half of a generic event's config can name the PMU. */
static bool is_ours(const struct abi_attr *attr)
{
	return !(attr->config >> 32) || attr->config >> 32 == ABI_TYPE_RAW;
}

/* A cache event has a byte each for one of 7 caches, 3 operations and 2 outcomes. */
static bool is_unknown_generic(const struct abi_attr *attr)
{
	uint32_t config = (uint32_t)attr->config;

	if (attr->type == ABI_TYPE_RAW || !is_ours(attr))
		return false;
	if (attr->type == ABI_TYPE_HARDWARE)
		return config >= ABI_COUNT_HW_MAX;
	return bits_of(config, 7, 0) >= 7 || bits_of(config, 15, 8) >= 3 ||
	       bits_of(config, 23, 16) >= 2;
}

static const struct event_kind *find_kind(const struct abi_attr *attr)
{
	for (const struct event_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		if (attr->type == ABI_TYPE_RAW ? kind->code == (attr->config & EVTSEL_EVENT)
					       : attr->type == ABI_TYPE_HARDWARE && is_ours(attr) &&
							 kind->generic == (uint32_t)attr->config)
			return kind;
	}
	return NULL;
}

static int config_precise(const struct counter_caps *caps, struct perf_event *event)
{
	struct counter_event *state = event->pmu_data;
	struct host *host = event->pmu->host;

	if (!(state->allowed & caps->pebs))
		return host_refuse(host, -EOPNOTSUPP, "counters: PEBS cannot sample this event");
	if (state->select & EVTSEL_THRESHOLD)
		return host_refuse(host, -EOPNOTSUPP, "counters: PEBS takes no cmask, inv or edge");

	/* One event overflows the counter, and the next is recorded (PEBS-2). */
	event->period_min = 2;
	event->period_max = caps->reach;
	if (!perf_event_has(event, ABI_ATTR_AUX_OUTPUT)) {
		state->mode = COUNTER_PEBS;
		state->allowed &= caps->pebs;
		return 0;
	}
	if (perf_event_has(event, ABI_ATTR_FREQ))
		return host_refuse(host, -EOPNOTSUPP, "counters: aux_output needs a fixed period");
	state->mode = COUNTER_PEBS_TO_TRACE;
	return 0;
}

int counter_event_config(const struct counter_caps *caps, struct perf_event *event)
{
	const struct event_kind *kind = find_kind(&event->attr);
	/* The other bits of PERFEVTSEL are the driver's to set. */
	uint64_t raw = event->attr.type == ABI_TYPE_RAW
			       ? event->attr.config & (EVTSEL_EVENT | EVTSEL_THRESHOLD)
			       : 0;
	struct counter_event *state = event->pmu_data;
	struct host *host = event->pmu->host;

	if (perf_event_has(event, ABI_ATTR_PRECISE_IP) && !event->attr.sample_period)
		return host_refuse(host, -EINVAL, "counters: precise_ip needs a sampling event");
	if ((event->attr.sample_regs_user | event->attr.sample_regs_intr) >> 32)
		return host_refuse(host, -EINVAL, "counters: samples hold no vector registers");
	if (is_unknown_generic(&event->attr))
		return host_refuse(host, -EINVAL, "counters: no generic event has that number");
	if (kind && !(raw & EVTSEL_THRESHOLD))
		state->allowed = kind->fixed & caps->fixed;
	if (kind && kind->cpuid_bit != FIXED_ONLY && !(caps->missing >> kind->cpuid_bit & 1))
		state->allowed |= caps->general;
	if (!kind || !state->allowed)
		return host_refuse(
			host, -ENOENT,
			"counters: the events are cycles, ref-cycles, bus-cycles, instructions, branches and branch-misses");

	state->select = kind->code | raw;
	state->select |= perf_event_has(event, ABI_ATTR_EXCLUDE_USER) ? 0 : EVTSEL_USR;
	state->select |= perf_event_has(event, ABI_ATTR_EXCLUDE_KERNEL) ? 0 : EVTSEL_OS;
	if (perf_event_has(event, ABI_ATTR_PRECISE_IP))
		return config_precise(caps, event);
	if (perf_event_has(event, ABI_ATTR_AUX_OUTPUT))
		return host_refuse(host, -EINVAL, "counters: aux_output needs precise_ip");
	return 0;
}

/* A fixed counter is of use to nobody else, so it is the first choice. */
static bool pick(uint64_t free, unsigned *counter)
{
	if (free >> FIXED_FIRST)
		free &= ~low_bits(FIXED_FIRST);
	for (*counter = 0; *counter < COUNTERS_MAX; ++*counter) {
		if (free >> *counter & 1)
			return true;
	}
	return false;
}

bool counter_claim(const struct counter_caps *caps, struct counter_claims *claims,
		   struct counter_event *state)
{
	unsigned counter, sampler;

	/* A format 2 record lists the counters that are armed, and not those that caused it. */
	if (state->mode != COUNTER_PLAIN && claims->pebs &&
	    (claims->pebs_mode != state->mode || caps->pebs_format == 2))
		return false;
	if (!pick(state->allowed & ~claims->all, &counter))
		return false;
	sampler = counter;
	if (state->mode == COUNTER_PEBS_TO_TRACE &&
	    !pick(caps->pebs & ~claims->all & ~BIT64(counter), &sampler))
		return false;

	state->counter = counter;
	state->sampler = sampler;
	claims->all |= BIT64(counter) | BIT64(sampler);
	if (state->mode != COUNTER_PLAIN) {
		claims->pebs |= BIT64(sampler);
		claims->pebs_mode = state->mode;
	}
	return true;
}

void counter_unclaim(struct counter_claims *claims, const struct counter_event *state)
{
	claims->all &= ~(BIT64(state->counter) | BIT64(state->sampler));
	claims->pebs &= claims->all;
}
