/* Steps that make trace: fed bytes, programs, and the scheduler. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/tools/scenario/step.h"
#include "sim/workload/program.h"

#define MAX_FEED	 (64 * GIB)
#define MAX_INSTRUCTIONS (1024 * GIB)
#define TO_THE_END	 UINT64_MAX
#define FEED_BLOCK_WORDS 4096

static int load_feed_file(struct loader *loader, struct step *step, const char *name)
{
	struct stat status;
	int err = take_path(loader, name, step);
	const char *path = step->path;

	if (err)
		return err;
	if (stat(path, &status) || access(path, R_OK))
		return load_error(loader, "cannot read %s: %s", path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return load_error(loader, "cannot feed %s: it is not a regular file", path);
	if ((uint64_t)status.st_size > MAX_FEED)
		return load_error(loader, "cannot feed %s: it is larger than %s", path,
				  size_text(MAX_FEED).text);
	return 0;
}

int load_feed(struct loader *loader, struct step *step)
{
	const char *name = take_option(loader, "file");
	int err = name ? load_feed_file(loader, step, name)
		       : take_number(loader, step, "the size", (struct range){ 0, MAX_FEED },
				     &step->value);

	if (!err && loader->scenario->settings.source != SOURCE_RAW)
		return load_error(
			loader,
			"'feed' needs 'set source=raw', or its bytes would break up the encoder's packets");
	return err;
}

static int feed_file(struct run *run, const char *path)
{
	uint64_t block[FEED_BLOCK_WORDS];
	FILE *file = fopen(path, "re");
	size_t count;
	int err = 0;

	while (file && !os_machine(run->os)->sim.halted &&
	       (count = fread(block, 1, sizeof(block), file)))
		os_feed(run->os, (uint8_t *)block, count);
	if (!file || ferror(file))
		err = error_set(run->error, -EIO, "cannot read %s: %s", path, strerror(errno));
	if (file)
		fclose(file);
	return err;
}

static void feed_random(struct run *run, uint64_t size)
{
	uint64_t block[FEED_BLOCK_WORDS];

	for (size_t count; size && !os_machine(run->os)->sim.halted; size -= count) {
		count = min_u64(size, sizeof(block));
		for (size_t i = 0; 8 * i < count; i++)
			block[i] = random_next(&run->feed);
		os_feed(run->os, (uint8_t *)block, count);
	}
}

int run_feed(struct run *run, const struct step *step)
{
	int err = step->path ? feed_file(run, step->path) : 0;

	feed_random(run, step->value);
	os_settle(run->os);
	return err;
}

int load_program(struct loader *loader, struct step *step)
{
	char *path;
	int err;

	if (!loader->arg_count)
		return usage_error(loader, step);
	if (loader->has_workload || loader->depth)
		return load_error(
			loader,
			"a scenario has one 'program', outside loops and before the first 'execute'");
	loader->has_workload = loader->has_program = true;
	err = program_find(loader->args[0], loader->scenario->folder, &path, loader->error);
	if (err)
		return err;
	step->path = keep(loader, path);
	step->argv = keep(loader, calloc(loader->arg_count + 1, sizeof(*step->argv)));
	if (!step->path || !step->argv)
		return -ENOMEM;
	for (char **arg = step->argv; loader->arg_count; arg++)
		if (!(*arg = keep(loader, strdup(take_word(loader)))))
			return -ENOMEM;
	return 0;
}

int run_program(struct run *run, const struct step *step)
{
	const struct settings *settings = &run->scenario->settings;
	struct program_options options = {
		.path = step->path,
		.argv = step->argv,
		.cwd = run->scenario->folder,
		.front_end = (enum front_end)settings->program_front_end,
		.quiet = true,
		.ptwrite = settings_profile(settings)->trace.ebx & PT_EBX_PTWRITE,
		.notice = run->options->notice,
		.context = run->options->context,
	};
	struct workload *workload;
	int err = program_open(&options, &workload, run->error);

	return err ? err : os_attach_workload(run->os, workload, run->error);
}

int load_execute(struct loader *loader, struct step *step)
{
	loader->has_workload = true;
	step->value = TO_THE_END;
	if (loader->arg_count)
		return take_number(loader, step, "the count", (struct range){ 0, MAX_INSTRUCTIONS },
				   &step->value);
	return loader->has_program
		       ? 0
		       : load_error(
				 loader,
				 "the synthetic workload never ends: give 'execute' a count, or name a 'program' first");
}

int run_execute(struct run *run, const struct step *step)
{
	uint64_t left = step->value;
	int progress = os_execute_all(run->os, &left, run->error);

	if (progress < 0)
		return progress;
	os_enter_kernel(run->os);
	if (progress == OS_ENDED && step->value != TO_THE_END)
		return run_fail(run, step,
				"the program ended after %" PRIu64 " of the %" PRIu64
				" instructions",
				step->value - left, step->value);
	return 0;
}

int run_switch_out(struct run *run, const struct step *step)
{
	(void)step;
	os_switch_out(run->os);
	return 0;
}

int run_switch_in(struct run *run, const struct step *step)
{
	(void)step;
	os_switch_in(run->os);
	return 0;
}
