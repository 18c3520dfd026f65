#include "sim/kernel/memory_hooks.h"

#include <stdlib.h>

#define HOST(host) ((struct memory_host *)(host))

struct cpuid_leaf hook_cpuid(struct host *host, uint32_t leaf, uint32_t subleaf)
{
	struct cpuid_regs regs = profile_cpuid(HOST(host)->profile, leaf, subleaf);

	return (struct cpuid_leaf){ regs.eax, regs.ebx, regs.ecx, regs.edx };
}

void *hook_alloc(struct host *host, size_t size)
{
	(void)host;
	return calloc(1, size);
}

void hook_free(struct host *host, void *memory)
{
	(void)host;
	free(memory);
}

void *hook_alloc_pages(struct host *host, unsigned order, enum host_page_use use)
{
	(void)use;
	return memory_alloc(HOST(host)->memory, order);
}

void hook_free_pages(struct host *host, void *pages, unsigned order)
{
	if (pages)
		memory_free(HOST(host)->memory, pages, order);
}

uint64_t hook_virt_to_phys(struct host *host, const void *address)
{
	return memory_phys(HOST(host)->memory, address);
}
