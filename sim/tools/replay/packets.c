/* A trace as a list of packets, which libipt parses, and the time of each. */
#include <errno.h>
#include <inttypes.h>

#include "sim/hw/packets.h"
#include "sim/tools/replay/internal.h"

#define USUAL_MTC_FREQ 3
/* A longer silence changes nothing in the RTL, and is shortened to this. */
#define LONGEST_SILENCE MIB

static uint64_t full_ip(struct pt_packet_ip ip, uint64_t last_ip)
{
	static const uint64_t kept[] = {
		[pt_ipc_update_16] = ~UINT64_C(0) << 16,
		[pt_ipc_update_32] = ~UINT64_C(0) << 32,
		[pt_ipc_update_48] = ~UINT64_C(0) << 48,
		[pt_ipc_full] = 0,
	};

	if (ip.ipc == pt_ipc_sext_48)
		return canonical(ip.ip);
	return (last_ip & kept[ip.ipc]) | ip.ip;
}

static struct packet condense(const struct pt_packet *in, uint64_t *last_ip)
{
	struct packet out = { .size = in->size, .type = (uint8_t)in->type };

	switch (in->type) {
	case ppt_psb:
		*last_ip = 0;
		break;
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
	case ppt_fup:
		out.detail = in->payload.ip.ipc != pt_ipc_suppressed;
		if (out.detail)
			out.value = *last_ip = full_ip(in->payload.ip, *last_ip);
		break;
	case ppt_tnt_8:
	case ppt_tnt_64:
		out.detail = in->payload.tnt.bit_size;
		out.value = in->payload.tnt.payload;
		break;
	case ppt_mode:
		out.detail = (uint8_t)in->payload.mode.leaf;
		if (out.detail == pt_mol_exec)
			out.value = in->payload.mode.bits.exec.csl   ? MODE_64
				    : in->payload.mode.bits.exec.csd ? MODE_32
								     : MODE_16;
		else
			out.value = in->payload.mode.bits.tsx.abrt   ? TX_ABORTED
				    : in->payload.mode.bits.tsx.intx ? TX_INSIDE
								     : TX_OUTSIDE;
		break;
	case ppt_ptw:
		out.detail = in->payload.ptw.ip;
		out.value = in->payload.ptw.payload;
		break;
	case ppt_pip:
		out.value = in->payload.pip.cr3;
		break;
	case ppt_tsc:
		out.value = in->payload.tsc.tsc;
		break;
	case ppt_tma:
		out.value = in->payload.tma.ctc;
		break;
	case ppt_mtc:
		out.value = in->payload.mtc.ctc;
		break;
	case ppt_cyc:
		out.value = in->payload.cyc.value;
		break;
	default:
		break;
	}
	return out;
}

/* Up to the end, or to what is no packet. A ppt_invalid marks the place. */
static bool parse_from_psb(struct trace *trace, struct pt_packet_decoder *libipt, size_t start)
{
	uint64_t last_ip = 0, offset = 0;

	for (int size = 0; size >= 0;) {
		struct pt_packet parsed;
		struct packet packet = { .type = ppt_invalid };

		pt_pkt_get_offset(libipt, &offset);
		size = pt_pkt_next(libipt, &parsed, sizeof(parsed));
		if (size >= 0)
			packet = condense(&parsed, &last_ip);
		packet.offset = (uint32_t)(start + offset);
		if (packet.type != ppt_pad && !deque_append(&trace->packets, &packet, 1))
			return false;
	}
	return true;
}

int trace_parse(struct trace *trace, size_t start)
{
	for (bool synced = true; synced && start < trace->bytes.count;) {
		struct pt_packet_decoder *libipt;
		struct pt_config config;
		bool allocated = true;

		pt_config_init(&config);
		config.begin = deque_at(&trace->bytes, start);
		config.end = config.begin + (trace->bytes.count - start);
		libipt = pt_pkt_alloc_decoder(&config);
		if (!libipt)
			return -ENOMEM;
		synced = pt_pkt_sync_forward(libipt) >= 0;
		if (synced)
			allocated = parse_from_psb(trace, libipt, start);
		pt_pkt_free_decoder(libipt);
		if (!allocated)
			return -ENOMEM;
		if (synced)
			start = packet_at(trace, trace->packets.count - 1)->offset + 1;
	}
	return 0;
}

