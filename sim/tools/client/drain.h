/* Reading the two writable buffers behind a perf control page, and storing their tails. */
#ifndef SIM_TOOLS_CLIENT_DRAIN_H
#define SIM_TOOLS_CLIENT_DRAIN_H

#include <linux/perf_event.h>

#include "sim/check/scoreboard/ledger.h"

struct buffer {
	const uint8_t *bytes;
	size_t size;
};

/* Takes bytes that hold only during the call. A record always comes whole. */
typedef void consumer_sink(void *context, const uint8_t *bytes, size_t count);

/* Copies @count bytes from @position on, undoing the wrap. */
void buffer_copy_out(struct buffer ring, uint64_t position, uint8_t *to, size_t count);

/* Both return the bytes read. @ledger and @sink may be NULL. Trace comes in two pieces at a wrap.
 */
uint64_t drain_aux(struct perf_event_mmap_page *control, struct buffer aux, uint64_t limit,
		   struct ring_ledger *ledger, consumer_sink *sink, void *context);
uint64_t drain_records(struct perf_event_mmap_page *control, struct buffer data,
		       consumer_sink *sink, void *context);

#endif
