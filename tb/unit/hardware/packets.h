/*
 * What the rig's CPU wrote, as libipt's packet decoder reads it. Each call first lets output
 * settle, and takes the bytes that came since the call before.
 */
#ifndef TB_UNIT_HARDWARE_PACKETS_H
#define TB_UNIT_HARDWARE_PACKETS_H

#include <intel-pt.h>

#include "tb/unit/hardware/rig.h"

struct seen_packet {
	struct pt_packet packet;
	size_t offset; /* among all the bytes written */
	uint64_t ip;   /* rebuilt in full; 0 if there is none */
};

/* Valid until the next call. */
const struct seen_packet *hw_packets(size_t *count);
size_t hw_count_packets(enum pt_packet_type type);

/*
 * A word for each packet, such as "psb exec tsx fup:401000 pgd tnt:TN ptw:1f pip:5000".
 * Addresses and payloads are in hex, a CYC's count is in decimal, and the other timing packets
 * are bare. Valid until the next call.
 */
const char *hw_listing(void);
#define hw_expect(listing) assert_string_equal(hw_listing(), listing)
/* The same without payloads, such as "cyc tnt tip". */
const char *hw_kinds(void);

/* The bytes themselves, such as "02 83". */
const char *hw_hex(void);
#define hw_expect_hex(bytes) assert_string_equal(hw_hex(), bytes)

/* A configuration for libipt that covers everything written. */
struct pt_config hw_decoder_config(void);

/* Notes when each byte enters the FIFO. For a rig that has yet to trace. */
void hw_watch_fifo(void);
size_t hw_bytes_entered(void);
uint64_t hw_entry_cycle(size_t offset);

/* On tremont: the second user instruction from now puts a basic PEBS record into the trace. */
void hw_arm_record(void);

#endif
