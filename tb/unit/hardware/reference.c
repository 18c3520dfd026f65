#include "tb/unit/hardware/reference.h"

#include "sim/base/util.h"
#include "sim/hw/msr.h"

#define BITS(high, low)		((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))
#define FIELD(value, high, low) (((value) & BITS(high, low)) >> (low))

static struct cpuid_regs leaf_14(const struct reference *model, uint32_t subleaf)
{
	return profile_cpuid(model->machine->sim.profile, 0x14, subleaf);
}

static bool has(const struct reference *model, uint32_t ebx_bit)
{
	return leaf_14(model, 0).ebx & ebx_bit;
}

static unsigned range_count(const struct reference *model)
{
	return has(model, PT_EBX_IP_FILTER) ? leaf_14(model, 1).eax & 7 : 0;
}

static uint64_t too_wide(const struct reference *model)
{
	return BITS(63, profile_cpuid(model->machine->sim.profile, 0x80000008, 0).eax & 0xff);
}

static bool single_entry(const struct reference *model)
{
	return !(leaf_14(model, 0).ecx & PT_ECX_MULTI_ENTRY);
}

/* EN-2 */
static bool triggered(const struct reference *model)
{
	return model->ctl & CTL_TRACE_EN && !(model->status & (STATUS_STOPPED | STATUS_ERROR));
}

/* Output */

static bool fail_if(struct reference *model, bool wrong, enum reference_event why)
{
	if (wrong) {
		model->status |= STATUS_ERROR; /* TOPA-26 */
		model->events[why]++;
	}
	return wrong;
}

static uint64_t region_bytes(uint64_t entry)
{
	return PAGE_BYTES << FIELD(entry, 9, 6);
}

/* TOPA-20 to TOPA-25 */
static bool entry_fails(struct reference *model, uint64_t entry)
{
	uint64_t reserved = MSR_BIT(1) | MSR_BIT(3) | MSR_BIT(5) | BITS(11, 10) | too_wide(model);
	uint64_t address = entry & BITS(63, 12);

	if (fail_if(model, entry & reserved, SAW_RESERVED_BIT))
		return true;
	if (entry & ENTRY_END)
		return fail_if(model, entry & (ENTRY_INT | ENTRY_STOP), SAW_END_WITH_FLAG) ||
		       fail_if(model, model->at.index == 0, SAW_END_FIRST) ||
		       fail_if(model, single_entry(model) && address != model->at.base,
			       SAW_BAD_SINGLE_ENTRY);
	return fail_if(model, address % region_bytes(entry), SAW_MISALIGNED_REGION) ||
	       fail_if(model, single_entry(model) && model->at.index, SAW_BAD_SINGLE_ENTRY) ||
	       fail_if(model, model->at.offset >= region_bytes(entry), SAW_BAD_OFFSET);
}

/* TOPA-3, TOPA-6, TOPA-27 */
static void reach_entry(struct reference *model)
{
	model->interrupted = false;
	for (;;) {
		model->entry =
			memory_load(model->machine->memory, model->at.base + 8 * model->at.index);
		if (entry_fails(model, model->entry)) {
			model->behind_end = false;
			return;
		}
		if (!(model->entry & ENTRY_END))
			return;
		model->events[SAW_LINK]++;
		model->behind_end = true;
		model->end_entry = model->at;
		model->at = (struct reference_pointers){ .base = model->entry & BITS(63, 12) };
	}
}

static void request_pmi(struct reference *model, enum reference_event why)
{
	model->topa_pmi = true; /* TOPA-11 */
	model->pmi_requests++;
	model->events[why]++;
	if (model->ctl & CTL_INJECT_PSB_PMI)
		model->status |= STATUS_PEND_PMI; /* TOPA-32 */
}

static void output_to_table(struct reference *model, uint8_t byte)
{
	const struct settings *settings = &model->machine->sim.settings;
	uint64_t margin = single_entry(model) ? settings->topa_early_pmi : 0; /* TOPA-19 */
	uint64_t left;

	model->store((model->entry & BITS(63, 12)) + model->at.offset++, byte);
	model->behind_end = false;
	left = region_bytes(model->entry) - model->at.offset;
	if (model->entry & ENTRY_INT && left <= margin && !model->interrupted) {
		model->interrupted = true;
		request_pmi(model, left ? SAW_EARLY_INT : SAW_INT);
	}
	if (left)
		return;
	if (model->entry & ENTRY_STOP) { /* TOPA-8, TOPA-9, OPEN-1 */
		model->status |= STATUS_STOPPED;
		model->at.offset -= settings->topa_stop_on_last;
		model->events[SAW_STOP]++;
		return;
	}
	model->at.offset = 0; /* TOPA-5, TOPA-7 */
	model->at.index = (model->at.index + 1) & BITS(24, 0);
	model->events[model->at.index ? SAW_NEXT_REGION : SAW_INDEX_WRAP]++;
	reach_entry(model);
}

