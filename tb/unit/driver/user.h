/* The consumer's side of the unit tests: opening events, and reading their rings. */
#ifndef TB_UNIT_DRIVER_USER_H
#define TB_UNIT_DRIVER_USER_H

#include "tb/unit/driver/mock.h"

#define USER_PID 100

struct user {
	struct mock *mock;
	struct perf_event *event;
	struct perf_mmap data, aux;
	struct abi_control_page *control;
	uint64_t delivered; /* trace bytes, without PADs */
};

struct user_record {
	struct abi_header header;
	union {
		uint64_t word[1024];
		uint32_t half[2048];
		char text[8192];
	};
};

/* The core with no PMU but the software one. */
void user_boot_core_on(struct mock *mock, const struct mock_part *part);
/* The same, where the part does not matter. */
void user_boot_core(struct mock *mock);

/* A new task, already running on the current CPU. */
struct perf_task *user_task_run(struct mock *mock, uint32_t pid);
/* Replaces the current task with a new child of it. */
struct perf_task *user_task_fork(struct mock *mock, struct perf_task *parent, uint32_t pid);

/* These fill in attr.size. The first returns the error; the others must succeed. */
int user_try_open(struct mock *mock, struct abi_attr attr, struct perf_open_request where,
		  struct perf_event **event);
struct perf_event *user_open(struct mock *mock, struct abi_attr attr,
			     struct perf_open_request where);
struct user user_open_mapped(struct mock *mock, struct abi_attr attr,
			     struct perf_open_request where, size_t data_pages);
/* The errno of an open, or 0 after closing the event again. */
int user_open_error(struct mock *mock, struct abi_attr attr, struct perf_open_request where);

#define ON_TASK(task_)		 ((struct perf_open_request){ .task = (task_), .cpu = -1 })
#define ON_CPU(cpu_)		 ((struct perf_open_request){ .cpu = (cpu_) })
#define ON_TASK_CPU(task_, cpu_) ((struct perf_open_request){ .task = (task_), .cpu = (cpu_) })
#define IN_GROUP(task_, leader_) \
	((struct perf_open_request){ .task = (task_), .cpu = -1, .leader = (leader_) })

#define PT_ATTR(...)	((struct abi_attr){ .type = MOCK_PT_TYPE, __VA_ARGS__ })
#define DUMMY_ATTR(...) ((struct abi_attr){ .type = 1, .config = 9, __VA_ARGS__ })

#define HW_ATTR(event, ...) ((struct abi_attr){ .config = ABI_COUNT_HW_##event, __VA_ARGS__ })
#define SW_ATTR(event, ...) \
	((struct abi_attr){ .type = 1, .config = ABI_COUNT_SW_##event, __VA_ARGS__ })
#define EVERY(period, ...) \
	HW_ATTR(INSTRUCTIONS, .sample_period = (period), .sample_type = ABI_SAMPLE_IP, __VA_ARGS__)
#define PRECISE (2 * BIT64(15))

/* The first word that a read gives. */
uint64_t user_count(struct perf_event *event);

int user_map_data(struct user *user, size_t data_pages, bool writable);
int user_map_aux(struct user *user, uint64_t size, bool writable);
void user_unmap(struct user *user, struct perf_mmap *map);
void user_close(struct user *user);

/* Takes the next record, and fails the test on one that is malformed. */
bool user_next_record(struct user *user, struct user_record *record);
/* The next record must exist, and have this type. */
void user_expect_record(struct user *user, uint32_t type, struct user_record *record);
/* The same for a sample that begins with the address of the fake's @instruction, counted from 1. */
void user_expect_sample_at(struct user *user, uint64_t instruction, struct user_record *record);
/* Takes all records, and counts those of one type. */
uint64_t user_count_records(struct user *user, uint32_t type);

uint8_t user_aux_byte(const struct user *user, uint64_t position);
/* Reads up to @bytes of published trace, which must continue the fake's sequence. */
void user_drain(struct user *user, uint64_t bytes);

/* One traced task on one booted mock: where most trace tests start. */
struct traced {
	struct mock mock;
	struct perf_task *task;
	struct user user;
};

/* Opens an enabled event with a data ring; the AUX mapping is the caller's to make. */
void traced_open(struct traced *traced, const struct mock_part *part, struct abi_attr attr);
/* The same, tracing into a writable ring. */
void traced_start(struct traced *traced, const struct mock_part *part, uint64_t size,
		  uint32_t watermark);
void traced_switch(struct traced *traced);
void traced_finish(struct traced *traced);
/* The next AUX record, which must exist, must be this one. Other records are skipped. */
void traced_expect_aux(struct traced *traced, uint64_t offset, uint64_t size, uint64_t flags);

#endif
