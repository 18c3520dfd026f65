#include "sim/tools/boot/saved.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/locate.h"
#include "sim/base/util.h"
#include "sim/tools/boot/files.h"

#define MACHINES_KEPT 12
#define SUFFIX	      ".machine"

/* Follows the RAM. The files from FILE_DEVICES on follow it. */
struct contents {
	struct machine_key key;
	uint64_t sizes[LINK_FILES];
	struct machine_state state;
};

/* Keys */

static uint64_t stir(uint64_t lane, uint64_t word, uint64_t odd)
{
	lane = (lane ^ word) * odd;
	return lane ^ lane >> 29;
}

static void add_word(struct machine_key *key, uint64_t word)
{
	key->lanes[0] = stir(key->lanes[0] + 1, word, UINT64_C(0x9e3779b97f4a7c15));
	key->lanes[1] = stir(key->lanes[1], word << 32 | word >> 32, UINT64_C(0xd6e8feb86659fd93));
}

void key_add(struct machine_key *key, const void *bytes, size_t count)
{
	size_t whole = count - count % sizeof(uint64_t);
	uint64_t word;

	for (size_t at = 0; at < whole; at += sizeof(word)) {
		memcpy(&word, (const char *)bytes + at, sizeof(word));
		add_word(key, word);
	}
	word = 0;
	memcpy(&word, (const char *)bytes + whole, count - whole);
	add_word(key, word);
	add_word(key, count);
}

void key_add_text(struct machine_key *key, const char *text)
{
	key_add(key, text, strlen(text));
}

int key_add_file(struct machine_key *key, const char *path, struct error *error)
{
	FILE *file = fopen(path, "re");
	char part[16 * PAGE_BYTES];
	bool failed = !file;

	for (size_t count = 1; !failed && count; failed = ferror(file)) {
		count = fread(part, 1, sizeof(part), file);
		key_add(key, part, count);
	}
	if (failed)
		error_format(error, "cannot read %s: %s", path, strerror(errno));
	if (file)
		fclose(file);
	return failed ? -EIO : 0;
}

/* The cache */

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* A build folder has its own. */
static void find_cache(char folder[PATH_MAX])
{
	const char *chosen = variable("TOPASIM_CACHE"), *caches = variable("XDG_CACHE_HOME");
	const char *home = variable("HOME");

	if (chosen)
		snprintf(folder, PATH_MAX, "%s", chosen);
	else if (locate_companion("machines", folder) && !access(folder, W_OK))
		return;
	else if (caches)
		snprintf(folder, PATH_MAX, "%s/topasim", caches);
	else
		snprintf(folder, PATH_MAX, "%s/.cache/topasim", home ? home : "/nonexistent");
}

struct file_name {
	char text[48];
};

static struct file_name name_of(struct machine_key key)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "%016" PRIx64 "%016" PRIx64 SUFFIX, key.lanes[0],
		 key.lanes[1]);
	return name;
}

static bool read_rest(int fd, struct machine_key key, size_t at, const int files[LINK_FILES],
		      struct machine_state *state)
{
	struct contents contents;
	size_t end = at + sizeof(contents);

	if (!file_read_at(fd, &contents, sizeof(contents), at) ||
	    memcmp(&contents.key, &key, sizeof(key)) != 0)
		return false;
	at = end;
	for (int file = FILE_DEVICES; file < LINK_FILES; file++)
		end += contents.sizes[file];
	if (end != file_size(fd))
		return false;
	for (int file = FILE_DEVICES; file < LINK_FILES; at += contents.sizes[file++])
		if (!file_copy(fd, at, files[file], 0, contents.sizes[file]))
			return false;
	*state = contents.state;
	return true;
}

bool saved_machine_load(struct machine_key key, size_t ram_bytes, int files[LINK_FILES],
			struct machine_state *state)
{
	char folder[PATH_MAX], path[PATH_MAX + sizeof(struct file_name)];
	struct stat status;
	int fd;

	find_cache(folder);
	snprintf(path, sizeof(path), "%s/%s", folder, name_of(key).text);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	/* A machine runs with this user's rights, so another's is not to be trusted. */
	if (fstat(fd, &status) || status.st_uid != geteuid() ||
	    !read_rest(fd, key, ram_bytes, files, state)) {
		close(fd);
		unlink(path);
		return false;
	}
	futimens(fd, NULL);
	file_close(&files[FILE_RAM]);
	files[FILE_RAM] = fd;
	return true;
}

/* Returns whether it found too many, and removed the one that was used longest ago. */
static bool remove_oldest(const char *folder)
{
	DIR *listing = opendir(folder);
	char oldest[NAME_MAX + 1] = "";
	time_t oldest_time = 0;
	unsigned count = 0;
	struct stat status;
	bool removed;

	if (!listing)
		return false;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strlen(entry->d_name) != strlen(name_of((struct machine_key){ 0 }).text) ||
		    fnmatch("*" SUFFIX, entry->d_name, 0) ||
		    fstatat(dirfd(listing), entry->d_name, &status, 0))
			continue;
		if (!count++ || status.st_mtime < oldest_time) {
			oldest_time = status.st_mtime;
			snprintf(oldest, sizeof(oldest), "%s", entry->d_name);
		}
	}
	removed = count >= MACHINES_KEPT && !unlinkat(dirfd(listing), oldest, 0);
	closedir(listing);
	return removed;
}

static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	mkdir(path, 0700);
}

static bool write_machine(int fd, struct contents *contents, size_t ram_bytes,
			  const int files[LINK_FILES])
{
	size_t at = ram_bytes + sizeof(*contents);

	for (int file = FILE_DEVICES; file < LINK_FILES; at += contents->sizes[file++]) {
		contents->sizes[file] = file_size(files[file]);
		if (!file_copy(files[file], 0, fd, at, contents->sizes[file]))
			return false;
	}
	return file_copy(files[FILE_RAM], 0, fd, 0, ram_bytes) &&
	       file_write_at(fd, contents, sizeof(*contents), ram_bytes) && !fdatasync(fd);
}

/* The file gets its name only once it is whole. Another run may have stored the same meanwhile. */
int saved_machine_store(struct machine_key key, size_t ram_bytes, const int files[LINK_FILES],
			const struct machine_state *state, struct error *error)
{
	char folder[PATH_MAX], path[PATH_MAX + sizeof(struct file_name)], self[32];
	struct contents contents = { .key = key, .state = *state };
	int fd, err = 0;

	find_cache(folder);
	make_folders(folder);
	while (remove_oldest(folder))
		continue;
	fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	snprintf(path, sizeof(path), "%s/%s", folder, name_of(key).text);
	if (fd < 0 || !write_machine(fd, &contents, ram_bytes, files) ||
	    (linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) && errno != EEXIST))
		err = error_set(error, -EIO,
				"the booted machine cannot be kept in %s: %s; TOPASIM_CACHE names "
				"another folder",
				folder, strerror(errno));
	file_close(&fd);
	return err;
}
