#include "sim/tools/cli/waves.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "sim/base/fst.h"

/* The FST writer maps files that grow with the design, and gets SIGBUS if they cannot. */
#define FST_SCRATCH_BYTES 262144

char *wave_name_for_cpu(const char *name, size_t cpu)
{
	const char *dot = strrchr(name, '.');
	size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - name) : strlen(name);
	char *result;

	if (!cpu)
		return strdup(name);
	return asprintf(&result, "%.*s.cpu%zu%s", (int)stem, name, cpu, name + stem) < 0 ? NULL
											 : result;
}

int wave_files_open(struct wave_files *waves, const char *name, size_t cpus, struct error *error)
{
	struct rlimit limit;
	int err;

	if (cpus > 1 && !strcmp(name, "-"))
		return error_set(error, -EINVAL,
				 "--wave writes a file for each CPU, so it needs a name");
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < FST_SCRATCH_BYTES)
		return error_set(error, -EFBIG, "cannot write %s: %s", name, host_failure(EFBIG));
	err = folder_create(&waves->folder, error);
	waves->paths = waves->scratch;
	while (!err && waves->count < cpus) {
		size_t cpu = waves->count++;

		waves->names[cpu] = wave_name_for_cpu(name, cpu);
		if (asprintf(&waves->scratch[cpu], "%s/%zu.fst", waves->folder.path, cpu) < 0)
			waves->scratch[cpu] = NULL;
		if (!waves->names[cpu] || !waves->scratch[cpu])
			return error_set(error, -ENOMEM, "out of memory");
		err = output_open(&waves->outputs[cpu], waves->names[cpu], error);
	}
	return err;
}

int wave_files_commit(struct wave_files *waves, struct error *error)
{
	int err = 0;

	for (size_t cpu = 0; !err && cpu < waves->count; cpu++) {
		err = output_append_file(&waves->outputs[cpu], waves->scratch[cpu], error);
		/* The FST writer does not report a write that failed. */
		if (!err && !fst_is_complete(waves->outputs[cpu].stream))
			err = error_set(error, -ENOSPC,
					"cannot write %s: the waveform was cut short in %s",
					waves->names[cpu], temporary_folder());
		if (!err)
			err = output_commit(&waves->outputs[cpu], error);
	}
	return err;
}

void wave_files_close(struct wave_files *waves)
{
	for (size_t cpu = 0; cpu < waves->count; cpu++) {
		output_discard(&waves->outputs[cpu]);
		free(waves->scratch[cpu]);
		free(waves->names[cpu]);
	}
	folder_remove(&waves->folder);
}
