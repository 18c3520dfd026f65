/* The platform's software: one traced task, the portable driver, and a reader of its ring. */
#ifndef TB_SYSTEMC_PLATFORM_KERNEL_H
#define TB_SYSTEMC_PLATFORM_KERNEL_H

#include <stdbool.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "sim/base/retire.h"
#include "sim/hw/machine/memory.h"
#include "sim/hw/settings.h"

struct core;
struct kernel;

struct kernel_job {
	struct settings settings;
	struct memory *memory; /* what the platform's RAM holds */
	uint64_t instructions; /* at least this many retire, up to the end of a group */
	FILE *aux;	       /* for the bytes that the reader receives; may be NULL */
};

struct kernel_stats {
	uint64_t instructions, pmis, wraps, delivered, truncated;
};

/* Runs on the core's thread. Returns 0, or a negative errno with the cause. */
int kernel_run(struct core *core, const struct kernel_job *job, struct kernel_stats *stats,
	       struct error *error);
/* The core calls this for each PMI. */
void kernel_pmi(struct kernel *kernel, uint64_t ip, bool user);

/* What the software needs of the core. A PMI can be delivered in an access, a barrier or a run. */
void core_attach(struct core *core, struct kernel *kernel);
uint64_t core_now(const struct core *core);
/* Returns false for #GP. */
bool core_access_msr(struct core *core, bool write, uint32_t msr, uint64_t *value);
void core_barrier(struct core *core);
void core_enter_kernel(struct core *core);
/* Returns how many groups retired, which is fewer after a PMI. */
size_t core_run(struct core *core, const struct retire_group *groups, size_t count);

#ifdef __cplusplus
}
#endif

#endif
