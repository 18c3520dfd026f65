/* A plug-in's operations, and what the adapter keeps for each event and ring. */
#ifndef SIM_KERNEL_PLUGIN_OPERATIONS_H
#define SIM_KERNEL_PLUGIN_OPERATIONS_H

#include "driver/perf/output.h"
#include "sim/kernel/plugin/internal.h"

struct plugin_buffer {
	struct plugin *plugin;
	const struct perf_aux_area *area;
	void *state;
};

struct plugin_event {
	struct topasim_plugin_event shown;
	struct topasim_plugin_filter filters[PERF_MAX_FILTERS];
	struct topasim_plugin_transaction transaction;

	struct perf_event *event;
	bool accepted;
	struct perf_aux_handle handle;
	struct plugin_buffer *buffer; /* NULL outside a transaction */
	struct perf_output *sample;   /* the record that waits for trace bytes */
	size_t sample_size;
};

enum operation {
	OP_PROBE,
	OP_EVENT_INIT,
	OP_SETUP_AUX,
	OP_START,
	OP_STOP,
	OP_INTERRUPT,
	OP_CHECK_FILTERS,
	OP_SAMPLE,
	OP_PAUSE,
	OP_FREE_AUX,
	OP_EVENT_DESTROY,
	OP_REMOVE,
};

struct request {
	enum operation operation;
	struct plugin_event *event;
	void *data;
	size_t count;
	int result;
};

/* Returns the operation's result, or -EIO if the machine has halted or does so meanwhile. */
int plugin_perform(struct plugin *plugin, struct request *request);

#endif
