#include "sim/check/decode/sections.h"

#include <fcntl.h>
#include <intel-pt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/util.h"
#include "sim/workload/code_file.h"

struct identity {
	uint64_t device, inode, size, modified;
	uint64_t start, length, offset;
};

struct section {
	struct sections *owner;
	struct identity identity;
	bool unusable;
	uint64_t last_use;
	struct pt_image_section_cache *cache; /* keeps the copy mapped, with its decoded blocks */
	struct pt_image *image;
	char path[];
};

static struct identity identify(const struct stat *status, uint64_t start, uint64_t length,
				uint64_t offset)
{
	uint64_t modified =
		(uint64_t)status->st_mtim.tv_sec << 30 | (uint64_t)status->st_mtim.tv_nsec;

	return (struct identity){ status->st_dev, status->st_ino, (uint64_t)status->st_size,
				  modified,	  start,	  length,
				  offset };
}

struct section *sections_add(struct sections *sections, const struct code_mapping *mapping)
{
	struct identity identity;
	struct section *section;
	struct stat status;
	uint64_t hash;

	if (!mapping->path || stat(mapping->path, &status))
		return NULL;
	identity = identify(&status, mapping->start, mapping->length, mapping->offset);
	hash = (identity.start * 0x2545f4914f6cdd1d + identity.modified) * 31 + identity.inode;
	/* Sections that share a hash take the following ones. */
	for (; (section = (struct section *)(uintptr_t)map_get(&sections->by_identity, hash));
	     hash++)
		if (!memcmp(&section->identity, &identity, sizeof(identity)))
			return section;
	section = calloc(1, sizeof(*section) + strlen(mapping->path) + 1);
	if (!section || !map_put(&sections->by_identity, hash, (uintptr_t)section)) {
		free(section);
		return NULL;
	}
	section->owner = sections;
	section->identity = identity;
	memcpy(section->path, mapping->path, strlen(mapping->path) + 1);
	return section;
}

static void unload(struct section *section)
{
	pt_image_free(section->image);
	pt_iscache_free(section->cache);
	section->image = NULL;
	section->cache = NULL;
}

void sections_free(struct sections *sections)
{
	for (size_t i = 0; i < sections->by_identity.capacity; i++) {
		struct section *section =
			(struct section *)(uintptr_t)sections->by_identity.slots[i].value;

		if (section)
			unload(section);
		free(section);
	}
	map_free(&sections->by_identity);
}

/* libipt maps what it reads, and a file that was then cut short would raise SIGBUS. */
static bool copy_file(const struct section *section, struct code_file *copy)
{
	const struct identity *then = &section->identity;
	int fd = open(section->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct identity now = { 0 };
	struct stat status;
	bool copied;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status))
		now = identify(&status, then->start, then->length, then->offset);
	copied = !memcmp(&now, then, sizeof(now)) && now.offset < now.size &&
		 code_file_copy(copy, fd, now.offset, min_u64(now.length, now.size - now.offset));
	close(fd);
	return copied;
}

static bool load(struct section *section)
{
	const struct identity *identity = &section->identity;
	struct code_file copy = { 0 };
	uint8_t byte;
	bool loaded;
	int id = -1;

	section->cache = pt_iscache_alloc(NULL);
	section->image = pt_image_alloc(NULL);
	if (section->cache && section->image && !pt_iscache_set_limit(section->cache, 1024 * GIB) &&
	    copy_file(section, &copy))
		id = pt_iscache_add_file(section->cache, copy.path, 0, identity->length,
					 identity->start);
	/* A read maps it, after which it needs no descriptor. */
	loaded = id >= 0 && pt_iscache_read(section->cache, &byte, 1, id, identity->start) == 1 &&
		 !pt_image_add_cached(section->image, section->cache, id, NULL);
	code_file_close(&copy);
	return loaded;
}

static struct section **least_recently_used(struct sections *sections)
{
	struct section **oldest = sections->loaded;

	for (struct section **slot = oldest; slot < sections->loaded + LOADED_SECTIONS && *oldest;
	     slot++)
		if (!*slot || (*slot)->last_use < (*oldest)->last_use)
			oldest = slot;
	return oldest;
}

struct pt_image *section_image(struct section *section)
{
	struct section **slot;

	if (section->unusable)
		return NULL;
	section->last_use = ++section->owner->uses;
	if (section->image)
		return section->image;
	section->unusable = !load(section);
	if (section->unusable) {
		unload(section);
		return NULL;
	}
	slot = least_recently_used(section->owner);
	if (*slot)
		unload(*slot);
	*slot = section;
	return section->image;
}
