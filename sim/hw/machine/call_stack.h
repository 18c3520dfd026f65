/* The driver functions that are running on a CPU, for findings, the log and the waves. */
#ifndef SIM_HW_MACHINE_CALL_STACK_H
#define SIM_HW_MACHINE_CALL_STACK_H

#include <stddef.h>

#define MAX_FRAMES 16

struct call_stack {
	const char *frames[MAX_FRAMES]; /* outermost first */
	unsigned depth;
	const char *last_entry, *last_function; /* at the last MSR access from any */
};

/* @function must outlive the stack. */
void call_stack_push(struct call_stack *stack, const char *function);
/* The innermost function that fitted, or "". */
const char *call_stack_top(const struct call_stack *stack);
void call_stack_note_access(struct call_stack *stack);
void call_stack_describe(const struct call_stack *stack, char *text, size_t size);

#endif
