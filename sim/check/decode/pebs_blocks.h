/* libipt does not know the packets of a PEBS record, so they are checked here and hidden. */
#ifndef SIM_CHECK_DECODE_PEBS_BLOCKS_H
#define SIM_CHECK_DECODE_PEBS_BLOCKS_H

#include "sim/check/decode/segment.h"

/*
 * Sets @blanked to a copy of the segment's bytes with PAD in place of each BBP, BIP and BEP and
 * of a BEP's FUP, or to NULL if there can be none. The caller frees it. Adds the whole records
 * to @records. Returns 0, -ENOMEM, or -EBADMSG for a block that breaks PEBS-20.
 */
int pebs_blocks_blank(const struct segment *segment, uint8_t **blanked, uint64_t *records,
		      struct error *error);

#endif
