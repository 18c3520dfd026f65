/* The perf system calls. They return 0 or a negative errno, as Linux's do. */
#ifndef SIM_OS_FILE_H
#define SIM_OS_FILE_H

#include <linux/perf_event.h>

#include "sim/os/os.h"

/* What /sys/bus/event_source/devices/intel_pt/type would hold. */
#define PT_PMU_TYPE 8

struct perf_file;

/*
 * @pid is a thread's id, 0 for the task that ran last, or -1 for all that runs on @cpu. The
 * first call loads the driver.
 */
int sys_perf_event_open(struct os *os, const struct perf_event_attr *attr, int pid, int cpu,
			struct perf_file *leader, struct perf_file **result);
/* Unmaps whatever is still mapped. Takes NULL. */
void sys_perf_close(struct perf_file *file);

/* A shared mapping of the data ring, at offset 0, or of the AUX area; one of each at a time. */
int sys_perf_mmap(struct perf_file *file, uint64_t offset, uint64_t length, bool writable,
		  void **address);
/* The AUX area must go first. */
int sys_perf_munmap(struct perf_file *file, void *address);

/* PERF_EVENT_IOC_*. For SET_OUTPUT @argument is a struct perf_file *, or 0 to undo it. */
int sys_perf_ioctl(struct perf_file *file, unsigned long request, uintptr_t argument);
/* POLLIN and POLLHUP. It consumes the readable state. */
int sys_perf_poll(struct perf_file *file);

/* Has os_service() call @reader @delay cycles after each wakeup. NULL ends it. */
void perf_file_on_wakeup(struct perf_file *file, void (*reader)(void *context), void *context,
			 uint64_t delay);
/* Whether it was last enabled, by the open, an ioctl or an exec, rather than disabled. */
bool perf_file_is_enabled(const struct perf_file *file);
/* The AUX area's ledger, to which a reader reports; NULL until one has been mapped. */
struct ring_ledger *perf_file_ledger(const struct perf_file *file);

/* Why the last call failed, in the driver's words if it gave any. */
const char *os_refusal(const struct os *os, int err);
/* Makes AUX areas out of chunks of these orders, in turn and over again, until @count is 0. */
void os_force_chunks(struct os *os, const uint8_t *orders, size_t count);

#endif
