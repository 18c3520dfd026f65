/* Working out from a trace how its CPU was configured. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "sim/hw/errata.h"
#include "sim/tools/replay/internal.h"

/* An address at which PacketEn was 1, or fell because of a filter. */
struct place {
	uint64_t ip;
	bool traced;
};

static int find_control(struct replay *replay, const struct profile *profile, struct error *error)
{
	static const struct {
		uint8_t type;
		uint64_t control;
		uint32_t needs;
	} causes[] = {
		{ ppt_tnt_8, CTL_BRANCH_EN, 0 },
		{ ppt_tnt_64, CTL_BRANCH_EN, 0 },
		{ ppt_tip, CTL_BRANCH_EN, 0 },
		{ ppt_tip_pge, CTL_BRANCH_EN, 0 },
		{ ppt_tip_pgd, CTL_BRANCH_EN, 0 },
		{ ppt_mode, CTL_BRANCH_EN, 0 },
		{ ppt_pip, CTL_OS, 0 },
		{ ppt_tsc, CTL_TSC_EN, 0 },
		{ ppt_tma, CTL_MTC_EN, PT_EBX_MTC },
		{ ppt_mtc, CTL_MTC_EN, PT_EBX_MTC },
		{ ppt_cyc, CTL_CYC_EN, PT_EBX_PSB_CYC },
		{ ppt_ptw, CTL_PTW_EN, PT_EBX_PTWRITE },
		{ ppt_fup, 0, 0 },
		{ ppt_cbr, 0, 0 },
		{ ppt_psb, 0, 0 },
		{ ppt_psbend, 0, 0 },
	};
	struct cursor cursor = { .trace = &replay->trace };
	struct action action;

	/* Only what will be replayed counts: damage can look like any packet. */
	while (cursor_sync(&cursor)) {
		size_t first = cursor.next;

		while (cursor_next(&cursor, &action))
			;
		for (size_t i = first; i < cursor.next; i++) {
			const struct packet *packet = packet_at(&replay->trace, i);
			size_t row = 0;
			char name[64] = "";

			while (causes[row].type != packet->type)
				row++;
			replay->control |= causes[row].control;
			replay->control |=
				packet->type == ppt_ptw && packet->detail ? CTL_FUP_ON_PTW : 0;
			if (!(causes[row].needs & ~profile->trace.ebx))
				continue;
			packet_describe(&replay->trace, packet, name, sizeof(name));
			return error_set(error, -ENOTSUP,
					 "it has %s at byte %" PRIu32
					 ", which %s never sends; set its profile",
					 name, packet->offset, profile->name);
		}
	}
	return 0;
}

static int by_address(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return a->ip != b->ip ? (a->ip > b->ip) - (a->ip < b->ip) : a->traced - b->traced;
}

/* The filter ranges are the runs of traced addresses between those that ended tracing. */
static int fit_ranges(struct replay *replay, struct deque *places, unsigned most,
		      struct error *error)
{
	const struct place *place = deque_at(places, 0);
	unsigned count = 0;

	qsort(deque_at(places, 0), places->count, sizeof(*place), by_address);
	for (size_t i = 0; i < places->count; i++) {
		bool begins = !i || !place[i - 1].traced;

		if (!place[i].traced)
			continue;
		if (begins && (count == most || (i && place[i - 1].ip == place[i].ip)))
			return error_set(
				error, -ENOTSUP,
				"it was filtered in a way that the profile's %u address ranges cannot repeat",
				most);
		if (begins)
			replay->bounds[2 * (size_t)count++] = place[i].ip;
		replay->bounds[2 * (size_t)count - 1] = place[i].ip;
	}
	for (unsigned n = 0; n < count; n++)
		replay->control |= CTL_ADDR_CFG(n, ADDR_CFG_FILTER);
	return 0;
}

static int survey(struct replay *replay, const struct profile *profile, struct error *error)
{
	struct deque places = DEQUE_OF(struct place);
	struct cursor cursor = { .trace = &replay->trace };
	bool filtered = false,
	     allocated = deque_append(&places, &(struct place){ UNFILTERED_IP, false }, 1);
	struct action action;
	int err = 0;

	while (cursor_sync(&cursor)) {
		for (bool on = cursor.on; cursor_next(&cursor, &action); on = cursor.on) {
			bool has_target = action.target && action.target->detail;

			if (action.psb && action.fup && is_pge(&action))
				replay->errata = profile->errata & ERRATUM_BDM70;
			if (has_target)
				allocated &= deque_append(
					&places, &(struct place){ action.target->value, cursor.on },
					1);
			if (action.fup && on)
				allocated &= deque_append(
					&places, &(struct place){ action.fup->value, true }, 1);
			filtered |= !cursor.on && replay->control & CTL_BRANCH_EN &&
				    (on ? has_target : action.tsx || action.pip);
		}
	}
	if (!allocated)
		err = error_set(error, -ENOMEM, "out of memory");
	else if (filtered)
		err = fit_ranges(replay, &places, profile_address_ranges(profile), error);
	deque_free(&places);
	return err;
}

static int configure(struct replay *replay, const struct profile *profile, struct error *error)
{
	int err;

	if (!cursor_sync(&(struct cursor){ .trace = &replay->trace }))
		return error_set(error, -EINVAL,
				 "it is no Intel PT trace, or has no whole PSB+ to start from");
	err = find_control(replay, profile, error);
	if (err)
		return err;
	/* The trace does not say at which CPL it ran. One stands for in context, and one for out.
	 */
	replay->traced_cpl = replay->control & CTL_OS ? CPL_KERNEL : CPL_USER;
	replay->control |= CTL_TRACE_EN | CTL_TOPA | (replay->control & CTL_OS ? 0 : CTL_USER) |
			   (profile->needs_branch_en ? CTL_BRANCH_EN : 0);
	uint64_t mtc_freq = trace_time(&replay->trace, profile);

	replay->control |= replay->control & CTL_MTC_EN ? CTL_MTC_FREQ(mtc_freq) : 0;
	return survey(replay, profile, error);
}

int replay_load(const char *path, const struct settings *settings, struct replay **result,
		struct error *error)
{
	struct replay *replay = calloc(1, sizeof(*replay));
	int err;

	if (!replay)
		return error_set(error, -ENOMEM, "out of memory");
	replay->trace = (struct trace){ DEQUE_OF(uint8_t), DEQUE_OF(struct packet) };
	err = trace_read(&replay->trace, path, error);
	if (!err)
		err = configure(replay, settings_profile(settings), error);
	if (err)
		replay_destroy(replay);
	else
		*result = replay;
	return err;
}

void replay_destroy(struct replay *replay)
{
	if (replay)
		trace_free(&replay->trace);
	free(replay);
}

uint64_t replay_errata(const struct replay *replay)
{
	return replay->errata;
}
