/* A run of the C harness with every timing packet on: what went in, what came out, and when. */
#ifndef TB_SYSTEMC_RECORDING_H
#define TB_SYSTEMC_RECORDING_H

#include "sim/base/retire.h"
#include "sim/hw/machine/memory.h"

#define RECORDED_LATENCY 9
#define RECORDED_TABLE	 0x10000

/* Each hook is told the cycle. */
struct recorder {
	void (*retire)(uint64_t cycle, const struct retire_group *group);
	void (*wrmsr)(uint64_t cycle, uint32_t msr, uint64_t value);
	void (*byte)(uint64_t cycle, uint64_t address, uint8_t value);
	void (*pmi)(uint64_t cycle);
};

/* Stores a ring of four pages, each with INT. */
void recording_store_table(struct memory *memory);
void recording_make(const struct recorder *recorder);

#endif
