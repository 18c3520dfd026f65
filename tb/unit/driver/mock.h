/*
 * A host for the driver's unit tests, with register-level fakes in place of the hardware.
 * Whatever would fault on a real CPU fails the test.
 */
#ifndef TB_UNIT_DRIVER_MOCK_H
#define TB_UNIT_DRIVER_MOCK_H

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "driver/perf/abi.h"
#include "driver/perf/perf.h"
#include "sim/base/random.h"
#include "sim/base/util.h"

#define MOCK_CPUS    2
#define MOCK_PT_TYPE 8

struct mock_part {
	uint32_t signature;
	struct cpuid_leaf pt[2], counters;
	uint64_t perf_capabilities;
	struct cpuid_leaf lacks; /* bits to clear in leaf 1 */
};

extern const struct mock_part mock_broadwell, mock_skylake, mock_tremont, mock_alderlake;

/* What the manual lets trace units differ in. */
struct fake_pt_quirks {
	bool stop_one_short, rest_on_end;
	unsigned flush_pads;
	unsigned early_margin; /* single-entry parts; 1 to 512 */
};

struct fake_pt {
	uint64_t ctl, status, base, index, offset;
	uint64_t address[4];
	uint64_t tables_at_enable; /* a hash: they must not change while tracing */
	bool unfenced; /* no barrier since the pointers were set, which follows the markers */
};

struct fake_counters {
	uint64_t value[35]; /* by their bits in GLOBAL_CTRL */
	uint64_t select[8], reload[8];
	uint64_t fixed_ctrl, global_ctrl, pebs_enable, ds_area;
	uint64_t armed;
};

struct mock_cpu {
	struct fake_pt pt;
	struct fake_counters counters;
	uint64_t global_status;
	bool lvt_masked, in_nmi, deferred;
	uint64_t pmi_countdown; /* steps until a requested PMI is delivered; 0 if there is none */
	uint64_t timer;		/* the earliest time that has been asked for; 0 if none */
};

struct mock {
	struct host host;
	struct host_ops ops; /* the host's: a copy of mock_ops, in which a test may replace hooks */
	struct mock_part part;
	struct fake_pt_quirks quirks;
	struct perf_core *core;
	struct perf_account account;
	struct mock_cpu cpus[MOCK_CPUS];
	unsigned cpu;
	uint64_t now;
	struct perf_regs regs;

	uint64_t skid; /* in steps: each NMI window and each trace byte is one */
	void (*at_window)(struct mock *mock);
	uint64_t windows_to_go; /* see mock_window_is_due() */

	long live_allocations;
	long fail_countdown;	/* the allocation that brings this to 0 fails */
	const unsigned *chunks; /* the order of each AUX chunk to come, if set */
	unsigned max_chunk_order;

	const struct perf_mapping *mappings; /* every task's */
	size_t nr_mappings;

	uint64_t pmis, wakeups, signals, last_signals, records_in_trace, log_lines;
	uint64_t transaction[3];   /* the latest one's head, free space and wakeup */
	uint64_t written, dropped; /* trace bytes, without PADs */
	char log[256];		   /* the latest line */
};

extern const struct host_ops mock_ops;

/* Only the host: no core, no driver. */
void mock_init(struct mock *mock, const struct mock_part *part);
/* Adds the core and the drivers. */
void mock_boot(struct mock *mock, const struct mock_part *part);
/* Destroys the core, and fails the test if anything is still allocated. */
void mock_shutdown(struct mock *mock);

struct mock_cpu *mock_cpu(struct mock *mock);
void *mock_phys_to_virt(uint64_t phys);
/* Sets a GLOBAL_STATUS bit and requests a PMI, which a masked LVT drops. */
void mock_raise(struct mock *mock, uint64_t status);
void mock_step(struct mock *mock);
/* Delivers a PMI now, unless one is being handled. */
void mock_nmi(struct mock *mock);
/* For at_window hooks: counts windows_to_go down, and is true in the window that makes it 0. */
bool mock_window_is_due(struct mock *mock);
/* An at_window hook that delivers a PMI in that window. */
void mock_nmi_when_due(struct mock *mock);
/* Runs deferred work on every CPU; mock_settle() delivers pending PMIs first. */
void mock_run_deferred(struct mock *mock);
void mock_settle(struct mock *mock);

/* fake_pt.c */
uint64_t fake_pt_read(struct mock *mock, uint32_t msr);
void fake_pt_write(struct mock *mock, uint32_t msr, uint64_t value);
bool fake_pt_tracing(struct mock *mock);
/* The @n-th byte that the fake writes is this, and never 0. */
uint8_t fake_pt_byte(uint64_t n);
void fake_pt_feed(struct mock *mock, uint64_t bytes);
void fake_pt_trace_stop(struct mock *mock);

/* fake_counters.c: the accessors return false for an MSR that is not theirs. */
#define FAKE_BRANCH_EVERY 4
#define FAKE_MISS_EVERY	  40

bool fake_counters_read(struct mock *mock, uint32_t msr, uint64_t *value);
bool fake_counters_write(struct mock *mock, uint32_t msr, uint64_t value);
/* An instruction is 4 bytes long, and takes one cycle and one nanosecond. */
void fake_retire_one(struct mock *mock);
/* The same, with a byte of trace and a step for each. */
void fake_retire(struct mock *mock, uint64_t instructions);

#endif
