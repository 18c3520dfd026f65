#include "sim/check/scoreboard/enables.h"

#define CR3_COMPARED (~UINT64_C(0xfff))

static bool context_matches(const struct enables *enables, uint8_t cpl)
{
	if (!(enables->ctl & (cpl == CPL_KERNEL ? CTL_OS : CTL_USER)))
		return false;
	return !(enables->ctl & CTL_CR3_FILTER) ||
	       !((enables->cr3 ^ enables->cr3_match) & CR3_COMPARED);
}

/* Whether a range of kind @cfg holds @ip; @none if there is no range of that kind. */
static bool in_ranges(const struct enables *enables, unsigned cfg, uint64_t ip, bool none)
{
	for (size_t n = 0; n < ADDR_RANGES_MAX; n++) {
		if ((enables->ctl & CTL_ADDR_CFG(n, 0xf)) != CTL_ADDR_CFG(n, cfg))
			continue;
		if (enables->bounds[2 * n] <= ip && ip <= enables->bounds[2 * n + 1])
			return true;
		none = false;
	}
	return none;
}

static void arrive(struct enables *enables, uint64_t ip, uint8_t cpl, bool jumped)
{
	bool was_in_context = enables->in_context;

	enables->in_context = context_matches(enables, cpl);
	if (!enables->in_context)
		return;
	if (jumped || !was_in_context)
		enables->in_filter = in_ranges(enables, ADDR_CFG_FILTER, ip, true);
	enables->trace_stopped |= in_ranges(enables, ADDR_CFG_STOP, ip, false);
}

void enables_start(struct enables *enables, uint64_t ip, uint8_t cpl)
{
	enables->trace_stopped = false;
	arrive(enables, ip, cpl, true);
}

void enables_step(struct enables *enables, const struct retire_group *group)
{
	bool has_ranges = enables->ctl >> 32 & 0xffff;

	if (group->flow == FLOW_MOV_CR3) {
		enables->cr3 = group->data & ~CR3_KEEP_TLB;
		arrive(enables, group->next_ip, group->next_cpl, false);
	} else if (group->flow <= FLOW_EVENT &&
		   group->flow >= (has_ranges ? FLOW_TAKEN : FLOW_FAR)) {
		arrive(enables, group->next_ip, group->next_cpl, true);
	}
}
