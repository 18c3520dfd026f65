/* One instance of the Verilated RTL. */
#ifndef SIM_HW_MODEL_MODEL_H
#define SIM_HW_MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "sim/hw/model/ports.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MODEL_RESET_CYCLES 2

struct model;

/* The variables of host_notes.sv. */
enum model_note {
	NOTE_DRIVER_FUNCTION,
	NOTE_MSR_NAME,
	NOTE_IN_PMI,
	NOTE_AUX_HEAD,
	NOTE_AUX_TAIL,
	NOTE_PACKETS,
	NOTE_COUNT,
};

/* Fills @ports, with every input 0. Returns NULL when memory runs out. */
struct model *model_create(struct model_ports *ports);
/* Completes the waveform, if there is one. Takes NULL. */
void model_destroy(struct model *model);

/* One rising edge. @cycle places it in the waveform, at one nanosecond a cycle. */
void model_clock(struct model *model, uint64_t cycle);

/* A checkpoint, ports included. It fits only the instance that made it, before any waves. */
size_t model_state_size(void);
void model_save(const struct model *model, void *state);
void model_restore(struct model *model, const void *state);

/* Writes the cycles from @first to @last to an FST file. False if it cannot be created. */
bool model_record_waves(struct model *model, const char *path, uint64_t first, uint64_t last);
/* If the run ends before @cycle, the waveform holds its last values until then. */
void model_hold_waves(struct model *model, uint64_t cycle);
/* Both do nothing unless waves are being recorded. */
void model_note_text(struct model *model, enum model_note note, const char *text);
void model_note_value(struct model *model, enum model_note note, uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
