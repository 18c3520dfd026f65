/* An open perf event, for the system calls in event.c and the consumer in consumer.c. */
#ifndef SIM_BINDINGS_LIBRARY_EVENT_H
#define SIM_BINDINGS_LIBRARY_EVENT_H

#include "sim/bindings/library/library.h"
#include "sim/tools/client/consumer.h"

struct topasim_event {
	struct topasim *sim;
	struct topasim_event *next;
	struct consumer *consumer;
	struct perf_file *file;
	unsigned overwrite; /* as given to topasim_event_map() */
	topasim_reader *reader;
	void *reader_context;
};

#endif
