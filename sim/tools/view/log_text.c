/* The words of the event log. */
#include <inttypes.h>
#include <linux/perf_event.h>

#include "sim/check/scoreboard/tables.h"
#include "sim/tools/view/log.h"
#include "sim/tools/view/tables.h"

#define append(words, ...) text_append((words)->text, sizeof((words)->text), __VA_ARGS__)

static const char *const record_names[] = {
	[PERF_RECORD_MMAP] = "MMAP",	     [PERF_RECORD_LOST] = "LOST",
	[PERF_RECORD_COMM] = "COMM",	     [PERF_RECORD_EXIT] = "EXIT",
	[PERF_RECORD_THROTTLE] = "THROTTLE", [PERF_RECORD_UNTHROTTLE] = "UNTHROTTLE",
	[PERF_RECORD_FORK] = "FORK",	     [PERF_RECORD_SAMPLE] = "SAMPLE",
	[PERF_RECORD_MMAP2] = "MMAP2",	     [PERF_RECORD_ITRACE_START] = "ITRACE_START",
	[PERF_RECORD_SWITCH] = "SWITCH",     [PERF_RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
};

static void describe_record(struct error *words, uint64_t type, uint64_t size)
{
	if (type < COUNT_OF(record_names) && record_names[type])
		append(words, "record %s", record_names[type]);
	else
		append(words, "record of type %" PRIu64, type);
	append(words, ", %" PRIu64 " bytes", size);
}

static void describe_access(struct error *words, struct msr_access access)
{
	append(words, "%s %s", access.write ? "wrmsr" : "rdmsr", msr_name(access.msr).text);
	if (access.write || !access.fault)
		append(words, " %s 0x%" PRIx64, access.write ? "<-" : "->", access.value);
	append(words, "%s", access.fault ? " #GP" : "");
}

static void describe_marker(struct error *words, const uint64_t *values)
{
	uint64_t after = values[3], changed = values[2] ^ after;

	append(words, "marker: ");
	if (changed & ENTRY_INT)
		append(words, "INT %s%s", after & ENTRY_INT ? "set" : "cleared",
		       changed & ENTRY_STOP ? ", " : "");
	if (changed & ENTRY_STOP)
		append(words, "STOP %s", after & ENTRY_STOP ? "set" : "cleared");
	append(words, " on entry %" PRIu64 " of table 0x%" PRIx64 ": %s", values[1], values[0],
	       entry_describe(after).text);
}

static void describe_start(struct error *words, const uint64_t *values)
{
	static const char *const markers[] = { "INT", "STOP" };

	append(words, "output starts at position %" PRIu64, values[0]);
	for (size_t i = 0; i < COUNT_OF(markers); i++) {
		if (values[1 + i])
			append(words, "; %s at %" PRIu64, markers[i], values[1 + i]);
		else
			append(words, "; no %s", markers[i]);
	}
}

static void describe_transaction(struct error *words, const uint64_t *values)
{
	append(words, "transaction begins: head %" PRIu64, values[0]);
	if (values[1])
		append(words, ", free space %" PRIu64 " (up to %" PRIu64 "), wakeup at %" PRIu64,
		       values[1], values[0] + values[1], values[2]);
	else
		append(words, ", no free space (a full ring, or a snapshot)");
}

static void describe(struct error *words, const struct log_entry *entry)
{
	const uint64_t *values = entry->values;

	switch (entry->kind) {
	case EVENT_STEP:
		append(words, "== line %" PRIu64 ": %s", values[0], entry->text);
		break;
	case EVENT_CALL:
		append(words, "%s()", entry->text);
		break;
	case EVENT_MSR:
		describe_access(words, (struct msr_access){ (uint32_t)values[0], values[1],
							    values[2], values[3] });
		break;
	case EVENT_ENTRY_FETCH:
		append(words, "fetch entry 0x%" PRIx64 ": %s", values[0],
		       entry_describe(values[1]).text);
		break;
	case EVENT_PMI_REQUEST:
		append(words, "PMI requested%s",
		       values[0] ? ", and lost: the LVT entry is masked" : "");
		break;
	case EVENT_PMI_TAKEN:
		append(words, "PMI taken after %" PRIu64 " cycles, at 0x%" PRIx64, values[0],
		       values[1]);
		break;
	case EVENT_PMI_RETURN:
		append(words, "PMI handler returns");
		break;
	case EVENT_TRANSACTION:
		describe_transaction(words, values);
		break;
	case EVENT_WRAP:
		append(words, "wrap %" PRIu64 ": output is back at the ring's start", values[0]);
		break;
	case EVENT_STOP:
	case EVENT_ERROR:
		append(words, "%s: output halts, and the FIFO drops %" PRIu64 " bytes",
		       entry->kind == EVENT_STOP ? "STOP" : "operational error", values[0]);
		break;
	case EVENT_OVERFLOW:
		append(words, "OVF: the encoder has lost packets");
		break;
	case EVENT_AUX_RECORD:
		append(words, "record AUX, %" PRIu64 " bytes from %" PRIu64 "%s%s", values[1],
		       values[0], values[2] & PERF_AUX_FLAG_TRUNCATED ? " TRUNCATED" : "",
		       values[2] & PERF_AUX_FLAG_OVERWRITE ? " OVERWRITE" : "");
		break;
	case EVENT_RECORD:
		describe_record(words, values[0], values[1]);
		break;
	case EVENT_WAKEUP:
		append(words, "reader woken");
		break;
	case EVENT_READ:
		append(words, "reader takes %" PRIu64 " bytes from %" PRIu64, values[1], values[0]);
		break;
	case LOG_MARKER:
		describe_marker(words, values);
		break;
	case LOG_START:
		describe_start(words, values);
		break;
	default:
		append(words, "%s", entry->copy ? entry->copy : "(out of memory)");
		break;
	}
}

struct error log_describe(const struct log_entry *entry)
{
	struct error words;

	words.text[0] = '\0';
	describe(&words, entry);
	error_format(&words, "%s", words.text);
	return words;
}