static uint64_t mask_ptrs(struct reference_pointers at)
{
	return at.offset << 32 | at.index << 7 | BITS(6, 0); /* MSR-2 */
}

static uint64_t range_mask(const struct reference *model)
{
	return mask_ptrs(model->at) & UINT32_MAX;
}

void reference_output(struct reference *model, uint8_t byte)
{
	if (!triggered(model))
		return;
	if (model->ctl & CTL_TOPA) {
		output_to_table(model, byte);
		return;
	}
	model->store(model->at.base + model->at.offset, byte); /* SR-1, SR-2 */
	model->at.offset = (model->at.offset + 1) & range_mask(model);
	model->events[SAW_RANGE_WRAP] += !model->at.offset;
}

/* MSR-16, SR-3, TOPA-21 */
static void open_output(struct reference *model)
{
	uint64_t mask = range_mask(model);

	if (!(model->ctl & CTL_TOPA))
		fail_if(model,
			!is_power_of_two(mask + 1) || model->at.base & mask ||
				model->at.offset > mask,
			SAW_BAD_RANGE);
	else if (!fail_if(model, model->at.base % PAGE_BYTES, SAW_MISALIGNED_TABLE))
		reach_entry(model);
}

static uint64_t status_now(const struct reference *model)
{
	return model->status | (triggered(model) ? STATUS_TRIGGER_EN : 0);
}

static void enable(struct reference *model)
{
	if (triggered(model))
		open_output(model);
	if (model->ctl & CTL_INJECT_PSB_PMI && model->status & STATUS_PEND_PMI)
		request_pmi(model, SAW_PRESERVED_PMI);
	model->at_enable = model->at;
	model->status_at_enable = status_now(model);
}

/* MSR-17, OPEN-2 */
static void flush(struct reference *model)
{
	const struct settings *settings = &model->machine->sim.settings;

	while (settings->flush_pad && triggered(model) && model->at.offset % 16) {
		reference_output(model, 0);
		model->events[SAW_PAD]++;
	}
	if (model->behind_end && settings->topa_rest_on_end) {
		model->at.base = model->end_entry.base;
		model->at.index = model->end_entry.index;
		model->events[SAW_REST_ON_END]++;
	}
	model->behind_end = false;
}

/* Registers */

/* CTL-1 to CTL-20 */
static uint64_t ctl_bits(const struct reference *model)
{
	static const struct {
		uint32_t ebx_bit;
		uint64_t bits;
	} optional[] = {
		{ PT_EBX_CR3_FILTER, CTL_CR3_FILTER },
		{ PT_EBX_PSB_CYC, CTL_CYC_EN | BITS(22, 19) | BITS(27, 24) },
		{ PT_EBX_MTC, CTL_MTC_EN | BITS(17, 14) },
		{ PT_EBX_PTWRITE, CTL_PTW_EN | CTL_FUP_ON_PTW },
		{ PT_EBX_POWER_EVENTS, CTL_PWR_EVT_EN },
		{ PT_EBX_PRESERVATION, CTL_INJECT_PSB_PMI },
		{ PT_EBX_EVENT_TRACE, CTL_EVENT_EN },
		{ PT_EBX_TNT_DISABLE, CTL_DIS_TNT },
	};
	uint64_t bits = CTL_TRACE_EN | CTL_OS | CTL_USER | CTL_TOPA | CTL_TSC_EN | CTL_DIS_RETC |
			CTL_BRANCH_EN;

	for (size_t i = 0; i < COUNT_OF(optional); i++)
		bits |= has(model, optional[i].ebx_bit) ? optional[i].bits : 0;
	for (unsigned n = 0; n < range_count(model); n++)
		bits |= CTL_ADDR_CFG(n, 15);
	return bits;
}

