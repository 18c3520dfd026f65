/*
 * topa_axi between a trace source, a register manager and memory, each with seeded timing. The
 * checker judges what crosses the ports. Whatever goes wrong fails the running cmocka test.
 */
#ifndef TB_AXI_BENCH_H
#define TB_AXI_BENCH_H

#include "sim/base/deque.h"
#include "sim/base/util.h"
#include "sim/check/checker.h"
#include "sim/hw/machine/memory.h"
#include "tb/axi/model.h"
#include "tb/axi/topa_axi.h"
#include "tb/system/testing.h"

#define LONGEST_LATENCY 128 /* of drawn traffic */

#define RESP_OKAY   0
#define RESP_SLVERR 2

enum write_order {
	ORDER_ANY,
	ORDER_ADDRESS_FIRST, /* WREADY only after the burst's address has been taken */
	ORDER_DATA_FIRST,    /* AWREADY only after some of the burst's data has been taken */
};

/* Chances are in 1024. All zeros is a prompt memory and a source of eight bytes a cycle. */
struct traffic {
	unsigned aw_stalls, w_stalls, ar_stalls, register_stalls, source_pauses, partial_beats;
	unsigned write_errors, read_errors;
	enum write_order order;
	struct range write_latency, read_latency; /* cycles beyond the first */
};

/* What a run has come across, so that a test can tell whether its stimulus is any good. */
enum situation {
	SAW_INT,
	SAW_STOP,
	SAW_LINK,
	SAW_TABLE_ERROR,
	SAW_READ_ERROR,
	SAW_WRITE_ERROR,
	SAW_LONGEST_BURST,
	SAW_MOST_OUTSTANDING,
	SAW_UNALIGNED_BURST,
	SAW_FULL_FIFO,
	SAW_DISCARD,
	SAW_WRAP,
	SAW_TRUNCATION,
	SITUATIONS,
};

extern uint64_t situations[SITUATIONS];

struct subordinate {
	struct deque bursts; /* whose address has come, and that have no response yet */
	struct deque beats;  /* of those, and of bursts whose address is still to come */
	size_t complete_bursts, complete_beats;
	bool reading;
	uint64_t read_address, read_due;
};

/* What the registers and the interrupt must show, beyond what the checker knows. */
struct judge {
	struct simulation sim;
	struct profile profile;
	struct device device;
	struct checker *checker;

	uint32_t ctl, cause, irq_enable, stream;
	bool ending; /* TraceEn is clear, and Busy has not yet been seen to fall */
	bool halted, read_failed, write_failed;
	/* Bits of IRQ_STATUS that are set, and that the coming edge sets. */
	uint32_t irq_set, irq_rising;
	/*
	 * Error and Flushed are allowed from their cause on, and owed by the end of the trace. One
	 * that software cleared meanwhile may have come before that or after, so it is unknown.
	 */
	uint32_t irq_allowed, irq_owed, irq_unknown;
};

struct bench {
	uint64_t seed;
	struct random random;
	struct traffic traffic;
	struct axi_model *model;
	struct axi_ports ports;
	struct memory *memory;
	struct subordinate subordinate;
	struct judge judge;
	uint64_t to_send; /* bytes that the source has yet to offer */
	uint64_t now;
};

#define bench_fail(bench, format, ...)                                               \
	give_up("seed %llu, cycle %llu: " format, (unsigned long long)(bench)->seed, \
		(unsigned long long)(bench)->now, __VA_ARGS__)

/* bench.c */

/* Comes out of reset, from a random state. */
struct bench *bench_create(uint64_t seed);
void bench_destroy(struct bench *bench);
bool bench_chance(struct bench *bench, unsigned in_1024);
void bench_draw_traffic(struct bench *bench);
void bench_run(struct bench *bench, uint64_t cycles);
/* These two return the response; the next two insist on OKAY. */
unsigned bench_try_read(struct bench *bench, uint32_t offset, uint32_t *value);
unsigned bench_try_write(struct bench *bench, uint32_t offset, uint32_t value, unsigned strobe);
uint32_t bench_read(struct bench *bench, uint32_t offset);
void bench_write(struct bench *bench, uint32_t offset, uint32_t value);
void bench_set_pointers(struct bench *bench, uint64_t base, uint64_t index, uint64_t offset);
/* Clears TraceEn, waits for the flush, and has the judge see every register. Returns STATUS. */
uint32_t bench_disable(struct bench *bench);
/* The physical address of 2^@order new pages. */
uint64_t bench_alloc(struct bench *bench, unsigned order);
void bench_set_entry(struct bench *bench, uint64_t table, uint64_t index, uint64_t entry);

/* subordinate.c: memory changes only with a write's OKAY, so that nothing early goes unnoticed. */

void subordinate_init(struct subordinate *subordinate);
void subordinate_release(struct subordinate *subordinate);
/* Drives this cycle's inputs, and takes what the coming edge transfers. */
void subordinate_cycle(struct bench *bench);
bool subordinate_is_idle(const struct bench *bench);

/* judge.c */

void judge_init(struct bench *bench);
void judge_beat(struct bench *bench, uint64_t data, uint64_t keep);
void judge_fetch(struct bench *bench, uint64_t address, uint64_t entry, bool failed);
void judge_write(struct bench *bench, uint64_t address, uint64_t word, uint64_t strobe);
void judge_failed_write(struct bench *bench);
/* These two take an access that the last edge completed with OKAY. */
void judge_register_read(struct bench *bench, uint32_t offset, uint32_t value);
void judge_register_write(struct bench *bench, uint32_t offset, uint32_t value, unsigned strobe);
/* After each edge, and after those two. */
void judge_cycle(struct bench *bench);
/* Fails the test if the checker has found a fault. */
void judge_verdict(struct bench *bench);

/* One seed of each kind: tables.c and driver.c */

void run_random_tables(uint64_t seed);
void run_driver(uint64_t seed);

#endif
