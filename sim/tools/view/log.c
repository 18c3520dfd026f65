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

static void print_access(FILE *stream, const struct msr_access *access)
{
	fprintf(stream, "%s %s", access->write ? "wrmsr" : "rdmsr", msr_name(access->msr).text);
	if (access->write || !access->fault)
		fprintf(stream, " %s 0x%" PRIx64, access->write ? "<-" : "->", access->value);
	fputs(access->fault ? " #GP" : "", stream);
}

static void print_text(FILE *stream, const struct sim_event *event)
{
	const uint64_t *values = event->values;

	switch (event->kind) {
	case EVENT_STEP:
		fprintf(stream, "== line %" PRIu64 ": %s", values[0], event->text);
		break;
	case EVENT_CALL:
		fprintf(stream, "%s()", event->text);
		break;
	case EVENT_MSR:
		print_access(stream, event->access);
		break;
	case EVENT_ENTRY_FETCH:
		fprintf(stream, "fetch entry 0x%" PRIx64 ": %s", values[0],
			entry_describe(values[1]).text);
		break;
	case EVENT_PMI_REQUEST:
		fputs(values[0] ? "PMI requested, and lost: the LVT entry is masked"
				: "PMI requested",
		      stream);
		break;
	case EVENT_PMI_TAKEN:
		fprintf(stream, "PMI taken after %" PRIu64 " cycles, at 0x%" PRIx64, values[0],
			values[1]);
		break;
	case EVENT_PMI_RETURN:
		fputs("PMI handler returns", stream);
		break;
	case EVENT_WRAP:
		fprintf(stream, "wrap %" PRIu64 ": output is back at the ring's start", values[0]);
		break;
	case EVENT_STOP:
	case EVENT_ERROR:
		fprintf(stream, "%s: output halts, and the FIFO drops %" PRIu64 " bytes",
			event->kind == EVENT_STOP ? "STOP" : "operational error", values[0]);
		break;
	case EVENT_OVERFLOW:
		fputs("OVF: the encoder has lost packets", stream);
		break;
	case EVENT_AUX_RECORD:
		fprintf(stream, "record AUX, %" PRIu64 " bytes from %" PRIu64 "%s%s", values[1],
			values[0], values[2] & PERF_AUX_FLAG_TRUNCATED ? " TRUNCATED" : "",
			values[2] & PERF_AUX_FLAG_OVERWRITE ? " OVERWRITE" : "");
		break;
	case EVENT_RECORD:
		print_record(stream, values[0], values[1]);
		break;
	case EVENT_WAKEUP:
		fputs("reader woken", stream);
		break;
	case EVENT_READ:
		fprintf(stream, "reader takes %" PRIu64 " bytes from %" PRIu64, values[1],
			values[0]);
		break;
	default:
		break;
	}
}

static void on_event(void *context, const struct device *device, const struct sim_event *event)
{
	struct range window = device->sim->settings.wave_cycles;
	struct event_log *log = context;
	unsigned *depth = &log->depth[device->index];

	if (event->kind == EVENT_RETURN) {
		--*depth;
		return;
	}
	if (!device->sim->halted && device->now >= window.low && device->now <= window.high) {
		fprintf(log->stream, "%10" PRIu64 " cpu%u %*s", device->now, device->index,
			2 * (int)*depth, "");
		print_text(log->stream, event);
		fputc('\n', log->stream);
	}
	*depth += event->kind == EVENT_CALL;
}

void log_start(struct event_log *log, struct simulation *sim, FILE *stream)
{
	*log = (struct event_log){ .observer.context = log, .stream = stream };
	log->observer.on[EVENT_MSR] = log->observer.on[EVENT_ENTRY_FETCH] = on_event;
	/* All that the host and the checker report. */
	for (int kind = EVENT_PMI_REQUEST; kind < EVENT_KINDS; kind++)
		log->observer.on[kind] = on_event;
	simulation_add_observer(sim, &log->observer);
}
