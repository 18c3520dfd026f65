#include "sim/check/retire_log.h"

void retire_log_init(struct retire_log *log)
{
	*log = (struct retire_log){
		.distinct = DEQUE_OF(struct logged_group),
		.order = DEQUE_OF(uint32_t),
	};
}

void retire_log_free(struct retire_log *log)
{
	deque_free(&log->distinct);
	deque_free(&log->order);
	map_free(&log->by_hash);
}

/* Returns the group's index plus one, or 0 when memory runs out. */
static uint64_t intern(struct retire_log *log, struct logged_group group)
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
		    known->space == group.space)
			return number;
	}
	if (!deque_append(&log->distinct, &group, 1) ||
	    !map_put(&log->by_hash, hash, log->distinct.count))
		return 0;
	return log->distinct.count;
}

bool retire_log_add(struct retire_log *log, const struct retire_group *group,
		    const struct code_space *space)
{
	uint64_t number = intern(
		log, (struct logged_group){ group->ip, space, group->lengths, group->count });
	uint32_t *entry = number ? deque_push(&log->order) : NULL;

	if (entry)
		*entry = (uint32_t)(number - 1);
	return entry != NULL;
}

void retire_log_keep_from(struct retire_log *log, uint64_t first)
{
	if (first > log->dropped) {
		deque_drop(&log->order, first - log->dropped);
		log->dropped = first;
	}
}
