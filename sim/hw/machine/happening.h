/* The notable moments of a run, for logs and plots. Listening changes nothing. */
#ifndef SIM_HW_MACHINE_HAPPENING_H
#define SIM_HW_MACHINE_HAPPENING_H

#include <stdint.h>

struct cpu;

/* Each comment names the text, if there is one, and then the values. */
enum happening_kind {
	HAPPENING_STEP,	       /* a scenario's step; its line */
	HAPPENING_CALL,	       /* a driver function */
	HAPPENING_RDMSR,       /* MSR, value, fault */
	HAPPENING_WRMSR,       /* MSR, value, fault */
	HAPPENING_ENTRY_FETCH, /* address, entry */
	HAPPENING_PMI_REQUEST, /* masked */
	HAPPENING_PMI_TAKEN,   /* cycles since the request, IP */
	HAPPENING_PMI_RETURN,
	HAPPENING_WRAP,	      /* laps so far */
	HAPPENING_STOP,	      /* bytes dropped from the FIFO */
	HAPPENING_ERROR,      /* bytes dropped from the FIFO */
	HAPPENING_OVERFLOW,   /* an OVF packet entered the FIFO */
	HAPPENING_AUX_RECORD, /* offset, size, flags */
	HAPPENING_RECORD,     /* type and size of any other */
	HAPPENING_WAKEUP,
	HAPPENING_READ,	 /* position, size */
	HAPPENING_ALARM, /* the time that the listener asked for has come */
};

struct happening {
	enum happening_kind kind;
	const char *text;
	uint64_t values[3];
};

struct listener {
	/* The moment is cpu->now. NULL if nobody listens. */
	void (*hear)(void *context, const struct cpu *cpu, const struct happening *happening);
	void *context;
	/* On HAPPENING_ALARM the listener moves this on. 0 means no alarm. */
	uint64_t alarm;
};

void cpu_announce(const struct cpu *cpu, const struct happening *happening);

#define announce(cpu, what, ...) \
	cpu_announce(cpu, &(struct happening){ HAPPENING_##what, NULL, { __VA_ARGS__ } })

#endif
