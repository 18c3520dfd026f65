#include "sim/workload/program/stitcher.h"

static uint64_t address_of(const struct record *record, unsigned index)
{
	return record->ip + retire_bytes(record->lengths, index);
}

static uint32_t first_lengths(uint32_t lengths, unsigned count)
{
	return (uint32_t)(lengths & ((UINT64_C(1) << 4 * count) - 1));
}

static bool is_indirect(const struct record *record)
{
	return (unsigned)record->flow - FLOW_JUMP_INDIRECT <= FLOW_FAR - FLOW_JUMP_INDIRECT;
}

static bool is_ptwrite(unsigned flow)
{
	return flow == FLOW_PTWRITE4 || flow == FLOW_PTWRITE8;
}

/* Whether a branch can lead to @ip. The host could not predict the terms, so all are computed. */
static inline bool branches_to(const struct record *record, uint64_t behind, uint64_t ip)
{
	unsigned direct = (unsigned)record->flow - FLOW_NOT_TAKEN <= FLOW_CALL - FLOW_NOT_TAKEN;

	return (direct & (ip == record->operand)) | (unsigned)is_indirect(record) |
	       ((record->flow == FLOW_NOT_TAKEN) & (ip == behind));
}

static bool leads_to(const struct record *record, uint64_t ip)
{
	uint64_t behind = address_of(record, record->count);

	if (record->flow == FLOW_NONE || is_ptwrite(record->flow))
		return ip == behind;
	return branches_to(record, behind, ip);
}

static inline uint8_t flow_towards(const struct record *record, uint64_t behind, uint64_t ip)
{
	return (uint8_t)(record->flow + ((record->flow == FLOW_NOT_TAKEN) & (ip != behind)));
}

static void close_group(struct stitcher *stitcher, uint8_t flow, uint64_t next_ip)
{
	stitcher->open.flow = flow;
	stitcher->open.next_ip = next_ip;
	stitcher->open.cpl = CPL_USER;
	stitcher->open.next_cpl = next_ip == KERNEL_STUB_IP ? CPL_KERNEL : CPL_USER;
	*stitcher->out++ = stitcher->open;
	stitcher->open = (struct retire_group){ 0 };
}

/* Retires the first @count instructions of @record. With @ends, the last may stay in a full group.
 */
static void append(struct stitcher *stitcher, const struct record *record, unsigned count,
		   bool ends)
{
	struct retire_group *open = &stitcher->open;

	for (unsigned done = 0; done < count;) {
		unsigned taken = (unsigned)min_u64(count - done, RETIRE_WIDTH - open->count);

		if (!open->count)
			open->ip = address_of(record, done);
		open->lengths |= first_lengths(record->lengths >> 4 * done, taken)
				 << 4 * open->count;
		open->count = (uint8_t)(open->count + taken);
		done += taken;
		if (open->count == RETIRE_WIDTH && (done < count || !ends))
			close_group(stitcher, FLOW_NONE, address_of(record, done));
	}
}

static void retire(struct stitcher *stitcher, const struct record *record, uint64_t next_ip)
{
	append(stitcher, record, record->count, record->flow != FLOW_NONE);
	if (record->flow == FLOW_NONE)
		return;
	if (is_ptwrite(record->flow))
		stitcher->open.data = record->operand;
	close_group(stitcher, flow_towards(record, address_of(record, record->count), next_ip),
		    next_ip);
}

/* Retires the held block up to instruction @index of its record @last, and drops the rest. */
static void retire_up_to(struct stitcher *stitcher, size_t last, unsigned index)
{
	for (size_t i = 0; i <= last; i++)
		append(stitcher, &stitcher->held[i], i < last ? stitcher->held[i].count : index,
		       false);
	stitcher->held_count = 0;
}

static void take_event(struct stitcher *stitcher, uint64_t ip)
{
	if (!stitcher->open.count)
		stitcher->open.ip = ip;
	close_group(stitcher, FLOW_EVENT, KERNEL_STUB_IP);
}

/* A handler that never returns leaves its entry behind, so the stack wraps instead of filling. */
static void postpone(struct stitcher *stitcher, struct record instruction)
{
	stitcher->innermost = (stitcher->innermost + 1) % SIGNAL_NESTING;
	stitcher->postponed[stitcher->innermost] = instruction;
}

/*
 * Ends the held block with an event ahead of its last instruction. If that did run, with an
 * outcome that the signal hid, it is retired when the handler's return shows the outcome.
 */
static void interrupt(struct stitcher *stitcher)
{
	struct record last = stitcher->held[stitcher->held_count - 1];
	unsigned index = last.count - 1U;

	retire_up_to(stitcher, stitcher->held_count - 1, index);
	last.ip = address_of(&last, index);
	last.lengths >>= 4 * index;
	last.count = 1;
	postpone(stitcher, last);
	take_event(stitcher, last.ip);
}

/* A REP instruction, or a store that changed the block's own code, starts again in mid-block. */
static bool restart(struct stitcher *stitcher, uint64_t ip)
{
	for (size_t i = stitcher->held_count; i--;) {
		for (unsigned index = stitcher->held[i].count; index--;) {
			if (address_of(&stitcher->held[i], index) == ip) {
				retire_up_to(stitcher, i, index);
				return true;
			}
		}
	}
	return false;
}

