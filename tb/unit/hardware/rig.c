#include "tb/unit/hardware/rig.h"

#include <inttypes.h>
#include <stdio.h>

struct hardware_rig hw;

static void on_write(uint64_t address, uint64_t word, uint64_t strobe)
{
	assert_int_equal(address % 8, 0);
	if (!hw.written.count)
		hw.first_write = hw.cpu->pmu.now;
	hw.last_write = hw.cpu->pmu.now;
	for (; strobe; strobe >>= 1, word >>= 8)
		if (strobe & 1)
			assert_true(deque_append(&hw.written, &(uint8_t){ (uint8_t)word }, 1));
}

static void on_table_read(uint64_t address)
{
	assert_int_equal(address % 8, 0);
	hw.table_reads++;
}

static void on_event(void *context, const struct device *device, const struct sim_event *event)
{
	(void)context;
	(void)device;
	if (event->kind == EVENT_STUCK)
		give_up("%s", event->text);
	else if (event->kind == EVENT_ENTRY_FETCH)
		on_table_read(event->values[0]);
	else
		on_write(event->values[0], event->values[1], event->values[2]);
}

int hw_close(void **state)
{
	(void)state;
	machine_destroy(hw.machine);
	deque_free(&hw.written);
	hw = (struct hardware_rig){ .written = DEQUE_OF(uint8_t) };
	return 0;
}

void hw_open(const char *format, ...)
{
	struct settings settings = settings_default();
	struct error error;
	char text[512], *rest;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		if (settings_assign(&settings, word, &error))
			give_up("%s", error.text);
	hw_close(NULL);
	if (machine_create(&settings, &hw.machine, &error))
		give_up("%s", error.text);
	hw.cpu = &hw.machine->cpus[0];
	hw.observer.on[EVENT_TRACE_WRITE] = hw.observer.on[EVENT_ENTRY_FETCH] = on_event;
	hw.observer.on[EVENT_STUCK] = on_event;
	simulation_add_observer(&hw.machine->sim, &hw.observer);
	hw_write(MSR_X2APIC_LVT_PMI, LVT_NMI);
}

void hw_open_raw(unsigned profile, const char *settings)
{
	hw_open("source=raw profile=%s %s", profiles[profile].name, settings);
}

void hw_reset(uint32_t more_ebx)
{
	*hw.cpu->pmu.ports.cap_pt_ebx_i |= (uint16_t)more_ebx;
	*hw.cpu->pmu.ports.rst_ni = 0;
	for (int i = 0; i < 2; i++)
		model_clock(hw.cpu->pmu.model, hw.cpu->pmu.now++);
	*hw.cpu->pmu.ports.rst_ni = 1;
	device_resync(&hw.cpu->pmu, hw.cpu->pmu.ip, hw.cpu->pmu.cpl, hw.cpu->pmu.cr3);
}

bool hw_has_msr(uint32_t msr)
{
	uint64_t value;

	return cpu_rdmsr(hw.cpu, msr, &value);
}

uint64_t hw_read(uint32_t msr)
{
	uint64_t value;

	if (!cpu_rdmsr(hw.cpu, msr, &value))
		give_up("reading %s faulted", msr_name(msr).text);
	return value;
}

void hw_write(uint32_t msr, uint64_t value)
{
	if (!cpu_wrmsr(hw.cpu, msr, value))
		give_up("%s: writing %#" PRIx64 " to %s faulted", hw.machine->sim.profile->name,
			value, msr_name(msr).text);
}

void hw_expect_write(uint32_t msr, uint64_t value, bool legal)
{
	uint64_t before = hw_read(msr);

	if (legal) {
		hw_write(msr, value);
		return;
	}
	if (cpu_wrmsr(hw.cpu, msr, value))
		give_up("%s: writing %#" PRIx64 " to %s did not fault",
			hw.machine->sim.profile->name, value, msr_name(msr).text);
	assert_int_equal(hw_read(msr), before);
}

void hw_expect_state(uint64_t status)
{
	uint64_t mask = STATUS_TRIGGER_EN | STATUS_STOPPED | STATUS_ERROR;

	assert_int_equal(hw_read(MSR_RTIT_STATUS) & mask, status);
}

void hw_wait(uint64_t cycles)
{
	for (uint64_t end = hw.cpu->pmu.now + cycles; hw.cpu->pmu.now < end;)
		cpu_wait(hw.cpu, end);
}

