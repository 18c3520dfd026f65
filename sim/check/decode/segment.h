/* One stretch of trace that starts at a PSB, decoded and held against the retire log. */
#ifndef SIM_CHECK_DECODE_SEGMENT_H
#define SIM_CHECK_DECODE_SEGMENT_H

#include "sim/check/decode/decoder.h"
#include "sim/check/decode/retire_log.h"

struct segment {
	uint8_t *bytes;
	size_t size;
	/* The PSB that starts it, then the marks inside it. */
	const struct mark *marks;
	size_t mark_count;
	/* The bytes must describe the groups up to @required, and none from @limit on. */
	uint64_t required, limit;
	const struct retire_log *log;
};

/* An instruction of the log. */
struct place {
	uint64_t group;
	unsigned index;
};

/* NULL past the segment's limit. */
static inline const struct logged_group *segment_group(const struct segment *segment,
						       struct place place)
{
	return place.group < segment->limit ? retire_log_at(segment->log, place.group) : NULL;
}

/* Both return 0, -ENOMEM, or -EBADMSG with the cause. The first adds to the instructions and gaps
 * of @stats. */
int segment_check_flow(const struct segment *segment, struct decode_stats *stats,
		       struct error *error);
int segment_check_packets(const struct segment *segment, struct error *error);

#endif
