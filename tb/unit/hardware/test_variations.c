/* The settings for what the architecture leaves open. Each is tried off and on. */
#include "tb/unit/hardware/packets.h"

static void lagging_registers_stand_still_until_the_flush(void **state)
{
	(void)state;
	for (int lag = 0; lag < 2; lag++) {
		hw_open("source=raw msr.lag=%s", lag ? "on" : "off");
		hw_table(TABLE, REGION(0), OTHER_TABLE | ENTRY_END);
		hw_table(OTHER_TABLE, REGION(1) | ENTRY_STOP);
		hw_start(TABLE, 0, 4000);
		hw_feed(2 * PAGE_BYTES);
		hw_expect_pointers(lag ? TABLE : OTHER_TABLE, 0, lag ? 4000 : PAGE_BYTES);
		hw_expect_state(lag ? STATUS_TRIGGER_EN : STATUS_STOPPED);
		hw_stop();
		hw_expect_pointers(OTHER_TABLE, 0, PAGE_BYTES);
		hw_expect_state(STATUS_STOPPED);
	}
}

/* Adds STOP to an entry while entry 0 is in use, and tells whether output obeyed it. */
static bool edit_is_seen(unsigned prefetch, unsigned entry, bool disable)
{
	hw_open("source=raw topa.prefetch=%u", prefetch);
	for (unsigned i = 0; i < 20; i++)
		hw_table(TABLE + 8 * i, REGION(i));
	hw_start(TABLE, 0, 0);
	hw_feed(10);
	if (disable)
		hw_stop();
	hw_table(TABLE + 8 * entry, REGION(entry) | ENTRY_STOP);
	hw_write(MSR_RTIT_CTL, CTL_OUTPUT);
	hw_feed((entry + 1) * PAGE_BYTES);
	return hw_read(MSR_RTIT_STATUS) & STATUS_STOPPED;
}

static void edits_to_prefetched_entries_are_seen_only_across_a_disable(void **state)
{
	(void)state;
	for (unsigned prefetch = 0; prefetch <= 7; prefetch++) {
		for (unsigned entry = 0; entry <= 8; entry++) {
			assert_int_equal(edit_is_seen(prefetch, entry, false), entry > prefetch);
			assert_true(edit_is_seen(prefetch, entry, true));
		}
	}
}

static void the_offset_after_stop_is_the_size_or_the_last_byte(void **state)
{
	(void)state;
	for (unsigned last = 0; last < 2; last++) {
		hw_open("source=raw topa.stop_offset=%s", last ? "last" : "size");
		hw_table(TABLE, REGION(0) | ENTRY_SIZE(15) | ENTRY_STOP);
		hw_start(TABLE, 0, 128 * MIB - 20);
		hw_feed(30);
		hw_stop();
		hw_expect_pointers(TABLE, 0, 128 * MIB - last);
		assert_int_equal(hw.written.count, 20);
	}
}

static void fill_up_to_a_link(const char *rest, unsigned prefetch, size_t beyond)
{
	hw_open("source=raw topa.rest_on_end=%s topa.prefetch=%u", rest, prefetch);
	hw_table(TABLE, REGION(0), REGION(1), OTHER_TABLE | ENTRY_END);
	hw_table(OTHER_TABLE, REGION(2));
	hw_start(TABLE, 1, PAGE_BYTES - 10);
	hw_feed(10 + beyond);
	hw_stop();
}

static void an_exact_fill_may_rest_on_the_end_entry(void **state)
{
	(void)state;
	for (unsigned prefetch = 0; prefetch < 3; prefetch++) {
		fill_up_to_a_link("off", prefetch, 0);
		hw_expect_pointers(OTHER_TABLE, 0, 0);
		fill_up_to_a_link("on", prefetch, 1);
		hw_expect_pointers(OTHER_TABLE, 0, 1);
		fill_up_to_a_link("on", prefetch, 0);
		hw_expect_pointers(TABLE, 2, 0);
		hw_write(MSR_RTIT_CTL, CTL_OUTPUT);
		hw_feed(5);
		hw_expect_fed(REGION(2), 10, 5);
	}
}

/* OPEN-2, TOPA-27. With time to spare, the link has been read before the region fills. */
static void the_pointers_rest_on_an_end_entry_only_if_its_target_is_valid(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 6; i++) {
		const bool bad = i % 2;

		hw_open("source=raw topa.rest_on_end=on topa.prefetch=%u", i / 2);
		hw_table(TABLE + 8 * 5, REGION(0), OTHER_TABLE | ENTRY_END);
		hw_table(OTHER_TABLE, REGION(1) | (bad ? MSR_BIT(1) : 0));
		hw_start(TABLE, 5, PAGE_BYTES - 8);
		hw_settle();
		hw_feed(8);
		hw_stop();
		hw_expect_pointers(bad ? OTHER_TABLE : TABLE, bad ? 0 : 6, 0);

		hw_write(MSR_RTIT_STATUS, 0);
		hw_start(TABLE, 5, 3);
		hw_stop();
		hw_expect_pointers(TABLE, 5, 3);
	}
}

