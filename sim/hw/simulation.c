#include "sim/base/util.h"
#include "sim/hw/rewind.h"

void simulation_release(struct simulation *sim)
{
	while (sim->device_count) {
		struct device *device = sim->devices[--sim->device_count];

		rewind_free(device);
		model_destroy(device->model);
	}
}

uint64_t simulation_now(const struct simulation *sim)
{
	uint64_t now = 0;

	for (unsigned i = 0; i < sim->device_count; i++)
		now = max_u64(now, sim->devices[i]->now);
	return now;
}

void simulation_add_observer(struct simulation *sim, struct observer *observer)
{
	observer->next = sim->observers;
	sim->observers = observer;
	for (unsigned i = 0; observer->alarm && i < sim->device_count; i++)
		sim->devices[i]->next_timer = 0;
}

void simulation_remove_observer(struct simulation *sim, struct observer *observer)
{
	struct observer **link = &sim->observers;

	while (*link != observer)
		link = &(*link)->next;
	*link = observer->next;
}
