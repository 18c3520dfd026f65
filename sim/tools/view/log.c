#include "sim/tools/view/log.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "sim/base/util.h"
#include "sim/hw/msr.h"
#include "sim/tools/view/tables.h"

static const char *const record_names[] = {
	[PERF_RECORD_MMAP] = "MMAP",	     [PERF_RECORD_LOST] = "LOST",
	[PERF_RECORD_COMM] = "COMM",	     [PERF_RECORD_EXIT] = "EXIT",
	[PERF_RECORD_THROTTLE] = "THROTTLE", [PERF_RECORD_UNTHROTTLE] = "UNTHROTTLE",
	[PERF_RECORD_FORK] = "FORK",	     [PERF_RECORD_SAMPLE] = "SAMPLE",
	[PERF_RECORD_MMAP2] = "MMAP2",	     [PERF_RECORD_ITRACE_START] = "ITRACE_START",
	[PERF_RECORD_SWITCH] = "SWITCH",     [PERF_RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
};

static void print_record(FILE *stream, uint64_t type, uint64_t size)
{
	if (type < COUNT_OF(record_names) && record_names[type])
		fprintf(stream, "record %s", record_names[type]);
	else
		fprintf(stream, "record of type %" PRIu64, type);
	fprintf(stream, ", %" PRIu64 " bytes", size);
}

static void print_access(FILE *stream, bool write, const uint64_t *values)
{
	fprintf(stream, "%s %s", write ? "wrmsr" : "rdmsr", msr_name((uint32_t)values[0]).text);
	if (write || !values[2])
		fprintf(stream, " %s 0x%" PRIx64, write ? "<-" : "->", values[1]);
	fputs(values[2] ? " #GP" : "", stream);
}

static void print_text(FILE *stream, const struct happening *happening)
{
	const uint64_t *values = happening->values;

	switch (happening->kind) {
	case HAPPENING_STEP:
		fprintf(stream, "== line %" PRIu64 ": %s", values[0], happening->text);
		break;
	case HAPPENING_CALL:
		fprintf(stream, "%s()", happening->text);
		break;
	case HAPPENING_RDMSR:
	case HAPPENING_WRMSR:
		print_access(stream, happening->kind == HAPPENING_WRMSR, values);
		break;
	case HAPPENING_ENTRY_FETCH:
		fprintf(stream, "fetch entry 0x%" PRIx64 ": %s", values[0],
			entry_describe(values[1]).text);
		break;
	case HAPPENING_PMI_REQUEST:
		fputs(values[0] ? "PMI requested, and lost: the LVT entry is masked"
				: "PMI requested",
		      stream);
		break;
	case HAPPENING_PMI_TAKEN:
		fprintf(stream, "PMI taken after %" PRIu64 " cycles, at 0x%" PRIx64, values[0],
			values[1]);
		break;
	case HAPPENING_PMI_RETURN:
		fputs("PMI handler returns", stream);
		break;
	case HAPPENING_WRAP:
		fprintf(stream, "wrap %" PRIu64 ": output is back at the ring's start", values[0]);
		break;
	case HAPPENING_STOP:
	case HAPPENING_ERROR:
		fprintf(stream, "%s: output halts, and the FIFO drops %" PRIu64 " bytes",
			happening->kind == HAPPENING_STOP ? "STOP" : "operational error",
			values[0]);
		break;
	case HAPPENING_OVERFLOW:
		fputs("OVF: the encoder has lost packets", stream);
		break;
	case HAPPENING_AUX_RECORD:
		fprintf(stream, "record AUX, %" PRIu64 " bytes from %" PRIu64 "%s%s", values[1],
			values[0], values[2] & PERF_AUX_FLAG_TRUNCATED ? " TRUNCATED" : "",
			values[2] & PERF_AUX_FLAG_OVERWRITE ? " OVERWRITE" : "");
		break;
	case HAPPENING_RECORD:
		print_record(stream, values[0], values[1]);
		break;
	case HAPPENING_WAKEUP:
		fputs("reader woken", stream);
		break;
	case HAPPENING_READ:
		fprintf(stream, "reader takes %" PRIu64 " bytes from %" PRIu64, values[1],
			values[0]);
		break;
	case HAPPENING_ALARM:
		break;
	}
}

void log_happening(FILE *stream, const struct cpu *cpu, const struct happening *happening)
{
	if (happening->kind == HAPPENING_ALARM)
		return;
	fprintf(stream, "%10" PRIu64 " cpu%u %*s", cpu->now, cpu->index, 2 * (int)cpu->frame_count,
		"");
	print_text(stream, happening);
	fputc('\n', stream);
}
