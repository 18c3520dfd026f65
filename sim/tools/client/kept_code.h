/*
 * perf.data names code by its file. Code that has no lasting file, such as the vDSO, is copied
 * to RECORDING.code-CHECKSUM, so that it can be decoded after the run.
 */
#ifndef SIM_TOOLS_CLIENT_KEPT_CODE_H
#define SIM_TOOLS_CLIENT_KEPT_CODE_H

#include "sim/kernel/os.h"

struct code_copy;

struct kept_code {
	const char *recording; /* an absolute path */
	struct code_copy *copies;
};

/* An os_code_namer, whose context is a struct kept_code. */
const char *kept_code_name(void *context, const struct code_mapping *mapping, struct error *error);
/* Puts the copies in place. Until then no file has been made. */
int kept_code_commit(struct kept_code *kept, struct error *error);
void kept_code_free(struct kept_code *kept);

#endif
