/*
 * The groups that retired while a ring was tracing them, kept until their bytes are decoded.
 * Code repeats, so each distinct group is stored once and the log holds four bytes for each.
 */
#ifndef SIM_CHECK_DECODE_RETIRE_LOG_H
#define SIM_CHECK_DECODE_RETIRE_LOG_H

#include "sim/base/deque.h"
#include "sim/base/map.h"
#include "sim/hw/device.h"

struct code_space;

struct logged_group {
	uint64_t ip;
	const struct code_space *space;
	uint32_t lengths;
	uint8_t count, flow; /* a conditional branch has its first outcome */
	uint8_t *code;	     /* as it ran, if it is in no mapping and the host could supply it */
};

struct retire_log {
	struct deque distinct; /* struct logged_group */
	struct map by_hash;    /* to an index of distinct, plus one */
	struct deque order;    /* uint32_t indices of distinct */
	uint64_t dropped;      /* groups ahead of the first that is kept */
};

void retire_log_init(struct retire_log *log);
void retire_log_free(struct retire_log *log);
/* The result holds until the next call, and is NULL when memory runs out. */
const struct logged_group *retire_log_add(struct retire_log *log, const struct device *device,
					  const struct retire_group *group,
					  const struct code_space *space);
/* Forgets the groups ahead of number @first. */
void retire_log_keep_from(struct retire_log *log, uint64_t first);

static inline uint64_t retire_log_end(const struct retire_log *log)
{
	return log->dropped + log->order.count;
}

static inline const struct logged_group *retire_log_at(const struct retire_log *log,
						       uint64_t number)
{
	return deque_at(&log->distinct, *(uint32_t *)deque_at(&log->order, number - log->dropped));
}

#endif
