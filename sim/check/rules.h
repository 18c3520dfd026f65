/* The rules that the checker holds a driver, a reader and the hardware to. */
#ifndef SIM_CHECK_RULES_H
#define SIM_CHECK_RULES_H

enum rule_id {
	RULE_WRITE_OUTSIDE_REGION,
	RULE_WRITE_AFTER_STOP,
	RULE_RING_ORDER,
	RULE_UNREAD_OVERWRITTEN,
	RULE_BYTES_DIFFER,
	RULE_RECORD_SIZE,
	RULE_GAP_UNFLAGGED,
	RULE_SILENT_STALL,
	RULE_READER_TAIL,
	RULE_DECODE_MISMATCH,
	RULE_MSR_FAULT,
	RULE_OPERATIONAL_ERROR,
	RULE_DRIVER_CRASH,
	RULE_PLUGIN_MISUSE,
	RULE_NO_PROGRESS,
	RULE_COUNT,
};

struct rule {
	const char *name;
	const char *promise;
};

extern const struct rule rules[RULE_COUNT];

#endif
