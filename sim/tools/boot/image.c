#include "sim/tools/boot/image.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/locate.h"
#include "sim/base/text.h"
#include "sim/base/util.h"
#include "sim/tools/boot/files.h"

#define DEFAULT_VERSION "6.12"

/* The x86 boot protocol's setup header. */
#define SECTOR_BYTES	   512
#define AT_SETUP_SECTORS   0x1f1
#define AT_PARAGRAPHS	   0x1f4
#define AT_SIGNATURE	   0x202
#define AT_VERSION_POINTER 0x20e
#define AT_LOAD_FLAGS	   0x236
#define LOADS_64_BIT	   1

static const char *const BUILT_IN[] = {
	"BLK_DEV_INITRD", "BINFMT_ELF",	 "DEVTMPFS",	  "PROC_FS",	    "SYSFS",
	"TMPFS",	  "SIGNALFD",	 "INOTIFY_USER",  "UNIX98_PTYS",    "PCI",
	"PRINTK",	  "PERF_EVENTS", "CPU_SUP_INTEL", "X86_LOCAL_APIC", "SERIAL_8250_CONSOLE",
};

/* One without an option is loaded wherever it is found. */
static const struct {
	const char *file, *option;
} DRIVERS[] = {
	{ "drivers/virtio/virtio", NULL },
	{ "drivers/virtio/virtio_ring", NULL },
	{ "drivers/virtio/virtio_pci_modern_dev", NULL },
	{ "drivers/virtio/virtio_pci_legacy_dev", NULL },
	{ "drivers/virtio/virtio_pci", "VIRTIO_PCI" },
	{ "fs/netfs/netfs", NULL },
	{ "fs/fscache/fscache", NULL },
	{ "net/9p/9pnet", "NET_9P" },
	{ "net/9p/9pnet_virtio", "NET_9P_VIRTIO" },
	{ "fs/9p/9p", "9P_FS" },
	{ "arch/x86/kernel/msr", NULL },
};

_Static_assert(COUNT_OF(DRIVERS) <= MAX_DRIVERS, "an image cannot list every driver");

#define exists(path, ...) (snprintf(path, PATH_MAX, __VA_ARGS__) < PATH_MAX && !access(path, F_OK))

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Lists what is unpacked, and stores the newest stock kernel's path if there is one. */
static void list_versions(const char *folder, char *list, size_t size, char newest[PATH_MAX])
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible, versionsort);
	char path[PATH_MAX];

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (exists(path, "%s/%s/vmlinuz", folder, name)) {
			text_append(list, size, "%s%s", *list ? ", " : "", name);
			if (*name >= '0' && *name <= '9')
				memcpy(newest, path, PATH_MAX);
		}
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

static int resolve(const char *name, char path[PATH_MAX], struct error *error)
{
	char folder[PATH_MAX], list[256] = "", newest[PATH_MAX] = "";

	if (name && strchr(name, '/'))
		return exists(path, "%s", name) ? 0
						: error_set(error, -ENOENT, "--kernel %s: %s", name,
							    strerror(errno));
	if (locate_companion("kernels", folder)) {
		if (exists(path, "%s/%s/vmlinuz", folder, name ? name : DEFAULT_VERSION))
			return 0;
		list_versions(folder, list, sizeof(list), newest);
	}
	if (exists(path, "%s", name ? name : newest))
		return 0;
	if (!name)
		return error_set(
			error, -ENOENT,
			"no kernel has been unpacked; run 'make boot', or give --kernel IMAGE");
	return error_set(error, -ENOENT,
			 "--kernel %.64s is neither a file nor an unpacked version (%s); "
			 "'make boot KERNEL=%.64s' fetches a version",
			 name, *list ? list : "there is none", name);
}

static int check_header(struct kernel_image *image, int fd, const char *name, struct error *error)
{
	uint8_t header[2 * SECTOR_BYTES] = { 0 };
	bool whole = file_read_at(fd, header, sizeof(header), 0);
	uint32_t paragraphs;
	uint16_t version_at;

	if (!whole && errno != ENODATA)
		return error_set(error, -EIO, "cannot read %s: %s", name, strerror(errno));
	if (!memcmp(header, "\177ELF", 4))
		return error_set(
			error, -ENOEXEC,
			"%s is an ELF file; give the bootable image, arch/x86/boot/bzImage", name);
	if (memcmp(header + AT_SIGNATURE, "HdrS", 4) != 0)
		return error_set(error, -ENOEXEC, "%s is not an x86 Linux image (a bzImage)", name);
	if (!(header[AT_LOAD_FLAGS] & LOADS_64_BIT))
		return error_set(error, -ENOEXEC, "%s is not a 64-bit kernel", name);
	memcpy(&paragraphs, header + AT_PARAGRAPHS, sizeof(paragraphs));
	if (file_size(fd) + 16 <=
	    (header[AT_SETUP_SECTORS] + 1U) * SECTOR_BYTES + 16 * (size_t)paragraphs)
		return error_set(error, -ENOEXEC, "%s is cut short: its header describes more",
				 name);
	memcpy(&version_at, header + AT_VERSION_POINTER, sizeof(version_at));
	if (!file_read_at(fd, image->release, sizeof(image->release) - 1,
			  version_at + SECTOR_BYTES))
		return error_set(error, -ENOEXEC, "%s does not name its release", name);
	image->release[strcspn(image->release, " /")] = '\0';
	return 0;
}

