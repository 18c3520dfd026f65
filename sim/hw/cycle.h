/* One cycle of a device's RTL and of the bus around it. Private to the device. */
#ifndef SIM_HW_CYCLE_H
#define SIM_HW_CYCLE_H

#include "sim/base/util.h"
#include "sim/hw/device.h"

void cycle_init(struct device *device);
void cycle_run_timers(struct device *device);
void cycle_take_read(struct device *device);
void cycle_take_write(struct device *device);
void cycle_raise_pmi(struct device *device);

/* Handshakes complete on the edge, so the outputs are looked at before it. */
static inline void cycle_run(struct device *device)
{
	const struct model_ports *ports = &device->ports;

	if (unlikely(device->now >= device->next_timer))
		cycle_run_timers(device);
	*ports->tsc_i = device->now;
	if (*ports->probe_count_o)
		notify(device, FIFO,
		       .values = { *ports->probe_data_o, *ports->probe_count_o,
				   *ports->probe_tag_o });
	if (*ports->mem_write_valid_o & *ports->mem_write_ready_i)
		cycle_take_write(device);
	if (unlikely(*ports->mem_read_valid_o & *ports->mem_read_ready_i))
		cycle_take_read(device);
	if (unlikely(*ports->pmi_o))
		cycle_raise_pmi(device);
	model_clock(device->model, device->now++);
}

#endif
