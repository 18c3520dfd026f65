/* The checker against readers with classic bugs, and against hardware that misbehaves. */
#include "sim/base/util.h"
#include "sim/hw/msr.h"
#include "sim/tools/client/consumer.h"
#include "tb/system/play.h"

#define RING_SIZE (16 * KIB)

struct rig {
	struct os *os;
	struct consumer *consumer;
	struct perf_event_mmap_page *control;
	struct ring_ledger *ledger;
	const uint8_t *aux;
};

static void feed(struct rig *rig, size_t count)
{
	static uint8_t bytes[RING_SIZE];
	static struct random random;

	for (size_t i = 0; i < count; i++)
		bytes[i] = (uint8_t)random_next(&random);
	consumer_enable(rig->consumer);
	os_feed(rig->os, bytes, count);
	consumer_disable(rig->consumer);
}

/* Leaves 8,000 bytes unread, from position 12,000, so that they wrap. */
static int set_up(void **state)
{
	static struct rig rig;
	struct perf_event_attr attr = {
		.type = PT_PMU_TYPE, .size = sizeof(attr), .disabled = 1, .aux_watermark = 4096
	};
	struct settings settings = settings_default();
	struct error error;

	settings.source = SOURCE_RAW;
	assert_int_equal(os_create(&settings, &rig.os, &error), 0);
	assert_int_equal(consumer_open(rig.os, &attr, 0, -1, NULL, &rig.consumer, &error), 0);
	assert_int_equal(
		consumer_map(rig.consumer,
			     &(struct consumer_layout){ 1, RING_SIZE / PAGE_BYTES, true, true },
			     &error),
		0);
	rig.control = consumer_control_page(rig.consumer);
	rig.ledger = perf_file_ledger(consumer_file(rig.consumer));
	rig.aux = consumer_aux_buffer(rig.consumer).bytes;
	feed(&rig, 12000);
	assert_int_equal(consumer_drain_aux(rig.consumer, UINT64_MAX, NULL, NULL), 12000);
	feed(&rig, 8000);
	assert_null(checker_failure(os_checker(rig.os)));
	*state = &rig;
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	consumer_close(rig->consumer);
	os_destroy(rig->os);
	return 0;
}

static void assert_broken(struct rig *rig, enum rule_id rule)
{
	const struct finding *finding;

	os_service(rig->os);
	finding = checker_failure(os_checker(rig->os));
	if (!finding)
		give_up("no rule was broken");
	assert_string_equal(rules[finding->rule].name, rules[rule].name);
}

static void a_copy_that_ignores_the_wrap_gets_other_bytes(void **state)
{
	struct rig *rig = *state;

	ring_delivered(rig->ledger, 12000, rig->aux + RING_SIZE - 8000, 8000);
	assert_broken(rig, RULE_BYTES_DIFFER);
}

static void a_tail_stored_modulo_the_size_moves_back(void **state)
{
	struct rig *rig = *state;

	consumer_drain_aux(rig->consumer, UINT64_MAX, NULL, NULL);
	rig->control->aux_tail %= RING_SIZE;
	assert_broken(rig, RULE_READER_TAIL);
}

static void a_tail_stored_before_the_copy_releases_unread_bytes(void **state)
{
	struct rig *rig = *state;

	rig->control->aux_tail = rig->control->aux_head;
	assert_broken(rig, RULE_READER_TAIL);
}

static void reading_twice_is_caught(void **state)
{
	struct rig *rig = *state;

	ring_delivered(rig->ledger, 11000, rig->aux + 11000, 1000);
	assert_broken(rig, RULE_READER_TAIL);
}

static void reading_past_the_head_is_caught(void **state)
{
	struct rig *rig = *state;

	consumer_drain_aux(rig->consumer, UINT64_MAX, NULL, NULL);
	ring_delivered(rig->ledger, 20000, rig->aux + 20000 - RING_SIZE, 1);
	assert_broken(rig, RULE_READER_TAIL);
}

