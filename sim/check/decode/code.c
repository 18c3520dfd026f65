#include "sim/check/decode/code.h"

#include <string.h>

/* A segment override, which changes no instruction's kind. */
#define PADDING	  0x3e
#define JMP_SHORT 0xeb

struct encoding {
	uint8_t opcode_bytes, displacement_bytes;
	uint8_t opcode[4];
};

/* For each flow, the form with the longest reach, and then one that is shorter. */
static const struct encoding encodings[][2] = {
	[FLOW_NONE] = { { 1, 0, { 0x90 } } },
	[FLOW_NOT_TAKEN] = { { 2, 0, { 0x74, 0x01 } } }, /* its target is unknown, and not next */
	[FLOW_TAKEN] = { { 2, 4, { 0x0f, 0x84 } }, { 1, 1, { 0x74 } } },
	[FLOW_JUMP] = { { 1, 4, { 0xe9 } }, { 1, 1, { JMP_SHORT } } },
	[FLOW_CALL] = { { 1, 4, { 0xe8 } } },
	[FLOW_JUMP_INDIRECT] = { { 2, 0, { 0xff, 0xe0 } } },
	[FLOW_CALL_INDIRECT] = { { 2, 0, { 0xff, 0xd0 } } },
	[FLOW_RETURN] = { { 1, 0, { 0xc3 } } },
	[FLOW_FAR] = { { 1, 0, { 0xcf } } },
	[FLOW_PTWRITE4] = { { 4, 0, { 0xf3, 0x0f, 0xae, 0xe0 } } },
	[FLOW_PTWRITE8] = { { 4, 0, { 0xf3, 0x0f, 0xae, 0xe0 } } },
	[FLOW_MOV_CR3] = { { 3, 0, { 0x0f, 0x22, 0xd8 } } },
};

static bool encode(const struct encoding *form, int64_t displacement, unsigned length,
		   uint8_t *bytes)
{
	unsigned width = form->displacement_bytes, size = form->opcode_bytes + width;

	if (!size || size > length ||
	    (width && displacement != (width == 1 ? (int8_t)displacement : (int32_t)displacement)))
		return false;
	bytes += length - size;
	for (unsigned i = 0; i < form->opcode_bytes; i++)
		*bytes++ = form->opcode[i];
	for (unsigned i = 0; i < width; i++)
		*bytes++ = (uint8_t)((uint64_t)displacement >> 8 * i);
	return true;
}

unsigned code_fetch(const struct logged_group *group, unsigned *index,
		    uint8_t bytes[LONGEST_ENCODING])
{
	unsigned at = (*index)++, last = group->count - 1U, length = group->lengths >> 4 * at & 15;
	unsigned offset = retire_bytes(group->lengths, at);
	const struct encoding *forms = encodings[at < last ? FLOW_NONE : group->flow];
	int64_t displacement = (int64_t)(group->next_ip - group->ip - offset - length);

	if (group->code) {
		memcpy(bytes, group->code + offset, length);
		return length;
	}
	if (*index < last) {
		*index = last;
		bytes[0] = JMP_SHORT;
		bytes[1] = (uint8_t)(retire_bytes(group->lengths, last) - offset - 2);
		return 2;
	}
	memset(bytes, PADDING, LONGEST_ENCODING);
	return encode(&forms[0], displacement, length, bytes) ||
			       encode(&forms[1], displacement, length, bytes)
		       ? length
		       : 0;
}