void hw_settle(void)
{
	while (!cpu_settle(hw.cpu))
		continue;
	if (hw.cpu->lvt.due != NEVER)
		cpu_wait(hw.cpu, hw.cpu->lvt.due + 1);
}

/* Output */

void hw_poke(uint64_t address, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t *word = memory_at(hw.machine->memory, address + 8 * i);

		assert_non_null(word);
		*word = words[i];
	}
}

void hw_point(uint64_t base, uint64_t index, uint64_t offset)
{
	hw_write(MSR_RTIT_OUTPUT_BASE, base);
	hw_write(MSR_RTIT_OUTPUT_MASK_PTRS, hw_mask_ptrs(index, offset));
}

void hw_expect_pointers(uint64_t base, uint64_t index, uint64_t offset)
{
	assert_int_equal(hw_read(MSR_RTIT_OUTPUT_BASE), base);
	assert_int_equal(hw_read(MSR_RTIT_OUTPUT_MASK_PTRS), hw_mask_ptrs(index, offset));
}

void hw_start(uint64_t table, uint64_t index, uint64_t offset)
{
	hw_point(table, index, offset);
	hw_write(MSR_RTIT_CTL, CTL_OUTPUT);
}

void hw_stop(void)
{
	hw_write(MSR_RTIT_CTL, hw_read(MSR_RTIT_CTL) & ~CTL_TRACE_EN);
}

static uint8_t stream_byte(uint64_t number)
{
	return (uint8_t)(1 + random_below(&(struct random){ number }, 255));
}

void hw_offer(size_t count)
{
	uint8_t bytes[PAGE_BYTES];

	for (uint64_t end = hw.fed + count; hw.fed < end;) {
		size_t piece = min_u64(end - hw.fed, sizeof(bytes));

		for (size_t i = 0; i < piece; i++)
			bytes[i] = stream_byte(hw.fed + i);
		hw.fed += cpu_feed(hw.cpu, bytes, piece, NEVER);
	}
}

void hw_feed(size_t count)
{
	hw_offer(count);
	hw_settle();
}

void hw_expect_fed(uint64_t address, uint64_t first, size_t count)
{
	for (size_t i = 0; i < count; i++, address++) {
		uint8_t byte = (uint8_t)(memory_load(hw.machine->memory, address & ~UINT64_C(7)) >>
					 address % 8 * 8);

		if (byte != stream_byte(first + i))
			give_up("%#" PRIx64 " does not hold byte %" PRIu64, address, first + i);
	}
}

/* Programs */

static uint8_t cpl_at(uint64_t ip)
{
	return ip >> 63 ? CPL_KERNEL : CPL_USER;
}

void hw_retire(const struct retire_group *group)
{
	while (!cpu_run(hw.cpu, group, 1, NEVER))
		continue;
}

static void retire_one(enum flow flow, uint64_t target, uint64_t operand)
{
	hw_retire(&(struct retire_group){
		.ip = hw.cpu->pmu.ip,
		.next_ip = target,
		.data = operand,
		.lengths = flow == FLOW_EVENT ? 0 : STEP,
		.count = flow != FLOW_EVENT,
		.flow = (uint8_t)flow,
		.cpl = hw.cpu->pmu.cpl,
		.next_cpl = cpl_at(target),
	});
}

void hw_go(enum flow flow, uint64_t target)
{
	retire_one(flow, target, 0);
}

void hw_do(enum flow flow, uint64_t operand)
{
	retire_one(flow, hw.cpu->pmu.ip + STEP, operand);
}

void hw_place(uint64_t ip)
{
	hw_go(FLOW_FAR, ip);
}

void hw_set_range(uint32_t n, uint64_t first, uint64_t last)
{
	hw_write(MSR_RTIT_ADDR0_A + 2 * n, first);
	hw_write(MSR_RTIT_ADDR0_A + 2 * n + 1, last);
}

void hw_trace(uint64_t ctl)
{
	if (!hw_read(MSR_RTIT_OUTPUT_BASE)) {
		hw_table(TABLE, REGION(0) | ENTRY_SIZE(8), TABLE | ENTRY_END);
		hw_point(TABLE, 0, 0);
	}
	hw_write(MSR_RTIT_CTL, ctl | CTL_TRACE_EN | CTL_TOPA);
}

void hw_trace_from_start(uint64_t ctl)
{
	hw_place(USER_IP);
	hw_trace(ctl);
	hw_settle();
	hw.checked = hw.written.count;
}
