/* One CPU of the real RTL with no driver, and the counters' register layouts. */
#ifndef TB_UNIT_COUNTERS_PMC_BENCH_H
#define TB_UNIT_COUNTERS_PMC_BENCH_H

#include "sim/base/util.h"
#include "sim/hw/machine/machine.h"
#include "sim/hw/msr.h"
#include "tb/system/testing.h"

/* PMC-1, PMC-20 */
#define CYCLES	     UINT64_C(0x003c)
#define REF_CYCLES   UINT64_C(0x013c)
#define INSTRUCTIONS UINT64_C(0x00c0)
#define PREC_DIST    UINT64_C(0x01c0)
#define BRANCHES     UINT64_C(0x00c4)
#define MISPREDICTS  UINT64_C(0x00c5)
#define UMASK(n)     ((uint64_t)(n) << 8)
#define USR	     MSR_BIT(16)
#define OS	     MSR_BIT(17)
#define EDGE	     MSR_BIT(18)
#define INT	     MSR_BIT(20)
#define EN	     MSR_BIT(22)
#define INV	     MSR_BIT(23)
#define CMASK(n)     ((uint64_t)(n) << 24)
#define ADAPTIVE     MSR_BIT(34)

/* PMC-7 */
#define FIXED(n)  MSR_BIT(32 + (n))
#define LBR_FRZ	  MSR_BIT(58)
#define CTR_FRZ	  MSR_BIT(59)
#define DS_BUFFER MSR_BIT(62)

/* PMC-17, PMC-18 */
#define FREEZE_LBRS	MSR_BIT(11)
#define FREEZE_COUNTERS MSR_BIT(12)

/* PEBS-17 */
#define PEBS_PMI_EACH MSR_BIT(60)
#define PEBS_TO_PT    MSR_BIT(61)

#define MINUS(n) (MSR_BIT(48) - (n))

/* DS-2, DS-3 */
#define DS_AREA	     UINT64_C(0x100000000)
#define DS_INDEX     (DS_AREA + 0x28)
#define DS_MAXIMUM   (DS_AREA + 0x30)
#define DS_THRESHOLD (DS_AREA + 0x38)
#define DS_RESET(n)  (DS_AREA + 0x40 + UINT64_C(8) * (n))
#define PEBS_BUFFER  UINT64_C(0x200000000)

/* Instruction n of the bench's straight-line user code is at pmc_ip(n). */
uint64_t pmc_ip(uint64_t n);

struct pmc_bench {
	struct machine *machine;
	struct cpu *cpu;
	uint64_t next; /* instruction */
};

/* @settings is a list of KEY=VALUE, with spaces between. The LVT entry starts masked. */
struct pmc_bench pmc_open(const char *settings);
struct pmc_bench pmc_open_profile(enum profile_id profile);
void pmc_close(struct pmc_bench *bench);

/* These two must not fault. */
uint64_t pmc_read(struct pmc_bench *bench, uint32_t msr);
void pmc_write(struct pmc_bench *bench, uint32_t msr, uint64_t value);
/* The register takes exactly the bits in @writable, and a refused write changes nothing.
 * With none it is read-only, and takes no 0 either. */
void pmc_expect_writable(struct pmc_bench *bench, uint32_t msr, uint64_t writable);
bool pmc_has_msr(struct pmc_bench *bench, uint32_t msr);

/* Memory, at any alignment. */
uint64_t pmc_peek(const struct pmc_bench *bench, uint64_t address);
void pmc_poke(struct pmc_bench *bench, uint64_t address, uint64_t value);

/* Programs and starts a general counter. */
void pmc_count(struct pmc_bench *bench, unsigned counter, uint64_t select, uint64_t value);
/* Retires the next @count instructions, at most eight, as one group at CPL 3. */
void pmc_group(struct pmc_bench *bench, unsigned count, enum flow flow);
/* Retires @count of them, eight at a time. */
void pmc_run(struct pmc_bench *bench, uint64_t count);
/* How often the RTL has requested a PMI, once it is idle. */
uint64_t pmc_pmis(struct pmc_bench *bench);

/* These drive the device itself, so they take no cycle that they do not name. */

/* Takes three cycles, and holds for the events of the last two. Returns the first. */
uint64_t pmc_write_now(struct pmc_bench *bench, uint32_t msr, uint64_t value);
/* One cycle: @count instructions of a byte each, after which the core is at @next_cpl. */
void pmc_retire(struct pmc_bench *bench, unsigned count, enum flow flow, uint8_t next_cpl);
/* Retires nothing until @cycle, and skips what the RTL lets it. */
void pmc_wait_until(struct pmc_bench *bench, uint64_t cycle);

/* Sets up a Debug Store whose buffer has @bytes, with its threshold out of reach. */
void pmc_debug_store(struct pmc_bench *bench, uint64_t bytes);
/* Adds a general counter that records every @period-th user-mode event. */
void pmc_pebs(struct pmc_bench *bench, unsigned counter, uint64_t select, uint64_t period);
/* Bytes of records so far, once the RTL is idle. */
uint64_t pmc_recorded(struct pmc_bench *bench);

#endif
