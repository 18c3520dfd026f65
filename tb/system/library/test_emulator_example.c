/* The guide's emulator, built as a user builds it. libipt decodes what its guest saved. */
#include <intel-pt.h>
#include <stdio.h>

#include "tb/system/shell.h"

/* The guest, from the listing in the example. */
#define CODE   0x1000
#define PASSES 200000
static const uint8_t program[] = {
	0xb9, 0x40, 0x0d, 0x03, 0x00, 0xe8, 0x05, 0x00, 0x00, 0x00, 0xff,
	0xc9, 0x75, 0xf7, 0xf4, 0xf6, 0xc1, 0x03, 0x75, 0x01, 0x90, 0xc3
};

static int build(void **state)
{
	(void)state;
	shell_ok("cc -O2 -Wall -Wextra -Werror \"$TREE/tb/examples/own_emulator.c\" $CFLAGS "
		 "$(PKG_CONFIG_PATH=\"$BUILT\" pkg-config --cflags --libs topasim) -o emulator");
	return 0;
}

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t ip,
		     void *context)
{
	(void)asid;
	(void)context;
	if (ip - CODE >= sizeof(program))
		return -pte_nomap;
	size = size < CODE + sizeof(program) - ip ? size : CODE + sizeof(program) - ip;
	memcpy(buffer, program + (ip - CODE), size);
	return (int)size;
}

/* Returns the offset of the next instruction in the program, or libipt's error. */
static int next_offset(struct pt_insn_decoder *decoder, int *status)
{
	struct pt_event event;
	struct pt_insn insn;

	while (*status >= 0 && *status & pts_event_pending)
		*status = pt_insn_event(decoder, &event, sizeof(event));
	if (*status >= 0)
		*status = pt_insn_next(decoder, &insn, sizeof(insn));
	return *status < 0 ? *status : (int)(insn.ip - CODE);
}

static void libipt_rebuilds_the_guest_from_the_saved_trace(void **state)
{
	static const int pass[] = { 5, 15, 18, 20, 21, 10, 12 };
	static uint8_t trace[1 << 20];
	const char *printed = shell_ok("./emulator guest.pt");
	FILE *file = fopen(scratch_path("guest.pt"), "rb");
	struct pt_insn_decoder *decoder;
	struct pt_config config;
	int status;

	(void)state;
	assert_contains(printed, "decode.instructions  1250001\n");
	assert_non_null(file);
	pt_config_init(&config);
	config.begin = trace;
	config.end = trace + fread(trace, 1, sizeof(trace), file);
	fclose(file);
	assert_true(config.end - config.begin > 4 * 16384); /* several times the ring */
	decoder = pt_insn_alloc_decoder(&config);
	pt_image_set_callback(pt_insn_get_image(decoder), read_code, NULL);
	status = pt_insn_sync_forward(decoder);
	assert_int_equal(next_offset(decoder, &status), 0);
	for (unsigned ecx = PASSES; ecx; ecx--)
		for (size_t i = 0; i < sizeof(pass) / sizeof(pass[0]); i++)
			if (pass[i] != 20 || ecx % 4 == 0)
				assert_int_equal(next_offset(decoder, &status), pass[i]);
	assert_int_equal(next_offset(decoder, &status), -pte_eos);
	pt_insn_free_decoder(decoder);
}

static void a_marker_that_is_left_out_is_named_with_no_ring_declared(void **state)
{
	struct outcome outcome = shell("./emulator guest.pt no-int");

	(void)state;
	assert_contains(outcome.err, "silent-stall: output hit STOP");
	assert_contains(outcome.err, "ring: 16K, found in the tables from 0x3000");
	assert_int_equal(outcome.status, 1);
	outcome = shell("./emulator guest.pt no-stop 150000");
	assert_contains(outcome.err, "unread-overwritten: output has gone a whole lap");
	assert_int_equal(outcome.status, 1);
}

static void a_late_pmi_or_a_harmless_omission_draws_no_alarm(void **state)
{
	(void)state;
	shell_ok("./emulator guest.pt whole 150000 && ./emulator guest.pt no-stop 20");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libipt_rebuilds_the_guest_from_the_saved_trace),
		cmocka_unit_test(a_marker_that_is_left_out_is_named_with_no_ring_declared),
		cmocka_unit_test(a_late_pmi_or_a_harmless_omission_draws_no_alarm),
	};

	return cmocka_run_group_tests(tests, build, NULL);
}
