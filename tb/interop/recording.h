/* Running `topasim record`, and stock perf on what it wrote. Every failure fails the test. */
#ifndef TB_INTEROP_RECORDING_H
#define TB_INTEROP_RECORDING_H

#include "sim/base/deque.h"
#include "sim/base/util.h"
#include "sim/workload/program.h"
#include "tb/system/shell.h"

/* For a command line, and for this process. */
#define PROGRAMS      "\"$BUILT\"/tb/programs/"
#define BRANCHES_PATH BUILD_DIR "/tb/programs/branches"
/* perf keeps a cache and reads settings in the home folder. */
#define PERF "HOME=\"$PWD\" PERF_CONFIG=/dev/null DEBUGINFOD_URLS= perf "

#define NO_LIMIT ((size_t)INT32_MAX)

struct recording {
	int status;
	char summary[4096]; /* the standard error */
	char report[4096];
};

/* Records into perf.data in the scratch folder. The recording itself must succeed. */
struct recording record(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint64_t figure(const struct recording *recording, const char *key);

#define QEMUS_WARNING "misaligns the stack of signal handlers"
/* What follows the line that a faulty qemu draws, or all of @text if that is not there. */
const char *past_qemus_warning(const char *text);

/* The addresses, as uint64_t, of every @stride-th instruction that perf decodes. */
struct deque perf_addresses(uint64_t stride, size_t limit);
/* The errors that perf reports, a line each. Valid until the next shell(). */
const char *perf_errors(void);
uint64_t count_occurrences(const char *text, const char *part);
/* perf must report no error, and decode as many instructions as ran. */
void assert_decodes_whole(const struct recording *recording);

/* Appends the address of each user-mode instruction of a group. */
void append_addresses(struct deque *addresses, const struct retire_group *group);
/* What `branches SCALE` retires, with no RTL or driver involved: every @stride-th address. */
struct deque branches_addresses(enum front_end front_end, const char *scale, uint64_t stride);
/* Compares the first @limit of each, and frees @decoded. */
void assert_same_addresses(struct deque *decoded, const struct deque *expected, size_t limit);

static inline uint64_t number_at(const struct deque *numbers, size_t index)
{
	return *(uint64_t *)deque_at(numbers, index);
}

#endif