/* Hardware faults, made by changing what the checker is shown. */

enum fault {
	FAULT_ADDRESS,
	FAULT_DATA,
	FAULT_WRITE_WHEN_OFF,
	FAULT_BRANCH_RESULT,
	FAULT_MISSED_GROUP,
	FAULT_EXTRA_GROUP,
};

static struct {
	enum fault fault;
	struct cpu *cpu;
	struct observer checker;
	uint32_t (*checker_retire)(void *context, const struct retire_group *group);
	uint64_t writes, groups;
} hardware;

static void faulty_write(void *context, uint64_t address, uint64_t word, uint8_t strobe)
{
	bool now = ++hardware.writes == 100;

	hardware.checker.trace_write(context,
				     address + (now && hardware.fault == FAULT_ADDRESS ? 8 : 0),
				     now && hardware.fault == FAULT_DATA ? ~word : word, strobe);
}

static uint32_t faulty_retire(void *context, const struct retire_group *group)
{
	struct retire_group seen = *group;

	if (group->flow != FLOW_TAKEN || group->cpl != CPL_USER || ++hardware.groups != 1000)
		return hardware.checker_retire(context, group);
	if (hardware.fault == FAULT_BRANCH_RESULT)
		seen.ip += 0x40;
	else if (hardware.fault == FAULT_MISSED_GROUP)
		hardware.checker_retire(context, group);
	else if (hardware.fault == FAULT_EXTRA_GROUP)
		seen.count = 0;
	return hardware.checker_retire(context, &seen);
}

static void faulty_msr_end(void *context, const struct msr_access *access)
{
	struct observer *observer = &hardware.cpu->observer;

	hardware.checker.msr_end(context, access);
	if (observer->retire && observer->retire != faulty_retire) {
		hardware.checker_retire = observer->retire;
		observer->retire = faulty_retire;
	}
	if (hardware.fault == FAULT_WRITE_WHEN_OFF && hardware.writes && access->write &&
	    access->msr == MSR_RTIT_CTL)
		hardware.checker.trace_write(context, 0x1000, 0, 0xff);
}

static void break_hardware(void *context, struct os *os)
{
	hardware.fault = *(enum fault *)context;
	hardware.writes = hardware.groups = 0;
	hardware.cpu = os_machine(os)->cpus;
	hardware.checker = hardware.cpu->observer;
	hardware.cpu->observer.trace_write = faulty_write;
	hardware.cpu->observer.msr_end = faulty_msr_end;
}

static void faulty_hardware_is_caught(void **state)
{
	static const enum rule_id expected[] = {
		[FAULT_ADDRESS] = RULE_WRITE_OUTSIDE_REGION,
		[FAULT_DATA] = RULE_BYTES_DIFFER,
		[FAULT_WRITE_WHEN_OFF] = RULE_WRITE_AFTER_STOP,
		[FAULT_BRANCH_RESULT] = RULE_DECODE_MISMATCH,
		[FAULT_MISSED_GROUP] = RULE_DECODE_MISMATCH,
		[FAULT_EXTRA_GROUP] = RULE_DECODE_MISMATCH,
	};

	(void)state;
	for (enum fault fault = 0; fault < COUNT_OF(expected); fault++) {
		struct report report = play_with(
			&(struct run_options){ .prepare = break_hardware, .context = &fault },
			"open pt aux=64K\nenable\nexecute 100000\ndisable\ndrain\n");

		assert_ptr_equal(report.rule, rules[expected[fault]].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_copy_that_ignores_the_wrap_gets_other_bytes,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_tail_stored_modulo_the_size_moves_back, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_tail_stored_before_the_copy_releases_unread_bytes,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(reading_twice_is_caught, set_up, tear_down),
		cmocka_unit_test_setup_teardown(reading_past_the_head_is_caught, set_up, tear_down),
		cmocka_unit_test(faulty_hardware_is_caught),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
