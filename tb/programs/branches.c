/*
 * branches [N]: every kind of branch, for about N times 300,000 instructions. It has no C
 * library, prints nothing, and exits with 0.
 */
#include "tb/programs/bare.h"

#define ROUNDS 40
#define VALUES 40

static uint32_t state = 1;
static uint32_t values[VALUES], copies[VALUES];
static volatile uint32_t sink;

void cross_page(void);
void odd_branches(void);

__asm__(".pushsection .text\n"
	/* Its third instruction starts two bytes short of a page's end. */
	".balign 4096\n"
	".skip 4090, 0xcc\n"
	".type cross_page, @function\n"
	"cross_page:\n"
	"	xor %eax, %eax\n"
	"	inc %eax\n"
	"	movabs $0x1122334455667788, %rax\n"
	"	ret\n"
	".size cross_page, . - cross_page\n"

	".type odd_branches, @function\n"
	"odd_branches:\n"
	"	mov $5, %ecx\n"
	"1:	loop 1b\n" /* repeats its address, as a REP does, but retires each time */
	"	jrcxz 2f\n"
	"	ud2\n"
	"2:	call 3f\n" /* to the next instruction */
	"3:	pop %rax\n"
	"	call 4f\n"
	"	ud2\n"
	"4:	lea 5f(%rip), %rax\n"
	"	mov %rax, (%rsp)\n"
	"	ret\n"	    /* not to its caller */
	"5:	.rept 21\n" /* more than two full groups */
	"	nop\n"
	"	.endr\n"
	"	rep ret\n"
	".size odd_branches, . - odd_branches\n"
	".popsection");

static NOINLINE uint32_t next_random(void)
{
	state = state * 1664525 + 1013904223;
	return state >> 16;
}

static NOINLINE void sort_values(void)
{
	for (int i = 0; i < VALUES; i++) {
		uint32_t value = next_random();
		int at = i;

		for (; at && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

static NOINLINE void copy_strings(uint64_t bytes)
{
	void *from = values, *to = copies;
	uint64_t count = bytes;

	__asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
	from = values;
	to = copies;
	count = sizeof(values);
	__asm__ volatile("repe cmpsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory", "cc");
}

static uint32_t recurse(uint32_t depth);
static uint32_t (*volatile descend)(uint32_t) = recurse;

static NOINLINE uint32_t recurse(uint32_t depth)
{
	return depth ? descend(depth - 1) * 3 + 1 : 0;
}

static NOINLINE void dispatch(uint32_t choice)
{
	switch (choice % 6) {
	case 0:
		sink += 3;
		break;
	case 1:
		sink ^= choice;
		break;
	case 2:
		sink <<= 1;
		break;
	case 3:
		cross_page();
		break;
	case 4:
		odd_branches();
		break;
	default:
		sink = next_random();
	}
}

static NOINLINE void enter_kernel(void)
{
	system_call(__NR_getppid, 0, 0, 0, 0);
}

int run(const char *argument)
{
	uint64_t scale = !*argument;

	while (*argument)
		scale = scale * 10 + (uint64_t)(*argument++ - '0');
	for (uint64_t round = 0; round < scale * ROUNDS; round++) {
		sort_values();
		copy_strings(round % 16);
		sink = recurse(100);
		for (int i = 0; i < 100; i++)
			dispatch(next_random());
		enter_kernel();
	}
	return 0;
}

BARE_PROGRAM
