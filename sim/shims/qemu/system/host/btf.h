/* Members of the guest kernel's structures, found through its BTF. */
#ifndef SIM_SHIMS_QEMU_SYSTEM_HOST_BTF_H
#define SIM_SHIMS_QEMU_SYSTEM_HOST_BTF_H

#include "sim/base/error.h"
#include "sim/base/util.h"

struct member {
	const char *structure, *name;
	uint32_t offset, size;
};

/* Fills in each offset and size. Returns false, with the cause, unless all are there. */
bool members_find(struct member *members, unsigned count, struct error *why);

/* An integer or a pointer, of the structure at @address. Memory that is not mapped reads as 0. */
uint64_t member_read(const struct member *member, uint64_t address);

#endif
