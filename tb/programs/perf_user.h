/* For test programs that are consumers. They know the kernel's interface, and nothing of ours. */
#ifndef TB_PROGRAMS_PERF_USER_H
#define TB_PROGRAMS_PERF_USER_H

#include <linux/perf_event.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "tb/programs/hosted.h"

#define PAGE	  UINT64_C(4096)
#define PT_FOLDER "/sys/bus/event_source/devices/intel_pt/"

struct trace {
	int fd;
	volatile struct perf_event_mmap_page *control;
	const uint8_t *aux;
	uint64_t size;
};

static inline unsigned read_number(const char *path, int base)
{
	FILE *file = fopen(path, "r");
	char line[32];

	REQUIRE(file && fgets(line, sizeof(line), file));
	fclose(file);
	return (unsigned)strtoul(line, NULL, base);
}

static inline struct perf_event_attr user_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){ .type = type,
					 .size = sizeof(struct perf_event_attr),
					 .config = config,
					 .disabled = 1,
					 .exclude_kernel = 1 };
}

static inline struct perf_event_attr trace_attr(void)
{
	return user_attr(read_number(PT_FOLDER "type", 10), 0);
}

static inline int open_event(struct perf_event_attr attr, pid_t pid)
{
	return (int)syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0L);
}

static inline struct trace map_trace(int fd, uint64_t data_pages, uint64_t size, int protection)
{
	struct trace trace = { .fd = fd, .size = size };
	uint64_t offset = (1 + data_pages) * PAGE;

	trace.control = mmap(NULL, offset, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	REQUIRE(fd >= 0 && trace.control != MAP_FAILED);
	trace.control->aux_offset = offset;
	trace.control->aux_size = size;
	trace.aux = mmap(NULL, size, protection, MAP_SHARED, fd, (off_t)offset);
	REQUIRE(trace.aux != MAP_FAILED);
	return trace;
}

static inline void switch_event(int fd, bool on)
{
	REQUIRE(!ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0));
}

/* Takes every record. Returns how many have @type, and adds those flagged TRUNCATED. */
static inline unsigned take_records(const struct trace *trace, uint32_t type, unsigned *truncated)
{
	const uint8_t *data = (const uint8_t *)trace->control + trace->control->data_offset;
	uint64_t head = trace->control->data_head, size = trace->control->data_size;
	unsigned count = 0;

	for (uint64_t at = trace->control->data_tail; at < head;) {
		const struct perf_event_header *header = (const void *)(data + at % size);

		count += header->type == type;
		if (header->type == PERF_RECORD_AUX)
			*truncated += data[(at + 24) % size] & PERF_AUX_FLAG_TRUNCATED;
		at += header->size;
	}
	trace->control->data_tail = head;
	return count;
}

static inline int wait_by_epoll(int fd, int other)
{
	struct epoll_event found[2];
	int set = epoll_create1(0), state = 0;

	REQUIRE(!epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .u64 = 7 } }));
	REQUIRE(other < 0 ||
		!epoll_ctl(set, EPOLL_CTL_ADD, other, &(struct epoll_event){ EPOLLIN, { 0 } }));
	for (int count = epoll_wait(set, found, 2, -1); count-- > 0;)
		state |= found[count].data.u64 == 7 ? (int)found[count].events : 0;
	close(set);
	return state;
}

/* Waits for the event or for @other, which may be -1. Returns the event's poll bits. */
static inline int wait_by(const char *method, int fd, int other)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { other, POLLIN, 0 } };
	fd_set reading;

	if (!strcmp(method, "epoll"))
		return wait_by_epoll(fd, other);
	if (strcmp(method, "select") != 0) {
		REQUIRE((strcmp(method, "ppoll") ? poll(fds, 2, -1) : ppoll(fds, 2, NULL, NULL)) >
			0);
		return fds[0].revents;
	}
	FD_ZERO(&reading);
	FD_SET(fd, &reading);
	if (other >= 0)
		FD_SET(other, &reading);
	REQUIRE(select((fd > other ? fd : other) + 1, &reading, NULL, NULL, NULL) > 0);
	return FD_ISSET(fd, &reading) ? POLLIN : 0;
}

#endif
