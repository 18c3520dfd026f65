/* The code that each address space held at each moment, as libipt images. */
#ifndef SIM_CHECK_DECODE_CODE_H
#define SIM_CHECK_DECODE_CODE_H

#include "sim/workload/workload.h"

struct code_library;
struct code_space;
struct pt_image;

/* Returns NULL when memory runs out. */
struct code_library *code_library_create(void);
void code_library_destroy(struct code_library *library);

/* A new space: @parent, which may be NULL, with @mapping laid over it. NULL without memory. */
const struct code_space *code_library_map(struct code_library *library,
					  const struct code_space *parent,
					  const struct code_mapping *mapping);
/* The image holds until the next call. NULL without memory. */
struct pt_image *code_library_image(struct code_library *library, const struct code_space *space);

enum code_source {
	CODE_UNMAPPED,
	CODE_ANONYMOUS, /* its mapping has no file to decode from, as with a JIT */
	CODE_IN_FILE,
};

enum code_source code_source(const struct code_space *space, uint64_t ip);

#endif
