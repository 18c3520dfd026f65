/* The guest's first files: init, and the modules that its devices need. */
#ifndef SIM_TOOLS_BOOT_INITRAMFS_H
#define SIM_TOOLS_BOOT_INITRAMFS_H

#include "sim/tools/boot/image.h"

/*
 * Writes the archive to @fd, an empty file. @init is an absolute path, and init has it in the guest
 * too, so that a decoder on the host finds its code.
 */
int initramfs_write(int fd, const char *init, const struct kernel_image *image,
		    struct error *error);

#endif
