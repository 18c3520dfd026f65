/* What the parts of the checker share. */
#ifndef SIM_CHECK_INTERNAL_H
#define SIM_CHECK_INTERNAL_H

#include "sim/base/deque.h"
#include "sim/base/map.h"
#include "sim/base/util.h"
#include "sim/check/checker.h"
#include "sim/check/decoder.h"
#include "sim/check/enables.h"

#define ENTRY_RESERVED UINT64_C(0xc2a)

struct span {
	uint64_t start, end;
};

static inline uint64_t entry_address(uint64_t entry)
{
	return entry & ~(PAGE_BYTES - 1);
}

static inline uint64_t entry_size(uint64_t entry)
{
	return PAGE_BYTES << (entry >> 6 & 0xf);
}

/* Where output stood when TraceEn last rose. */
struct ring_start {
	uint64_t position, base, index, offset;
	bool topa;
};

/* Positions count bytes from the start of a ring's stream, padding included. */
struct ring_ledger {
	struct checker *checker;
	struct ring_ledger *next;
	unsigned index;
	bool snapshot, declared;
	uint64_t size, data_size;
	uint64_t *pages;
	const struct perf_event_mmap_page *control;
	unsigned cpu; /* that last wrote to it */
	bool tracing; /* TraceEn is set there */
	struct ring_start started;

	uint8_t *copy; /* what the ring should hold */
	uint64_t position, consumed;
	uint64_t offset;      /* of position, in the ring */
	struct deque padding; /* struct span, not yet consumed */
	uint64_t written, delivered, overwritten, padded;
	struct decoder *decoder; /* NULL with check.decode off */

	/* What has been published, and what may be. */
	uint64_t record_cursor, recorded;
	struct deque flushes; /* positions at which TraceEn fell since the last inspection */
	struct deque gaps;    /* positions at which output hit STOP, not yet flagged */
	bool paused;
	bool halted_lately, woken_lately, woken;
	/* A truncation disables one task's copy of an event, so each task has its own `woken`. */
	uint32_t writer;
	struct map other_writers; /* tid to 1 + woken, since the last enable */
	bool some_writer_woken;
	struct ring_figures figures;
};

enum output_state {
	OUTPUT_OFF,
	OUTPUT_NEEDS_ENTRY,
	OUTPUT_RUNNING,
	OUTPUT_STOPPED,
	OUTPUT_ERROR,
};

struct fetched_entry {
	uint64_t address, value;
};

struct table_entry {
	uint64_t table, index, value;
};

/* One CPU's trace unit, as its ports imply it must be. */
struct shadow {
	struct checker *checker;
	struct cpu *cpu;
	uint64_t ctl, sticky_status;
	struct enables enables;
	const struct code_space *code;

	enum output_state state;
	uint64_t base, index, offset;	     /* index is a range's mask without ToPA */
	uint64_t entry, region, region_size; /* of the current region */
	uint64_t link_base, link_index;	     /* the END just followed; index 0 for none */
	struct deque fetched;		     /* struct fetched_entry, ahead of the current one */
	struct error overruled;		     /* why no more may be written, going by memory */
	enum rule_id overruled_rule;
	struct deque reachable; /* struct table_entry, as they were at the enable */
	bool lvt_written, lvt_wanted_masked;

	struct deque pending; /* bytes that entered the FIFO and are not in memory yet */
	struct deque marks;   /* struct mark, at positions that count entered bytes */
	uint64_t entered, pending_peak;
	unsigned psb_halves;
	struct ring_ledger *ring;
	uint64_t cached_frame, cached_ring_page;
};

struct checker {
	struct machine *machine;
	bool decode, failed;
	struct finding failure;
	struct finding notes[RULE_COUNT * NOTES_PER_RULE];
	size_t note_count;
	struct ring_ledger *rings;
	unsigned ring_count;
	struct map ring_pages; /* frame to (ring index + 1) << 32 | page */
	struct code_library *code;
	uint64_t written, dropped[DROP_CAUSES], overflows;
	struct shadow shadows[];
};

void check_fail(struct checker *checker, unsigned cpu, const struct ring_ledger *ring,
		enum rule_id rule, const char *format, ...)
	__attribute__((cold, format(printf, 5, 6)));
/* A note where no ring exists, as a driver's slip then looks like a test of the hardware. */
void check_misuse(const struct shadow *shadow, enum rule_id rule, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Always a note. */
void check_note(const struct shadow *shadow, enum rule_id rule, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void check_out_of_memory(struct checker *checker);

#define ring_cpu(ring)	     (&(ring)->checker->machine->cpus[(ring)->cpu])
#define ring_fail(ring, ...) check_fail((ring)->checker, (ring)->cpu, ring, __VA_ARGS__)
#define shadow_fail(shadow, ...) \
	check_fail((shadow)->checker, (shadow)->cpu->index, (shadow)->ring, __VA_ARGS__)

/* shadow.c */
void shadow_attach(struct shadow *shadow, struct checker *checker, struct cpu *cpu);
void shadow_release(struct shadow *shadow);
void shadow_halt(struct shadow *shadow, enum output_state state);

/* walk.c */
void walk_start(struct shadow *shadow);
void walk_end(struct shadow *shadow);
void walk_fetched(struct shadow *shadow, uint64_t address, uint64_t entry);
void walk_finish_region(struct shadow *shadow);
/* The address at which an enable with the present pointers would start to write. */
uint64_t walk_peek_region(const struct shadow *shadow);

/* markers.c */
void markers_note_start(struct ring_ledger *ring, const struct shadow *shadow);
struct error markers_describe(const struct ring_ledger *ring);

/* misuse.c */
/* Remembers the entries that output can reach from the present pointers. */
void misuse_watch_tables(struct shadow *shadow);
/* Does nothing unless output is running. */
void misuse_inspect_tables(struct shadow *shadow);
void misuse_pmi_requested(void *context);

/* ledger.c */
void ring_free(struct ring_ledger *ring);
void ring_write(struct ring_ledger *ring, uint64_t offset, uint64_t bytes, unsigned count);
/* Takes zeros that the driver stored up to @position as padding, if that is what they are. */
bool ring_accept_padding(struct ring_ledger *ring, uint64_t position);
void ring_stopped(struct ring_ledger *ring, bool by_stop);
void ring_flushed(struct ring_ledger *ring);
void ring_describe(const struct ring_ledger *ring, char *text, size_t size);

static inline bool shadow_is_writing(const struct shadow *shadow)
{
	return shadow->state == OUTPUT_RUNNING || shadow->state == OUTPUT_NEEDS_ENTRY;
}

#endif
