#include "sim/check/decode/decoder.h"

#include <errno.h>
#include <stdlib.h>

#include "sim/base/util.h"
#include "sim/check/decode/pebs_blocks.h"
#include "sim/check/decode/segment.h"
#include "sim/hw/msr.h"

/* Groups that retired one after the other, and were all logged. */
struct logged_run {
	uint64_t first; /* as the device counts them */
	uint64_t logged_before;
};

struct decoder {
	struct checker *checker;
	void (*on_error)(void *context, const char *text);
	void *context;
	bool has_flow, has_ptwrite;

	struct retire_log log;
	struct deque runs; /* struct logged_run, since the last enable and the last mark */
	uint64_t last_group;
	struct deque marks;  /* struct mark; while synced, the first is the segment's PSB */
	struct deque stream; /* delivered bytes from @position on */
	uint64_t position;
	bool synced, lost_bytes, given_up;
	struct decode_stats stats;     /* of logged groups */
	uint64_t unlogged[GAP_CAUSES]; /* instructions that were traced and not logged */
};

struct decoder *decoder_create(struct checker *checker,
			       void (*on_error)(void *context, const char *text), void *context)
{
	struct decoder *decoder = malloc(sizeof(*decoder));

	if (!decoder)
		return NULL;
	*decoder = (struct decoder){
		.checker = checker,
		.on_error = on_error,
		.context = context,
		.has_flow = true,
		.runs = DEQUE_OF(struct logged_run),
		.marks = DEQUE_OF(struct mark),
		.stream = DEQUE_OF(uint8_t),
	};
	retire_log_init(&decoder->log);
	return decoder;
}

static void free_contents(struct decoder *decoder)
{
	retire_log_free(&decoder->log);
	retire_log_init(&decoder->log);
	deque_free(&decoder->runs);
	deque_free(&decoder->marks);
	deque_free(&decoder->stream);
}

void decoder_destroy(struct decoder *decoder)
{
	if (decoder)
		free_contents(decoder);
	free(decoder);
}

static void need(struct decoder *decoder, bool allocated)
{
	if (!allocated)
		checker_out_of_memory(decoder->checker);
}

void decoder_enabled(struct decoder *decoder, uint64_t rtit_ctl)
{
	decoder->has_flow &= (rtit_ctl & (CTL_BRANCH_EN | CTL_DIS_TNT)) == CTL_BRANCH_EN;
	decoder->has_ptwrite = rtit_ctl & CTL_PTW_EN;
	deque_drop(&decoder->runs, decoder->runs.count);
}

void decoder_retired(struct decoder *decoder, const struct device *device,
		     const struct retire_group *group, struct section *section)
{
	struct logged_run run = { device->groups, retire_log_end(&decoder->log) };
	struct retire_group traced = *group;

	if (!decoder->has_flow || decoder->given_up) {
		decoder->unlogged[decoder->given_up ? GAP_GIVEN_UP : GAP_NO_PACKET] += group->count;
		return;
	}
	if (run.first != decoder->last_group + 1 || !decoder->runs.count)
		need(decoder, deque_append(&decoder->runs, &run, 1));
	decoder->last_group = run.first;
	if ((group->flow == FLOW_PTWRITE4 || group->flow == FLOW_PTWRITE8) && !decoder->has_ptwrite)
		traced.flow = FLOW_NONE;
	need(decoder, retire_log_add(&decoder->log, device, &traced, section));
}

void decoder_interrupted(struct decoder *decoder)
{
	retire_log_interrupt(&decoder->log);
}

uint64_t decoder_logged_by(struct decoder *decoder, uint64_t groups)
{
	struct deque *runs = &decoder->runs;
	uint64_t end = retire_log_end(&decoder->log);
	const struct logged_run *run;

	while (runs->count > 1 && ((struct logged_run *)deque_at(runs, 1))->first <= groups)
		deque_drop(runs, 1);
	if (!runs->count)
		return end;
	run = deque_at(runs, 0);
	if (groups < run->first)
		return run->logged_before;
	return min_u64(run->logged_before + groups - run->first + 1,
		       runs->count > 1 ? run[1].logged_before : end);
}

void decoder_mark(struct decoder *decoder, const struct mark *mark)
{
	need(decoder, decoder->given_up || deque_append(&decoder->marks, mark, 1));
}

void decoder_flushed(struct decoder *decoder, uint64_t position)
{
	decoder_interrupted(decoder);
	decoder_mark(decoder, &(struct mark){ .kind = MARK_FLUSH,
					      .position = position,
					      .retired = retire_log_end(&decoder->log) });
}

static const struct mark *mark_at(const struct decoder *decoder, size_t index)
{
	return deque_at(&decoder->marks, index);
}

static uint64_t delivered_end(const struct decoder *decoder)
{
	return decoder->position + decoder->stream.count;
}

/* The first mark that ends the present segment, or that has not been delivered. */
static size_t find_segment_end(const struct decoder *decoder)
{
	size_t end = decoder->synced;

	while (end < decoder->marks.count) {
		const struct mark *mark = mark_at(decoder, end);

		if (mark->kind == MARK_PSB || mark->kind == MARK_GAP ||
		    mark->position > delivered_end(decoder))
			break;
		end++;
	}
	return end;
}

