#include "tb/axi/topa_axi.h"

#include "driver/pt/regs.h"

#define MSR_GLOBAL_STATUS	0x38e
#define MSR_GLOBAL_STATUS_RESET 0x390
#define MSR_LVT_PMI		0x834
#define LVT_MASKED		BIT64(16)

/* The driver's PMI handler deals with both. */
#define PMI_CAUSES (TOPA_IRQ_INT | TOPA_IRQ_ERROR)

static uint64_t read_pair(struct topa_axi *topa, uint32_t offset)
{
	uint64_t low = topa->read(topa->bus, offset);

	return low | (uint64_t)topa->read(topa->bus, offset + 4) << 32;
}

static void write_pair(struct topa_axi *topa, uint32_t offset, uint64_t value)
{
	topa->write(topa->bus, offset, (uint32_t)value);
	topa->write(topa->bus, offset + 4, (uint32_t)(value >> 32));
}

/* A WRMSR that clears TraceEn returns only when the flush is over. */
static void write_ctl(struct topa_axi *topa, uint64_t value)
{
	topa->ctl = value;
	topa->write(topa->bus, TOPA_REG_CTL, value & (TOPA_CTL_TRACE_EN | TOPA_CTL_TOPA));
	while (!(value & RTIT_CTL_TRACEEN) &&
	       topa->read(topa->bus, TOPA_REG_STATUS) & TOPA_STATUS_BUSY)
		;
}

uint64_t topa_axi_rdmsr(struct topa_axi *topa, uint32_t msr)
{
	switch (msr) {
	case MSR_RTIT_CTL:
		return topa->ctl;
	case MSR_RTIT_STATUS:
		return topa->read(topa->bus, TOPA_REG_STATUS) &
		       (TOPA_STATUS_TRIGGER_EN | TOPA_STATUS_ERROR | TOPA_STATUS_STOPPED);
	case MSR_RTIT_OUTPUT_BASE:
		return read_pair(topa, TOPA_REG_BASE_LO);
	case MSR_RTIT_OUTPUT_MASK_PTRS:
		return read_pair(topa, TOPA_REG_MASK);
	case MSR_GLOBAL_STATUS:
		if (topa->read(topa->bus, TOPA_REG_IRQ_STATUS) & PMI_CAUSES)
			return GLOBAL_STATUS_TOPA_PMI;
		return 0;
	default:
		return 0;
	}
}

void topa_axi_wrmsr(struct topa_axi *topa, uint32_t msr, uint64_t value)
{
	if (msr == MSR_RTIT_CTL)
		write_ctl(topa, value);
	else if (msr == MSR_RTIT_STATUS)
		topa->write(topa->bus, TOPA_REG_STATUS,
			    value & (TOPA_STATUS_ERROR | TOPA_STATUS_STOPPED));
	else if (msr == MSR_RTIT_OUTPUT_BASE)
		write_pair(topa, TOPA_REG_BASE_LO, value);
	else if (msr == MSR_RTIT_OUTPUT_MASK_PTRS)
		write_pair(topa, TOPA_REG_MASK, value);
	else if (msr == MSR_GLOBAL_STATUS_RESET && value & GLOBAL_STATUS_TOPA_PMI)
		topa->write(topa->bus, TOPA_REG_IRQ_STATUS, PMI_CAUSES);
	else if (msr == MSR_LVT_PMI)
		topa->write(topa->bus, TOPA_REG_IRQ_ENABLE, value & LVT_MASKED ? 0 : PMI_CAUSES);
}
