/* The files that the command sees. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/base/util.h"
#include "sim/shims/qemu/system/init/init.h"

/* The root to be, and the host's root with nothing mounted over it. */
#define NEW_ROOT  "/new"
#define HOST_ROOT "/host"

/* The host is taken not to change its files meanwhile. */
#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,access=any,msize=262144,cache=loose"

static const char *const KERNEL_FOLDERS[] = { "/proc", "/sys", "/dev" };

static void make_folders(const char *path)
{
	char part[PATH_MAX];

	for (size_t length = 0; path[length];) {
		length += 1 + strcspn(path + length + 1, "/");
		snprintf(part, sizeof(part), "%.*s", (int)length, path);
		mkdir(part, 0755);
	}
}

static void mount_new(const char *type, const char *option, const char *source, const char *place,
		      unsigned long flags, const char *options)
{
	make_folders(place);
	if (!mount(source, place, type, flags, options))
		return;
	if (errno == ENODEV)
		refuse(STATUS_FAILED,
		       "the kernel lacks %s, built in or as a module beside the image", option);
	refuse(STATUS_FAILED, "the guest cannot mount %s on %s: %s; that needs %s", type, place,
	       strerror(errno), option);
}

void mount_kernel_files(void)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "fd/0", "/dev/stdin" },
		{ "fd/1", "/dev/stdout" },
		{ "fd/2", "/dev/stderr" },
	};

	mount_new("proc", "CONFIG_PROC_FS", "proc", "/proc", 0, NULL);
	mount_new("sysfs", "CONFIG_SYSFS", "sysfs", "/sys", 0, NULL);
	mount_new("devtmpfs", "CONFIG_DEVTMPFS", "devtmpfs", "/dev", 0, NULL);
	mount_new("devpts", "CONFIG_UNIX98_PTYS", "devpts", "/dev/pts", 0, NULL);
	mount_new("tmpfs", "CONFIG_TMPFS", "tmpfs", "/dev/shm", 0, NULL);
	/* These two are there if the kernel has them. */
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
	for (size_t i = 0; i < COUNT_OF(links); i++)
		must(symlink(links[i][0], links[i][1]), "fill /dev");
}

int try_module(const char *path)
{
	int file = must(open(path, O_RDONLY), "open a module");
	int cause = syscall(SYS_finit_module, file, "", 0) ? errno : 0;

	close(file);
	return cause;
}

void load_module(const char *path, const char *name)
{
	int cause = try_module(path);

	if (!cause)
		return;
	refuse(STATUS_FAILED, "cannot load %s: %s", name,
	       cause == ENOEXEC	 ? "it was built for another kernel"
	       : cause == ENOSYS ? "the kernel lacks CONFIG_MODULES"
	       : cause == ENOENT ? "it needs a symbol that the kernel lacks"
				 : strerror(cause));
}

static void mount_share(const char *share, const char *place, unsigned long flags)
{
	mount_new("9p", "CONFIG_9P_FS, CONFIG_NET_9P_VIRTIO and CONFIG_VIRTIO_PCI", share, place,
		  flags | MS_NOATIME, SHARE_OPTIONS);
}

static const char *below(const char *root, const char *path, char joined[PATH_MAX])
{
	if (snprintf(joined, PATH_MAX, "%s%s", root, path) >= PATH_MAX)
		refuse(STATUS_FAILED, "the path of %.200s is too long for the guest", path);
	return joined;
}

static void show(const char *source, const char *path)
{
	char place[PATH_MAX];
	struct stat status;

	must(stat(source, &status), "see the host's files");
	below(NEW_ROOT, path, place);
	if (S_ISDIR(status.st_mode))
		mkdir(place, 0755);
	else
		mknod(place, S_IFREG | 0644, 0);
	if (mount(source, place, NULL, MS_BIND | MS_REC, NULL))
		refuse(STATUS_FAILED, "the guest cannot mount %s: %s", path, strerror(errno));
}

int enter_host_files(const struct job *job)
{
	const char *folder = *job->folder;
	bool folder_is_root = !strcmp(folder, "/");
	char path[PATH_MAX];
	int input = -1;

	mount_share(SHARE_ROOT, HOST_ROOT, MS_RDONLY);
	if (folder_is_root)
		mount_share(SHARE_FOLDER, NEW_ROOT, 0);
	else
		show(HOST_ROOT, "");
	for (size_t i = 0; i < COUNT_OF(KERNEL_FOLDERS); i++)
		show(KERNEL_FOLDERS[i], KERNEL_FOLDERS[i]);
	mount_new("tmpfs", "CONFIG_TMPFS", "tmpfs", NEW_ROOT "/tmp", 0, NULL);
	for (char **shown = job->shown; *shown; shown++)
		show(below(HOST_ROOT, *shown, path), *shown);
	if (!folder_is_root)
		mount_share(SHARE_FOLDER, below(NEW_ROOT, folder, path), 0);
	for (char **module = job->modules; *module; module++)
		load_module(below(HOST_ROOT, *module, path), *module);
	if (*job->input)
		input = must(open(below(HOST_ROOT, *job->input, path), O_RDONLY | O_CLOEXEC),
			     "open the standard input");
	must(chdir(NEW_ROOT) || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".") ? -1 : 0,
	     "change its root");
	must(chdir(folder), "enter the current folder");
	return input;
}