/* MSR-8, MSR-9 */
static bool ctl_fields_are_legal(const struct reference *model, uint64_t value)
{
	struct cpuid_regs lists = leaf_14(model, 1);

	for (unsigned n = 0; n < ADDR_RANGES_MAX; n++)
		if (FIELD(value, 35 + 4 * n, 32 + 4 * n) > ADDR_CFG_STOP)
			return false;
	if (has(model, PT_EBX_MTC) && !(lists.eax >> 16 >> FIELD(value, 17, 14) & 1))
		return false;
	if (has(model, PT_EBX_PSB_CYC) &&
	    !(lists.ebx >> FIELD(value, 22, 19) & lists.ebx >> 16 >> FIELD(value, 27, 24) & 1))
		return false;
	return !(value & ~ctl_bits(model));
}

static bool write_ctl(struct reference *model, uint64_t value)
{
	bool was_on = model->ctl & CTL_TRACE_EN, on = value & CTL_TRACE_EN;

	if (!ctl_fields_are_legal(model, value))
		return false;
	if (was_on && on)
		return value == model->ctl; /* MSR-11 */
	if (on && !(value & CTL_TOPA) && !(leaf_14(model, 0).ecx & PT_ECX_SINGLE_RANGE))
		return false; /* MSR-12 */
	if (on && !(value & CTL_BRANCH_EN) && model->machine->sim.profile->needs_branch_en)
		return false; /* ERR-1 */
	if (was_on)
		flush(model);
	model->ctl = value;
	if (on)
		enable(model);
	return true;
}

/* STS-1 to STS-6 */
static bool write_status(struct reference *model, uint64_t value)
{
	uint64_t kept = STATUS_ERROR | STATUS_STOPPED;

	kept |= has(model, PT_EBX_PRESERVATION) ? STATUS_PEND_PSB | STATUS_PEND_PMI : 0;
	kept |= has(model, PT_EBX_PSB_CYC) ? BITS(48, 32) : 0;
	if (value & ~(kept | BITS(2, 0)))
		return false;
	model->status = value & kept & ~STATUS_PEND_PSB;
	return true;
}

static bool store_if(uint64_t *place, uint64_t value, bool legal)
{
	if (legal)
		*place = value;
	return legal;
}

static bool write_register(struct reference *model, uint32_t msr, uint64_t value)
{
	uint64_t unused, sign = FIELD(value, 63, 47);

	if (msr == MSR_RTIT_CTL)
		return write_ctl(model, value);
	if (!reference_rdmsr(model, msr, &unused) || model->ctl & CTL_TRACE_EN)
		return false; /* MSR-7, MSR-10 */
	switch (msr) {
	case MSR_RTIT_OUTPUT_BASE:
		return store_if(&model->at.base, value, !(value & (BITS(6, 0) | too_wide(model))));
	case MSR_RTIT_OUTPUT_MASK_PTRS:
		model->at.index = FIELD(value, 31, 7);
		model->at.offset = FIELD(value, 63, 32);
		return true;
	case MSR_RTIT_STATUS:
		return write_status(model, value);
	case MSR_RTIT_CR3_MATCH:
		return store_if(&model->cr3_match, value, !(value & BITS(4, 0)));
	default: /* MSR-13 */
		return store_if(&model->bounds[msr - MSR_RTIT_ADDR0_A], value,
				!sign || sign == BITS(16, 0));
	}
}

bool reference_wrmsr(struct reference *model, uint32_t msr, uint64_t value)
{
	bool taken = write_register(model, msr, value);

	model->events[SAW_FAULT] += !taken;
	return taken;
}

bool reference_rdmsr(const struct reference *model, uint32_t msr, uint64_t *value)
{
	bool lagging =
		model->machine->sim.settings.msr_lag && model->ctl & CTL_TRACE_EN; /* MSR-20 */
	struct reference_pointers at = lagging ? model->at_enable : model->at;

	if (msr == MSR_RTIT_OUTPUT_BASE)
		*value = at.base;
	else if (msr == MSR_RTIT_OUTPUT_MASK_PTRS)
		*value = mask_ptrs(at);
	else if (msr == MSR_RTIT_CTL)
		*value = model->ctl;
	else if (msr == MSR_RTIT_STATUS)
		*value = lagging ? model->status_at_enable : status_now(model);
	else if (msr == MSR_RTIT_CR3_MATCH && has(model, PT_EBX_CR3_FILTER))
		*value = model->cr3_match;
	else if (msr - MSR_RTIT_ADDR0_A < 2 * range_count(model))
		*value = model->bounds[msr - MSR_RTIT_ADDR0_A];
	else
		return false;
	return true;
}
