/* Reading from the packets what the core did (EV-1 to EV-20, backwards). */
#include "sim/tools/replay/internal.h"

/* As many packets as a schedule has bits for, but for a TNT before them. */
#define MOST_PACKETS 15

struct reader {
	const struct trace *trace;
	struct action *action;
};

static bool is_mode(const struct packet *packet, enum pt_mode_leaf leaf)
{
	return packet->type == ppt_mode && packet->detail == leaf;
}

static bool is_canonical(const struct packet *packet)
{
	return packet->detail && canonical(packet->value) == packet->value;
}

static const struct packet *step_over_cyc(const struct reader *reader, size_t *index, bool *has_cyc)
{
	const struct packet *packet = packet_at(reader->trace, *index);

	*has_cyc = packet->type == ppt_cyc;
	*index += *has_cyc + 1U;
	return packet + *has_cyc;
}

/* Takes the next packet if it is of @type, and if the action has begun, the MTCs before it. */
static const struct packet *take(struct reader *reader, uint8_t type, int leaf)
{
	struct action tried = *reader->action;

	for (; tried.count < MOST_PACKETS; tried.count++) {
		bool has_cyc;
		const struct packet *packet = step_over_cyc(reader, &tried.end, &has_cyc);

		tried.cyc_before |= (unsigned)has_cyc << tried.count;
		if (packet->type == type &&
		    (type != ppt_mode || is_mode(packet, (enum pt_mode_leaf)leaf))) {
			tried.count++;
			*reader->action = tried;
			return packet;
		}
		if (packet->type != ppt_mtc || !tried.count)
			break;
		tried.mtc_at |= 1U << tried.count;
	}
	return NULL;
}

static bool take_into(struct reader *reader, const struct packet **field, uint8_t type, int leaf)
{
	const struct packet *packet = take(reader, type, leaf);

	if (packet)
		*field = packet;
	return packet;
}

static bool take_clocks(struct reader *reader)
{
	bool tsc = take(reader, ppt_tsc, 0), tma = take(reader, ppt_tma, 0);

	return take(reader, ppt_cbr, 0) || tsc || tma;
}

/* [MODE.Exec] and a TIP of the kind that PacketEn allows. */
static bool take_target(struct reader *reader, bool on)
{
	struct action *action = reader->action;

	take_into(reader, &action->mode, ppt_mode, pt_mol_exec);
	if (on && take_into(reader, &action->target, ppt_tip_pgd, 0))
		return !action->target->detail || is_canonical(action->target);
	return take_into(reader, &action->target, on ? ppt_tip : ppt_tip_pge, 0) &&
	       is_canonical(action->target);
}

/* The packets of a PSB+ may come in any order. With ERR-2 a FUP is no sign that PacketEn is 1. */
static bool take_psb_plus(struct reader *reader)
{
	struct action *action = reader->action, alone;

	while (!take(reader, ppt_psbend, 0))
		if (!take_clocks(reader) && !take_into(reader, &action->fup, ppt_fup, 0) &&
		    !take_into(reader, &action->pip, ppt_pip, 0) &&
		    !take_into(reader, &action->mode, ppt_mode, pt_mol_exec) &&
		    !take_into(reader, &action->tsx, ppt_mode, pt_mol_tsx))
			return false;
	alone = *action;
	if (!action->tsx || !take_target(reader, false))
		*action = alone;
	return true;
}

static bool take_flow(struct reader *reader, bool on)
{
	struct action *action = reader->action;

	action->kind = ACTION_PTWRITE;
	if (take_into(reader, &action->ptw, ppt_ptw, 0))
		return !action->ptw->detail || take_into(reader, &action->fup, ppt_fup, 0);
	action->kind = ACTION_MOV_CR3;
	if (take_into(reader, &action->pip, ppt_pip, 0))
		return true;
	action->kind = ACTION_BRANCHES;
	if (take_into(reader, &action->tnt, ppt_tnt_8, 0) ||
	    take_into(reader, &action->tnt, ppt_tnt_64, 0))
		return on && action->tnt->detail;

	action->kind = ACTION_TRANSACTION;
	if (take_into(reader, &action->tsx, ppt_mode, pt_mol_tsx) &&
	    (!on || action->tsx->value != TX_ABORTED))
		return !on || take_into(reader, &action->fup, ppt_fup, 0);
	action->kind = ACTION_TRANSFER;
	if (on)
		take_into(reader, &action->fup, ppt_fup, 0);
	return take_target(reader, on);
}

static bool take_action(struct reader *reader, bool on)
{
	struct action *action = reader->action;
	const struct packet *first = packet_at(reader->trace, action->first);

	if (first->type == ppt_cyc && (first[1].type == ppt_cyc || first[1].type == ppt_psb)) {
		*action = (struct action){ ACTION_LONE_CYC, action->first, action->first + 1,
					   .count = 1, .cyc_before = 1 };
		return true;
	}
	action->kind = ACTION_MTC;
	if (take(reader, ppt_mtc, 0))
		return true;
	action->kind = ACTION_STATUS;
	if (take_into(reader, &action->psb, ppt_psb, 0))
		return take_psb_plus(reader);
	return take_clocks(reader) || take_flow(reader, on);
}

static bool read_action(const struct cursor *cursor, struct action *action)
{
	*action = (struct action){ .first = cursor->next, .end = cursor->next };
	return cursor->next < cursor->trace->packets.count &&
	       take_action(&(struct reader){ cursor->trace, action }, cursor->on) &&
	       (!action->fup || is_canonical(action->fup));
}

bool cursor_sync(struct cursor *cursor)
{
	struct action action;

	for (; cursor->next < cursor->trace->packets.count; cursor->next++) {
		if (packet_at(cursor->trace, cursor->next)->type == ppt_psb &&
		    read_action(cursor, &action)) {
			cursor->on = action.fup && !action.target;
			return true;
		}
	}
	return false;
}

bool cursor_next(struct cursor *cursor, struct action *action)
{
	if (!read_action(cursor, action) ||
	    (action->psb && cursor->on != (action->fup && !action->target)))
		return false;
	if (action->target)
		cursor->on = action->target->type != ppt_tip_pgd;
	cursor->next = action->end;
	return true;
}
