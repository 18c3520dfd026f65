/*
 * Code that is mapped from files, as libipt images. libipt caches the blocks that it decodes from
 * a file, and so decodes several times as fast. No verdict depends on what a file holds.
 */
#ifndef SIM_CHECK_DECODE_SECTIONS_H
#define SIM_CHECK_DECODE_SECTIONS_H

#include "sim/base/map.h"
#include "sim/workload/workload.h"

#define LOADED_SECTIONS 128

struct pt_image;
struct section;

/* All zero is empty. */
struct sections {
	struct map by_identity;
	struct section *loaded[LOADED_SECTIONS];
	uint64_t uses;
};

/* Processes that map one file alike share a section. NULL if there is no file, or no memory. */
struct section *sections_add(struct sections *sections, const struct code_mapping *mapping);
void sections_free(struct sections *sections);

/* NULL if the file has gone or changed. The image holds until the next call but one. */
struct pt_image *section_image(struct section *section);

#endif
