#include "sim/hw/machine/call_stack.h"

#include "sim/base/text.h"
#include "sim/base/util.h"

void call_stack_push(struct call_stack *stack, const char *function)
{
	if (stack->depth < MAX_FRAMES)
		stack->frames[stack->depth] = function;
	stack->depth++;
}

const char *call_stack_top(const struct call_stack *stack)
{
	return stack->depth ? stack->frames[min_u64(stack->depth, MAX_FRAMES) - 1] : "";
}

void call_stack_note_access(struct call_stack *stack)
{
	if (stack->depth) {
		stack->last_entry = stack->frames[0];
		stack->last_function = call_stack_top(stack);
	}
}

void call_stack_describe(const struct call_stack *stack, char *text, size_t size)
{
	for (unsigned i = 0; i < min_u64(stack->depth, MAX_FRAMES); i++)
		text_append(text, size, "%s%s", i ? " > " : "in ", stack->frames[i]);
	if (!stack->depth && stack->last_function)
		text_append(text, size, "last in %s, reached from %s", stack->last_function,
			    stack->last_entry);
}
