/* Compiled into qemu. The linker sends its own calls of three functions here. */
#include "qemu/osdep.h"

#include "cpu.h"

#pragma GCC visibility push(default)
#include "hooks.h"
#pragma GCC visibility pop

typedef int64_t system_call_fn(CPUX86State *cpu, int number, int64_t a1, int64_t a2, int64_t a3,
			       int64_t a4, int64_t a5, int64_t a6, int64_t a7, int64_t a8);
typedef void instruction_fn(CPUX86State *cpu);

system_call_fn __real_do_syscall, __wrap_do_syscall;
instruction_fn __real_helper_cpuid, __wrap_helper_cpuid, __real_helper_rdtsc, __wrap_helper_rdtsc;

struct topasim_hooks topasim_hooks;
static __thread CPUX86State *caller;

int64_t topasim_emulate_system_call(int64_t number, const uint64_t *arguments)
{
	return __real_do_syscall(caller, number, arguments[0], arguments[1], arguments[2],
				 arguments[3], arguments[4], arguments[5], 0, 0);
}

int64_t __wrap_do_syscall(CPUX86State *cpu, int number, int64_t a1, int64_t a2, int64_t a3,
			  int64_t a4, int64_t a5, int64_t a6, int64_t a7, int64_t a8)
{
	const uint64_t arguments[] = { a1, a2, a3, a4, a5, a6 };

	caller = cpu;
	return topasim_hooks.system_call ? topasim_hooks.system_call(number, arguments)
					 : topasim_emulate_system_call(number, arguments);
}

void __wrap_helper_cpuid(CPUX86State *cpu)
{
	static const int order[] = { R_EAX, R_EBX, R_ECX, R_EDX };
	uint32_t leaf = cpu->regs[R_EAX], subleaf = cpu->regs[R_ECX], words[ARRAY_SIZE(order)];

	__real_helper_cpuid(cpu);
	if (!topasim_hooks.cpuid)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		words[i] = cpu->regs[order[i]];
	topasim_hooks.cpuid(leaf, subleaf, words);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		cpu->regs[order[i]] = words[i];
}

/* RDTSCP comes here too, except in 7.2. */
void __wrap_helper_rdtsc(CPUX86State *cpu)
{
	uint64_t counter;

	__real_helper_rdtsc(cpu);
	if (!topasim_hooks.rdtsc)
		return;
	counter = cpu->regs[R_EDX] << 32 | cpu->regs[R_EAX];
	topasim_hooks.rdtsc(&counter);
	cpu->regs[R_EAX] = (uint32_t)counter;
	cpu->regs[R_EDX] = counter >> 32;
}
