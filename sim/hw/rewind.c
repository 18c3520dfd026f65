#include "sim/hw/rewind.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/hw/cycle.h"

/* The compiler works these out. Straps never change, and so are in every checkpoint. */
#define IS_OUTPUT(name) (#name[sizeof(#name) - 2] == 'o')
#define IS_STRAP(name)	(!strncmp(#name, "cap_", 4) || !strncmp(#name, "opt_", 4))

struct port_values {
#define PORT_VALUE(type, name) type name;
	MODEL_PORTS(PORT_VALUE)
#undef PORT_VALUE
};

struct inputs {
	struct port_values ports;
	struct host_notes notes;
};

/* Only as much of it as is used takes memory. */
struct segment {
	void *checkpoint;
	size_t cycle_count, input_count;
	struct rewind_cycle cycles[REWIND_CYCLES];
	struct inputs inputs[REWIND_CYCLES];
};

struct rewind_log {
	struct segment *older, *newer;
	uint64_t until;
	struct port_values last_outputs; /* once no more is kept */
};

static void copy_port(bool wanted, void *to, const void *from, size_t size)
{
	if (wanted)
		memcpy(to, from, size);
}

static void read_inputs(struct port_values *values, const struct model_ports *ports)
{
#define READ(type, name) \
	copy_port(!IS_OUTPUT(name) && !IS_STRAP(name), &values->name, ports->name, sizeof(type));
	MODEL_PORTS(READ)
#undef READ
}

static void drive_inputs(const struct model_ports *ports, const struct port_values *values)
{
#define DRIVE(type, name) \
	copy_port(!IS_OUTPUT(name) && !IS_STRAP(name), ports->name, &values->name, sizeof(type));
	MODEL_PORTS(DRIVE)
#undef DRIVE
}

static void read_outputs(struct port_values *values, const struct model_ports *ports)
{
	memset(values, 0, sizeof(*values));
#define READ(type, name) copy_port(IS_OUTPUT(name), &values->name, ports->name, sizeof(type));
	MODEL_PORTS(READ)
#undef READ
}

static struct segment *segment_create(void)
{
	struct segment *segment = malloc(sizeof(*segment) + model_state_size());

	if (segment) {
		segment->checkpoint = segment + 1;
		segment->cycle_count = segment->input_count = 0;
	}
	return segment;
}

int rewind_start(struct device *device)
{
	struct rewind_log *past = device->past = malloc(sizeof(*past));

	if (!past)
		return -ENOMEM;
	*past = (struct rewind_log){ segment_create(), segment_create(), NEVER, { 0 } };
	if (!past->older || !past->newer)
		return -ENOMEM;
	device->rewind_next = device->rewind_end = past->newer->cycles;
	return 0;
}

void rewind_free(struct device *device)
{
	if (!device->past)
		return;
	free(device->past->older);
	free(device->past->newer);
	free(device->past);
}

void rewind_keep_until(struct device *device, uint64_t cycle)
{
	if (device->past && device->past->until == NEVER)
		device->past->until = cycle;
}

static void end_segment(struct device *device)
{
	struct segment *segment = device->past->newer;

	segment->cycle_count = (size_t)(device->rewind_next - segment->cycles);
	read_outputs(&device->past->last_outputs, &device->ports);
	device->rewind_next = NULL;
}

static void start_segment(struct device *device)
{
	struct rewind_log *past = device->past;
	struct segment *segment = past->older;

	past->older = past->newer;
	past->newer = segment;
	model_save(device->model, segment->checkpoint);
	segment->input_count = 0;
	device->rewind_next = segment->cycles;
	device->rewind_end = segment->cycles + REWIND_CYCLES;
}

uint64_t rewind_catch_up(struct device *device)
{
	struct rewind_log *past = device->past;
	struct inputs *inputs;

	if (device->rewind_next == device->rewind_end) {
		end_segment(device);
		if (device->now > past->until)
			return 0;
		start_segment(device);
	}
	inputs = &past->newer->inputs[past->newer->input_count++];
	read_inputs(&inputs->ports, &device->ports);
	inputs->notes = device->notes;
	device->inputs_changed = false;
	return REWIND_HAS_INPUTS;
}

static void run_again(struct device *device, const struct segment *segment)
{
	const struct model_ports *ports = &device->ports;
	const struct inputs *inputs = segment->inputs;

	for (size_t i = 0; i < segment->cycle_count; i++) {
		const struct rewind_cycle *entry = &segment->cycles[i];
		uint64_t cycle = entry->cycle_and_flags & ~(REWIND_RETIRES | REWIND_HAS_INPUTS);

		if (entry->cycle_and_flags & REWIND_HAS_INPUTS) {
			drive_inputs(ports, &inputs->ports);
			device->notes = inputs++->notes;
			device_show_notes(device);
		}
		*ports->tsc_i = cycle;
		*ports->retire_valid_i = (entry->cycle_and_flags & REWIND_RETIRES) != 0;
		*ports->retire_i = entry->retire;
		*ports->probe_tag_i = entry->tag;
		if (*ports->probe_count_o)
			cycle_show_packets(device);
		model_clock(device->model, cycle);
	}
}

int rewind_write_waves(struct device *device, const char *path, struct range window,
		       struct error *error)
{
	struct rewind_log *past = device->past;
	const struct segment *first = past->older->cycle_count ? past->older : past->newer;
	struct host_notes last_notes = device->notes;
	bool reaches_end = device->rewind_next;
	struct port_values outputs;
	int err;

	if (reaches_end)
		end_segment(device);
	if (first->cycle_count)
		model_restore(device->model, first->checkpoint);
	err = device_record_window(device, path, window, error);
	if (err)
		return err;
	run_again(device, past->older);
	run_again(device, past->newer);
	if (reaches_end) {
		device->notes = last_notes;
		device_show_notes(device);
	}
	read_outputs(&outputs, &device->ports);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zeros. */
	if (memcmp(&outputs, &past->last_outputs, sizeof(outputs)) != 0)
		return error_set(error, -EIO,
				 "the last cycles of CPU %u went differently when run again",
				 device->index);
	return 0;
}
