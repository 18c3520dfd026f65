/* Describes each block once, as qemu translates it, and copies that to the ring at each entry. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/shims/qemu/user/plugin.h"
#include "sim/workload/program/instruction.h"

#define BLOCK_INSTRUCTIONS (BLOCK_RECORDS * RETIRE_WIDTH)

struct block {
	struct block *older;
	unsigned unfinished; /* the progress counter's value on entry */
	unsigned record_count;
	struct record records[];
};

/* qemu translates and flushes under its own locks. */
static struct block *newest;

/*
 * Translated code has the counter's address built in, and outlives a fork. So the counter is in
 * a fixed window, behind which each process maps the start of its own channel.
 */
static union {
	_Alignas(PAGE_BYTES) char page[PAGE_BYTES];
	struct {
		char before[offsetof(struct channel, unfinished)];
		uint64_t unfinished;
	};
} window;
static atomic_bool progress_abandoned;

static void hide_channel(void)
{
	if (mmap(&window, sizeof(window), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		abort();
}

void progress_abandon(void)
{
	if (!atomic_exchange(&progress_abandoned, true))
		hide_channel();
}

void progress_follow_thread(void)
{
	/* An old size of 0 makes a second mapping of the same shared page. */
	if (!progress_abandoned && mremap(thread.producer.channel, 0, sizeof(window),
					  MREMAP_MAYMOVE | MREMAP_FIXED, &window) == MAP_FAILED)
		progress_abandon();
}

static inline bool counting(void)
{
	return !atomic_load_explicit(&progress_abandoned, memory_order_relaxed);
}

/* Makes the thread ready for a record that follows the block before. */
static inline void leave_block(void)
{
	if (unlikely(!thread.producer.channel))
		thread_join();
	if (counting() && unlikely(window.unfinished)) {
		uint64_t unfinished = window.unfinished;

		window.unfinished = 0;
		producer_mark(&thread.producer, RECORD_CUT, unfinished);
	}
}

static void enter_block(unsigned vcpu, void *data)
{
	const struct block *block = data;

	(void)vcpu;
	leave_block();
	producer_push(&thread.producer, block->records, block->record_count);
	if (counting())
		window.unfinished = block->unfinished;
}

static bool is_handler(uint64_t ip)
{
	for (size_t i = 0; i < COUNT_OF(process.handlers); i++)
		if (process.handlers[i] == ip)
			return true;
	return false;
}

static bool is_fault_handler(uint64_t ip)
{
	return process.handlers[SIGSEGV] == ip || process.handlers[SIGBUS] == ip ||
	       process.handlers[SIGILL] == ip || process.handlers[SIGFPE] == ip;
}

static void enter_handler(unsigned vcpu, void *data)
{
	const struct block *block = data;
	uint64_t ip = block->records[0].ip;

	leave_block();
	if (is_handler(ip))
		producer_mark(&thread.producer,
			      is_fault_handler(ip) ? RECORD_FAULT_HANDLER : RECORD_HANDLER, ip);
	enter_block(vcpu, data);
	calls_enter_handler(ip);
}

/* Returns how many of the block's instructions will run in it. */
static size_t classify(const struct qemu_plugin_tb *tb, struct instruction *instructions)
{
	size_t count = min_u64(qemu_plugin_tb_n_insns(tb), BLOCK_INSTRUCTIONS);

	for (size_t i = 0; i < count; i++) {
		const struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint64_t ip = qemu_plugin_insn_vaddr(insn);

		instructions[i] = instruction_classify(ip, qemu_plugin_insn_data(insn),
						       qemu_plugin_insn_size(insn));
		/* qemu lists the start of an instruction that crosses a page, but runs it later. */
		if (i && instructions[i].truncated &&
		    ip % PAGE_BYTES > PAGE_BYTES - LONGEST_INSTRUCTION)
			return i;
		/* qemu has no PTWRITE, and raises SIGILL. */
		if (instructions[i].flow >= FLOW_PTWRITE4)
			instructions[i].flow = FLOW_EVENT;
		if (instructions[i].flow != FLOW_NONE)
			return i + 1;
	}
	return count;
}

/* Returns the address behind the block. */
static uint64_t describe(struct block *block, uint64_t ip, const struct instruction *instructions,
			 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct record *record = &block->records[i / RETIRE_WIDTH];

		if (!record->count) {
			record->ip = ip;
			record->kind = i ? RECORD_MORE : RECORD_BLOCK;
			block->record_count++;
		}
		record->lengths |= (uint32_t)instructions[i].length << 4 * record->count++;
		record->flow = (uint8_t)instructions[i].flow;
		record->operand = instructions[i].target;
		ip += instructions[i].length;
	}
	return ip;
}

/* Ahead of an instruction that may fault, the counter drops to the number left; at the last, to 0.
 */
static void count_progress(struct block *block, const struct qemu_plugin_tb *tb,
			   const struct instruction *instructions, size_t count)
{
	uint64_t counter = 0;

	for (size_t i = 0; i + 1 < count && !counter; i++)
		if (instructions[i].may_fault)
			counter = count - i;
	block->unfinished = (unsigned)counter;
	for (size_t i = count - counter + 1; i < count; i++) {
		uint64_t left = i + 1 < count ? count - i : 0;

		if (left && !instructions[i].may_fault)
			continue;
		qemu_plugin_register_vcpu_insn_exec_inline(qemu_plugin_tb_get_insn(tb, i),
							   QEMU_INLINE_ADD_U64, &window.unfinished,
							   left - counter);
		counter = left;
	}
}

static void announce_code(struct span code)
{
	leave_block();
	pthread_mutex_lock(&process.code_lock);
	if (!process.executable[0]) {
		if (!realpath(qemu_plugin_path_to_binary(), process.executable))
			process.executable[0] = '?';
		code_map_announce(
			&process.code, &thread.producer, gettid(),
			(struct span){ qemu_plugin_start_code(), qemu_plugin_end_code() });
	}
	code_map_require(&process.code, &thread.producer, gettid(), code);
	pthread_mutex_unlock(&process.code_lock);
}

void blocks_translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	struct instruction instructions[BLOCK_INSTRUCTIONS];
	size_t count = classify(tb, instructions);
	struct block *block;
	uint64_t ip;

	(void)id;
	if (!count)
		return;
	ip = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(tb, 0));
	block = calloc(1, sizeof(*block) + (count + RETIRE_WIDTH - 1) / RETIRE_WIDTH *
						   sizeof(struct record));
	if (!block)
		abort(); /* as qemu does when it has no memory */
	block->older = newest;
	newest = block;
	announce_code((struct span){ ip, describe(block, ip, instructions, count) });
	if (counting())
		count_progress(block, tb, instructions, count);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, is_handler(ip) ? enter_handler : enter_block,
					     QEMU_CB_NO_REGS, block);
}

void blocks_flush(uint64_t id)
{
	(void)id;
	while (newest) {
		struct block *block = newest;

		newest = block->older;
		free(block);
	}
}
