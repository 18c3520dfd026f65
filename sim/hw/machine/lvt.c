#include "sim/hw/machine/lvt.h"

#include "sim/hw/msr.h"

#define LVT_WRITABLE UINT64_C(0x107ff)

void lvt_init(struct lvt *lvt, const struct settings *settings, unsigned cpu)
{
	*lvt = (struct lvt){
		.entry = LVT_MASKED,
		.due = NEVER,
		.skid = settings->pmi_skid,
		.random = random_stream(settings->seed, "skid", cpu),
	};
}

bool lvt_request(struct lvt *lvt, uint64_t now)
{
	if (lvt->entry & LVT_MASKED)
		return false;
	if (!lvt->pending) {
		lvt->pending = true;
		lvt->requested_at = now;
		if (!lvt->held)
			lvt->due = now + random_in(&lvt->random, lvt->skid);
	}
	return true;
}

void lvt_accept(struct lvt *lvt)
{
	lvt->pending = false;
	lvt->due = NEVER;
	lvt->entry |= LVT_MASKED;
}

void lvt_access(struct lvt *lvt, struct msr_access *access)
{
	if (!access->write)
		access->value = lvt->entry | (lvt->pending ? LVT_PENDING : 0);
	else if (access->value & ~(LVT_WRITABLE | LVT_PENDING))
		access->fault = true;
	else
		lvt->entry = access->value & LVT_WRITABLE;
}

void lvt_hold(struct lvt *lvt)
{
	lvt->held = true;
	lvt->windows_left = 0;
	lvt->due = NEVER;
}

void lvt_release(struct lvt *lvt, uint64_t windows, uint64_t now)
{
	if (!lvt->held)
		return;
	lvt->windows_left = windows;
	lvt->held = windows > 0;
	if (!windows && lvt->pending)
		lvt->due = now + random_in(&lvt->random, lvt->skid);
}

void lvt_pass_window(struct lvt *lvt, uint64_t now)
{
	if (!lvt->windows_left || --lvt->windows_left)
		return;
	lvt->held = false;
	if (lvt->pending)
		lvt->due = now;
}
