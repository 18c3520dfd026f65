#ifndef TB_BENCH_EMPTY_H
#define TB_BENCH_EMPTY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Clocks empty.sv, with two evaluations a cycle. Returns what it counted. */
uint64_t empty_design_run(uint64_t cycles);

#ifdef __cplusplus
}
#endif

#endif
