/*
 * A perf event as a user-space consumer holds it: the file, its control page, and its data and
 * AUX buffers. It uses only the system calls and Linux's own layouts, and tells the checker what
 * it reads. Calls that can fail return 0, or a negative errno with the cause in @error.
 */
#ifndef SIM_TOOLS_CLIENT_CONSUMER_H
#define SIM_TOOLS_CLIENT_CONSUMER_H

#include "sim/kernel/file.h"
#include "sim/tools/client/drain.h"

struct consumer;

int consumer_open(struct os *os, struct open_request request, struct consumer **result,
		  struct error *error);
/* Call it before os_destroy(). Takes NULL. */
void consumer_close(struct consumer *consumer);

struct consumer_layout {
	size_t data_pages, aux_pages; /* each 0 or a power of two */
	/* A read-only buffer is overwritten as it wraps; a writable one waits for its reader. */
	bool data_writable, aux_writable;
	struct chunk_plan aux_chunks;
};

/* Maps the control page with both buffers. After a failure nothing is mapped. */
int consumer_map(struct consumer *consumer, const struct consumer_layout *layout,
		 struct error *error);

/* NULL gives NULL. */
struct perf_file *consumer_file(const struct consumer *consumer);
/* NULL, or empty, until mapped. */
struct perf_event_mmap_page *consumer_control_page(const struct consumer *consumer);
struct buffer consumer_data_buffer(const struct consumer *consumer);
struct buffer consumer_aux_buffer(const struct consumer *consumer);
/* The bytes of the data buffer that have ever been written, so at most its size. */
size_t consumer_effective_data_size(const struct consumer *consumer);

/* Both act on the whole group. Enabling also restarts an event that truncation disabled. */
void consumer_enable(struct consumer *consumer);
void consumer_disable(struct consumer *consumer);
bool consumer_is_enabled(const struct consumer *consumer);

/*
 * Read-only buffers. Each call pauses the event, copies the buffer with its oldest byte first,
 * and restores the event's state. Release the copy with free(). The AUX copy is the whole
 * buffer, so before the first wrap it starts with zeros, which are PAD packets. The data copy
 * has the effective size, and after a wrap may start inside a record.
 */
int consumer_read_aux(struct consumer *consumer, uint8_t **copy, size_t *size, struct error *error);
int consumer_read_data(struct consumer *consumer, uint8_t **copy, size_t *size,
		       struct error *error);

/*
 * Writable buffers. Each call hands what has been published to @sink, which may be NULL, and
 * then stores the tail. AUX data comes in two pieces where it wraps. Returns the bytes read.
 */
uint64_t consumer_drain_aux(struct consumer *consumer, uint64_t limit, consumer_sink *sink,
			    void *context);
uint64_t consumer_drain_records(struct consumer *consumer, consumer_sink *sink, void *context);
/* Where the last copy of the AUX ring ended in the stream. Any bytes before its start are zeros. */
uint64_t consumer_snapshot_end(const struct consumer *consumer);

#endif
