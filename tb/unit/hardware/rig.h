/*
 * One CPU with no driver: the test is the driver and the program. There is one rig at a time,
 * and every function fails the test rather than return an error. The machine does not check
 * privilege, so a test may write MSRs from wherever it has put the core.
 */
#ifndef TB_UNIT_HARDWARE_RIG_H
#define TB_UNIT_HARDWARE_RIG_H

#include "sim/base/deque.h"
#include "sim/base/util.h"
#include "sim/hw/machine/machine.h"
#include "sim/hw/msr.h"
#include "tb/system/testing.h"

/* Above 4 GiB, and aligned for the largest region. */
#define TABLE	    UINT64_C(0x1200000000)
#define OTHER_TABLE UINT64_C(0x3400005000)
#define REGION(n)   (UINT64_C(0x5000000000) + 128 * MIB * (n))

#define USER_IP	  UINT64_C(0x401000)
#define KERNEL_IP UINT64_C(0xffffffff82000000)
/* Bytes in each instruction that hw_go() retires. */
#define STEP 2

#define CTL_OUTPUT (CTL_TRACE_EN | CTL_TOPA | CTL_BRANCH_EN)
#define CTL_FLOW   (CTL_USER | CTL_BRANCH_EN)

#define STATUS_ENABLES	(STATUS_FILTER_EN | STATUS_CONTEXT_EN | STATUS_TRIGGER_EN)
#define STATUS_BYTES(n) ((uint64_t)(n) << 32)

struct hardware_rig {
	struct machine *machine;
	struct cpu *cpu;
	struct observer observer;
	uint64_t fed;
	struct deque written;		  /* every trace byte that memory took, in order */
	size_t checked;			  /* how many of them have been compared as packets */
	uint64_t first_write, last_write; /* cycles */
	uint64_t table_reads;
};

extern struct hardware_rig hw;

/* Replaces the rig. @format gives settings, with spaces between. The LVT entry is unmasked. */
void hw_open(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same on the profile of that index, with the encoder muted. */
void hw_open_raw(unsigned profile, const char *settings);
/* A group teardown for cmocka. */
int hw_close(void **state);
/* A cold reset into a part with these further bits in CPUID.(14H,0):EBX. */
void hw_reset(uint32_t more_ebx);

bool hw_has_msr(uint32_t msr);
uint64_t hw_read(uint32_t msr);
void hw_write(uint32_t msr, uint64_t value);
/* The write must be taken if @legal, and otherwise fault and change nothing. */
void hw_expect_write(uint32_t msr, uint64_t value, bool legal);
/* Compares TriggerEn, Stopped and Error. */
void hw_expect_state(uint64_t status);
/* Lets time pass, taking any PMI. */
void hw_wait(uint64_t cycles);
/* The same, until every byte has reached memory and any PMI has been delivered. */
void hw_settle(void);

/* Output */

void hw_poke(uint64_t address, const uint64_t *words, size_t count);
#define hw_table(address, ...)                              \
	hw_poke(address, (const uint64_t[]){ __VA_ARGS__ }, \
		sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

static inline uint64_t hw_mask_ptrs(uint64_t index, uint64_t offset)
{
	return offset << 32 | index << 7 | 0x7f;
}

void hw_point(uint64_t base, uint64_t index, uint64_t offset);
void hw_expect_pointers(uint64_t base, uint64_t index, uint64_t offset);
/* Sets the pointers and enables ToPA output. */
void hw_start(uint64_t table, uint64_t index, uint64_t offset);
/* Clears TraceEn alone. */
void hw_stop(void);
/* Offers the next @count bytes of a stream that has no zero in it. hw_feed() then settles. */
void hw_offer(size_t count);
void hw_feed(size_t count);
/* Memory must hold that stream's bytes from number @first on. */
void hw_expect_fed(uint64_t address, uint64_t first, size_t count);

/* Programs */

/* Puts the core at @ip, which is in the kernel if its top bit is set. */
void hw_place(uint64_t ip);
/* Retires one instruction that leads to @target, or with FLOW_EVENT takes an interrupt. */
void hw_go(enum flow flow, uint64_t target);
/* Retires one instruction that falls through, such as PTWRITE or MOV CR3. */
void hw_do(enum flow flow, uint64_t operand);
void hw_retire(const struct retire_group *group);

/* Both addresses belong to range @n. */
void hw_set_range(uint32_t n, uint64_t first, uint64_t last);
/* Enables ToPA output with @ctl, from where the pointers are or else into a 1 MiB ring. */
void hw_trace(uint64_t ctl);
/* Places the core at USER_IP, enables, and passes over the packets that this causes. */
void hw_trace_from_start(uint64_t ctl);

#endif
