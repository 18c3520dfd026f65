/*
 * One logical processor: the RTL, with the core, the memory bus and the interrupt controller
 * around it. Every call lets time pass, and does nothing once the machine has halted.
 */
#ifndef SIM_HW_MACHINE_CPU_H
#define SIM_HW_MACHINE_CPU_H

#include <stddef.h>

#include "sim/base/random.h"
#include "sim/hw/machine/observer.h"
#include "sim/hw/machine/predictor.h"
#include "sim/hw/model/model.h"

#define NEVER UINT64_MAX

/* Beside the IRETQ at KERNEL_STUB_IP the stub has a MOV CR3, then a jump back. */
#define KERNEL_STUB_BYTES 21
extern const uint8_t kernel_stub_code[KERNEL_STUB_BYTES];

#define MAX_FRAMES 16

struct machine;
struct cpu;

/* The PMI's local vector table entry, and the PMI on its way to the core (PMC-16). */
struct lvt {
	uint64_t entry;
	bool pending;
	uint64_t requested_at;
	uint64_t due; /* NEVER unless a PMI is pending and free to land */
	/* While held, a PMI lands only when windows_left runs out; 0 holds it for good. */
	bool held;
	uint64_t windows_left;
	struct random random;
};

/* Memory that is not the machine's own, such as a SystemC platform's. */
struct remote_memory {
	void *context;
	/* Stores the cycles until the reply, at least 1, in @latency. */
	uint64_t (*read)(void *context, uint64_t address, uint64_t *latency);
	void (*write)(void *context, uint64_t address, uint64_t word, uint8_t strobe);
};

struct bus {
	const struct remote_memory *remote; /* NULL for the machine's */
	uint64_t reply_due, stall_start, stall_end;
	struct random random;
};

struct cpu_counts {
	uint64_t instructions; /* in user mode */
	uint64_t pmis;
	uint64_t pmis_in_driver;
	uint64_t pmis_masked; /* requests that found the LVT entry masked */
};

/* The core's own count of what the counters can count. */
struct core_events {
	uint64_t instructions, branches, mispredictions;
};

struct cpu {
	struct model_ports ports;
	struct model *model;
	struct machine *machine;
	unsigned index;
	bool waves;

	uint64_t now;
	uint64_t next_timer; /* when an input next changes by itself */
	struct bus bus;
	struct lvt lvt;

	uint64_t ip;
	uint8_t cpl;
	uint64_t cr3;
	bool in_pmi;
	/* Predicting and tallying take time, so they start with the first use of a counter. */
	bool tallying;
	struct core_events retired[2]; /* in the kernel; in user mode */
	uint64_t left_ip;	       /* where the workload last entered the kernel stub */
	uint8_t left_cpl;
	/* Runs at KERNEL_STUB_IP, told where the PMI struck. May be NULL. */
	void (*pmi_handler)(struct cpu *cpu, uint64_t ip, bool user, void *context);
	void *pmi_context;

	/* The driver functions now running, outermost first, and the last to touch an MSR. */
	const char *frames[MAX_FRAMES];
	unsigned frame_count;
	const char *last_entry, *last_function;

	struct observer observer;
	struct cpu_counts counts;
	struct predictor predictor;
};

int cpu_init(struct cpu *cpu, struct machine *machine, unsigned index);

/*
 * These four return early, after a PMI or at @deadline, so that the caller can act on what
 * happened. A PMI leaves the core at KERNEL_STUB_IP.
 */

/* Retires a group a cycle, leaving the kernel stub whenever it must. Returns how many. */
size_t cpu_run(struct cpu *cpu, const struct retire_group *groups, size_t count, uint64_t deadline);
/* Offers bytes to the feed port as fast as it takes them. Returns how many it took. */
size_t cpu_feed(struct cpu *cpu, const uint8_t *bytes, size_t count, uint64_t deadline);
void cpu_wait(struct cpu *cpu, uint64_t deadline);
/* Waits with the core halted, so that no counter counts (PMC-21). */
void cpu_halt(struct cpu *cpu, uint64_t deadline);

/* Retires one group as it is, and takes no PMI. */
void cpu_retire(struct cpu *cpu, const struct retire_group *group);
/* Waits until no byte is on its way to memory. Returns false if a PMI came first. */
bool cpu_settle(struct cpu *cpu);
/* Lets time pass with PMIs left pending. */
void cpu_spend(struct cpu *cpu, uint64_t cycles);

/* Takes an interrupt to KERNEL_STUB_IP, unless the core is there. */
void cpu_enter_kernel(struct cpu *cpu);
void cpu_load_cr3(struct cpu *cpu, uint64_t cr3);

/* A PMI can land ahead of each of these three. An access returns false for #GP. */
bool cpu_rdmsr(struct cpu *cpu, uint32_t msr, uint64_t *value);
bool cpu_wrmsr(struct cpu *cpu, uint32_t msr, uint64_t value);
void cpu_barrier(struct cpu *cpu);
/* RDPMC at the present CPL, with CR4.PCE = @pce. Returns false for #GP. */
bool cpu_rdpmc(struct cpu *cpu, uint32_t ecx, bool pce, uint64_t *value);

/* Memory takes no request for the next @cycles. */
void cpu_stall_memory(struct cpu *cpu, uint64_t cycles);
/* Keeps a PMI from landing until it is released. */
void cpu_hold_pmi(struct cpu *cpu);
/* It lands at the @windows-th MSR access or barrier from now or, given 0, when it is due. */
void cpu_release_pmi(struct cpu *cpu, uint64_t windows);

/* @function must outlive the CPU. Each takes a cycle, so that it shows in a waveform. */
void cpu_push_frame(struct cpu *cpu, const char *function);
void cpu_pop_frame(struct cpu *cpu);

/* Halts the machine and tells the observer why. */
void cpu_give_up(struct cpu *cpu, const char *why);

#endif
