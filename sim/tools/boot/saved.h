/* The cache of booted machines. Each is one file: the RAM, and then the rest. */
#ifndef SIM_TOOLS_BOOT_SAVED_H
#define SIM_TOOLS_BOOT_SAVED_H

#include "sim/tools/boot/link.h"

/* A digest of all that went into a machine. All zero is that of nothing. */
struct machine_key {
	uint64_t lanes[2];
};

void key_add(struct machine_key *key, const void *bytes, size_t count);
void key_add_text(struct machine_key *key, const char *text);
int key_add_file(struct machine_key *key, const char *path, struct error *error);

/* Fills in the machine's part of @files, which are new. Returns false if there is none to be had.
 */
bool saved_machine_load(struct machine_key key, size_t ram_bytes, int files[LINK_FILES],
			struct machine_state *state);
/* The machines that were used longest ago make way. */
int saved_machine_store(struct machine_key key, size_t ram_bytes, const int files[LINK_FILES],
			const struct machine_state *state, struct error *error);

#endif
