/* Running commands as a user would. Every function fails the test rather than return an error. */
#ifndef TB_SYSTEM_SHELL_H
#define TB_SYSTEM_SHELL_H

#include "tb/system/testing.h"

/* Has another make use the emulator that is under test. Ours exports where that was built. */
#define SAME_EMULATOR "QEMU=\"$QEMU\" QEMU_FOLDER=\"$(cd \"$TREE\" && realpath \"$QEMU_FOLDER\")\" "

struct outcome {
	int status;	 /* the exit status, or 128 plus the signal */
	char *out, *err; /* valid until the next shell() */
	long peak_kib;	 /* of the largest process */
};

/*
 * Runs a line of sh in the scratch folder, with no input. `topasim` is on the PATH, $TREE is
 * the top of the source tree and $BUILT is the build folder.
 */
struct outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, but the command must succeed. Returns its standard output. */
const char *shell_ok(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path in this test program's scratch folder, which goes at exit. Valid until the next call. */
const char *scratch_path(const char *name);
void write_scratch(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A number from the first line of a JSON report. */
uint64_t json_figure(const char *report, const char *key);

#endif
