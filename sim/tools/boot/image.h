/* A kernel image, and what lies beside it: its configuration, its modules and its types. */
#ifndef SIM_TOOLS_BOOT_IMAGE_H
#define SIM_TOOLS_BOOT_IMAGE_H

#include <limits.h>
#include <stddef.h>

#include "sim/base/error.h"

#define MAX_DRIVERS 12

struct kernel_image {
	char path[PATH_MAX];
	char release[65];
	/* The modules that the machine's devices need, in the order of their loading. */
	size_t driver_count;
	char drivers[MAX_DRIVERS][PATH_MAX];
	/* BTF that `make kernel` left, and a build tree's vmlinux. Each may be empty. */
	char types[PATH_MAX], elf[PATH_MAX];
};

/* @name is a version that `make boot` unpacked, a path, or NULL for the default. */
int kernel_image_find(struct kernel_image *image, const char *name, unsigned cpus,
		      struct error *error);

#endif
