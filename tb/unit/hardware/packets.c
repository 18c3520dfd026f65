#include "tb/unit/hardware/packets.h"

#include <inttypes.h>

#include "tb/unit/counters/pmc_bench.h"

static struct deque entry_cycles = { .element_size = sizeof(uint64_t) };
static struct deque seen = { .element_size = sizeof(struct seen_packet) };
static char text[16 * KIB];

struct pt_config hw_decoder_config(void)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = deque_at(&hw.written, 0);
	config.end = config.begin + hw.written.count;
	config.cpuid_0x15_eax = hw.machine->sim.profile->crystal.eax;
	config.cpuid_0x15_ebx = hw.machine->sim.profile->crystal.ebx;
	config.nom_freq = profile_core_ratio(hw.machine->sim.profile);
	return config;
}

/* IPC-1 to IPC-3. Like libipt's own decoders, this forgets LastIP at OVF too (OPEN-6). */
static uint64_t rebuild_ip(const struct pt_packet *packet, uint64_t *last)
{
	uint64_t ip = packet->payload.ip.ip;

	if (packet->type == ppt_psb || packet->type == ppt_ovf)
		*last = 0;
	if (packet->type != ppt_fup && packet->type != ppt_tip && packet->type != ppt_tip_pge &&
	    packet->type != ppt_tip_pgd)
		return 0;
	switch (packet->payload.ip.ipc) {
	case pt_ipc_suppressed:
		return 0;
	case pt_ipc_update_16:
		return *last = *last >> 16 << 16 | ip;
	case pt_ipc_update_32:
		return *last = *last >> 32 << 32 | ip;
	case pt_ipc_sext_48:
		return *last = ip | -(ip >> 47) << 48;
	case pt_ipc_update_48:
		return *last = *last >> 48 << 48 | ip;
	default:
		return *last = ip;
	}
}

/* Reads from the very start, so as to know LastIP. */
static void decode_unchecked(void)
{
	struct pt_config config = hw_decoder_config();
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	struct seen_packet next = { 0 };
	uint64_t last_ip = 0;

	assert_int_equal(pt_pkt_sync_set(decoder, 0), 0);
	for (; next.offset < hw.written.count; next.offset += next.packet.size) {
		int status = pt_pkt_next(decoder, &next.packet, sizeof(next.packet));

		if (status < 0)
			give_up("at byte %zu: %s", next.offset, pt_errstr(pt_errcode(status)));
		next.ip = rebuild_ip(&next.packet, &last_ip);
		if (next.offset >= hw.checked)
			assert_true(deque_append(&seen, &next, 1));
	}
	pt_pkt_free_decoder(decoder);
}

const struct seen_packet *hw_packets(size_t *count)
{
	hw_settle();
	deque_drop(&seen, seen.count);
	if (hw.checked < hw.written.count)
		decode_unchecked();
	hw.checked = hw.written.count;
	*count = seen.count;
	return seen.count ? deque_at(&seen, 0) : NULL;
}

size_t hw_count_packets(enum pt_packet_type type)
{
	size_t count, found = 0;
	const struct seen_packet *packets = hw_packets(&count);

	for (size_t i = 0; i < count; i++)
		found += packets[i].packet.type == type;
	return found;
}

static const char *name_of(const struct pt_packet *packet)
{
	static const char *const names[] = {
		[ppt_pad] = "pad",     [ppt_psb] = "psb",    [ppt_psbend] = "psbend",
		[ppt_fup] = "fup",     [ppt_tip] = "tip",    [ppt_tip_pge] = "pge",
		[ppt_tip_pgd] = "pgd", [ppt_tnt_8] = "tnt:", [ppt_pip] = "pip",
		[ppt_cbr] = "cbr",     [ppt_tsc] = "tsc",    [ppt_tma] = "tma",
		[ppt_mtc] = "mtc",     [ppt_cyc] = "cyc",    [ppt_stop] = "stop",
		[ppt_ovf] = "ovf",     [ppt_ptw] = "ptw",
	};

	if (packet->type == ppt_mode)
		return packet->payload.mode.leaf == pt_mol_exec ? "exec" : "tsx";
	if (packet->type >= COUNT_OF(names) || !names[packet->type])
		give_up("the encoder has no packet of type %d", packet->type);
	return names[packet->type];
}

static void describe(const struct seen_packet *at)
{
	const struct pt_packet *packet = &at->packet;

	text_append(text, sizeof(text), "%s%s", text[0] ? " " : "", name_of(packet));
	if (at->ip)
		text_append(text, sizeof(text), ":%" PRIx64, at->ip);
	if (packet->type == ppt_pip)
		text_append(text, sizeof(text), ":%" PRIx64, packet->payload.pip.cr3);
	if (packet->type == ppt_ptw)
		text_append(text, sizeof(text), ":%" PRIx64, packet->payload.ptw.payload);
	if (packet->type == ppt_cyc)
		text_append(text, sizeof(text), ":%" PRIu64, packet->payload.cyc.value);
	if (packet->type == ppt_tnt_8)
		for (unsigned bit = packet->payload.tnt.bit_size; bit--;)
			text_append(text, sizeof(text), "%c",
				    packet->payload.tnt.payload >> bit & 1 ? 'T' : 'N');
}

const char *hw_listing(void)
{
	size_t count;
	const struct seen_packet *packets = hw_packets(&count);

	text[0] = '\0';
	for (size_t i = 0; i < count; i++)
		describe(&packets[i]);
	assert_true(strlen(text) < sizeof(text) - 1);
	return text;
}

const char *hw_kinds(void)
{
	char *to = text;

	for (const char *from = hw_listing(); *from;) {
		if (*from == ':')
			from += strcspn(from, " ");
		else
			*to++ = *from++;
	}
	*to = '\0';
	return text;
}

const char *hw_hex(void)
{
	hw_settle();
	text[0] = '\0';
	for (; hw.checked < hw.written.count; hw.checked++)
		text_append(text, sizeof(text), "%s%02X", text[0] ? " " : "",
			    *(uint8_t *)deque_at(&hw.written, hw.checked));
	return text;
}

static void on_fifo(void *context, const struct device *device, const struct sim_event *event)
{
	(void)context;
	for (uint64_t i = 0; i < event->values[1]; i++)
		assert_true(deque_append(&entry_cycles, &device->now, 1));
}

void hw_watch_fifo(void)
{
	static struct observer observer;

	observer = (struct observer){ .on[EVENT_FIFO] = on_fifo };
	deque_drop(&entry_cycles, entry_cycles.count);
	simulation_add_observer(&hw.machine->sim, &observer);
}

size_t hw_bytes_entered(void)
{
	return entry_cycles.count;
}

uint64_t hw_entry_cycle(size_t offset)
{
	assert_true(offset < entry_cycles.count);
	return *(const uint64_t *)deque_at(&entry_cycles, offset);
}

void hw_arm_record(void)
{
	hw_write(MSR_PERFEVTSEL0, 0);
	hw_write(MSR_RELOAD_PMC0, MINUS(1000000));
	hw_write(MSR_PEBS_ENABLE, PEBS_TO_PT | 1);
	hw_write(MSR_PMC0, MINUS(1));
	hw_write(MSR_PERFEVTSEL0, INSTRUCTIONS | USR | EN);
}
