/* Each field of a sample, and how many samples there are. */
#include "tb/conformance/conformance.h"

#define INTERVAL 10007

extern const char loop_start[], loop_end[];

/* Three instructions a pass, at named addresses. Were it static, the compiler might copy it. */
void sampled_loop(int fd, long passes);
NOINLINE void sampled_loop(int fd, long passes)
{
	IOCTL(fd, ENABLE, 0);
	__asm__ volatile("loop_start: nop; dec %0; jnz loop_start; loop_end:"
			 : "+r"(passes)
			 :
			 : "cc");
	IOCTL(fd, DISABLE, 0);
}

static const char *describe(uint64_t field, uint64_t word, int fd)
{
	switch (field) {
	case PERF_SAMPLE_IP:
		return word >= (uintptr_t)loop_start && word < (uintptr_t)loop_end ? "loop"
										   : "elsewhere";
	case PERF_SAMPLE_TID:
		return word == ((uint64_t)gettid() << 32 | (uint64_t)getpid()) ? "self" : "another";
	case PERF_SAMPLE_TIME:
		return word ? "time" : "0";
	case PERF_SAMPLE_ID:
	case PERF_SAMPLE_STREAM_ID:
	case PERF_SAMPLE_IDENTIFIER:
		return word == id_of(fd) ? "id" : "another id";
	case PERF_SAMPLE_READ:
		return word - INTERVAL < 1000 ? "a period" : "another count";
	default:
		return outcome((long)word);
	}
}

static void each_field(void)
{
	for (unsigned bit = 0; bit < 25; bit++) {
		uint64_t field = UINT64_C(1) << bit;
		int fd = open_on(INSTRUCTIONS(.disabled = 1, .sample_period = INTERVAL,
					      .sample_type = field, .sample_regs_user = 1,
					      .sample_regs_intr = 1,
					      .branch_sample_type = PERF_SAMPLE_BRANCH_ANY),
				 0, -1, -1, 0);
		const struct perf_event_header *sample;
		control_page *page;

		if (fd < 0) {
			say("%u: %s", bit, outcome(fd));
			continue;
		}
		page = map_ring(fd, 1);
		sampled_loop(fd, INTERVAL / 2);
		sample = next_record(page);
		REQUIRE(sample != NULL);
		say("%u: type %u, misc %#x, size %u, %s", bit, sample->type, sample->misc,
		    sample->size, describe(field, ((const uint64_t *)sample)[1], fd));
		munmap((void *)page, 2 * PAGE);
		close(fd);
	}
}

static void order_of_fields(void)
{
	static const uint64_t order[] = {
		PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	  PERF_SAMPLE_TID,	 PERF_SAMPLE_TIME,
		PERF_SAMPLE_ADDR,	PERF_SAMPLE_ID,	  PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
		PERF_SAMPLE_PERIOD,	PERF_SAMPLE_READ, PERF_SAMPLE_RAW,	 PERF_SAMPLE_AUX
	};
	struct perf_event_attr attr = *INSTRUCTIONS(.disabled = 1, .sample_period = INTERVAL);
	const uint64_t *words;
	control_page *page;
	int fd;

	for (size_t i = 0; i < COUNT_OF(order); i++)
		attr.sample_type |= order[i];
	page = map_ring(fd = open_own(&attr), 1);
	sampled_loop(fd, INTERVAL / 2);
	words = (const uint64_t *)next_record(page);
	REQUIRE(words != NULL);
	for (size_t i = 0; i < COUNT_OF(order); i++)
		say("%zu: %s", i, describe(order[i], words[i + 1], fd));
}

static void how_many(void)
{
	struct perf_event_attr *attrs[] = {
		INSTRUCTIONS(.sample_period = INTERVAL),
		BRANCHES(.sample_period = INTERVAL),
		INSTRUCTIONS(.sample_period = INTERVAL, .precise_ip = 2),
		BRANCHES(.sample_period = INTERVAL, .precise_ip = 2, .wakeup_events = 1),
		INSTRUCTIONS(.sample_period = INTERVAL, .exclude_user = 1),
		DUMMY(.sample_period = 1),
	};

	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		control_page *page;
		int fd;

		attrs[i]->disabled = 1;
		page = map_ring(fd = open_own(attrs[i]), 1);
		sampled_loop(fd, 10 * INTERVAL + INTERVAL / 2);
		say("%zu: %u", i, count_records(page, PERF_RECORD_SAMPLE));
	}
}

static void precise(void)
{
	int fd = open_own(BRANCHES(.disabled = 1, .sample_period = INTERVAL, .precise_ip = 2,
				   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD));
	control_page *page = map_ring(fd, 1);

	sampled_loop(fd, 3 * INTERVAL + INTERVAL / 2);
	for (const struct perf_event_header *sample; (sample = next_record(page));)
		say("sample: misc %#x, at %" PRIu64 ", period %" PRIu64, sample->misc,
		    ((const uint64_t *)sample)[1] - (uintptr_t)loop_start,
		    ((const uint64_t *)sample)[2]);
}