static int check_segment(const struct decoder *decoder, struct segment segment,
			 struct decode_stats *stats, struct error *error)
{
	uint8_t *blanked;
	int err = pebs_blocks_blank(&segment, &blanked, &stats->pebs_records, error);

	if (err)
		return err;
	if (blanked)
		segment.bytes = blanked;
	err = decoder->has_flow ? segment_check_flow(&segment, stats, error)
				: segment_check_packets(&segment, error);
	free(blanked);
	return err;
}

/* Decodes the bytes before @end, whose marks are those before index @end_mark. */
static void decode(struct decoder *decoder, size_t end_mark, uint64_t end,
		   struct decode_stats *stats)
{
	const struct mark *next =
		end_mark < decoder->marks.count ? mark_at(decoder, end_mark) : NULL;
	struct segment segment = {
		.size = end - decoder->position,
		.mark_count = end_mark,
		.limit = retire_log_end(&decoder->log),
		.log = &decoder->log,
	};
	struct error error;
	int err = 0;

	for (size_t i = 0; i < end_mark; i++)
		if (mark_at(decoder, i)->kind == MARK_FLUSH)
			segment.required = mark_at(decoder, i)->retired;
	if (next && next->kind == MARK_PSB && next->position == end)
		segment.required = segment.limit = next->retired;

	if (decoder->synced && segment.size) {
		segment.bytes = deque_at(&decoder->stream, 0);
		segment.marks = mark_at(decoder, 0);
		err = check_segment(decoder, segment, stats, &error);
	} else if (!decoder->synced && !decoder->lost_bytes && segment.required) {
		err = error_set(
			&error, -EBADMSG,
			"the trace does not start with a PSB, so its start cannot be decoded (PSB-2)");
	}
	need(decoder, err != -ENOMEM);
	if (err == -EBADMSG) {
		stats->errors++;
		decoder->on_error(decoder->context, error.text);
	}
}

/* Forgets the bytes before @position, and the first @marks marks. */
static void move_on(struct decoder *decoder, uint64_t position, size_t marks)
{
	deque_drop(&decoder->stream, min_u64(position - decoder->position, decoder->stream.count));
	decoder->position = position;
	for (size_t i = 0; i < marks; i++)
		retire_log_keep_from(&decoder->log, mark_at(decoder, i)->retired);
	deque_drop(&decoder->marks, marks);
}

/* Whatever has left the log, and has no other fate, is in a gap of @cause. */
static void count_rest(struct decoder *decoder, uint64_t up_to, enum decode_gap cause)
{
	struct decode_stats *stats = &decoder->stats;
	uint64_t counted = stats->instructions + decode_gaps(stats);

	retire_log_keep_from(&decoder->log, up_to);
	stats->gaps[cause] += max_u64(decoder->log.dropped_instructions, counted) - counted;
}

static void stop_decoding(struct decoder *decoder)
{
	free_contents(decoder);
	decoder->synced = false;
	decoder->lost_bytes = decoder->given_up = true;
}

void decoder_give_up(struct decoder *decoder)
{
	if (!decoder)
		return;
	count_rest(decoder, retire_log_end(&decoder->log), GAP_GIVEN_UP);
	stop_decoding(decoder);
}

void decoder_delivered(struct decoder *decoder, const uint8_t *bytes, size_t count)
{
	need(decoder, decoder->given_up || deque_append(&decoder->stream, bytes, count));
	for (;;) {
		size_t end = find_segment_end(decoder);
		struct mark mark;

		if (end == decoder->marks.count ||
		    mark_at(decoder, end)->position > delivered_end(decoder))
			return;
		mark = *mark_at(decoder, end);
		decode(decoder, end, mark.position, &decoder->stats);
		decoder->synced = mark.kind == MARK_PSB;
		decoder->lost_bytes |= mark.kind == MARK_GAP;
		move_on(decoder, mark.position, end + !decoder->synced);
		if (decoder->synced)
			count_rest(decoder, mark.retired, GAP_NO_SYNC);
		if (checker_is_hurried(decoder->checker))
			decoder_give_up(decoder);
	}
}

void decoder_overwritten(struct decoder *decoder, uint64_t up_to)
{
	size_t passed = 0;

	if (decoder->stream.count)
		decode(decoder, find_segment_end(decoder), delivered_end(decoder), &decoder->stats);
	decoder->synced = false;
	decoder->lost_bytes = true;
	while (passed < decoder->marks.count && mark_at(decoder, passed)->position < up_to)
		passed++;
	move_on(decoder, up_to, passed);
}

void decoder_finish(struct decoder *decoder)
{
	if (!decoder)
		return;
	decode(decoder, find_segment_end(decoder), delivered_end(decoder), &decoder->stats);
	stop_decoding(decoder);
}

void decoder_add_stats(struct decoder *decoder, struct decode_stats *total)
{
	if (!decoder)
		return;
	total->instructions += decoder->stats.instructions;
	total->errors += decoder->stats.errors;
	total->pebs_records += decoder->stats.pebs_records;
	for (int cause = 0; cause < GAP_CAUSES; cause++)
		total->gaps[cause] += decoder->stats.gaps[cause] + decoder->unlogged[cause];
	decode(decoder, find_segment_end(decoder), delivered_end(decoder), total);
}
