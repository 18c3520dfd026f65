/* Under `topasim exec`: the guest's system calls, CPUID and RDTSC reach the simulator. */
#include <errno.h>
#include <string.h>

#include "sim/shims/qemu/user/added/hooks.h"
#include "sim/shims/qemu/user/plugin.h"
#include "sim/shims/syscalls/syscalls.h"
#include "sim/workload/program/image.h"

#define SHORT_STRETCH 512

static bool is_intercepting(void)
{
	return process.queue->interception.library[0];
}

struct queue *link_queue(void)
{
	return process.queue;
}

void link_exchange(struct call *call)
{
	producer_call(&thread.producer, call);
	if (process.queue->lockstep != call->lockstep)
		process.queue->lockstep = call->lockstep;
}

long link_system_call(const struct system_call *call)
{
	return topasim_emulate_system_call(call->number, call->arguments);
}

/* For the preloaded library. */
static long carry(uint64_t address)
{
	struct call call;

	if (!guest_read(&call, address, sizeof(call)))
		return -EFAULT;
	link_exchange(&call);
	memcpy((void *)address, &call, call_bytes(&call));
	return 0;
}

int64_t calls_make(const struct system_call *call)
{
	long result;

	if (!is_intercepting())
		return link_system_call(call);
	result = call->number == CALL_SYSTEM_CALL ? carry(call->arguments[0])
						  : syscalls_intercept(call);
	if (result == NOT_INTERCEPTED)
		result = link_system_call(call);
	/* Whatever the thread has waited for may have enabled an event on it. */
	thread.allowance = 0;
	/* A parent that learns of a child's stop or death may look at its trace next. */
	if ((call->number == SYS_wait4 && result > 0) || (call->number == SYS_waitid && !result))
		tell_simulator(CALL_WAITED, (uint64_t)result, 0);
	return result;
}

/* So may one that is signalled: a child that was killed has not waited to be caught up with. */
void calls_enter_handler(uint64_t ip)
{
	if (is_intercepting() && ip == process.handlers[SIGCHLD])
		tell_simulator(CALL_WAITED, 0, 0);
}

/*
 * The block that has just been entered retires only once the next one is known. A long stretch is
 * followed by a short one, as a PEBS counter starts anew before its interrupt shows.
 */
void calls_keep_in_step(unsigned instructions)
{
	if (thread.allowance <= 0) {
		long allowed = tell_simulator(CALL_SYNC, 0, 0);

		thread.allowance =
			thread.ran_far && allowed > SHORT_STRETCH ? SHORT_STRETCH : allowed;
		thread.ran_far = thread.allowance > SHORT_STRETCH;
	}
	thread.allowance -= instructions;
}

static void on_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t *registers)
{
	/* The C library asks for the caches' leaves hundreds of times. */
	if (leaf != 2 && leaf != 4 && leaf <= LAST_SIMULATED_LEAF)
		simulate_cpuid(leaf, subleaf, registers);
}

/*
 * Reading the simulated clock is slow, so it is kept for programs that may be consumers. As
 * perf_event_open() has no wrapper, those import syscall(), or are static.
 */
static bool may_be_consumer;

static void on_rdtsc(uint64_t *counter)
{
	if (may_be_consumer || syscalls_used_event())
		*counter = (uint64_t)tell_simulator(CALL_TSC, 0, 0);
}

void calls_start(void)
{
	struct elf_image image;

	if (!is_intercepting())
		return;
	elf_image_open(&image, process.executable);
	may_be_consumer =
		elf_image_imports(&image, "syscall") || !elf_image_mentions(&image, "libc.so");
	elf_image_close(&image);
	topasim_hooks.cpuid = on_cpuid;
	topasim_hooks.rdtsc = on_rdtsc;
}
