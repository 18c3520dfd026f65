/* The driver's stand-ins for a C library. */
#include "driver/lib/base.h"
#include "tb/unit/driver/mock.h"

static void division_for_32_bit_machines_agrees_with_the_compilers(void **state)
{
	struct random dice = random_stream(1, "division", 0);

	(void)state;
	for (unsigned i = 0; i < 64 * 64; i++) {
		uint64_t dividend = random_next(&dice) >> i / 64;
		uint64_t divisor = (random_next(&dice) | BIT64(63)) >> i % 64;

		assert_int_equal(divide64_by_shifts(dividend, divisor), dividend / divisor);
		assert_int_equal(divide64_by_shifts(divisor, divisor), 1);
	}
}

static void log_line_holds_whole_numbers_and_is_cut_to_length(void **state)
{
	static struct mock mock;
	char format[200] = { 0 };

	(void)state;
	mock_init(&mock, &mock_skylake);
	host_log_hex(&mock.host, "% % %", 0, 0x10, UINT64_MAX);
	assert_string_equal(mock.log, "0x0 0x10 0xffffffffffffffff");
	memset(format, 'x', sizeof(format) - 1);
	host_log_hex(&mock.host, format, 0);
	assert_int_equal(strlen(mock.log), 160);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(division_for_32_bit_machines_agrees_with_the_compilers),
		cmocka_unit_test(log_line_holds_whole_numbers_and_is_cut_to_length),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
