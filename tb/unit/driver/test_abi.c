#include <linux/perf_event.h>

#include "tb/unit/driver/mock.h"

#define SAME_FIELD(ours, theirs, our_field, their_field)                    \
	do {                                                                \
		assert_int_equal(offsetof(struct ours, our_field),          \
				 offsetof(struct theirs, their_field));     \
		assert_int_equal(sizeof((struct ours){ 0 }.our_field),      \
				 sizeof((struct theirs){ 0 }.their_field)); \
	} while (0)
#define ATTR(field)    SAME_FIELD(abi_attr, perf_event_attr, field, field)
#define CONTROL(field) SAME_FIELD(abi_control_page, perf_event_mmap_page, field, field)
#define HEADER(field)  SAME_FIELD(abi_header, perf_event_header, field, field)
#define FLAG(mask, field, value) \
	assert_int_equal(ABI_ATTR_##mask, flags_of((struct perf_event_attr){ .field = (value) }))
#define NUMBER(name) { ABI_##name, PERF_##name, #name }

static uint64_t flags_of(struct perf_event_attr theirs)
{
	struct abi_attr ours;

	memcpy(&ours, &theirs, PERF_ATTR_SIZE_VER7);
	return ours.flags;
}

static void attr_has_the_layout_of_linux(void **state)
{
	(void)state;
	assert_int_equal(sizeof(struct abi_attr), PERF_ATTR_SIZE_VER7 + 8); /* config3 is newer */
	;
	assert_int_equal(ABI_ATTR_SIZE_FIRST, PERF_ATTR_SIZE_VER0);
	ATTR(type);
	ATTR(size);
	ATTR(config);
	ATTR(sample_period);
	ATTR(sample_type);
	ATTR(read_format);
	ATTR(wakeup_events);
	ATTR(bp_type);
	ATTR(config1);
	ATTR(config2);
	ATTR(branch_sample_type);
	ATTR(sample_regs_user);
	ATTR(sample_stack_user);
	ATTR(clockid);
	ATTR(sample_regs_intr);
	ATTR(aux_watermark);
	ATTR(sample_max_stack);
	ATTR(aux_sample_size);
	ATTR(sig_data);
}

static void attr_flags_are_the_bit_fields_of_linux(void **state)
{
	(void)state;
	FLAG(DISABLED, disabled, 1);
	FLAG(INHERIT, inherit, 1);
	FLAG(PINNED, pinned, 1);
	FLAG(EXCLUSIVE, exclusive, 1);
	FLAG(EXCLUDE_USER, exclude_user, 1);
	FLAG(EXCLUDE_KERNEL, exclude_kernel, 1);
	FLAG(EXCLUDE_HV, exclude_hv, 1);
	FLAG(EXCLUDE_IDLE, exclude_idle, 1);
	FLAG(MMAP, mmap, 1);
	FLAG(COMM, comm, 1);
	FLAG(FREQ, freq, 1);
	FLAG(INHERIT_STAT, inherit_stat, 1);
	FLAG(ENABLE_ON_EXEC, enable_on_exec, 1);
	FLAG(TASK, task, 1);
	FLAG(WATERMARK, watermark, 1);
	FLAG(PRECISE_IP, precise_ip, 3);
	FLAG(MMAP_DATA, mmap_data, 1);
	FLAG(SAMPLE_ID_ALL, sample_id_all, 1);
	FLAG(MMAP2, mmap2, 1);
	FLAG(USE_CLOCKID, use_clockid, 1);
	FLAG(CONTEXT_SWITCH, context_switch, 1);
	FLAG(WRITE_BACKWARD, write_backward, 1);
	FLAG(AUX_OUTPUT, aux_output, 1);
	FLAG(INHERIT_THREAD, inherit_thread, 1);
	FLAG(REMOVE_ON_EXEC, remove_on_exec, 1);
	FLAG(SIGTRAP, sigtrap, 1);
}

static void control_page_and_header_have_the_layouts_of_linux(void **state)
{
	const struct perf_event_mmap_page page = { .cap_bit0_is_deprecated = 1,
						   .cap_user_time_zero = 1 };

	(void)state;
	assert_int_equal(sizeof(struct abi_control_page), sizeof(page));
	assert_int_equal(page.capabilities, ABI_CAP_BIT0_IS_DEPRECATED | ABI_CAP_USER_TIME_ZERO);
	CONTROL(version);
	CONTROL(compat_version);
	CONTROL(lock);
	CONTROL(index);
	CONTROL(offset);
	CONTROL(time_enabled);
	CONTROL(time_running);
	CONTROL(capabilities);
	CONTROL(pmc_width);
	CONTROL(time_shift);
	CONTROL(time_mult);
	CONTROL(time_offset);
	CONTROL(time_zero);
	CONTROL(size);
	CONTROL(time_cycles);
	CONTROL(time_mask);
	CONTROL(data_head);
	CONTROL(data_tail);
	CONTROL(data_offset);
	CONTROL(data_size);
	CONTROL(aux_head);
	CONTROL(aux_tail);
	CONTROL(aux_offset);
	CONTROL(aux_size);
	HEADER(type);
	HEADER(misc);
	HEADER(size);
}

static void numbers_are_those_of_linux(void **state)
{
	static const struct {
		uint64_t ours, theirs;
		const char *name;
	} numbers[] = {
		NUMBER(TYPE_HARDWARE),
		NUMBER(TYPE_SOFTWARE),
		NUMBER(TYPE_RAW),
		NUMBER(COUNT_HW_CPU_CYCLES),
		NUMBER(COUNT_HW_INSTRUCTIONS),
		NUMBER(COUNT_HW_BRANCH_INSTRUCTIONS),
		NUMBER(COUNT_HW_BRANCH_MISSES),
		NUMBER(COUNT_HW_REF_CPU_CYCLES),
		NUMBER(COUNT_SW_CPU_CLOCK),
		NUMBER(COUNT_SW_TASK_CLOCK),
		NUMBER(COUNT_SW_PAGE_FAULTS),
		NUMBER(COUNT_SW_CONTEXT_SWITCHES),
		NUMBER(COUNT_SW_CPU_MIGRATIONS),
		NUMBER(COUNT_SW_PAGE_FAULTS_MIN),
		NUMBER(COUNT_SW_PAGE_FAULTS_MAJ),
		NUMBER(COUNT_SW_DUMMY),
		NUMBER(SAMPLE_IP),
		NUMBER(SAMPLE_TID),
		NUMBER(SAMPLE_TIME),
		NUMBER(SAMPLE_ADDR),
		NUMBER(SAMPLE_READ),
		NUMBER(SAMPLE_ID),
		NUMBER(SAMPLE_CPU),
		NUMBER(SAMPLE_PERIOD),
		NUMBER(SAMPLE_STREAM_ID),
		NUMBER(SAMPLE_RAW),
		NUMBER(SAMPLE_IDENTIFIER),
		NUMBER(SAMPLE_AUX),
		NUMBER(FORMAT_TOTAL_TIME_ENABLED),
		NUMBER(FORMAT_TOTAL_TIME_RUNNING),
		NUMBER(FORMAT_ID),
		NUMBER(FORMAT_GROUP),
		NUMBER(FORMAT_LOST),
		NUMBER(RECORD_MMAP),
		NUMBER(RECORD_LOST),
		NUMBER(RECORD_COMM),
		NUMBER(RECORD_EXIT),
		NUMBER(RECORD_THROTTLE),
		NUMBER(RECORD_UNTHROTTLE),
		NUMBER(RECORD_FORK),
		NUMBER(RECORD_READ),
		NUMBER(RECORD_SAMPLE),
		NUMBER(RECORD_MMAP2),
		NUMBER(RECORD_AUX),
		NUMBER(RECORD_ITRACE_START),
		NUMBER(RECORD_LOST_SAMPLES),
		NUMBER(RECORD_SWITCH),
		NUMBER(RECORD_SWITCH_CPU_WIDE),
		NUMBER(RECORD_AUX_OUTPUT_HW_ID),
		NUMBER(RECORD_MISC_KERNEL),
		NUMBER(RECORD_MISC_USER),
		NUMBER(RECORD_MISC_COMM_EXEC),
		NUMBER(RECORD_MISC_SWITCH_OUT),
		NUMBER(RECORD_MISC_EXACT_IP),
		NUMBER(RECORD_MISC_SWITCH_OUT_PREEMPT),
		NUMBER(AUX_FLAG_TRUNCATED),
		NUMBER(AUX_FLAG_OVERWRITE),
		NUMBER(AUX_FLAG_PARTIAL),
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		if (numbers[i].ours != numbers[i].theirs)
			fail_msg("ABI_%s differs", numbers[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(attr_has_the_layout_of_linux),
		cmocka_unit_test(attr_flags_are_the_bit_fields_of_linux),
		cmocka_unit_test(control_page_and_header_have_the_layouts_of_linux),
		cmocka_unit_test(numbers_are_those_of_linux),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
