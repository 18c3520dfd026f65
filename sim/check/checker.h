/*
 * The checker watches a machine's ports and what a consumer can see, and shares no logic with
 * the RTL or the driver. It gives every trace byte one fate. The first broken rule halts the
 * machine.
 */
#ifndef SIM_CHECK_CHECKER_H
#define SIM_CHECK_CHECKER_H

#include "sim/check/rules.h"
#include "sim/hw/machine/machine.h"
#include "sim/workload/workload.h"

/* Notes past this many of one rule are not kept, nor is one that repeats an earlier one. */
#define NOTES_PER_RULE 8

struct checker;
struct ring_ledger;
struct code_space;
struct perf_event_mmap_page;

struct finding {
	enum rule_id rule;
	unsigned cpu;
	uint64_t cycle;
	char text[512];
	char ring[256];	  /* the ring's state; empty without one */
	char driver[160]; /* what the driver was doing; empty without one */
};

enum drop_cause {
	DROP_OFF,
	DROP_STOP,
	DROP_ERROR,
	DROP_CAUSES,
};

/* With a ring open throughout, written = delivered + unread + overwritten. */
struct byte_figures {
	uint64_t written, delivered, unread, overwritten, padded;
	uint64_t dropped[DROP_CAUSES];
};

struct ring_figures {
	uint64_t head, tail, wraps, records, truncated, lost, wakeups;
};

struct check_figures {
	struct byte_figures bytes;
	struct ring_figures rings; /* summed over all of them */
	uint64_t overflows;
	uint64_t decoded, decode_errors, decoded_pebs;
};

/* Attaches to every CPU's observer. Returns NULL when memory runs out. */
struct checker *checker_create(struct machine *machine);
void checker_destroy(struct checker *checker);

/* The first broken rule, or NULL. */
const struct finding *checker_failure(const struct checker *checker);
/* Misuse of the hardware while no ring existed, oldest first; NULL past the last. */
const struct finding *checker_note(const struct checker *checker, size_t index);
/* Reports a broken rule that only the caller can see. */
void checker_report(struct checker *checker, unsigned cpu, enum rule_id rule, const char *format,
		    ...) __attribute__((format(printf, 4, 5)));

/* Words an access that has just raised #GP, with the rule and the bit or field that it broke. */
struct error checker_explain_fault(const struct checker *checker, unsigned cpu,
				   const struct msr_access *access);
/* Reports that access: as a failure or, where no ring exists, as a note. */
void checker_report_fault(struct checker *checker, unsigned cpu, const struct msr_access *access);
/* Looks for edits to the tables in use. The end of tracing does so too. */
void checker_inspect_tables(struct checker *checker);
/* Whether TraceEn is set on any CPU. */
bool checker_sees_tracing(const struct checker *checker);

/* Brings the decode up to date with what was delivered, which can break a rule. */
struct check_figures checker_figures(struct checker *checker);

/* Where a CPU's output stands, going by its ports. */
struct output_pointers {
	uint64_t ctl, base, index, offset;
};

struct output_pointers checker_pointers(const struct checker *checker, unsigned cpu);

struct pulse {
	uint64_t dropped[DROP_CAUSES], overflows, overwritten, lost; /* so far */
	uint64_t fifo_peak;					     /* since the last pulse */
	/* Of the ring that was added last; its size is 0 without one. */
	uint64_t ring_size, position, head, consumed;
	bool snapshot, tracing;
	unsigned cpu;
};

/* Unlike checker_figures(), it decodes nothing. */
struct pulse checker_pulse(struct checker *checker);

/* Rings */

struct ring_layout {
	const uint64_t *pages; /* physical addresses */
	size_t page_count;
	bool snapshot;
	/*
	 * The control page and the data ring behind it, as a consumer has them mapped. Without
	 * one the ring is a declared one, of any number of pages: the rules about head, records
	 * and wakeups are off, every byte may be read, and reading a byte releases it.
	 */
	const struct perf_event_mmap_page *control;
	uint64_t data_size;
};

/* The checker owns the ledger. Returns NULL when memory runs out. */
struct ring_ledger *checker_add_ring(struct checker *checker, const struct ring_layout *layout);
/* The ring that holds a physical address, or NULL. */
struct ring_ledger *ring_at(const struct checker *checker, uint64_t address);
/* The ring is being unmapped. Its figures stay. */
void ring_retire(struct ring_ledger *ring);
struct ring_figures ring_figures(const struct ring_ledger *ring);

/* The reader copied @count bytes, believing them to start at @position of the stream. */
void ring_delivered(struct ring_ledger *ring, uint64_t position, const uint8_t *bytes,
		    size_t count);
/* The reader copied a whole snapshot ring, oldest byte first. */
void ring_snapshot_delivered(struct ring_ledger *ring, const uint8_t *bytes, size_t count);
/* The reader took a declared ring's next @count bytes or, from a snapshot ring, its newest. */
void ring_consumed(struct ring_ledger *ring, const uint8_t *bytes, size_t count);
/* A declared ring's output will go on at its first byte, and whatever is unread is given up. */
void ring_rewind(struct ring_ledger *ring);
bool ring_is_tracing(const struct ring_ledger *ring);
/* The reader was woken; it enabled the event. */
void ring_woken(struct ring_ledger *ring);
void ring_enabled(struct ring_ledger *ring);
/* A data ring that its consumer has paused drops records, as a full one does. */
void ring_set_paused(struct ring_ledger *ring, bool paused);
/* It is now this task's copy of an inherited event that should write to the ring. */
void ring_set_writer(struct ring_ledger *ring, uint32_t tid);

#define RING_NOWHERE  (-1)
#define RING_ANYWHERE (-2) /* the consumer cannot know */

/*
 * Reads what the driver has published. Call it whenever the driver has returned, ahead of
 * the reader. @cpu is where the ring's event, as its consumer has it, should be tracing now.
 */
void ring_inspect(struct ring_ledger *ring, int cpu);

/* Code, for the decoder. A space never changes; NULL is one with only the kernel stub. */

/* Returns @space with one more mapping, valid as long as the checker. */
const struct code_space *checker_map_code(struct checker *checker, const struct code_space *space,
					  const struct code_mapping *mapping);
void checker_use_code(struct checker *checker, unsigned cpu, const struct code_space *space);

#endif
