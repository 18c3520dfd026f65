#include "sim/tools/client/kept_code.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "sim/base/output.h"

struct code_copy {
	struct code_copy *next;
	struct output output;
	char path[];
};

/* With the contents in the name, a new recording never changes the code of an earlier one. */
static int name_copy(const struct kept_code *kept, const char *source, char *path,
		     struct error *error)
{
	FILE *file = fopen(source, "re");
	unsigned char block[4096];
	unsigned long checksum = 0;

	if (!file)
		return error_set(error, -EIO, "cannot read %s: %s", source, strerror(errno));
	while (!feof(file) && !ferror(file))
		checksum = crc32_z(checksum, block, fread(block, 1, sizeof(block), file));
	fclose(file);
	if (snprintf(path, PATH_MAX, "%s.code-%08lx", kept->recording, checksum) >= PATH_MAX)
		return error_set(error, -ENAMETOOLONG, "the recording's path is too long");
	return 0;
}

const char *kept_code_name(void *context, const struct code_mapping *mapping, struct error *error)
{
	struct kept_code *kept = context;
	struct code_copy *copy;
	char path[PATH_MAX];

	if (name_copy(kept, mapping->path, path, error))
		return NULL;
	for (copy = kept->copies; copy; copy = copy->next)
		if (!strcmp(copy->path, path))
			return copy->path;
	copy = calloc(1, sizeof(*copy) + strlen(path) + 1);
	if (!copy) {
		error_format(error, "out of memory");
		return NULL;
	}
	memcpy(copy->path, path, strlen(path) + 1);
	copy->next = kept->copies;
	kept->copies = copy;
	if (output_open(&copy->output, copy->path, error) ||
	    output_append_file(&copy->output, mapping->path, error))
		return NULL;
	return copy->path;
}

int kept_code_commit(struct kept_code *kept, struct error *error)
{
	int err = 0;

	for (struct code_copy *copy = kept->copies; copy && !err; copy = copy->next)
		err = output_commit(&copy->output, error);
	return err;
}

void kept_code_free(struct kept_code *kept)
{
	while (kept->copies) {
		struct code_copy *copy = kept->copies;

		kept->copies = copy->next;
		output_discard(&copy->output);
		free(copy);
	}
}
