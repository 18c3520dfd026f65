/*
 * A small branch predictor, there to supply the misprediction event: two-bit counters indexed
 * by address and history, a table of indirect targets, and a return stack. A miss costs no time.
 * All zeros is its state after reset.
 */
#ifndef SIM_HW_PREDICTOR_H
#define SIM_HW_PREDICTOR_H

#include <stdbool.h>

#include "sim/base/retire.h"

#define PREDICTOR_DIRECTIONS 4096
#define PREDICTOR_TARGETS    256
#define PREDICTOR_RETURNS    16

struct predictor {
	uint8_t history, depth;
	uint8_t directions[PREDICTOR_DIRECTIONS];
	uint64_t targets[PREDICTOR_TARGETS];
	uint64_t returns[PREDICTOR_RETURNS];
};

/* Predicts how @group ends, then learns from it. Direct and far transfers never miss. */
bool predictor_misses(struct predictor *predictor, const struct retire_group *group);

#endif