static void a_padded_flush_ends_on_a_multiple_of_16(void **state)
{
	(void)state;
	for (uint64_t offset = 0; offset < 16; offset += 5) {
		for (size_t count = 0; count <= 33; count++) {
			uint64_t end = (offset + count + 15) / 16 * 16;

			hw_open("source=raw flush.pad=on fifo.depth=32");
			hw_table(TABLE, REGION(0));
			hw_start(TABLE, 0, offset);
			hw_feed(count);
			assert_int_equal(hw.written.count, count);
			hw_stop();
			hw_expect_pointers(TABLE, 0, end);
			hw_expect_fed(REGION(0) + offset, 0, count);
			hw.checked = count;
			for (const char *hex = hw_hex(); *hex; hex++)
				assert_true(*hex == '0' || *hex == ' ');
			assert_int_equal(hw.written.count, end - offset);
		}
	}
}

static void padding_is_pad_packets_and_can_fill_a_region(void **state)
{
	(void)state;
	hw_open("flush.pad=on");
	hw_table(TABLE, REGION(0) | ENTRY_INT | ENTRY_STOP);
	hw_point(TABLE, 0, PAGE_BYTES - 26);
	hw_trace(CTL_FLOW);
	hw_stop();
	hw_expect("psb cbr psbend pad pad pad pad");
	hw_expect_state(STATUS_STOPPED);
	assert_int_equal(hw.cpu->counts.pmis, 1);
}

static void the_fifo_holds_as_much_as_its_depth_and_loses_nothing(void **state)
{
	static const uint8_t zeros[2 * PAGE_BYTES];
	static const unsigned depths[] = { 32, 33, 100, 256, 4095, 4096 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(depths); i++) {
		hw_open("source=raw fifo.depth=%u mem.stall=1..900 mem.stall_gap=1..40", depths[i]);
		hw_table(TABLE, REGION(0) | ENTRY_SIZE(5));
		hw_start(TABLE, 0, 7);
		hw_feed(100 * KIB);
		hw_expect_fed(REGION(0) + 7, 0, 100 * KIB);

		/* The write port holds one more word. */
		device_stall_memory(&hw.cpu->pmu, 2000);
		assert_in_range(cpu_feed(hw.cpu, zeros, sizeof(zeros), hw.cpu->pmu.now + 1500),
				depths[i] - 8, depths[i] + 8);
	}
}

/* An encoder that ran would count bytes, send the PSB that is due, and meet the TraceStop range. */
static void a_raw_source_mutes_the_encoder_altogether(void **state)
{
	const uint64_t status = STATUS_BYTES(5000) | STATUS_PEND_PSB;

	(void)state;
	hw_open_raw(PROFILE_TREMONT, "");
	hw_set_range(0, KERNEL_IP, KERNEL_IP);
	hw_write(MSR_RTIT_STATUS, status);
	hw_trace_from_start(CTL_FLOW | CTL_OS | CTL_INJECT_PSB_PMI |
			    CTL_ADDR_CFG(0, ADDR_CFG_STOP));
	hw_go(FLOW_FAR, KERNEL_IP);
	hw_feed(10);
	hw_stop();
	assert_int_equal(hw_read(MSR_RTIT_STATUS), status);
	assert_int_equal(hw.written.count, 10);
}

/* ERR-12 */
static void adl037_inverts_just_the_last_word_of_each_page_of_a_range(void **state)
{
	(void)state;
	for (unsigned i = 0; i < 4; i++) {
		const bool erratum = i % 2, topa = i / 2;
		const size_t count = PAGE_BYTES + 24;

		hw_open_raw(PROFILE_ALDERLAKE, erratum ? "errata=ADL037" : "");
		hw_table(TABLE + 8 * 127, REGION(0) | ENTRY_SIZE(2) | ENTRY_STOP);
		hw_point(topa ? TABLE : REGION(0), 127, PAGE_BYTES - 16);
		hw_write(MSR_RTIT_CTL, CTL_TRACE_EN | (topa ? CTL_TOPA : 0));
		hw_feed(count);
		for (uint64_t page = 1; erratum && !topa && page <= 2; page++) {
			const uint64_t last = REGION(0) + page * PAGE_BYTES - 8;

			hw_table(last, ~memory_load(hw.machine->memory, last));
		}
		hw_expect_fed(REGION(0) + PAGE_BYTES - 16, 0, count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lagging_registers_stand_still_until_the_flush),
		cmocka_unit_test(edits_to_prefetched_entries_are_seen_only_across_a_disable),
		cmocka_unit_test(the_offset_after_stop_is_the_size_or_the_last_byte),
		cmocka_unit_test(an_exact_fill_may_rest_on_the_end_entry),
		cmocka_unit_test(the_pointers_rest_on_an_end_entry_only_if_its_target_is_valid),
		cmocka_unit_test(a_padded_flush_ends_on_a_multiple_of_16),
		cmocka_unit_test(padding_is_pad_packets_and_can_fill_a_region),
		cmocka_unit_test(the_fifo_holds_as_much_as_its_depth_and_loses_nothing),
		cmocka_unit_test(a_raw_source_mutes_the_encoder_altogether),
		cmocka_unit_test(adl037_inverts_just_the_last_word_of_each_page_of_a_range),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
