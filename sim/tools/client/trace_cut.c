#include "sim/tools/client/trace_cut.h"

#include <intel-pt.h>
#include <stdbool.h>
#include <string.h>

/* Whether another packet is owed after this one, given whether one was before it. */
static bool owes_more(const struct pt_packet *packet, bool owed)
{
	switch (packet->type) {
	case ppt_fup:
		return true;
	case ppt_ptw:
		return packet->payload.ptw.ip;
	case ppt_pad:
	case ppt_cyc:
	case ppt_mtc:
		return owed;
	default:
		return false;
	}
}

size_t trace_blank_cut_end(uint8_t *bytes, size_t count)
{
	struct pt_config config = { .size = sizeof(config), .begin = bytes, .end = bytes + count };
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	int size = pt_pkt_sync_set(decoder, 0);
	bool in_psb = false, owed = false;
	struct pt_packet packet;
	size_t at = 0, whole = 0;

	while (size >= 0 && (size = pt_pkt_next(decoder, &packet, sizeof(packet))) > 0) {
		at += (size_t)size;
		in_psb = packet.type == ppt_psb ||
			 (in_psb && packet.type != ppt_psbend && packet.type != ppt_ovf);
		owed = owes_more(&packet, owed);
		if (!in_psb && !owed)
			whole = at;
	}
	pt_pkt_free_decoder(decoder);
	if (size != -pte_eos)
		return 0;
	memset(bytes + whole, 0, count - whole);
	return count - whole;
}
