/* The instructions of a logged group, as bytes for libipt. */
#ifndef SIM_CHECK_DECODE_CODE_H
#define SIM_CHECK_DECODE_CODE_H

#include "sim/check/decode/retire_log.h"

#define LONGEST_ENCODING 15

/*
 * Writes the instruction at *@index of @group, moves that on, and returns the length. Returns 0 if
 * x86 has no such instruction.
 *
 * Where the host supplied no code, the last instruction is an equivalent: one of the same length
 * and kind, with the same target if that is direct. That is all that a decoder reads from code.
 * Those before it decide nothing, and one jump stands for them all.
 */
unsigned code_fetch(const struct logged_group *group, unsigned *index,
		    uint8_t bytes[LONGEST_ENCODING]);

#endif
