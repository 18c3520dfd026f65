/*
 * Hides from the guest what differs between two runs on the same host files. Inodes are numbered
 * as they are first seen, a file that the guest changes bears the guest's time, and a file system
 * shows no exact free space. The calling user's files are root's, whom the guest runs as.
 */
#include "graft.h"

#include <sys/vfs.h>

#include "fsdev/qemu-fsdev.h"
#include "hw/9pfs/9p.h"
#include "qemu/timer.h"
#include "system/rtc.h"

#include "qemu/cutils.h"

/* Free space is shown in steps of this many blocks or inodes. */
#define COARSE_STEP (UINT64_C(1) << 20)

struct file {
	dev_t device;
	ino_t inode;
	ino_t number;
	struct timespec changed; /* zero if the guest has not changed it */
};

static FileOperations host;
static GHashTable *files;
static ino_t last_number;
static uid_t user;
static gid_t group;

static guint hash_file(gconstpointer key)
{
	return (guint)((const struct file *)key)->inode;
}

static gboolean is_same_file(gconstpointer a, gconstpointer b)
{
	const struct file *one = a, *other = b;

	return one->device == other->device && one->inode == other->inode;
}

static struct file *file_of(dev_t device, ino_t inode)
{
	struct file key = { .device = device, .inode = inode };
	struct file *file = g_hash_table_lookup(files, &key);

	if (!file) {
		key.number = ++last_number;
		file = g_memdup2(&key, sizeof(key));
		g_hash_table_add(files, file);
	}
	return file;
}

static struct timespec guest_date(void)
{
	struct tm date;

	qemu_get_timedate(&date, 0);
	return (struct timespec){ mktimegm(&date), (long)(guest_time() % NANOSECONDS_PER_SECOND) };
}

static int disguise(int result, struct stat *status)
{
	const struct file *file = result ? NULL : file_of(status->st_dev, status->st_ino);

	if (!file)
		return result;
	status->st_dev = 0;
	status->st_ino = file->number;
	status->st_uid = status->st_uid == user ? 0 : status->st_uid;
	status->st_gid = status->st_gid == group ? 0 : status->st_gid;
	if (file->changed.tv_sec) {
		status->st_mtim = status->st_ctim = file->changed;
		status->st_blocks = DIV_ROUND_UP(status->st_size, 512);
	}
	status->st_atim = status->st_mtim;
	return 0;
}

static int stat_path(FsContext *share, V9fsPath *path, struct stat *status)
{
	return disguise(host.lstat(share, path, status), status);
}

static int stat_open(FsContext *share, int kind, V9fsFidOpenState *open, struct stat *status)
{
	return disguise(host.fstat(share, kind, open, status), status);
}

static struct dirent *read_entry(FsContext *share, V9fsFidOpenState *open)
{
	struct dirent *entry = host.readdir(share, open);
	struct stat folder;

	if (entry && !host.fstat(share, P9_FID_DIR, open, &folder))
		entry->d_ino = file_of(folder.st_dev, entry->d_ino)->number;
	return entry;
}

static uint64_t coarsely(uint64_t amount)
{
	return amount < COARSE_STEP ? pow2floor(amount) : ROUND_DOWN(amount, COARSE_STEP);
}

static int stat_file_system(FsContext *share, V9fsPath *path, struct statfs *status)
{
	int result = host.statfs(share, path, status);

	if (!result) {
		status->f_bfree = status->f_bavail = coarsely(status->f_bavail);
		status->f_ffree = coarsely(status->f_ffree);
	}
	return result;
}

static struct file *file_at(FsContext *share, V9fsPath *path)
{
	struct stat status;

	return host.lstat(share, path, &status) ? NULL : file_of(status.st_dev, status.st_ino);
}

/* These two pass on @result, and do nothing if it is a failure. */

static int changed(int result, FsContext *share, V9fsPath *path)
{
	struct file *file = result < 0 ? NULL : file_at(share, path);

	if (file)
		file->changed = guest_date();
	return result;
}

/* The host may or may not reuse the inode of a file that was removed. */
static int created(int result, FsContext *share, V9fsPath *folder, const char *name)
{
	V9fsPath path = { 0 };
	struct stat status;

	if (result >= 0 && !host.name_to_path(share, folder, name, &path) &&
	    !host.lstat(share, &path, &status)) {
		g_hash_table_remove(
			files, &(struct file){ .device = status.st_dev, .inode = status.st_ino });
		file_of(status.st_dev, status.st_ino)->changed = guest_date();
	}
	v9fs_path_free(&path);
	return changed(result, share, folder);
}

static int create_file(FsContext *share, V9fsPath *folder, const char *name, int flags,
		       FsCred *owner, V9fsFidOpenState *open)
{
	return created(host.open2(share, folder, name, flags, owner, open), share, folder, name);
}

