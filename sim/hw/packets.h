/* Names the packets in the bytes that enter the FIFO, for waves and the log. */
#ifndef SIM_HW_PACKETS_H
#define SIM_HW_PACKETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is one at the start of a packet. */
struct packet_reader {
	uint8_t bytes[32];
	size_t count;
	unsigned item_bytes; /* of a BIP; 0 outside a PEBS block */
};

struct packet_text {
	const char *name;
	char payload[64]; /* may be empty */
};

/* Of an enum pt_packet_type; NULL if it has none. */
const char *packet_name(unsigned type);

/* Adds one to eight bytes. Take the packets that they complete before adding more. */
void packet_reader_add(struct packet_reader *reader, uint64_t bytes, size_t count);
/* Returns false if no whole packet is left. */
bool packet_reader_take(struct packet_reader *reader, struct packet_text *packet);

#endif
