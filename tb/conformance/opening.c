/* What perf_event_open() takes, and the errno of what it does not. */
#include "tb/conformance/conformance.h"

#define KINDS 5

static const char *const KIND_NAMES[KINDS] = { "counter", "sampler", "clock", "dummy", "trace" };

static struct perf_event_attr attr_of(size_t kind)
{
	const struct perf_event_attr attrs[KINDS] = {
		*INSTRUCTIONS(), *INSTRUCTIONS(.sample_period = 1000000),
		*SOFTWARE(TASK_CLOCK, .sample_period = 1000000), *DUMMY(), *TRACE()
	};

	return attrs[kind];
}

/* Flips each of the first @bits bits at an offset in each kind of event. */
static void flip_each(size_t offset, unsigned bits)
{
	for (unsigned bit = 0; bit < bits; bit++) {
		for (size_t kind = 0; kind < KINDS; kind++) {
			struct perf_event_attr attr = attr_of(kind);

			((uint8_t *)&attr)[offset + bit / 8] ^= (uint8_t)(1 << bit % 8);
			say("%u %s: %s", bit, KIND_NAMES[kind], try_open(&attr));
		}
	}
}

static void flag_bits(void)
{
	flip_each(offsetof(struct perf_event_attr, read_format) + 8, 64);
}

static void sample_bits(void)
{
	flip_each(offsetof(struct perf_event_attr, sample_type), 28);
}

static void format_bits(void)
{
	flip_each(offsetof(struct perf_event_attr, read_format), 7);
}

static void aux_action_bits(void)
{
	flip_each(offsetof(struct perf_event_attr, aux_sample_size) + 4, 5);
}

/* The fields that have no meaning unless a flag gives them one, and the reserved one. */
static void idle_fields(void)
{
	for (size_t at = offsetof(struct perf_event_attr, wakeup_events); at < PERF_ATTR_SIZE_VER7;
	     at += 2) {
		struct perf_event_attr attr = *INSTRUCTIONS();

		((uint8_t *)&attr)[at] = 1;
		say("%zu: %s", at, try_open(&attr));
	}
}

static void combinations(void)
{
	const uint64_t read_tid = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	struct perf_event_attr *attrs[] = {
		INSTRUCTIONS(.inherit = 1, .sample_period = 9999, .sample_type = PERF_SAMPLE_READ),
		INSTRUCTIONS(.inherit = 1, .sample_period = 9999, .sample_type = read_tid),
		INSTRUCTIONS(.inherit = 1, .inherit_thread = 1),
		INSTRUCTIONS(.enable_on_exec = 1, .remove_on_exec = 1),
		INSTRUCTIONS(.sample_type = PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT),
		INSTRUCTIONS(.sample_type = PERF_SAMPLE_REGS_USER, .sample_regs_user = 1),
		INSTRUCTIONS(.sample_type = PERF_SAMPLE_REGS_USER, .sample_regs_user = 1 << 12),
		INSTRUCTIONS(.sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 12),
		INSTRUCTIONS(.sample_type = PERF_SAMPLE_STACK_USER, .sample_stack_user = 1 << 16),
		INSTRUCTIONS(.freq = 1, .sample_freq = 1000),
		INSTRUCTIONS(.freq = 1, .sample_freq = 100001),
		INSTRUCTIONS(.precise_ip = 3, .sample_period = 9999),
		BRANCHES(.freq = 1, .sample_freq = 1),
	};

	for (size_t i = 0; i < COUNT_OF(attrs); i++)
		say("%zu: %s", i, try_open(attrs[i]));
	say("sigtrap: %s", try_open(INSTRUCTIONS(.sigtrap = 1, .remove_on_exec = 1)));
}

