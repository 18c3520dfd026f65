/*
 * Writes to the trace 0x11223344 and 0x1122334455667788 from registers, then 0xa0a1a2a3 and
 * 0xb0b1b2b3b4b5b6b7 from memory, and then 0 to 9 in eight bytes each. It has no C library, and
 * dies of SIGILL on a processor without PTWRITE.
 */
#include "tb/programs/bare.h"

static volatile uint64_t words[] = { 0xffffffffa0a1a2a3, 0xb0b1b2b3b4b5b6b7 };

int run(const char *argument)
{
	(void)argument;
	__asm__ volatile("ptwrite %k0" : : "r"(0xffffffff11223344));
	__asm__ volatile("mov %0, %%r9; ptwrite %%r9" : : "r"(0x1122334455667788) : "r9");
	__asm__ volatile("ptwritel words(%%rip); ptwriteq -8(%0,%1,8)" : : "r"(words), "r"(2L));
	for (uint64_t i = 0; i < 10; i++)
		__asm__ volatile("ptwrite %0" : : "r"(i));
	return 0;
}

BARE_PROGRAM
