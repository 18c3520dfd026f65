/*
 * An ordinary consumer that lets its AUX ring fill up, in two ways that Linux's intel_pt driver
 * gets wrong. It needs nothing of topasim, and judges by its own control page.
 *
 *	full_ring unaligned-tail | whole-lap
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KIB  UINT64_C(1024)
#define PAGE (4 * KIB)
/* More than a PMI's skid carries past the end of a region. */
#define TAIL_OFFSET 3000

static int fd;
static volatile struct perf_event_mmap_page *control;

static void require(int done, const char *what)
{
	if (done)
		return;
	perror(what);
	exit(2);
}

static void open_ring(uint64_t size, uint32_t watermark)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .disabled = 1, .exclude_kernel = 1, .aux_watermark = watermark
	};
	FILE *type = fopen("/sys/bus/event_source/devices/intel_pt/type", "r");
	char number[16];

	require(type && fgets(number, sizeof(number), type), "intel_pt");
	fclose(type);
	attr.type = (uint32_t)strtoul(number, NULL, 10);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	require(fd >= 0, "perf_event_open");
	control = mmap(NULL, 65 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	require(control != MAP_FAILED, "mmap");
	control->aux_offset = 65 * PAGE;
	control->aux_size = size;
	require(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 65 * PAGE) != MAP_FAILED,
		"mmap of the AUX area");
}

static void nothing(void)
{
}

/* Each indirect call makes a packet of two or three bytes. */
static void trace(uint64_t calls)
{
	static void (*volatile callee)(void) = nothing;

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	while (calls--)
		callee();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* Short bursts, until the head is in that page or a later one, and at least that far into it. */
static void trace_up_to(uint64_t page, uint64_t offset)
{
	while (control->aux_head / PAGE < page || control->aux_head % PAGE < offset)
		trace(control->aux_head / PAGE + 2 < page ? 1000 : 30);
}

/* The tail is in the first region's first page, and a start finds the head in the last region. */
static int unaligned_tail(void)
{
	uint64_t unread;

	open_ring(128 * KIB, 32 * KIB);
	trace_up_to(0, TAIL_OFFSET);
	control->aux_tail = control->aux_head;
	trace_up_to(24, control->aux_tail);
	trace(64 * KIB);
	unread = control->aux_head - control->aux_tail;
	printf("%" PRIu64 " bytes are unread, in a ring of %" PRIu64 "\n", unread, 128 * KIB);
	return unread > 128 * KIB;
}

/* Overflows leave the head at the start of the second page. Then the empty ring fills at once. */
static int whole_lap(void)
{
	uint64_t published;

	open_ring(2 * PAGE, 2 * KIB);
	trace_up_to(1, TAIL_OFFSET);
	control->aux_tail = control->aux_head;
	for (int i = 0; i < 3; i++)
		trace(16 * KIB);
	control->aux_tail = control->aux_head;
	trace(16 * KIB);
	published = control->aux_head - control->aux_tail;
	printf("an empty ring overflowed, and %" PRIu64 " bytes were published\n", published);
	return published < PAGE;
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "unaligned-tail"))
		return unaligned_tail();
	if (argc == 2 && !strcmp(argv[1], "whole-lap"))
		return whole_lap();
	fputs("usage: full_ring unaligned-tail | whole-lap\n", stderr);
	return 2;
}
