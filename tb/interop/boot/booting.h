/* Running `topasim boot`. */
#ifndef TB_INTEROP_BOOT_BOOTING_H
#define TB_INTEROP_BOOT_BOOTING_H

#include "tb/interop/recording.h"

/* The tools keep caches and read settings in the home folder. The limit only ends a hang. */
#define BOOT                                                                        \
	"HOME=\"$PWD\" PERF_CONFIG=/dev/null DEBUGINFOD_URLS= timeout -s KILL 900 " \
	"topasim boot "

/* Without its look at BPF programs and build IDs, perf starts in a fraction of the time. */
#define PERF_RECORD "perf record -q -N -B --no-bpf-event "

/* The guest's /tmp is its own, and the build folder may lie in the host's. */
static inline void bring_program(const char *name)
{
	shell_ok("cp \"$BUILT\"/tb/programs/%s .", name);
}

#endif
