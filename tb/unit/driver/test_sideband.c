/* Every field of the records that describe tasks and their mappings. */
#include "tb/unit/driver/user.h"

#define PROT_READ_EXEC 5
#define MAP_IS_SHARED  1
#define MAP_IS_PRIVATE 2

static struct traced t;
static struct user_record record;

static const struct perf_mapping library = {
	.start = 0x400000,
	.length = 0x2000,
	.offset = 0x1000,
	.path = "/lib/a.so",
	.details = { .major = 8,
		     .minor = 3,
		     .inode = 0x123456789,
		     .build_id_size = 19,
		     .build_id = "nineteen bytes long" },
};

static void report(uint64_t flags, const struct perf_mapping *mapping, uint32_t type, uint16_t misc)
{
	static struct user_record none;

	traced_open(&t, &mock_skylake, DUMMY_ATTR(.flags = flags));
	perf_task_mmap(t.task, mapping);
	user_expect_record(&t.user, type, &record);
	assert_false(user_next_record(&t.user, &none));
	traced_finish(&t);
	assert_int_equal(record.header.misc, ABI_RECORD_MISC_USER | misc);
	assert_memory_equal(record.half, ((uint32_t[]){ USER_PID, USER_PID }), 8);
	assert_int_equal(record.word[1], mapping->start);
	assert_int_equal(record.word[2], mapping->length);
	assert_int_equal(record.word[3], mapping->path ? mapping->offset : mapping->start);
}

static void a_file_is_named_by_its_build_id_if_it_has_one_and_that_is_wanted(void **state)
{
	const uint32_t inode[] = { 8, 3, 0x23456789, 1, 0, 0, PROT_READ_EXEC, MAP_IS_PRIVATE };
	struct perf_mapping unnamed = library;

	(void)state;
	report(ABI_ATTR_MMAP | ABI_ATTR_MMAP2, &library, ABI_RECORD_MMAP2, 0);
	assert_memory_equal(record.word + 4, inode, sizeof(inode));

	report(ABI_ATTR_MMAP2 | ABI_ATTR_BUILD_ID, &library, ABI_RECORD_MMAP2,
	       ABI_RECORD_MISC_MMAP_BUILD_ID);
	assert_int_equal(record.half[8], 19);
	assert_string_equal(record.text + 36, "nineteen bytes long");
	assert_string_equal(record.text + 64, "/lib/a.so");

	unnamed.details.build_id_size = 0;
	report(ABI_ATTR_MMAP2 | ABI_ATTR_BUILD_ID, &unnamed, ABI_RECORD_MMAP2, 0);
	assert_memory_equal(record.word + 4, inode, sizeof(inode));

	for (uint64_t flags = 0; flags <= ABI_ATTR_BUILD_ID; flags += ABI_ATTR_BUILD_ID) {
		report(ABI_ATTR_MMAP | flags, &library, ABI_RECORD_MMAP, 0);
		assert_string_equal(record.text + 32, "/lib/a.so");
	}
}

static void protection_and_sharing_are_those_of_the_mapping(void **state)
{
	(void)state;
	for (unsigned bits = 0; bits < 8; bits++) {
		const struct perf_mapping mapping = {
			.start = 0x7000,
			.length = 0x1000,
			.details = { .unreadable = !(bits & 1),
				     .writable = bits & 2,
				     .shared = bits & 4 },
		};

		report(ABI_ATTR_MMAP2, &mapping, ABI_RECORD_MMAP2, 0);
		assert_int_equal(record.half[14], (bits & 3) | 4);
		assert_int_equal(record.half[15], bits & 4 ? MAP_IS_SHARED : MAP_IS_PRIVATE);
	}
}

static void a_path_of_more_than_4095_bytes_is_too_long(void **state)
{
	static char path[4097];
	struct perf_mapping mapping = library;

	(void)state;
	mapping.path = memset(path, 'a', 4095);
	report(ABI_ATTR_MMAP, &mapping, ABI_RECORD_MMAP, 0);
	assert_string_equal(record.text + 32, path);
	path[4095] = 'a';
	report(ABI_ATTR_MMAP, &mapping, ABI_RECORD_MMAP, 0);
	assert_string_equal(record.text + 32, "//toolong");
}

static struct perf_task *spawn(struct perf_task *parent, uint32_t pid, uint32_t tid)
{
	struct perf_task *task;

	assert_int_equal(perf_task_create(t.mock.core, parent, pid, tid, NULL, &task), 0);
	perf_task_sched_out(parent, false);
	perf_task_sched_in(task);
	return task;
}

static void expect_ids(uint32_t type, uint32_t pid, uint32_t ppid, uint32_t tid, uint32_t ptid)
{
	user_expect_record(&t.user, type, &record);
	assert_memory_equal(record.half, ((uint32_t[]){ pid, ppid, tid, ptid }), 16);
}

static void a_birth_names_the_thread_and_a_death_the_parent_process(void **state)
{
	static const uint64_t flags[] = { ABI_ATTR_TASK, ABI_ATTR_COMM, ABI_ATTR_MMAP,
					  ABI_ATTR_MMAP2, ABI_ATTR_MMAP_DATA };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		struct perf_task *child, *thread, *grandchild;

		mock_boot(&t.mock, &mock_skylake);
		t.task = user_task_run(&t.mock, USER_PID);
		t.user = user_open_mapped(&t.mock, DUMMY_ATTR(.flags = flags[i]), ON_CPU(0), 1);
		child = spawn(t.task, 200, 200);
		thread = spawn(child, 200, 201);
		grandchild = spawn(thread, 300, 300);
		perf_task_exit(grandchild);
		perf_task_exit(thread);
		perf_task_exit(child);

		expect_ids(ABI_RECORD_FORK, 200, USER_PID, 200, USER_PID);
		expect_ids(ABI_RECORD_FORK, 200, 200, 201, 200);
		expect_ids(ABI_RECORD_FORK, 300, 200, 300, 201);
		expect_ids(ABI_RECORD_EXIT, 300, 200, 300, 200);
		expect_ids(ABI_RECORD_EXIT, 200, USER_PID, 201, USER_PID);
		expect_ids(ABI_RECORD_EXIT, 200, USER_PID, 200, USER_PID);
		traced_finish(&t);
	}
}

