/* A machine's life cycle, and the checks that every call starts and ends with. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/fst.h"
#include "sim/bindings/library/library.h"

struct error *last_error(void)
{
	static _Thread_local struct error error;

	return &error;
}

const char *topasim_error(void)
{
	return last_error()->text;
}

const char *topasim_version(void)
{
	return TOPASIM_VERSION;
}

int admit(const struct topasim *sim, unsigned callers)
{
	if (sim->caller & callers)
		return 0;
	if (!(callers & (sim->hosted ? FROM_HOST : FROM_ANYWHERE)))
		return refuse(-ENOTSUP, "this call needs a handle from %s",
			      sim->hosted ? "topasim_create()" : "topasim_create_device()");
	return refuse(-EBUSY, "this call cannot be made from inside %s",
		      sim->hosted		   ? "a callback"
		      : sim->caller == FROM_PMI	   ? "a PMI handler"
		      : sim->caller == FROM_READER ? "a reader"
						   : "a sink");
}

int outcome(const struct topasim *sim)
{
	const struct finding *failure = checker_halt_cause(sim->checker);

	return failure ? refuse(-ECANCELED, "%s: %s", rules[failure->rule].name, failure->text) : 0;
}

int admit_running(const struct topasim *sim, unsigned callers)
{
	int err = admit(sim, callers);

	return err ? err : outcome(sim);
}

int admit_cpu(const struct topasim *sim, unsigned callers, unsigned cpu)
{
	if (cpu >= sim->simulation->device_count)
		return refuse(-EINVAL, "there is no CPU %u: the last is CPU %u", cpu,
			      sim->simulation->device_count - 1);
	if (sim->caller == FROM_PMI && !sim->machine->cpus[cpu].in_pmi)
		return refuse(-EBUSY, "a PMI handler can act only on its own CPU, not on CPU %u",
			      cpu);
	return admit_running(sim, callers);
}

int topasim_create(const char *const *settings, struct topasim **sim)
{
	struct settings chosen = settings_default();
	struct topasim *created;
	int err;

	if (!sim)
		return refuse_null();
	for (; settings && *settings; settings++)
		if (settings_assign(&chosen, *settings, last_error()))
			return -EINVAL;
	created = calloc(1, sizeof(*created));
	if (!created)
		return refuse_no_memory();
	err = os_create(&chosen, &created->os, last_error());
	if (err) {
		free(created);
		return err;
	}
	created->machine = os_machine(created->os);
	created->simulation = &created->machine->sim;
	created->checker = os_checker(created->os);
	created->caller = FROM_MAIN;
	*sim = created;
	return 0;
}

static int close_waves(struct topasim *sim)
{
	int err = 0;

	for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!sim->waves[cpu])
			continue;
		if (!fst_is_complete(sim->waves[cpu]))
			err = refuse(-EIO, "CPU %u's waveform was cut short; is the disk full?",
				     cpu);
		fclose(sim->waves[cpu]);
	}
	return err;
}

int topasim_destroy(struct topasim *sim)
{
	int err = sim ? admit(sim, FROM_MAIN | FROM_HOST) : refuse_null();

	if (err)
		return err;
	rings_forget(sim);
	if (sim->hosted) {
		devices_destroy(sim);
	} else {
		os_end_run(sim->os);
		events_close(sim);
		os_destroy(sim->os);
	}
	map_free(&sim->allocations);
	err = close_waves(sim);
	free(sim);
	return err;
}

int topasim_cpus(const struct topasim *sim)
{
	return sim ? (int)sim->simulation->device_count : refuse_null();
}

/* The FST writer seeks, and keeps temporary files beside its output. */
static int check_wave_path(const struct topasim *sim, const char *path)
{
	struct stat status, taken;
	bool exists = !stat(path, &status);
	int fd;

	if (exists && !S_ISREG(status.st_mode))
		return refuse(-EINVAL, "cannot write waves to %s: it is not a regular file", path);
	for (unsigned cpu = 0; exists && cpu < MAX_CPUS; cpu++)
		if (sim->waves[cpu] && !fstat(fileno(sim->waves[cpu]), &taken) &&
		    taken.st_dev == status.st_dev && taken.st_ino == status.st_ino)
			return refuse(-EBUSY, "CPU %u is writing its waves to %s", cpu, path);
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0) {
		int cause = errno;

		return refuse(-cause, "cannot write %s: %s", path, strerror(cause));
	}
	close(fd);
	return 0;
}

int topasim_record_waves(struct topasim *sim, unsigned cpu, const char *path)
{
	int err = sim && path ? admit_cpu(sim, FROM_MAIN | FROM_HOST, cpu) : refuse_null();

	if (err)
		return err;
	if (sim->simulation->devices[cpu]->waves)
		return refuse(-EBUSY, "CPU %u is writing waves already", cpu);
	err = check_wave_path(sim, path);
	if (err || (err = device_record_waves(sim->simulation->devices[cpu], path, last_error())))
		return err;
	sim->waves[cpu] = fopen(path, "re");
	return 0;
}
