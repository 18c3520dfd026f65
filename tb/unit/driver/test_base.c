/* The driver's stand-ins for a C library. */
#include <inttypes.h>
#include <stdio.h>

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
		assert_int_equal(divide64(dividend, divisor), dividend / divisor);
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

static void log_line_gives_a_number_of_any_length_even_in_its_last_column(void **state)
{
	static struct mock mock;
	char format[161] = { 0 }, expected[200];

	(void)state;
	mock_init(&mock, &mock_skylake);
	memset(format, 'x', 159);
	format[159] = '%';
	for (unsigned shift = 0; shift < 64; shift++) {
		uint64_t value = UINT64_C(0xfedcba9876543210) >> shift;

		host_log_hex(&mock.host, format, value);
		snprintf(expected, sizeof(expected), "%.159s0x%" PRIx64, format, value);
		assert_string_equal(mock.log, expected);
	}
}

static void texts_are_measured_and_compared_as_the_c_library_does(void **state)
{
	static const char *const texts[] = { "", "a", "b", "ab", "aa", "ba", "abc", "abd" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		assert_int_equal(text_length(texts[i]), strlen(texts[i]));
		for (size_t j = 0; j < COUNT_OF(texts); j++)
			assert_int_equal(text_equal(texts[i], texts[j]), i == j);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(division_for_32_bit_machines_agrees_with_the_compilers),
		cmocka_unit_test(log_line_holds_whole_numbers_and_is_cut_to_length),
		cmocka_unit_test(log_line_gives_a_number_of_any_length_even_in_its_last_column),
		cmocka_unit_test(texts_are_measured_and_compared_as_the_c_library_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
