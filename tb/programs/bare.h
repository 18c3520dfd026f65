/* Start-up for programs with no C library, whose instructions are the same on every machine. */
#ifndef TB_PROGRAMS_BARE_H
#define TB_PROGRAMS_BARE_H

#include <asm/signal.h>
#include <asm/unistd.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

/* Returns the exit status. @argument is the first on the command line, or empty. */
int run(const char *argument);
void enter(char *const *stack);
void restore(void);

static inline long system_call(long number, long a, long b, long c, long d)
{
	register long fourth __asm__("r10") = d;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(fourth)
			 : "rcx", "r11", "memory");
	return number;
}

__asm__(".pushsection .text\n"
	".globl _start\n"
	".type _start, @function\n"
	"_start:\n"
	"	mov %rsp, %rdi\n"
	"	call enter\n"
	".size _start, . - _start\n"
	".type restore, @function\n"
	"restore:\n"
	"	mov $15, %eax\n" /* rt_sigreturn */
	"	syscall\n"
	".size restore, . - restore\n"
	".popsection");

/* The signal stays unblocked in its handler, which single-stepping needs of SIGTRAP. */
static inline void handle(int signal, uint64_t handler)
{
	const uint64_t action[] = { handler, SA_SIGINFO | SA_RESTORER | SA_NODEFER,
				    (uint64_t)restore, 0 };

	system_call(__NR_rt_sigaction, signal, (long)action, 0, sizeof(action[3]));
}

/* The stack holds argc, and then argv. */
#define BARE_PROGRAM                                                                  \
	void enter(char *const *stack)                                                \
	{                                                                             \
		system_call(__NR_exit_group, run(stack[2] ? stack[2] : ""), 0, 0, 0); \
	}

#endif