static void events(void)
{
	static const uint64_t caches[] = { 0, 7, 3 << 8, 2 << 16, UINT32_MAX };

	for (uint64_t config = 0; config < 13; config++) {
		say("hardware %" PRIu64 ": %s", config, try_open(ATTR(.config = config)));
		say("software %" PRIu64 ": %s", config,
		    try_open(ATTR(.type = PERF_TYPE_SOFTWARE, .config = config)));
	}
	for (size_t i = 0; i < COUNT_OF(caches); i++)
		say("cache %#" PRIx64 ": %s", caches[i],
		    try_open(ATTR(.type = PERF_TYPE_HW_CACHE, .config = caches[i])));
	say("hardware of the raw PMU: %s",
	    try_open(ATTR(.config = (uint64_t)PERF_TYPE_RAW << 32 | 1)));
	say("hardware of no PMU: %s", try_open(ATTR(.config = UINT64_C(999) << 32 | 1)));
	say("no PMU: %s", try_open(ATTR(.type = 999)));
	say("raw cache misses: %s", try_open(ATTR(.type = PERF_TYPE_RAW, .config = 0x412e)));
}

/* A raw event with USR, OS, INT, EN or any other such bit counts what it would without. */
static void raw_bits(void)
{
	for (unsigned bit = 16; bit < 64; bit += bit < 23 ? 1 : 20) {
		int fd = open_on(ATTR(.type = PERF_TYPE_RAW, .config = 0xc4 | UINT64_C(1) << bit,
				      .disabled = 1),
				 0, -1, -1, 0);

		/* Edge and inversion count cycles. */
		spin_enabled(fd, 1000);
		say("%u: %s", bit,
		    bit == 18 || bit == 23 || fd < 0 ? success(fd) : outcome((long)count_of(fd)));
		close(fd);
	}
}

static void periods(void)
{
	static const unsigned orders[] = { 0, 1, 31, 47, 48, 62, 63 };

	for (size_t i = 0; i < COUNT_OF(orders); i++) {
		uint64_t period = UINT64_C(1) << orders[i];

		say("2^%u plain: %s", orders[i],
		    try_open(INSTRUCTIONS(.disabled = 1, .sample_period = period)));
		say("2^%u precise: %s", orders[i],
		    try_open(
			    INSTRUCTIONS(.disabled = 1, .sample_period = period, .precise_ip = 2)));
		say("2^%u branches: %s", orders[i],
		    try_open(BRANCHES(.disabled = 1, .sample_period = period)));
		say("2^%u clock: %s", orders[i],
		    try_open(SOFTWARE(CPU_CLOCK, .disabled = 1, .sample_period = period)));
	}
}

static void clocks(void)
{
	for (int clock = -1; clock < 13; clock++) {
		for (size_t kind = 0; kind < KINDS; kind++) {
			struct perf_event_attr attr = attr_of(kind);

			attr.use_clockid = 1;
			attr.clockid = clock;
			say("%d %s: %s", clock, KIND_NAMES[kind], try_open(&attr));
		}
	}
}

static void sizes(void)
{
	static const uint32_t sizes[] = { 0, 8, 63, 64, 65, 128, 136, 137, 4096, 4097, UINT32_MAX };
	static union {
		struct perf_event_attr attr;
		uint8_t bytes[2 * PAGE];
	} block;

	for (uint8_t newer = 0; newer < 2; newer++) {
		for (size_t i = 0; i < COUNT_OF(sizes); i++) {
			const char *result;

			block.attr = *INSTRUCTIONS();
			block.attr.size = sizes[i];
			block.bytes[128] = block.bytes[136] = newer;
			result = try_open(&block.attr);
			say("%u %u: %s, and the size is then %u", sizes[i], newer, result,
			    block.attr.size);
		}
	}
}

static void bad_pointers(void)
{
	char *pages = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct perf_event_attr *cut = (void *)(pages + PAGE - PERF_ATTR_SIZE_VER0);

	*cut = *INSTRUCTIONS();
	mprotect(pages + PAGE, PAGE, PROT_NONE);
	say("null: %s", try_open(NULL));
	say("wild: %s", try_open((void *)8));
	say("cut: %s", try_open(cut));
	cut->size = PERF_ATTR_SIZE_VER0;
	say("at the edge: %s", try_open(cut));
}

static void targets(void)
{
	struct child gone = hold_child(spin_a_while);

	release(gone);
	for (int cpu = -2; cpu < 2; cpu++)
		for (int pid = -2; pid < 1; pid++)
			say("pid %d, cpu %d: %s", pid, cpu,
			    try_on(INSTRUCTIONS(), pid, cpu, -1, 0));
	say("own id: %s", try_on(INSTRUCTIONS(), getpid(), -1, -1, 0));
	say("parent: %s", try_on(INSTRUCTIONS(), getppid(), -1, -1, 0));
	say("reaped child: %s", try_on(INSTRUCTIONS(), gone.pid, -1, -1, 0));
}

