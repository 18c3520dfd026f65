/* A device's waveform, with what its host is doing and the names of its packets. */
#include <errno.h>
#include <string.h>

#include "sim/hw/cycle.h"
#include "sim/hw/msr.h"

/* Packets are read from this long before the window, so that it starts between two of them. */
#define LEAD_CYCLES 1000

int device_record_window(struct device *device, const char *path, struct range window,
			 struct error *error)
{
	device->waves = model_record_waves(device->model, path, window.low, window.high);
	if (!device->waves)
		return error_set(error, -EIO, "cannot write %s, or a temporary file beside it: %s",
				 path, strerror(errno));
	device->wave_cycles = window;
	device_show_notes(device);
	return 0;
}

int device_record_waves(struct device *device, const char *path, struct error *error)
{
	return device_record_window(device, path, device->sim->settings.wave_cycles, error);
}

void device_show_notes(struct device *device)
{
	const struct host_notes *notes = &device->notes;

	device->inputs_changed = true;
	if (!device->waves)
		return;
	model_note_text(device->model, NOTE_DRIVER_FUNCTION,
			notes->function ? notes->function : "");
	model_note_text(device->model, NOTE_MSR_NAME, notes->msr ? msr_name(notes->msr).text : "");
	model_note_value(device->model, NOTE_IN_PMI, notes->in_pmi);
	model_note_value(device->model, NOTE_AUX_HEAD, notes->aux_head);
	model_note_value(device->model, NOTE_AUX_TAIL, notes->aux_tail);
}

void device_note_ring(struct device *device, uint64_t head, uint64_t tail)
{
	if (head == device->notes.aux_head && tail == device->notes.aux_tail)
		return;
	device->notes.aux_head = head;
	device_note(device, aux_tail, tail);
}

void cycle_show_packets(struct device *device)
{
	const struct model_ports *ports = &device->ports;
	uint64_t cycle = *ports->tsc_i;
	struct packet_text packet;
	char names[64] = "";

	if (device->sim->settings.source == SOURCE_RAW || cycle > device->wave_cycles.high ||
	    cycle + LEAD_CYCLES < device->wave_cycles.low)
		return;
	packet_reader_add(&device->packets, *ports->probe_data_o, *ports->probe_count_o);
	while (packet_reader_take(&device->packets, &packet))
		text_append(names, sizeof(names), "%s%s", *names ? " " : "", packet.name);
	if (*names)
		model_note_text(device->model, NOTE_PACKETS, names);
}
