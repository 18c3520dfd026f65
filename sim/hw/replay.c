#include "sim/hw/replay.h"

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
	struct replay_cycle cycles[REPLAY_CYCLES];
	struct inputs inputs[REPLAY_CYCLES];
};

struct replay {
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

int replay_start(struct device *device)
{
	struct replay *replay = device->replay = malloc(sizeof(*replay));

	if (!replay)
		return -ENOMEM;
	*replay = (struct replay){ segment_create(), segment_create(), NEVER, { 0 } };
	if (!replay->older || !replay->newer)
		return -ENOMEM;
	device->replay_next = device->replay_end = replay->newer->cycles;
	return 0;
}

void replay_free(struct device *device)
{
	if (!device->replay)
		return;
	free(device->replay->older);
	free(device->replay->newer);
	free(device->replay);
}

void replay_keep_until(struct device *device, uint64_t cycle)
{
	if (device->replay && device->replay->until == NEVER)
		device->replay->until = cycle;
}

static void end_segment(struct device *device)
{
	struct segment *segment = device->replay->newer;

	segment->cycle_count = (size_t)(device->replay_next - segment->cycles);
	read_outputs(&device->replay->last_outputs, &device->ports);
	device->replay_next = NULL;
}

static void start_segment(struct device *device)
{
	struct replay *replay = device->replay;
	struct segment *segment = replay->older;

	replay->older = replay->newer;
	replay->newer = segment;
	model_save(device->model, segment->checkpoint);
	segment->input_count = 0;
	device->replay_next = segment->cycles;
	device->replay_end = segment->cycles + REPLAY_CYCLES;
}

uint64_t replay_catch_up(struct device *device)
{
	struct replay *replay = device->replay;
	struct inputs *inputs;

	if (device->replay_next == device->replay_end) {
		end_segment(device);
		if (device->now > replay->until)
			return 0;
		start_segment(device);
	}
	inputs = &replay->newer->inputs[replay->newer->input_count++];
	read_inputs(&inputs->ports, &device->ports);
	inputs->notes = device->notes;
	device->inputs_changed = false;
	return REPLAY_HAS_INPUTS;
}

static void replay_segment(struct device *device, const struct segment *segment)
{
	const struct model_ports *ports = &device->ports;
	const struct inputs *inputs = segment->inputs;

	for (size_t i = 0; i < segment->cycle_count; i++) {
		const struct replay_cycle *entry = &segment->cycles[i];
		uint64_t cycle = entry->cycle_and_flags & ~(REPLAY_RETIRES | REPLAY_HAS_INPUTS);

		if (entry->cycle_and_flags & REPLAY_HAS_INPUTS) {
			drive_inputs(ports, &inputs->ports);
			device->notes = inputs++->notes;
			device_show_notes(device);
		}
		*ports->tsc_i = cycle;
		*ports->retire_valid_i = (entry->cycle_and_flags & REPLAY_RETIRES) != 0;
		*ports->retire_i = entry->retire;
		*ports->probe_tag_i = entry->tag;
		if (*ports->probe_count_o)
			cycle_show_packets(device);
		model_clock(device->model, cycle);
	}
}

int replay_write_waves(struct device *device, const char *path, struct range window,
		       struct error *error)
{
	struct replay *replay = device->replay;
	const struct segment *first = replay->older->cycle_count ? replay->older : replay->newer;
	struct host_notes last_notes = device->notes;
	bool reaches_end = device->replay_next;
	struct port_values outputs;
	int err;

	if (reaches_end)
		end_segment(device);
	if (first->cycle_count)
		model_restore(device->model, first->checkpoint);
	err = device_record_window(device, path, window, error);
	if (err)
		return err;
	replay_segment(device, replay->older);
	replay_segment(device, replay->newer);
	if (reaches_end) {
		device->notes = last_notes;
		device_show_notes(device);
	}
	read_outputs(&outputs, &device->ports);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zeros. */
	if (memcmp(&outputs, &replay->last_outputs, sizeof(outputs)) != 0)
		return error_set(error, -EIO,
				 "the last cycles of CPU %u went differently when run again",
				 device->index);
	return 0;
}
