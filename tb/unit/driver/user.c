#include "tb/unit/driver/user.h"

void user_boot_core_on(struct mock *mock, const struct mock_part *part)
{
	const struct perf_clock clock = { .mult = 1 };

	mock_init(mock, part);
	assert_int_equal(perf_core_create(&mock->host, MOCK_CPUS, &clock, &mock->core), 0);
}

void user_boot_core(struct mock *mock)
{
	user_boot_core_on(mock, &mock_skylake);
}

struct perf_task *user_task_fork(struct mock *mock, struct perf_task *parent, uint32_t pid)
{
	struct perf_task *task = NULL;

	assert_int_equal(perf_task_create(mock->core, parent, pid, pid, NULL, &task), 0);
	if (parent)
		perf_task_sched_out(parent, false);
	perf_task_sched_in(task);
	return task;
}

struct perf_task *user_task_run(struct mock *mock, uint32_t pid)
{
	return user_task_fork(mock, NULL, pid);
}

int user_try_open(struct mock *mock, struct abi_attr attr, struct perf_open_request where,
		  struct perf_event **event)
{
	attr.size = sizeof(attr);
	where.attr = &attr;
	return perf_event_open(mock->core, &where, event);
}

struct perf_event *user_open(struct mock *mock, struct abi_attr attr,
			     struct perf_open_request where)
{
	struct perf_event *event = NULL;

	if (user_try_open(mock, attr, where, &event))
		fail_msg("open failed: %s", mock->log);
	return event;
}

struct user user_open_mapped(struct mock *mock, struct abi_attr attr,
			     struct perf_open_request where, size_t data_pages)
{
	struct user user = { .mock = mock, .event = user_open(mock, attr, where) };

	assert_int_equal(user_map_data(&user, data_pages, true), 0);
	return user;
}

int user_open_error(struct mock *mock, struct abi_attr attr, struct perf_open_request where)
{
	struct perf_event *event;
	int err = user_try_open(mock, attr, where, &event);

	if (!err)
		perf_event_close(event);
	return -err;
}

uint64_t user_count(struct perf_event *event)
{
	uint64_t words[8];

	assert_true(perf_event_read(event, words, sizeof(words)) > 0);
	return words[0];
}

static int map(struct user *user, uint64_t offset, uint64_t length, bool writable)
{
	const struct perf_mmap_request request = { offset, length, writable, true,
						   &user->mock->account };

	return perf_event_mmap(user->event, &request, offset ? &user->aux : &user->data);
}

int user_map_data(struct user *user, size_t data_pages, bool writable)
{
	int err = map(user, 0, (1 + data_pages) * PAGE_BYTES, writable);

	if (!err)
		user->control = user->data.pages[0];
	return err;
}

int user_map_aux(struct user *user, uint64_t size, bool writable)
{
	user->control->aux_offset = user->data.nr_pages * PAGE_BYTES;
	user->control->aux_size = size;
	return map(user, user->control->aux_offset, size, writable);
}

void user_unmap(struct user *user, struct perf_mmap *mapping)
{
	if (mapping->pages)
		perf_event_munmap(user->event, mapping);
	mapping->pages = NULL;
}

void user_close(struct user *user)
{
	user_unmap(user, &user->data);
	user_unmap(user, &user->aux);
	perf_event_close(user->event);
}

static uint8_t ring_byte(void *const *pages, size_t nr_pages, uint64_t position)
{
	return ((const uint8_t *)pages[position / PAGE_BYTES % nr_pages])[position % PAGE_BYTES];
}

static void copy_from_tail(const struct user *user, void *target, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)target)[i] = ring_byte(user->data.pages + 1, user->data.nr_pages - 1,
						   user->control->data_tail + i);
}

bool user_next_record(struct user *user, struct user_record *record)
{
	uint64_t unread = user->control->data_head - user->control->data_tail;

	record->header = (struct abi_header){ 0 };
	if (!unread)
		return false;
	copy_from_tail(user, &record->header, sizeof(record->header));
	assert_in_range(record->header.size, sizeof(record->header),
			min_u64(unread, sizeof(*record)));
	assert_int_equal(record->header.size % 8, 0);
	copy_from_tail(user, record, record->header.size);
	user->control->data_tail += record->header.size;
	return true;
}

void user_expect_record(struct user *user, uint32_t type, struct user_record *record)
{
	assert_true(user_next_record(user, record));
	assert_int_equal(record->header.type, type);
}

void user_expect_sample_at(struct user *user, uint64_t instruction, struct user_record *record)
{
	user_expect_record(user, ABI_RECORD_SAMPLE, record);
	assert_int_equal(record->word[0], 4 * instruction);
}

uint64_t user_count_records(struct user *user, uint32_t type)
{
	static struct user_record record;
	uint64_t count = 0;

	while (user_next_record(user, &record))
		count += record.header.type == type;
	return count;
}

uint8_t user_aux_byte(const struct user *user, uint64_t position)
{
	return ring_byte(user->aux.pages, user->aux.nr_pages, position);
}

void user_drain(struct user *user, uint64_t bytes)
{
	struct abi_control_page *control = user->control;

	assert_true(control->aux_head - control->aux_tail <= control->aux_size);
	for (; bytes && control->aux_tail != control->aux_head; bytes--) {
		uint8_t byte = user_aux_byte(user, control->aux_tail++);

		if (byte)
			assert_int_equal(byte, fake_pt_byte(user->delivered++));
	}
}

void traced_open(struct traced *traced, const struct mock_part *part, struct abi_attr attr)
{
	mock_boot(&traced->mock, part);
	traced->task = user_task_run(&traced->mock, USER_PID);
	traced->user = user_open_mapped(&traced->mock, attr, ON_TASK(traced->task), 4);
}

void traced_start(struct traced *traced, const struct mock_part *part, uint64_t size,
		  uint32_t watermark)
{
	traced_open(traced, part, PT_ATTR(.aux_watermark = watermark));
	assert_int_equal(user_map_aux(&traced->user, size, true), 0);
}

void traced_switch(struct traced *traced)
{
	perf_task_sched_out(traced->task, true);
	perf_task_sched_in(traced->task);
}

void traced_finish(struct traced *traced)
{
	user_close(&traced->user);
	perf_task_exit(traced->task);
	mock_shutdown(&traced->mock);
}

void traced_expect_aux(struct traced *traced, uint64_t offset, uint64_t size, uint64_t flags)
{
	static struct user_record record;

	do
		assert_true(user_next_record(&traced->user, &record));
	while (record.header.type != ABI_RECORD_AUX);
	assert_int_equal(record.word[0], offset);
	assert_int_equal(record.word[1], size);
	assert_int_equal(record.word[2], flags);
}