static void call_flags(void)
{
	int leader = open_own(DUMMY());

	for (long flags = 0; flags <= 16; flags++) {
		say("%ld alone: %s", flags, try_on(DUMMY(), 0, -1, -1, flags));
		say("%ld with a leader: %s", flags, try_on(DUMMY(), 0, -1, leader, flags));
	}
	map_ring(leader, 1);
	say("output: %s", try_on(DUMMY(), 0, -1, leader, PERF_FLAG_FD_OUTPUT));
	say("no cgroup: %s", try_on(DUMMY(), open("/", O_RDONLY), 0, -1, PERF_FLAG_PID_CGROUP));
	SAY_CALL(fcntl(open_on(DUMMY(), 0, -1, -1, PERF_FLAG_FD_CLOEXEC), F_GETFD));
	SAY_CALL(fcntl(leader, F_GETFD));
}

static void groups(void)
{
	struct child child = hold_child(spin_a_while);
	int leader = open_own(INSTRUCTIONS()), member = open_member(BRANCHES(), leader), fits = 1;
	int orphan = open_on(DUMMY(), child.pid, -1, -1, 0);

	say("no event: %s", try_on(DUMMY(), 0, -1, STDOUT_FILENO, 0));
	say("no descriptor: %s", try_on(DUMMY(), 0, -1, 99, 0));
	say("nested: %s", try_on(DUMMY(), 0, -1, member, 0));
	say("another CPU: %s", try_on(DUMMY(), 0, 0, leader, 0));
	say("another task: %s", try_on(DUMMY(), child.pid, -1, leader, 0));
	say("pinned: %s", try_on(DUMMY(.pinned = 1), 0, -1, leader, 0));
	say("exclusive: %s", try_on(DUMMY(.exclusive = 1), 0, -1, leader, 0));
	say("inherited: %s", try_on(DUMMY(.inherit = 1), 0, -1, leader, 0));
	say("not inherited: %s", try_on(DUMMY(), 0, -1, open_own(DUMMY(.inherit = 1)), 0));
	say("another clock: %s",
	    try_on(DUMMY(.use_clockid = 1, .clockid = CLOCK_MONOTONIC), 0, -1, leader, 0));
	say("trace: %s", try_on(TRACE(), 0, -1, leader, 0));
	while (open_on(BRANCHES(), 0, -1, leader, 0) >= 0)
		fits++;
	say("at least 4 general counters: %d", fits >= 4);
	say("one too many: %s", try_on(BRANCHES(), 0, -1, leader, 0));
	release(child);
	say("the leader's task has gone: %s", try_on(DUMMY(), 0, -1, orphan, 0));
}

static void traces(void)
{
	struct child child = hold_child(spin_a_while);
	int own = open_own(TRACE(.disabled = 1));

	say("second: %s", try_open(TRACE()));
	say("another task: %s", try_on(TRACE(), child.pid, -1, -1, 0));
	say("a CPU beside a task: %s", try_on(TRACE(), -1, 0, -1, 0));
	say("sampled: %s",
	    try_on(INSTRUCTIONS(.sample_period = 9999, .aux_sample_size = 64), 0, -1, own, 0));
	close(own);
	for (unsigned bit = 0; bit < 64; bit++)
		say("config bit %u: %s", bit, try_open(TRACE(.config = UINT64_C(1) << bit | 1)));
	own = open_on(TRACE(.disabled = 1), -1, 0, -1, 0);
	say("a task beside a CPU: %s, %s", success(own), try_open(TRACE()));
	release(child);
}

const struct question opening[] = {
	NAMED(flag_bits),
	NAMED(sample_bits),
	NAMED(format_bits),
	NAMED(aux_action_bits),
	NAMED(idle_fields),
	NAMED(combinations),
	NAMED(events),
	NAMED(raw_bits),
	NAMED(periods),
	NAMED(clocks),
	NAMED(sizes),
	NAMED(bad_pointers),
	NAMED(targets),
	NAMED(call_flags),
	NAMED(groups),
	NAMED(traces),
	{ 0 },
};