static void a_new_name_is_reported_by_the_thread_that_gave_it(void **state)
{
	struct perf_task *thread;

	(void)state;
	traced_open(&t, &mock_skylake,
		    DUMMY_ATTR(.flags = ABI_ATTR_COMM, .sample_type = ABI_SAMPLE_TID));
	assert_int_equal(perf_task_create(t.mock.core, t.task, USER_PID, 101, NULL, &thread), 0);
	perf_task_rename(thread, "worker");
	expect_ids(ABI_RECORD_FORK, USER_PID, USER_PID, 101, USER_PID);
	user_expect_record(&t.user, ABI_RECORD_COMM, &record);
	/* Without sample_id_all there is no trailer. */
	assert_int_equal(record.header.size, 24);
	assert_int_equal(record.header.misc, 0);
	assert_memory_equal(record.half, ((uint32_t[]){ USER_PID, 101 }), 8);
	perf_task_exit(thread);
	traced_finish(&t);
}

static void a_lost_record_counts_once_whether_a_sample_or_not(void **state)
{
	uint64_t words[2];

	(void)state;
	mock_boot(&t.mock, &mock_skylake);
	t.task = user_task_run(&t.mock, USER_PID);
	t.user = user_open_mapped(&t.mock,
				  EVERY(10, .flags = ABI_ATTR_CONTEXT_SWITCH | ABI_ATTR_COMM,
					.read_format = ABI_FORMAT_LOST),
				  ON_CPU(0), 1);
	perf_core_limit_sampling(t.mock.core, 1000, 2);
	assert_int_equal(perf_event_pause_output(t.user.event, true), 0);
	perf_task_rename(t.task, "a");
	traced_switch(&t);
	/* Two samples, THROTTLE, LOST_SAMPLES for three periods, and UNTHROTTLE. */
	fake_retire(&t.mock, 55);
	perf_tick(t.mock.core, &t.mock.regs);
	assert_int_equal(perf_event_pending_lost(t.user.event), 3 + 5);
	assert_int_equal(perf_event_lost_records(t.user.event), 3);
	assert_int_equal(perf_event_read(t.user.event, words, sizeof(words)), sizeof(words));
	assert_int_equal(words[1], 3 + 5);
	traced_finish(&t);
}

static void event_hears_only_while_enabled_and_only_of_its_own_cpu(void **state)
{
	(void)state;
	for (unsigned bits = 0; bits < 12; bits++) {
		const bool disabled = bits & 1, wants = bits & 2;
		const int cpu = (int)(bits / 4) - 1;
		const uint64_t flags = (disabled ? ABI_ATTR_DISABLED : 0) |
				       (wants ? ABI_ATTR_COMM : ABI_ATTR_MMAP);

		mock_boot(&t.mock, &mock_skylake);
		t.task = user_task_run(&t.mock, USER_PID);
		t.user = user_open_mapped(&t.mock, DUMMY_ATTR(.flags = flags),
					  ON_TASK_CPU(t.task, cpu), 1);
		perf_task_rename(t.task, "a");
		assert_int_equal(user_count_records(&t.user, ABI_RECORD_COMM),
				 !disabled && wants && cpu != 1);
		traced_finish(&t);
	}
}

static void mapping_is_reported_once_in_the_newest_form_that_is_wanted(void **state)
{
	(void)state;
	for (unsigned bits = 0; bits < 16; bits++) {
		const uint64_t flags = (bits & 1 ? ABI_ATTR_MMAP : 0) |
				       (bits & 2 ? ABI_ATTR_MMAP2 : 0) |
				       (bits & 4 ? ABI_ATTR_BUILD_ID : 0);
		struct perf_mapping mapping = library;

		mapping.details.build_id_size = bits & 8 ? 1 : 0;
		if (flags & ABI_ATTR_MMAP2) {
			report(flags, &mapping, ABI_RECORD_MMAP2,
			       bits & 4 && bits & 8 ? ABI_RECORD_MISC_MMAP_BUILD_ID : 0);
		} else if (flags & ABI_ATTR_MMAP) {
			report(flags, &mapping, ABI_RECORD_MMAP, 0);
		} else {
			traced_open(&t, &mock_skylake, DUMMY_ATTR(.flags = flags | ABI_ATTR_COMM));
			perf_task_mmap(t.task, &mapping);
			assert_false(user_next_record(&t.user, &record));
			traced_finish(&t);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_named_by_its_build_id_if_it_has_one_and_that_is_wanted),
		cmocka_unit_test(protection_and_sharing_are_those_of_the_mapping),
		cmocka_unit_test(a_path_of_more_than_4095_bytes_is_too_long),
		cmocka_unit_test(a_birth_names_the_thread_and_a_death_the_parent_process),
		cmocka_unit_test(a_new_name_is_reported_by_the_thread_that_gave_it),
		cmocka_unit_test(a_lost_record_counts_once_whether_a_sample_or_not),
		cmocka_unit_test(event_hears_only_while_enabled_and_only_of_its_own_cpu),
		cmocka_unit_test(mapping_is_reported_once_in_the_newest_form_that_is_wanted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
