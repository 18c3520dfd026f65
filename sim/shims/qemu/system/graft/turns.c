/*
 * The thread that runs the vCPUs in turn. QEMU's own lets the host decide when a turn ends and when
 * idle time is skipped. Here only the guest does, so that a run repeats.
 */
#include "graft.h"

#include "accel/tcg/tcg-accel-ops-icount.h"
#include "accel/tcg/tcg-accel-ops.h"
#include "qemu/guest-random.h"
#include "qemu/main-loop.h"
#include "qemu/rcu.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"
#include "system/cpus.h"
#include "system/runstate.h"
#include "tcg/startup.h"

/* Short enough that a reader, woken on another vCPU, drains a small ring in time. */
#define SHARED_TURN_NS 4000

static bool turn_is_over, frozen;

void give_up_turn(void)
{
	turn_is_over = true;
}

void freeze_guest(void)
{
	frozen = true;
}

bool guest_is_frozen(void)
{
	return frozen;
}

/* The main thread would skip idle time whenever it happened to wake. */
WRAP(void, icount_start_warp_timer, void)
{
}

static bool may_run(CPUState *cpu)
{
	return !frozen && cpu_can_run(cpu);
}

/* Serves the other threads, and waits while they keep @cpu stopped. */
static void wait_until_runnable(CPUState *cpu)
{
	for (;;) {
		CPUState *each;

		CPU_FOREACH(each)
		{
			current_cpu = each;
			qemu_wait_io_event_common(each);
		}
		current_cpu = cpu;
		if (may_run(cpu))
			return;
		qemu_cond_wait_bql(cpu->halt_cond);
	}
}

static bool is_asleep(CPUState *cpu)
{
	return cpu->halted && !cpu_has_work(cpu);
}

/* Returns why QEMU left its loop. */
static int execute(CPUState *cpu, uint64_t instructions)
{
	int reason;

	qatomic_set_mb(&cpu->exit_request, false);
	bql_unlock();
	icount_prepare_for_run(cpu, (int64_t)instructions);
	reason = tcg_cpu_exec(cpu);
	icount_process_data(cpu);
	if (reason == EXCP_ATOMIC)
		cpu_exec_step_atomic(cpu);
	bql_lock();
	return reason;
}

static void take_turn(CPUState *cpu, uint64_t length)
{
	uint64_t now = guest_time(), end = now + length;
	struct place place;

	turn_is_over = false;
	bridge->begin_turn((unsigned)cpu->cpu_index, now);
	do {
		wait_until_runnable(cpu);
		if (execute(cpu, end - now) == EXCP_DEBUG)
			cpu_handle_guest_debug(cpu);
		icount_handle_deadline();
		now = guest_time();
	} while (now < end && !cpu->halted && !turn_is_over);
	place = place_of(cpu_env(cpu));
	bridge->end_turn(&place, cpu->halted, now);
}

static void do_nothing(void *context)
{
	(void)context;
}

/* Moves the clock to the next timer, but by no more than @most. */
static void skip_idle_time(uint64_t most)
{
	static QEMUTimer *limit;

	if (!limit)
		limit = timer_new_ns(QEMU_CLOCK_VIRTUAL, do_nothing, NULL);
	timer_mod(limit, (int64_t)(guest_time() + most));
	__real_icount_start_warp_timer();
	timer_del(limit);
	icount_handle_deadline();
	/* The main thread's chance. */
	bql_unlock();
	bql_lock();
}

static _Noreturn void run_rounds(void)
{
	for (uint64_t idle = 0;;) {
		uint64_t now, longest;
		bool all_asleep = true;
		CPUState *cpu;

		wait_until_runnable(first_cpu);
		now = guest_time();
		longest = bridge->pass_time(now, idle);
		CPU_FOREACH(cpu)
		{
			if (is_asleep(cpu))
				continue;
			all_asleep = false;
			take_turn(cpu,
				  CPU_NEXT(first_cpu) ? MIN(longest, SHARED_TURN_NS) : longest);
		}
		if (all_asleep)
			skip_idle_time(longest);
		idle = all_asleep ? guest_time() - now : 0;
	}
}

static void *run_thread(void *first)
{
	CPUState *cpu = first;

	rcu_register_thread();
	tcg_register_thread();
	bql_lock();
	qemu_thread_get_self(cpu->thread);
	qemu_guest_random_seed_thread_part2(cpu->random_seed);
	cpu->thread_id = qemu_get_thread_id();
	cpu->neg.can_do_io = true;
	cpu_thread_signal_created(cpu);
	run_rounds();
}

/* QEMU gives all later vCPUs the thread that it makes for the first. */
WRAP(void, qemu_thread_create, QemuThread *thread, const char *name, void *(*body)(void *),
     void *argument, int mode)
{
	bool runs_vcpus = first_cpu && thread == first_cpu->thread;

	__real_qemu_thread_create(thread, name, runs_vcpus ? run_thread : body, argument, mode);
}