void trace_free(struct trace *trace)
{
	deque_free(&trace->bytes);
	deque_free(&trace->packets);
}

/* Time */

/* The first MTC after a TMA is the next count of the window that MTCFreq chooses (TIM-3, TIM-4). */
static unsigned find_mtc_freq(const struct trace *trace, unsigned legal)
{
	const struct packet *tma = NULL, *packet;
	uint64_t votes[16] = { 0 };
	unsigned best = USUAL_MTC_FREQ;

	for (size_t i = 0; (packet = packet_at(trace, i)); i++) {
		for (unsigned freq = 0; tma && packet->type == ppt_mtc && freq < 16; freq++)
			votes[freq] +=
				legal >> freq & 1 && !(((tma->value >> freq) + 1 - packet->value) &
						       0xffff >> freq & 0xff);
		if (packet->type == ppt_tma || packet->type == ppt_mtc)
			tma = packet->type == ppt_tma ? packet : NULL;
	}
	for (unsigned freq = 0; freq < 16; freq++)
		best = votes[freq] > votes[best] ? freq : best;
	return best;
}

/* The finest clock that the trace has, or ppt_invalid. */
static uint8_t find_clock(const struct trace *trace)
{
	static const uint8_t clocks[] = { ppt_cyc, ppt_mtc, ppt_tsc };

	for (size_t clock = 0; clock < COUNT_OF(clocks); clock++)
		for (size_t i = 0; i < trace->packets.count; i++)
			if (packet_at(trace, i)->type == clocks[clock])
				return clocks[clock];
	return ppt_invalid;
}

unsigned trace_time(struct trace *trace, const struct profile *profile)
{
	unsigned mtc_freq = find_mtc_freq(trace, profile->trace_1.eax >> 16);
	uint64_t mtc_cycles =
		((uint64_t)profile->crystal.ebx << mtc_freq) / max_u64(profile->crystal.eax, 1);
	uint8_t clock = find_clock(trace);
	struct packet *packets = deque_at(&trace->packets, 0);
	size_t last = 0;

	for (size_t i = 1; i < trace->packets.count; i++) {
		uint64_t passed = packets[i].value - packets[last].value;

		packets[i].cycle = packets[last].cycle;
		if (packets[i].type != clock)
			continue;
		if (clock == ppt_cyc)
			passed = packets[i].value;
		else if (packets[last].type != clock || (clock == ppt_tsc && passed >> 63))
			passed = 0;
		else if (clock == ppt_mtc)
			passed = (passed & 0xff) * mtc_cycles;
		passed = min_u64(passed, LONGEST_SILENCE * (i - last));
		/* What lies between two readings of a clock is spread evenly. A CYC dates what
		 * follows. */
		for (size_t j = clock == ppt_cyc ? i : last + 1; j <= i; j++)
			packets[j].cycle += j == i ? passed : passed / (i - last) * (j - last);
		last = i;
	}
	return mtc_freq;
}

void packet_describe(const struct trace *trace, const struct packet *packet, char *text,
		     size_t size)
{
	const char *name = packet->type == ppt_invalid ? "(end)" : packet_name(packet->type);
	const uint8_t *bytes = deque_at(&trace->bytes, packet->offset);

	text_append(text, size, "%s", name ? name : "an unknown packet");
	for (unsigned i = 0; packet->type != ppt_psb && i < packet->size; i++)
		text_append(text, size, "%s%02x%s", i ? "" : "(", bytes[i],
			    i + 1 < packet->size ? " " : ")");
}