/* An image lies among its modules, in a /boot, or in a build tree's arch/x86/boot. */
static bool find_module(const char *folder, const char *release, const char *file,
			char path[PATH_MAX])
{
	static const char *const suffixes[] = { "", ".xz", ".zst", ".gz" };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		char name[NAME_MAX];

		snprintf(name, sizeof(name), "%s.ko%s", file, suffixes[i]);
		if (exists(path, "%s/kernel/%s", folder, name) ||
		    exists(path, "%s/../../../%s", folder, name) ||
		    exists(path, "%s/../lib/modules/%s/kernel/%s", folder, release, name) ||
		    exists(path, "%s/../usr/lib/modules/%s/kernel/%s", folder, release, name))
			return true;
	}
	return false;
}

static FILE *open_configuration(const char *folder, const char *release)
{
	char path[PATH_MAX];

	if (exists(path, "%s/config-%s", folder, release) ||
	    (exists(path, "%s/kernel", folder) && exists(path, "%s/config", folder)) ||
	    (exists(path, "%s/../../x86/boot", folder) &&
	     exists(path, "%s/../../../.config", folder)))
		return fopen(path, "re");
	return NULL;
}

/* Returns 'y', 'm' or 'n'. */
static char value_of(FILE *configuration, const char *option)
{
	char line[256], start[64];
	size_t length = (size_t)snprintf(start, sizeof(start), "CONFIG_%s=", option);

	rewind(configuration);
	while (fgets(line, sizeof(line), configuration))
		if (!strncmp(line, start, length))
			return line[length];
	return 'n';
}

static int check_options(const struct kernel_image *image, FILE *configuration, const char *folder,
			 unsigned cpus, struct error *error)
{
	char lacking[300] = "", path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++)
		if (value_of(configuration, BUILT_IN[i]) != 'y')
			text_append(lacking, sizeof(lacking), " CONFIG_%s=y", BUILT_IN[i]);
	if (cpus > 1 && value_of(configuration, "SMP") != 'y')
		text_append(lacking, sizeof(lacking), " CONFIG_SMP=y");
	for (size_t i = 0; i < COUNT_OF(DRIVERS); i++) {
		int value = DRIVERS[i].option ? value_of(configuration, DRIVERS[i].option) : 'y';

		if (value == 'n')
			text_append(lacking, sizeof(lacking), " CONFIG_%s", DRIVERS[i].option);
		if (value == 'm' && !find_module(folder, image->release, DRIVERS[i].file, path))
			return error_set(
				error, -ENOENT,
				"Linux %s has CONFIG_%s=m, and %s.ko is not beside the image "
				"or in its lib/modules",
				image->release, DRIVERS[i].option, DRIVERS[i].file);
	}
	return *lacking ? error_set(error, -EINVAL, "Linux %s was built without%s", image->release,
				    lacking)
			: 0;
}

static int look_around(struct kernel_image *image, unsigned cpus, struct error *error)
{
	char folder[PATH_MAX], elf[PATH_MAX];
	FILE *configuration;
	int err = 0;

	memcpy(folder, image->path, sizeof(folder));
	*strrchr(folder, '/') = '\0';
	configuration = open_configuration(folder, image->release);
	if (configuration) {
		err = check_options(image, configuration, folder, cpus, error);
		fclose(configuration);
	}
	for (size_t i = 0; i < COUNT_OF(DRIVERS); i++)
		image->driver_count += find_module(folder, image->release, DRIVERS[i].file,
						   image->drivers[image->driver_count]);
	if (!exists(image->types, "%s.btf", image->path))
		image->types[0] = '\0';
	if (!exists(elf, "%s/../../../vmlinux", folder) || !realpath(elf, image->elf))
		image->elf[0] = '\0';
	return err;
}

int kernel_image_find(struct kernel_image *image, const char *name, unsigned cpus,
		      struct error *error)
{
	char path[PATH_MAX];
	int err = resolve(name, path, error), fd;

	if (err)
		return err;
	memset(image, 0, sizeof(*image));
	fd = realpath(path, image->path) ? open(image->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
					 : -1;
	if (fd < 0)
		return error_set(error, -EIO, "cannot read %s: %s", path, strerror(errno));
	err = check_header(image, fd, path, error);
	close(fd);
	return err ? err : look_around(image, cpus, error);
}
