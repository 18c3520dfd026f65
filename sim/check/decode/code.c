#include "sim/check/decode/code.h"

#include <intel-pt.h>
#include <stdlib.h>

#include "sim/base/deque.h"
#include "sim/base/util.h"

#define CACHED_IMAGES 8
/* Sections that stay mapped, with their decoded blocks, between two decodes. */
#define CACHED_SECTION_BYTES (64 * MIB)

struct code_space {
	const struct code_space *parent;
	struct code_space *older; /* in the library */
	uint64_t start, length;
	int section; /* negative without a readable file */
};

struct code_library {
	struct pt_image_section_cache *sections;
	struct code_space *newest;
	struct {
		const struct code_space *space;
		struct pt_image *image;
	} cached[CACHED_IMAGES];
	unsigned next_evicted;
};

struct code_library *code_library_create(void)
{
	struct code_library *library = calloc(1, sizeof(*library));

	if (!library)
		return NULL;
	library->sections = pt_iscache_alloc(NULL);
	if (!library->sections) {
		free(library);
		return NULL;
	}
	pt_iscache_set_limit(library->sections, CACHED_SECTION_BYTES);
	return library;
}

void code_library_destroy(struct code_library *library)
{
	if (!library)
		return;
	for (size_t i = 0; i < CACHED_IMAGES; i++)
		pt_image_free(library->cached[i].image);
	while (library->newest) {
		struct code_space *space = library->newest;

		library->newest = space->older;
		free(space);
	}
	pt_iscache_free(library->sections);
	free(library);
}

const struct code_space *code_library_map(struct code_library *library,
					  const struct code_space *parent,
					  const struct code_mapping *mapping)
{
	struct code_space *space = malloc(sizeof(*space));

	if (!space)
		return NULL;
	*space =
		(struct code_space){ parent, library->newest, mapping->start, mapping->length, -1 };
	if (mapping->path)
		space->section =
			pt_iscache_add_file(library->sections, mapping->path, mapping->offset,
					    mapping->length, mapping->start);
	library->newest = space;
	return space;
}

/* Adds the sections oldest first, since a later one replaces what it overlaps. */
static bool add_sections(struct code_library *library, struct pt_image *image,
			 const struct code_space *space)
{
	struct deque sections = DEQUE_OF(int);
	bool added = true;

	for (; space && added; space = space->parent)
		added = space->section < 0 || deque_append(&sections, &space->section, 1);
	for (size_t i = sections.count; added && i-- > 0;)
		added = pt_image_add_cached(image, library->sections,
					    *(int *)deque_at(&sections, i), NULL) >= 0;
	deque_free(&sections);
	return added;
}

struct pt_image *code_library_image(struct code_library *library, const struct code_space *space)
{
	unsigned slot = library->next_evicted;
	struct pt_image *image;

	for (size_t i = 0; i < CACHED_IMAGES; i++)
		if (library->cached[i].image && library->cached[i].space == space)
			return library->cached[i].image;

	image = pt_image_alloc(NULL);
	if (!image || !add_sections(library, image, space)) {
		pt_image_free(image);
		return NULL;
	}
	pt_image_free(library->cached[slot].image);
	library->cached[slot].space = space;
	library->cached[slot].image = image;
	library->next_evicted = (slot + 1) % CACHED_IMAGES;
	return image;
}

enum code_source code_source(const struct code_space *space, uint64_t ip)
{
	for (; space; space = space->parent)
		if (ip - space->start < space->length)
			return space->section < 0 ? CODE_ANONYMOUS : CODE_IN_FILE;
	return CODE_UNMAPPED;
}
