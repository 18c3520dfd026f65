/* What crosses a CPU's ports, for whoever watches them. Every hook may be NULL. */
#ifndef SIM_HW_MACHINE_OBSERVER_H
#define SIM_HW_MACHINE_OBSERVER_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/base/retire.h"

struct msr_access {
	uint32_t msr;
	bool write;
	bool fault;
	uint64_t value;
};

struct observer {
	void *context;
	/* Returns the probe tag for this and the following cycles. */
	uint32_t (*retire)(void *context, const struct retire_group *group);
	/* One to eight bytes were offered to the FIFO. */
	void (*fifo)(void *context, uint64_t bytes, unsigned count, uint32_t tag);
	void (*table_read)(void *context, uint64_t address, uint64_t entry);
	/* Called before memory changes. @strobe has a bit for each byte of the word. */
	void (*trace_write)(void *context, uint64_t address, uint64_t word, uint8_t strobe);
	/* The outcome is known at both. An enable or a flush moves bytes between them. */
	void (*msr_begin)(void *context, const struct msr_access *access);
	void (*msr_end)(void *context, const struct msr_access *access);
	/* The RTL asks for a PMI, which the LVT entry has yet to pass or to lose. */
	void (*pmi_request)(void *context);
	/* The machine has halted, because it cannot go on. */
	void (*stuck)(void *context, const char *why);
};

#endif