/* Releases the held block, given what came next. Returns false if an event came between. */
static bool settle(struct stitcher *stitcher, uint64_t ip)
{
	const struct record *last = &stitcher->held[stitcher->held_count - 1];

	if (leads_to(last, ip)) {
		retire_up_to(stitcher, stitcher->held_count - 1, 0);
		retire(stitcher, last, ip);
		return true;
	}
	if (restart(stitcher, ip))
		return true;
	interrupt(stitcher);
	return false;
}

/* Makes the first of the block's last @unfinished instructions its end, which never retires. */
static void cut(struct stitcher *stitcher, uint64_t unfinished)
{
	struct record *last;

	if (!unfinished || !stitcher->held_count)
		return;
	last = &stitcher->held[stitcher->held_count - 1];
	for (; unfinished > last->count && stitcher->held_count > 1; last--) {
		unfinished -= last->count;
		stitcher->held_count--;
	}
	last->count = (uint8_t)(last->count + 1U - min_u64(unfinished, last->count));
	last->lengths = first_lengths(last->lengths, last->count);
	last->flow = FLOW_EVENT;
}

static void enter_block(struct stitcher *stitcher, const struct record *record)
{
	struct record *postponed = &stitcher->postponed[stitcher->innermost];

	if (stitcher->held_count) {
		settle(stitcher, record->ip);
	} else if (stitcher->resuming) {
		if (postponed->count && postponed->ip != record->ip &&
		    leads_to(postponed, record->ip))
			retire(stitcher, postponed, record->ip);
		postponed->count = 0;
		stitcher->innermost = (stitcher->innermost - 1) % SIGNAL_NESTING;
		stitcher->resuming = false;
	}
	stitcher->held[stitcher->held_count++] = *record;
}

static void enter_handler(struct stitcher *stitcher, uint64_t ip, bool for_fault)
{
	if (stitcher->held_count) {
		const struct record *last = &stitcher->held[stitcher->held_count - 1];
		bool faulted = for_fault && (is_indirect(last) || last->flow == FLOW_NONE);

		if (!is_indirect(last) && leads_to(last, ip))
			return; /* the program calls its own handler */
		interrupt(stitcher);
		if (faulted)
			stitcher->postponed[stitcher->innermost].count = 0;
	} else if (!stitcher->resuming) {
		postpone(stitcher, (struct record){ 0 });
	}
	stitcher->resuming = false;
}

static bool take(struct stitcher *stitcher, const struct record *record)
{
	if (record->kind <= RECORD_MORE &&
	    (record->count - 1U >= RETIRE_WIDTH || record->flow > FLOW_PTWRITE8))
		return false;
	switch (record->kind) {
	case RECORD_BLOCK:
		enter_block(stitcher, record);
		return true;
	case RECORD_MORE:
		if (stitcher->held_count == BLOCK_RECORDS)
			return false;
		stitcher->held[stitcher->held_count++] = *record;
		return true;
	case RECORD_CUT:
		cut(stitcher, record->operand);
		return true;
	case RECORD_SYSCALL:
		if (stitcher->held_count)
			settle(stitcher, KERNEL_STUB_IP);
		return true;
	case RECORD_SIGRETURN:
		stitcher->resuming = !stitcher->held_count;
		return true;
	case RECORD_HANDLER:
	case RECORD_FAULT_HANDLER:
		enter_handler(stitcher, record->ip, record->kind == RECORD_FAULT_HANDLER);
		return true;
	case RECORD_EVENT:
		if (stitcher->held_count && settle(stitcher, record->ip))
			take_event(stitcher, record->ip);
		return true;
	default:
		return false;
	}
}

/* The common case, a run of one-group blocks that each end in a branch. Returns the new tail. */
static unsigned take_branches(struct stitcher *stitcher, const struct record *ring, unsigned tail,
			      unsigned head, const struct retire_group *limit)
{
	struct retire_group *out = stitcher->out;
	struct record last = stitcher->held[0];

	for (; tail != head && out < limit; tail++) {
		struct record next = ring[tail % RING_RECORDS];
		uint64_t behind = address_of(&last, last.count);

		if (next.kind != RECORD_BLOCK || next.count - 1U >= RETIRE_WIDTH ||
		    next.flow > FLOW_PTWRITE8 || !branches_to(&last, behind, next.ip))
			break;
		*out++ = (struct retire_group){
			.ip = last.ip,
			.next_ip = next.ip,
			.lengths = last.lengths,
			.count = last.count,
			.flow = flow_towards(&last, behind, next.ip),
			.cpl = CPL_USER,
			.next_cpl = CPL_USER,
		};
		last = next;
	}
	stitcher->held[0] = last;
	stitcher->out = out;
	return tail;
}

bool stitcher_feed(struct stitcher *stitcher, const struct record *ring, unsigned *tail,
		   unsigned head, const struct retire_group *limit)
{
	for (;;) {
		struct record record;

		if (stitcher->held_count == 1 && !stitcher->open.count)
			*tail = take_branches(stitcher, ring, *tail, head, limit);
		if (*tail == head || stitcher->out >= limit)
			return true;
		record = ring[(*tail)++ % RING_RECORDS];
		if (!take(stitcher, &record))
			return false;
	}
}

void stitcher_stop(struct stitcher *stitcher, uint64_t unfinished)
{
	cut(stitcher, unfinished);
	if (stitcher->held_count)
		interrupt(stitcher);
}
