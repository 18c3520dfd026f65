/* Serves libipt the code of a segment, as it ran. */
#ifndef SIM_CHECK_DECODE_CODE_H
#define SIM_CHECK_DECODE_CODE_H

#include "sim/check/decode/segment.h"

struct pt_block_decoder;

/* The caller sets @may_use_files, and zeroes the rest. */
struct code_reader {
	bool may_use_files, used_files;
	bool lacking; /* libipt has asked for an instruction that x86 does not have */
	const struct segment *segment;
	struct section *section; /* in use */

	/* Of the present block */
	struct place next;  /* what libipt should read next */
	unsigned jumped;    /* instructions that it was led around, and so has not counted */
	uint64_t last_jump; /* the address of the jump that did so, if that was read last */
};

void code_attach(struct code_reader *reader, struct pt_block_decoder *libipt,
		 const struct segment *segment);
/* Call it before each block, with the place at which that should start. */
void code_begin_block(struct code_reader *reader, struct pt_block_decoder *libipt,
		      struct place start);

#endif
