#include "sim/check/decode/retire_log.h"

#include <stdlib.h>
#include <string.h>

#include "sim/check/decode/code.h"

#define LONGEST_GROUP (15 * RETIRE_WIDTH)

void retire_log_init(struct retire_log *log)
{
	*log = (struct retire_log){
		.distinct = DEQUE_OF(struct logged_group),
		.order = DEQUE_OF(uint32_t),
	};
}

void retire_log_free(struct retire_log *log)
{
	for (size_t i = 0; i < log->distinct.count; i++)
		free(((struct logged_group *)deque_at(&log->distinct, i))->code);
	deque_free(&log->distinct);
	deque_free(&log->order);
	map_free(&log->by_hash);
}

static size_t read_code(const struct device *device, const struct logged_group *group,
			uint8_t *code)
{
	size_t size = retire_bytes(group->lengths, group->count);

	return device->host->peek(device, ADDRESS_LINEAR, group->ip, code, size) ? size : 0;
}

static bool is_unchanged(const struct device *device, const struct logged_group *group)
{
	uint8_t code[LONGEST_GROUP];
	size_t size = read_code(device, group, code);

	return size && !memcmp(code, group->code, size);
}

/* Returns false when memory runs out. */
static bool keep_code(const struct device *device, struct logged_group *group)
{
	uint8_t code[LONGEST_GROUP];
	size_t size = code_source(group->space, group->ip) == CODE_UNMAPPED
			      ? read_code(device, group, code)
			      : 0;

	if (size && (group->code = malloc(size)))
		memcpy(group->code, code, size);
	return !size || group->code;
}

/* Returns the group's index plus one, or 0 when memory runs out. */
static uint64_t intern(struct retire_log *log, const struct device *device,
		       struct logged_group group)
{
	uint64_t hash =
		group.ip * 0x2545f4914f6cdd1d + group.lengths + ((uintptr_t)group.space << 24);

	/* Groups that share a hash take the following ones. */
	for (;; hash++) {
		uint64_t number = map_get(&log->by_hash, hash);
		const struct logged_group *known;

		if (!number)
			break;
		known = deque_at(&log->distinct, number - 1);
		if (known->ip == group.ip && known->lengths == group.lengths &&
		    known->space == group.space && (!known->code || is_unchanged(device, known)))
			return number;
	}
	if (!deque_reserve(&log->distinct, 1) || !keep_code(device, &group))
		return 0;
	deque_append(&log->distinct, &group, 1);
	return map_put(&log->by_hash, hash, log->distinct.count) ? log->distinct.count : 0;
}

const struct logged_group *retire_log_add(struct retire_log *log, const struct device *device,
					  const struct retire_group *group,
					  const struct code_space *space)
{
	uint64_t number = intern(log, device,
				 (struct logged_group){ group->ip, space, group->lengths,
							group->count, group->flow, NULL });
	uint32_t *entry = number ? deque_push(&log->order) : NULL;

	if (!entry)
		return NULL;
	*entry = (uint32_t)(number - 1);
	return deque_at(&log->distinct, *entry);
}

void retire_log_keep_from(struct retire_log *log, uint64_t first)
{
	if (first > log->dropped) {
		deque_drop(&log->order, first - log->dropped);
		log->dropped = first;
	}
}