/* With no system call between the work and the look. */
static void seen_at_once(void)
{
	int fd = open_own(INSTRUCTIONS(.disabled = 1, .sample_period = INTERVAL));
	control_page *page = map_ring(fd, 1);
	uint64_t head;

	IOCTL(fd, ENABLE, 0);
	spin(5 * INTERVAL + INTERVAL / 4);
	head = page->data_head;
	say("head: %" PRIu64, head);
}

static void new_period(void)
{
	int fd = open_own(INSTRUCTIONS(.disabled = 1, .sample_period = 100 * INTERVAL));
	control_page *page = map_ring(fd, 1);

	IOCTL(fd, ENABLE, 0);
	spin(INTERVAL);
	IOCTL(fd, PERIOD, &(uint64_t){ INTERVAL });
	spin(2 * INTERVAL + INTERVAL / 4);
	IOCTL(fd, DISABLE, 0);
	SAY(count_records(page, PERF_RECORD_SAMPLE));
}

/* The machines differ in speed, so the samples are held against the clock's own count. */
static void clocks(void)
{
	struct perf_event_attr *attrs[] = { SOFTWARE(CPU_CLOCK, .sample_period = 50000),
					    SOFTWARE(TASK_CLOCK, .sample_freq = 20000, .freq = 1) };

	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		const struct perf_event_header *record;
		uint64_t samples = 0, others = 0, period = 0;
		control_page *page;
		int fd;

		attrs[i]->disabled = 1;
		attrs[i]->exclude_kernel = 0;
		attrs[i]->sample_type = PERF_SAMPLE_PERIOD;
		page = map_ring(fd = open_own(attrs[i]), 1);
		IOCTL(fd, ENABLE, 0);
		while (count_of(fd) < 1000000)
			spin(10000);
		IOCTL(fd, DISABLE, 0);
		for (; (record = next_record(page)); period = ((const uint64_t *)record)[1])
			++*(record->type == PERF_RECORD_SAMPLE ? &samples : &others);
		say("%zu: one for each period %d, %" PRIu64 " others, period %" PRIu64, i,
		    count_of(fd) / 50000 - samples <= 1, others, period);
	}
}

static void losses(void)
{
	int fd = open_own(
		INSTRUCTIONS(.disabled = 1, .sample_period = 1000, .read_format = PERF_FORMAT_LOST,
			     .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME));
	control_page *page = map_ring(fd, 1);
	const uint64_t *lost;
	uint64_t words[2];

	sampled_loop(fd, 50150);
	SAY(count_records(page, PERF_RECORD_SAMPLE));
	IOCTL(fd, PAUSE_OUTPUT, 1);
	sampled_loop(fd, 1000);
	IOCTL(fd, PAUSE_OUTPUT, 0);
	sampled_loop(fd, 333);
	REQUIRE((lost = (const uint64_t *)next_record(page)) && read(fd, words, sizeof(words)) > 0);
	say("lost: header %#" PRIx64 ", %d, %" PRIu64 ", read as %" PRIu64, lost[0],
	    lost[1] == id_of(fd), lost[2], words[1]);
}

static void overwriting(void)
{
	for (unsigned backward = 0; backward < 2; backward++) {
		int fd = open_own(INSTRUCTIONS(.disabled = 1, .sample_period = 1000,
					       .write_backward = backward & 1,
					       .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							      PERF_SAMPLE_TIME));
		control_page *page = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);

		sampled_loop(fd, 50150);
		say("backward %u: head %lld", backward, (long long)page->data_head);
	}
}

/* Each sample holds the counts of its own thread. */
static void inherited_counts(void)
{
	int fd = open_on(INSTRUCTIONS(.inherit = 1, .sample_period = 40000,
				      .read_format = PERF_FORMAT_GROUP,
				      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ),
			 0, 0, -1, 0);
	control_page *page = map_ring(fd, 1);

	release(hold_child(spin_a_while));
	IOCTL(fd, DISABLE, 0);
	for (const uint64_t *words; (words = (const uint64_t *)next_record(page));)
		say("sample: own %d, %" PRIu64 " event, %" PRIu64 " thousand",
		    (pid_t)words[1] == getpid(), words[2], words[3] / 1000);
}

const struct question sampling[] = {
	NAMED(each_field),   NAMED(order_of_fields),  NAMED(how_many), NAMED(precise),
	NAMED(seen_at_once), NAMED(new_period),	      NAMED(clocks),   NAMED(losses),
	NAMED(overwriting),  NAMED(inherited_counts), { 0 },
};
