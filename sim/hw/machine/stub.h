/* The kernel stub: the few instructions that a core runs while C code stands in for the kernel. */
#ifndef SIM_HW_MACHINE_STUB_H
#define SIM_HW_MACHINE_STUB_H

#include "sim/base/retire.h"

#define PMI_ENTRY_CYCLES 40

#define STUB_BYTES	 21
#define STUB_LOAD_CR3_IP (KERNEL_STUB_IP + 16)
#define STUB_CODE                                           \
	{                                                   \
		[0] = 0x48,  0xcf,	 /* iretq */        \
		[16] = 0x0f, 0x22, 0xd8, /* mov to cr3 */   \
		[19] = 0xeb, 0xeb,	 /* jmp to iretq */ \
	}

/* The stub's one instruction of that flow, or with FLOW_EVENT an interrupt. */
static inline struct retire_group stub_group(enum flow flow, uint64_t ip, uint8_t cpl, uint64_t to,
					     uint8_t to_cpl)
{
	struct retire_group group = {
		.ip = ip,
		.next_ip = to,
		.data = 0,
		.lengths = flow == FLOW_EVENT ? 0 : 2U + (flow == FLOW_MOV_CR3),
		.count = flow != FLOW_EVENT,
		.flow = (uint8_t)flow,
		.cpl = cpl,
		.next_cpl = to_cpl,
	};

	return group;
}

#endif
