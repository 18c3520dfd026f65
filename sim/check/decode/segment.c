#include "sim/check/decode/segment.h"

#include <intel-pt.h>
#include <inttypes.h>
#include <string.h>

#include "sim/base/util.h"

/* Blocks that libipt may decode with no packet to go on; a `jmp .` would never end. */
#define LONGEST_GUESS 1000

struct comparison {
	const struct segment *segment;
	struct pt_block_decoder *libipt;
	struct error *error;
	const struct code_space *space;
	bool has_image;

	uint64_t group; /* the next instruction expected, as a group and an index into it */
	unsigned index;
	uint64_t fetching; /* the group that libipt last read code from */
	size_t next_mark;
	uint64_t matched;
	bool after_pip; /* with no instruction since */

	/*
	 * Behind its last packet libipt follows the code as far as it can, which may be further
	 * than the core went. A difference counts once a packet turns out to stand behind it.
	 */
	unsigned guessed_blocks;
	bool guess_reached_branch;
};

static struct pt_config config_for(const struct segment *segment)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = segment->bytes;
	config.end = segment->bytes + segment->size;
	return config;
}

static uint64_t stream_position(const struct comparison *c)
{
	uint64_t offset = 0;

	pt_blk_get_offset(c->libipt, &offset);
	return c->segment->marks[0].position + offset;
}

static const struct logged_group *expected_group(const struct comparison *c)
{
	return c->group < c->segment->limit ? retire_log_at(c->segment->log, c->group) : NULL;
}

static uint64_t instruction_ip(const struct logged_group *group, unsigned index)
{
	return group->ip + retire_bytes(group->lengths, index);
}

static void note_difference(struct comparison *c, const struct pt_block *block, uint64_t decoded)
{
	const struct logged_group *group = expected_group(c);

	c->guessed_blocks = 1;
	error_format(c->error,
		     "near byte %" PRIu64 " libipt decoded %#" PRIx64
		     " (in a block of %u from %#" PRIx64 ")",
		     stream_position(c), decoded, block->ninsn, block->ip);
	if (group)
		error_format(c->error, "%s, but %#" PRIx64 " retired", c->error->text,
			     instruction_ip(group, c->index));
	else
		error_format(c->error, "%s, but no more had retired", c->error->text);
}

/* The code between a block's two ends follows from the image, so the ends and count fix it. */
static void match_block(struct comparison *c, const struct pt_block *block)
{
	const struct logged_group *group = expected_group(c);
	unsigned left = block->ninsn;

	if (!group || instruction_ip(group, c->index) != block->ip) {
		note_difference(c, block, block->ip);
		return;
	}
	while (left) {
		unsigned run = group ? (unsigned)min_u64(left, group->count - c->index) : 0;

		if (!group ||
		    (run == left && instruction_ip(group, c->index + run - 1) != block->end_ip)) {
			note_difference(c, block, block->end_ip);
			/* With the log used up, what came before did retire. */
			c->matched += group ? 0 : block->ninsn - left;
			return;
		}
		left -= run;
		c->index += run;
		if (c->index == group->count) {
			c->group++;
			c->index = 0;
			group = expected_group(c);
		}
	}
	c->matched += block->ninsn;
}

static bool needs_packet(const struct pt_block *block)
{
	return block->iclass != ptic_other && block->iclass != ptic_jump &&
	       block->iclass != ptic_call && block->iclass != ptic_ptwrite &&
	       block->iclass != ptic_error;
}

static bool take_block(struct comparison *c, const struct pt_block *block)
{
	if (!block->ninsn)
		return true;
	c->after_pip = false;
	if (c->guess_reached_branch)
		return false;
	if (c->guessed_blocks)
		c->guessed_blocks++;
	else
		match_block(c, block);
	c->guess_reached_branch = c->guessed_blocks && needs_packet(block);
	return true;
}

static const struct mark *next_overflow(struct comparison *c)
{
	while (c->next_mark < c->segment->mark_count) {
		const struct mark *mark = &c->segment->marks[c->next_mark++];

		if (mark->kind == MARK_OVF)
			return mark;
	}
	return NULL;
}

/*
 * With page-table isolation a kernel leaves by MOV CR3, a few instructions and SYSRET or IRET: a
 * PIP, and then a TIP.PGD with no IP. libipt gives both to the MOV CR3, though one that ends
 * tracing sends no PIP (EV-16). The rest needs no packet, up to the far branch that has this one.
 */
static void pass_to_far_branch(struct comparison *c)
{
	for (uint64_t at = c->group; at < c->segment->limit; at++) {
		unsigned flow = retire_log_at(c->segment->log, at)->flow;

		if (flow == FLOW_FAR)
			c->group = at + 1;
		if (flow != FLOW_NONE && flow != FLOW_JUMP)
			return;
	}
}

static bool take_event(struct comparison *c, const struct pt_event *event)
{
	const struct mark *overflow;

	if (event->type == ptev_disabled && event->ip_suppressed && c->after_pip &&
	    !c->guessed_blocks && !c->index)
		pass_to_far_branch(c);
	if (!event->status_update && event->type != ptev_tick && event->type != ptev_cbr)
		c->after_pip = event->type == ptev_paging;
	if (event->type != ptev_overflow)
		return !c->guessed_blocks || event->status_update;
	overflow = next_overflow(c);
	if (!overflow || overflow->retired < c->group) {
		error_format(c->error,
			     "near byte %" PRIu64 " libipt found an overflow where there was none",
			     stream_position(c));
		return false;
	}
	c->group = overflow->retired;
	c->index = c->guessed_blocks = 0;
	c->guess_reached_branch = false;
	return true;
}

