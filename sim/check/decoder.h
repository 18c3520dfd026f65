/*
 * Has libipt decode one ring's delivered bytes, and compares the result with what retired.
 * The stream is cut at each PSB and each gap, so that nothing is kept for longer than its
 * bytes stay unread.
 */
#ifndef SIM_CHECK_DECODER_H
#define SIM_CHECK_DECODER_H

#include "sim/check/code.h"

struct decoder;

enum mark_kind {
	MARK_PSB,
	MARK_OVF,
	MARK_FLUSH, /* the bytes so far describe every group so far */
	MARK_GAP,   /* output halted, maybe inside a packet */
};

/* Ties a place in the byte stream to a place in the retired flow. */
struct mark {
	enum mark_kind kind;
	uint64_t position;
	uint64_t retired; /* groups logged by then; unused for a gap */
};

struct decode_figures {
	uint64_t instructions, errors, pebs_records;
};

/* @on_error is told of each mismatch. Returns NULL when memory runs out. */
struct decoder *decoder_create(struct code_library *code,
			       void (*on_error)(void *context, const char *text), void *context);
void decoder_destroy(struct decoder *decoder);

/* Without branch packets or TNT there is no flow to follow, and only packets are checked. */
void decoder_configure(struct decoder *decoder, uint64_t rtit_ctl);
void decoder_retired(struct decoder *decoder, const struct retire_group *group,
		     const struct code_space *space);
/* The count of logged groups, cut to the probe port's width, and back. */
uint32_t decoder_tag(const struct decoder *decoder);
uint64_t decoder_expand_tag(const struct decoder *decoder, uint32_t tag);

/* Marks come in the order of their positions. */
void decoder_mark(struct decoder *decoder, const struct mark *mark);
void decoder_flushed(struct decoder *decoder, uint64_t position);

/* Each byte of the stream is either delivered or overwritten, in order. */
void decoder_delivered(struct decoder *decoder, const uint8_t *bytes, size_t count);
void decoder_overwritten(struct decoder *decoder, uint64_t up_to);

/* Includes the bytes behind the last PSB, which are decoded afresh each time. */
struct decode_figures decoder_figures(struct decoder *decoder);

#endif