static int create_folder(FsContext *share, V9fsPath *folder, const char *name, FsCred *owner)
{
	return created(host.mkdir(share, folder, name, owner), share, folder, name);
}

static int create_node(FsContext *share, V9fsPath *folder, const char *name, FsCred *owner)
{
	return created(host.mknod(share, folder, name, owner), share, folder, name);
}

static int create_symlink(FsContext *share, const char *target, V9fsPath *folder, const char *name,
			  FsCred *owner)
{
	return created(host.symlink(share, target, folder, name, owner), share, folder, name);
}

static int add_link(FsContext *share, V9fsPath *path, V9fsPath *folder, const char *name)
{
	return changed(host.link(share, path, folder, name), share, folder);
}

static int remove_link(FsContext *share, V9fsPath *folder, const char *name, int flags)
{
	return changed(host.unlinkat(share, folder, name, flags), share, folder);
}

static int move_link(FsContext *share, V9fsPath *from, const char *old_name, V9fsPath *to,
		     const char *new_name)
{
	int result = host.renameat(share, from, old_name, to, new_name);

	return changed(changed(result, share, from), share, to);
}

/* 9p has no ftruncate(), so the file is opened anew, which its mode may forbid even its owner. */
static int set_size(FsContext *share, V9fsPath *path, off_t size)
{
	int result = host.truncate(share, path, size), cause = errno;
	struct stat status;

	if (result && cause == EACCES && !host.lstat(share, path, &status) &&
	    status.st_uid == user &&
	    !host.chmod(share, path, &(FsCred){ .fc_mode = status.st_mode | S_IWUSR })) {
		result = host.truncate(share, path, size);
		cause = errno;
		host.chmod(share, path, &(FsCred){ .fc_mode = status.st_mode });
	}
	errno = cause;
	return changed(result, share, path);
}

static int set_owner(FsContext *share, V9fsPath *path, FsCred *wanted)
{
	FsCred owner = *wanted;

	owner.fc_uid = owner.fc_uid ? owner.fc_uid : user;
	owner.fc_gid = owner.fc_gid ? owner.fc_gid : group;
	return host.chown(share, path, &owner);
}

static ssize_t write_file(FsContext *share, V9fsFidOpenState *open, const struct iovec *parts,
			  int count, off_t offset)
{
	ssize_t written = host.pwritev(share, open, parts, count, offset);
	struct stat status;

	if (written > 0 && !host.fstat(share, P9_FID_FILE, open, &status))
		file_of(status.st_dev, status.st_ino)->changed = guest_date();
	return written;
}

/* A time from the guest's own clock would lie years ahead on the host. */
static bool is_guest_date(struct timespec time)
{
	time_t now = guest_date().tv_sec;
	time_t uptime = (time_t)(guest_time() / NANOSECONDS_PER_SECOND);

	return time.tv_nsec != UTIME_OMIT && time.tv_nsec != UTIME_NOW &&
	       time.tv_sec >= now - uptime - 1 && time.tv_sec <= now + 1;
}

static int set_times(FsContext *share, V9fsPath *path, const struct timespec *wanted)
{
	struct timespec times[] = { wanted[0], wanted[1] }, modified = wanted[1];
	struct file *file;
	int result;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		if (is_guest_date(times[i]))
			times[i].tv_nsec = UTIME_NOW;
	result = host.utimensat(share, path, times);
	file = result || modified.tv_nsec == UTIME_OMIT ? NULL : file_at(share, path);
	if (file)
		file->changed = modified.tv_nsec == UTIME_NOW ? guest_date() : modified;
	return result;
}

/* A generation number is as arbitrary as an inode's. */
static int open_share(FsContext *share, Error **error)
{
	int result = host.init(share, error);

	share->exops.get_st_gen = NULL;
	return result;
}

static void __attribute__((constructor)) disguise_files(void)
{
	files = g_hash_table_new_full(hash_file, is_same_file, g_free, NULL);
	user = geteuid();
	group = getegid();
	host = local_ops;
	local_ops.init = open_share;
	local_ops.lstat = stat_path;
	local_ops.fstat = stat_open;
	local_ops.readdir = read_entry;
	local_ops.statfs = stat_file_system;
	local_ops.open2 = create_file;
	local_ops.mkdir = create_folder;
	local_ops.mknod = create_node;
	local_ops.symlink = create_symlink;
	local_ops.link = add_link;
	local_ops.unlinkat = remove_link;
	local_ops.renameat = move_link;
	local_ops.truncate = set_size;
	local_ops.chown = set_owner;
	local_ops.pwritev = write_file;
	local_ops.utimensat = set_times;
}