static int give_code(uint8_t *buffer, size_t size, const uint8_t *code, size_t available)
{
	size = min_u64(size, available);
	memcpy(buffer, code, size);
	return (int)size;
}

/*
 * Code that is in no file is served as it ran, so a later patch does not matter. Where libipt
 * leaves the retired path it gets an indirect jump, which ends its block with a difference.
 */
static int read_logged_code(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t ip,
			    void *context)
{
	static const uint8_t indirect_jump[] = { 0xff, 0xe0 };
	struct comparison *c = context;

	(void)asid;
	for (uint64_t at = c->fetching; at < min_u64(c->fetching + 2, c->segment->limit); at++) {
		const struct logged_group *group = retire_log_at(c->segment->log, at);
		uint64_t end = instruction_ip(group, group->count);

		if (ip < group->ip || ip >= end)
			continue;
		c->fetching = at;
		return group->code
			       ? give_code(buffer, size, group->code + (ip - group->ip), end - ip)
			       : -pte_nomap;
	}
	return expected_group(c) && expected_group(c)->code
		       ? give_code(buffer, size, indirect_jump, sizeof(indirect_jump))
		       : -pte_nomap;
}

static int use_expected_code(struct comparison *c)
{
	const struct logged_group *group = expected_group(c);
	struct pt_image *image;

	c->fetching = c->group;
	if (!group || (c->has_image && group->space == c->space))
		return 0;
	image = code_library_image(c->segment->code, group->space);
	c->space = group->space;
	c->has_image = true;
	if (!image)
		return -pte_nomem;
	pt_image_set_callback(image, read_logged_code, c);
	return pt_blk_set_image(c->libipt, image);
}

/* Returns libipt's closing status, or 0 after a difference. */
static int follow(struct comparison *c)
{
	int status = pt_blk_sync_set(c->libipt, 0);
	bool trace_used_up = false;

	while (status >= 0 && c->guessed_blocks < LONGEST_GUESS) {
		struct pt_block block = { 0 };
		struct pt_event event;

		trace_used_up = status & pts_eos;
		if (status & pts_event_pending) {
			status = pt_blk_event(c->libipt, &event, sizeof(event));
			if (status >= 0 && !take_event(c, &event))
				return 0;
			continue;
		}
		status = use_expected_code(c);
		if (status >= 0)
			status = pt_blk_next(c->libipt, &block, sizeof(block));
		if (!take_block(c, &block))
			return 0;
	}
	/* For a branch behind the last packet, libipt 2.0 gives pte_eos and 2.1 pte_bad_query. */
	return status >= 0 || (trace_used_up && status == -pte_bad_query) ? -pte_eos : status;
}

/* Whether code that neither a file nor the host supplies is next, which no decoder can follow. */
static bool meets_anonymous_code(const struct comparison *c)
{
	const struct logged_group *group = expected_group(c);

	return group && !group->code &&
	       (!group->space || code_source(group->space, group->ip) == CODE_ANONYMOUS);
}

static bool judge_ending(struct comparison *c, int status)
{
	const struct mark *overflow;
	bool ran_off_code = status == -pte_nomap || status == -pte_bad_insn;

	if (meets_anonymous_code(c))
		return true;
	if (!status)
		return false;
	if (status != -pte_eos && !(ran_off_code && (c->guessed_blocks || !expected_group(c)))) {
		error_format(c->error, "near byte %" PRIu64 " libipt failed: %s",
			     stream_position(c), pt_errstr(pt_errcode(status)));
		return false;
	}
	/* libipt reports an OVF only once it has seen what follows. */
	while ((overflow = next_overflow(c)))
		c->group = max_u64(c->group, overflow->retired);
	if (c->group >= c->segment->required)
		return true;
	if (!c->guessed_blocks)
		error_format(c->error,
			     "the trace up to byte %" PRIu64 " leaves out %#" PRIx64
			     " and what retired behind it, with no OVF or TRUNCATED to say so",
			     c->segment->marks[0].position + c->segment->size,
			     instruction_ip(expected_group(c), c->index));
	return false;
}

bool segment_check_flow(const struct segment *segment, uint64_t *matched, struct error *error)
{
	struct pt_config config = config_for(segment);
	struct comparison c = {
		.segment = segment,
		.libipt = pt_blk_alloc_decoder(&config),
		.error = error,
		.group = segment->marks[0].retired,
	};
	bool same;

	if (!c.libipt)
		return error_set(error, false, "libipt has run out of memory");
	same = judge_ending(&c, follow(&c));
	pt_blk_free_decoder(c.libipt);
	*matched += c.matched;
	return same;
}

bool segment_check_packets(const struct segment *segment, struct error *error)
{
	struct pt_config config = config_for(segment);
	struct pt_packet_decoder *libipt = pt_pkt_alloc_decoder(&config);
	struct pt_packet packet;
	uint64_t offset = 0;
	int status;

	if (!libipt)
		return error_set(error, false, "libipt has run out of memory");
	for (status = pt_pkt_sync_set(libipt, 0); status >= 0;)
		status = pt_pkt_next(libipt, &packet, sizeof(packet));
	pt_pkt_get_offset(libipt, &offset);
	pt_pkt_free_decoder(libipt);
	if (status == -pte_eos)
		return true;
	return error_set(error, false, "at byte %" PRIu64 " libipt failed: %s",
			 segment->marks[0].position + offset, pt_errstr(pt_errcode(status)));
}
