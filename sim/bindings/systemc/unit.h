/* One CPU's RTL with its straps and clocks, and with no core, memory or interrupt controller. */
#ifndef SIM_BINDINGS_SYSTEMC_UNIT_H
#define SIM_BINDINGS_SYSTEMC_UNIT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "sim/base/error.h"
#include "sim/base/retire.h"

struct unit;

/* Each hook is called in the cycle that unit_now() gives. */
struct unit_hooks {
	void *context;
	/* Stores the cycles until the reply, at least 1, in @latency. */
	uint64_t (*read)(void *context, uint64_t address, uint64_t *latency);
	/* @strobe has a bit for each byte of the aligned word. */
	void (*write)(void *context, uint64_t address, uint64_t word, uint8_t strobe);
	void (*pmi)(void *context);
	/* The unit has halted for good. */
	void (*stuck)(void *context, const char *why);
};

/* @settings are "KEY=VALUE" strings that end with NULL. Returns NULL, with the cause, on failure.
 */
struct unit *unit_create(const char *const *settings, const struct unit_hooks *hooks,
			 struct error *error);
void unit_destroy(struct unit *unit);

uint64_t unit_now(const struct unit *unit);
/* Whether time alone could make it touch memory or ask for a PMI. */
bool unit_is_active(const struct unit *unit);
void unit_idle_until(struct unit *unit, uint64_t cycle);
/* Takes a cycle, or more behind a PEBS assist. Returns false for a group that is not valid. */
bool unit_retire(struct unit *unit, const struct retire_group *group);
/* Returns false for #GP. */
bool unit_access_msr(struct unit *unit, bool write, uint32_t msr, uint64_t *value);
/* Memory takes no request for the next @cycles. */
void unit_stall(struct unit *unit, uint64_t cycles);

#ifdef __cplusplus
}
#endif

#endif
