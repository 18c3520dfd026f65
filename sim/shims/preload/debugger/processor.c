/*
 * Makes the processor the simulated one. Not every host can trap CPUID and RDTSC, so
 * in a debugger's executable they are replaced by UD2, and answered by a handler for SIGILL. The
 * program keeps its own idea of what that signal does.
 */
#include <cpuid.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ucontext.h>
#include <unistd.h>

#include "sim/shims/preload/debugger/link.h"

#define SITE_BYTES 2
/* It follows a byte of 0x0f. */
#define OPCODE_UD2 0x0b

static struct site {
	uint8_t *code;
	bool is_cpuid;
} sites[CALL_DATA_BYTES / sizeof(uint64_t)];
static size_t site_count;
static struct sigaction programs_action;

static void answer_cpuid(greg_t *registers)
{
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX };
	uint32_t leaf = (uint32_t)registers[REG_RAX], subleaf = (uint32_t)registers[REG_RCX];
	uint32_t words[COUNT_OF(order)];

	__cpuid_count(leaf, subleaf, words[0], words[1], words[2], words[3]);
	simulate_cpuid(leaf, subleaf, words);
	for (size_t i = 0; i < COUNT_OF(order); i++)
		registers[order[i]] = words[i];
}

static void answer_rdtsc(greg_t *registers)
{
	uint64_t counter = (uint64_t)tell_simulator(CALL_TSC, 0, 0);

	registers[REG_RAX] = (uint32_t)counter;
	registers[REG_RDX] = (uint32_t)(counter >> 32);
}

INTERPOSE(int, sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction before = programs_action, adjusted;

	if (!site_count)
		return NEXT(sigaction)(number, action, old);
	if (action) {
		adjusted = *action;
		sigdelset(&adjusted.sa_mask, SIGILL);
	}
	if (number != SIGILL)
		return NEXT(sigaction)(number, action ? &adjusted : NULL, old);
	if (action)
		programs_action = *action;
	if (old)
		*old = before;
	return 0;
}

INTERPOSE(sighandler_t, signal, int number, sighandler_t handler)
{
	sighandler_t before = programs_action.sa_handler;

	if (!site_count || number != SIGILL)
		return NEXT(signal)(number, handler);
	programs_action = (struct sigaction){ .sa_handler = handler };
	return before;
}

static const sigset_t *sparing_sigill(int how, const sigset_t *set, sigset_t *copy)
{
	if (!site_count || !set || how == SIG_UNBLOCK)
		return set;
	*copy = *set;
	sigdelset(copy, SIGILL);
	return copy;
}

INTERPOSE(int, sigprocmask, int how, const sigset_t *set, sigset_t *old)
{
	sigset_t copy;

	return NEXT(sigprocmask)(how, sparing_sigill(how, set, &copy), old);
}

INTERPOSE(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old)
{
	sigset_t copy;

	return NEXT(pthread_sigmask)(how, sparing_sigill(how, set, &copy), old);
}

static void pass_on(siginfo_t *info, void *context)
{
	struct sigaction action = programs_action;

	if (action.sa_handler == SIG_IGN && info->si_code <= 0)
		return;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		NEXT(sigaction)(SIGILL, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		raise(SIGILL);
		return;
	}
	if ((unsigned)action.sa_flags & SA_RESETHAND)
		programs_action.sa_handler = SIG_DFL;
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(SIGILL, info, context);
	else
		action.sa_handler(SIGILL);
}

static void on_sigill(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	int saved = errno;

	(void)number;
	for (size_t i = 0; info->si_code > 0 && i < site_count; i++) {
		if ((greg_t)sites[i].code == registers[REG_RIP]) {
			(sites[i].is_cpuid ? answer_cpuid : answer_rdtsc)(registers);
			registers[REG_RIP] += SITE_BYTES;
			errno = saved;
			return;
		}
	}
	pass_on(info, context);
}

static void replace(uint8_t *code)
{
	void *page = (void *)((uintptr_t)(code + 1) & -PAGE_BYTES);

	if (mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC))
		return;
	sites[site_count++] = (struct site){ code, code[1] == OPCODE_CPUID };
	code[1] = OPCODE_UD2;
	mprotect(page, PAGE_BYTES, PROT_READ | PROT_EXEC);
}

static int take_first_base(struct dl_phdr_info *object, size_t size, void *base)
{
	(void)size;
	*(uintptr_t *)base = object->dlpi_addr;
	return 1;
}

void processor_take_over(void)
{
	struct sigaction action = { .sa_sigaction = on_sigill,
				    .sa_flags = SA_SIGINFO | SA_NODEFER };
	uintptr_t base = 0;
	struct call call;
	ssize_t length = readlink("/proc/self/exe", (char *)call.data, sizeof(call.data));

	if (length <= 0 || call_simulator(&call, CALL_SITES, (size_t)length) || !call.size)
		return;
	dl_iterate_phdr(take_first_base, &base);
	NEXT(sigaction)(SIGILL, &action, &programs_action);
	sigaddset(&action.sa_mask, SIGILL);
	NEXT(sigprocmask)(SIG_UNBLOCK, &action.sa_mask, NULL);
	for (size_t i = 0; i < call.size / sizeof(call.data[0]); i++)
		replace((uint8_t *)(base + call.data[i]));
}
