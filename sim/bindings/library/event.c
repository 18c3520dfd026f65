/* The perf system calls. */
#include "sim/bindings/library/event.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

_Static_assert(TOPASIM_PERF_TYPE_PT == PT_PMU_TYPE, "the header must agree with the kernel");
_Static_assert(TOPASIM_CR3(3) == PROCESS_CR3(3), "the header must agree with the kernel");

static int result_of(const struct topasim_event *event, int err)
{
	return err ? refuse(err, "%s", os_refusal(event->sim->os, err)) : outcome(event->sim);
}

static int require_same_machine(const struct topasim *sim, const struct topasim_event *other)
{
	for (const struct topasim_event *event = sim->events; event; event = event->next)
		if (event == other)
			return 0;
	return other ? refuse(-EINVAL, "the other event is not open on this machine") : 0;
}

int topasim_event_open(struct topasim *sim, const struct perf_event_attr *attr, int pid, int cpu,
		       struct topasim_event *leader, struct topasim_event **event)
{
	int err = sim && attr && event ? admit_running(sim, FROM_MAIN) : refuse_null();
	struct topasim_event *opened;

	if (err || (err = require_same_machine(sim, leader)))
		return err;
	if (sim->handler || sim->has_declared)
		return refuse(-EBUSY,
			      "this machine has a PMI handler or a ring of your own driver");
	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return refuse_no_memory();
	err = consumer_open(
		sim->os,
		(struct open_request){ attr, pid, cpu, leader ? leader->file : NULL, NULL },
		&opened->consumer, last_error());
	/* The driver stays loaded, even if it refused the event. */
	sim->driver_loaded = sim->machine->cpus[0].pmi_handler;
	if (err) {
		free(opened);
		return err;
	}
	opened->sim = sim;
	opened->next = sim->events;
	opened->file = consumer_file(opened->consumer);
	*event = sim->events = opened;
	return outcome(sim);
}

static void close_event(struct topasim_event **link)
{
	struct topasim_event *event = *link;

	*link = event->next;
	consumer_close(event->consumer);
	free(event);
}

int topasim_event_close(struct topasim_event *event)
{
	int err = event ? admit(event->sim, FROM_MAIN) : refuse_null();
	struct topasim_event **link;

	if (err)
		return err;
	for (link = &event->sim->events; *link != event;)
		link = &(*link)->next;
	close_event(link);
	return 0;
}

void events_close(struct topasim *sim)
{
	while (sim->events)
		close_event(&sim->events);
}

int topasim_event_ioctl(struct topasim_event *event, unsigned long request, uintptr_t argument)
{
	int err = event ? admit_running(event->sim, FROM_MAIN | FROM_READER) : refuse_null();

	if (err)
		return err;
	if (!argument && (request == PERF_EVENT_IOC_ID || request == PERF_EVENT_IOC_PERIOD ||
			  request == PERF_EVENT_IOC_SET_FILTER))
		return refuse_null();
	if (argument && request == PERF_EVENT_IOC_SET_OUTPUT) {
		const struct topasim_event *target = (const struct topasim_event *)argument;

		err = require_same_machine(event->sim, target);
		if (err)
			return err;
		argument = (uintptr_t)target->file;
	}
	return result_of(event, sys_perf_ioctl(event->file, request, argument));
}

int topasim_event_read(struct topasim_event *event, uint64_t *buffer, size_t size)
{
	int err = event && buffer ? admit_running(event->sim, FROM_MAIN | FROM_READER)
				  : refuse_null();
	int length;

	if (err)
		return err;
	length = (int)sys_perf_read(event->file, buffer, size);
	err = result_of(event, length < 0 ? length : 0);
	return err ? err : length;
}

int topasim_prctl(struct topasim *sim, int option)
{
	int err = sim ? admit_running(sim, FROM_MAIN) : refuse_null();

	if (err)
		return err;
	if (option != PR_TASK_PERF_EVENTS_ENABLE && option != PR_TASK_PERF_EVENTS_DISABLE)
		return refuse(-EINVAL, "option %d is not one of the two about perf events", option);
	sys_prctl(sim->os, option);
	return outcome(sim);
}

int topasim_event_poll(struct topasim_event *event)
{
	int err = event ? admit(event->sim, FROM_MAIN | FROM_READER) : refuse_null();

	return err ? err : sys_perf_poll(event->file);
}

static int admit_own_mapping(const struct topasim_event *event)
{
	if (consumer_control_page(event->consumer))
		return refuse(-EBUSY, "topasim_event_map() has mapped this event until it closes");
	return admit_running(event->sim, FROM_MAIN);
}

int topasim_event_mmap(struct topasim_event *event, uint64_t offset, size_t length, int writable,
		       void **address)
{
	int err = event && address ? admit_own_mapping(event) : refuse_null();

	return err ? err
		   : result_of(event, sys_perf_mmap(event->file,
						    (struct map_request){
							    offset, length, writable, { 0 } },
						    address));
}

int topasim_event_munmap(struct topasim_event *event, void *address)
{
	int err = event && address ? admit_own_mapping(event) : refuse_null();

	if (err)
		return err;
	if (sys_perf_munmap(event->file, address))
		return refuse(-EINVAL, "%p is not the event's latest mapping", address);
	return outcome(event->sim);
}

int topasim_event_consume(struct topasim_event *event, const void *bytes, size_t count)
{
	int err =
		event && bytes ? admit_running(event->sim, FROM_MAIN | FROM_READER) : refuse_null();

	if (err)
		return err;
	if (!perf_file_ledger(event->file))
		return refuse(-EBUSY, "the event's AUX area has not been mapped");
	if (count > PTRDIFF_MAX)
		return refuse(-EINVAL, "%zu bytes are more than any ring holds", count);
	ring_consumed(perf_file_ledger(event->file), bytes, count);
	return outcome(event->sim);
}

static void call_reader(void *context)
{
	struct topasim_event *event = context;
	struct topasim *sim = event->sim;
	enum caller interrupted = sim->caller;

	sim->caller = FROM_READER;
	event->reader(event, event->reader_context);
	sim->caller = interrupted;
}

int topasim_event_on_wakeup(struct topasim_event *event, topasim_reader *reader, void *context,
			    uint64_t delay)
{
	int err = event ? admit(event->sim, FROM_MAIN | FROM_READER) : refuse_null();

	if (err)
		return err;
	if (delay > MAX_WAIT_CYCLES)
		return refuse(-EINVAL, "the delay may be at most 2^40 cycles");
	event->reader = reader;
	event->reader_context = context;
	perf_file_on_wakeup(event->file, reader ? call_reader : NULL, event, delay);
	return 0;
}
