/* What makes trace: programs, fed bytes and the scheduler. */
#include <stdlib.h>

#include "sim/bindings/library/library.h"
#include "sim/workload/program.h"

static int open_program(const struct topasim *sim, const char *const *argv,
			struct workload **workload)
{
	char *path;
	int err = program_find(argv[0], NULL, &path, last_error());

	if (err)
		return err;
	err = program_open(
		&(struct program_options){
			.path = path,
			.argv = (char *const *)argv,
			.front_end = (enum front_end)sim->simulation->settings.program_front_end,
			.ptwrite = sim->simulation->profile->trace.ebx & PT_EBX_PTWRITE,
		},
		workload, last_error());
	free(path);
	return err;
}

int topasim_program(struct topasim *sim, const char *const *argv)
{
	int err = sim && argv && argv[0] ? admit_running(sim, FROM_MAIN) : refuse_null();
	struct workload *workload;

	if (err)
		return err;
	if (sim->has_workload)
		return refuse(-EBUSY, "a machine has one program, given before anything executes");
	err = open_program(sim, argv, &workload);
	if (err)
		return err;
	sim->has_workload = sim->has_program = true;
	err = os_attach_workload(sim->os, workload, last_error());
	sim->workload_broken = err;
	return err;
}

int64_t topasim_execute(struct topasim *sim, uint64_t instructions)
{
	int err = sim ? admit_running(sim, FROM_MAIN) : refuse_null();
	uint64_t left = instructions;

	if (err)
		return err;
	if (instructions > INT64_MAX && !sim->has_program)
		return refuse(-EINVAL, "the synthetic workload never ends, so it needs a count");
	if (sim->workload_broken)
		return refuse(-EBUSY, "the workload has failed, and cannot go on");
	sim->has_workload = true;
	checker_inspect_tables(sim->checker);
	err = os_execute_all(sim->os, &left, last_error());
	sim->workload_broken = err < 0;
	if (err < 0)
		return err;
	os_enter_kernel(sim->os);
	os_service(sim->os);
	err = outcome(sim);
	return err ? err : (int64_t)(instructions - left);
}

int topasim_feed(struct topasim *sim, unsigned cpu, const void *bytes, size_t count)
{
	int err = sim && bytes ? admit_cpu(sim, FROM_MAIN, cpu) : refuse_null();

	if (err)
		return err;
	if (sim->simulation->settings.source != SOURCE_RAW)
		return refuse(
			-EINVAL,
			"feeding needs source=raw, or the bytes would break up the encoder's packets");
	if (count > PTRDIFF_MAX || (uintptr_t)bytes + count < count)
		return refuse(-EINVAL, "no buffer holds %zu bytes; is the count a negative number?",
			      count);
	checker_inspect_tables(sim->checker);
	os_move_to(sim->os, &sim->machine->cpus[cpu]);
	os_feed(sim->os, bytes, count);
	os_settle(sim->os);
	return outcome(sim);
}

static int move_task(struct topasim *sim, void (*move)(struct os *os))
{
	int err = admit_running(sim, FROM_MAIN);

	if (err)
		return err;
	move(sim->os);
	os_service(sim->os);
	return outcome(sim);
}

int topasim_switch_out(struct topasim *sim)
{
	return sim ? move_task(sim, os_switch_out) : refuse_null();
}

int topasim_switch_in(struct topasim *sim)
{
	return sim ? move_task(sim, os_switch_in) : refuse_null();
}
