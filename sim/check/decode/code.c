#include "sim/check/decode/code.h"

#include <intel-pt.h>
#include <string.h>

#include "sim/check/decode/sections.h"

#define LONGEST_ENCODING 15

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

/*
 * Writes the instruction at *@index of @group, moves that on, and returns the length. Returns 0 if
 * x86 has no such instruction.
 *
 * Where the host supplied no code, the last instruction is an equivalent: one of the same length
 * and kind, with the same target if that is direct. That is all that a decoder reads from code.
 * Those before it decide nothing, and one jump stands for them all.
 */
static unsigned fetch(const struct logged_group *group, unsigned *index,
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

/* Catches up with a block that began in a file. Returns NULL if @ip is not on the retired path. */
static const struct logged_group *find_fetched(struct code_reader *reader, uint64_t ip)
{
	const struct logged_group *group;

	while ((group = segment_group(reader->segment, reader->next)) &&
	       instruction_ip(group, reader->next.index) != ip) {
		if (!reader->section || !makes_no_packet(group))
			return NULL;
		reader->next = (struct place){ reader->next.group + 1, 0 };
	}
	return group;
}

/*
 * Code is served as it ran, each time that it ran, so what became of it later does not matter.
 * Where libipt leaves the retired path it gets an indirect jump, which ends its block.
 */
static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t ip,
		     void *context)
{
	static const uint8_t indirect_jump[] = { 0xff, 0xe0 };
	struct code_reader *reader = context;
	const struct logged_group *group = find_fetched(reader, ip);
	unsigned first = reader->next.index, length;

	(void)asid;
	if (size < LONGEST_ENCODING)
		return -pte_nomap; /* libipt wants the rest of what it cannot decode */
	if (!group) {
		memcpy(buffer, indirect_jump, sizeof(indirect_jump));
		return sizeof(indirect_jump);
	}
	length = fetch(group, &reader->next.index, buffer);
	reader->jumped += reader->next.index - first - 1;
	reader->last_jump = reader->next.index > first + 1 ? ip : NEVER;
	reader->lacking = !length;
	if (reader->next.index == group->count)
		reader->next = (struct place){ reader->next.group + 1, 0 };
	return length ? (int)length : -pte_nomap;
}

void code_attach(struct code_reader *reader, struct pt_block_decoder *libipt,
		 const struct segment *segment)
{
	reader->segment = segment;
	pt_image_set_callback(pt_blk_get_image(libipt), read_code, reader);
}

void code_begin_block(struct code_reader *reader, struct pt_block_decoder *libipt,
		      struct place start)
{
	const struct logged_group *group = segment_group(reader->segment, start);
	struct section *section = group && reader->may_use_files ? group->section : NULL;
	struct pt_image *image;

	reader->next = start;
	reader->jumped = 0;
	reader->last_jump = NEVER;
	if (section == reader->section)
		return;
	reader->section = section;
	image = section ? section_image(section) : NULL;
	if (image)
		pt_image_set_callback(image, read_code, reader);
	reader->used_files |= image != NULL;
	pt_blk_set_image(libipt, image);
}
