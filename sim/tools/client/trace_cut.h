/* Mends the end of a trace that STOP cut short. */
#ifndef SIM_TOOLS_CLIENT_TRACE_CUT_H
#define SIM_TOOLS_CLIENT_TRACE_CUT_H

#include <stddef.h>
#include <stdint.h>

/*
 * STOP can fall inside a packet, inside PSB+, or between a FUP and the packet that it belongs
 * to. perf would finish those with whatever follows, so they become PAD packets. @bytes must
 * start at a packet. Returns how many were replaced.
 */
size_t trace_blank_cut_end(uint8_t *bytes, size_t count);

#endif
