#include "driver/lib/base.h"

#define LOG_LINE_MAX  160
#define HEX_WIDTH_MAX 18

uint64_t divide64_by_shifts(uint64_t dividend, uint64_t divisor)
{
	uint64_t quotient = 0;

	for (unsigned shift = 64; shift--;) {
		if (dividend >> shift >= divisor) {
			dividend -= divisor << shift;
			quotient |= BIT64(shift);
		}
	}
	return quotient;
}

uint64_t divide64(uint64_t dividend, uint64_t divisor)
{
	if (dividend <= UINTPTR_MAX && divisor <= UINTPTR_MAX)
		return (uintptr_t)dividend / (uintptr_t)divisor;
	return divide64_by_shifts(dividend, divisor);
}

size_t text_length(const char *text)
{
	const char *end = text;

	while (*end)
		end++;
	return (size_t)(end - text);
}

bool text_equal(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return *a == *b;
}

static char *put_hex(char *out, uint64_t value)
{
	unsigned digits = 1;

	while (digits < 16 && value >> 4 * digits)
		digits++;
	*out++ = '0';
	*out++ = 'x';
	while (digits--)
		*out++ = "0123456789abcdef"[value >> 4 * digits & 0xf];
	return out;
}

void host_log_values(struct host *host, const char *format, const uint64_t *values)
{
	char line[LOG_LINE_MAX + HEX_WIDTH_MAX];
	char *out = line;

	for (; *format && out < line + LOG_LINE_MAX; format++) {
		if (*format == '%')
			out = put_hex(out, *values++);
		else
			*out++ = *format;
	}
	*out = '\0';
	host->ops->log(host, line);
}
