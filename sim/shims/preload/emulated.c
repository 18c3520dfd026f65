/* The way to the simulator under qemu: a system call that only the plugin knows. */
#include "sim/shims/preload/preload.h"

void link_exchange(struct call *call)
{
	long number = CALL_SYSTEM_CALL;

	__asm__ volatile("syscall" : "+a"(number) : "D"(call) : "rcx", "r11", "memory");
}
