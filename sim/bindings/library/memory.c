/* Physical memory. */
#include <inttypes.h>

#include "sim/bindings/library/library.h"

#define MAX_ALLOCATION (128 * MIB)

static unsigned order_of(uint64_t size)
{
	return (unsigned)__builtin_ctzll(size / PAGE_BYTES);
}

int topasim_alloc(struct topasim *sim, size_t size, void **pages, uint64_t *address)
{
	int err = sim && pages && address ? admit(sim, FROM_ANYWHERE & ~FROM_SINK) : refuse_null();
	void *taken;

	if (err)
		return err;
	if (!is_power_of_two(size) || size < PAGE_BYTES || size > MAX_ALLOCATION)
		return refuse(-EINVAL, "the size must be a power of two from 4K to 128M, not %zu",
			      size);
	taken = memory_alloc(sim->machine->memory, order_of(size));
	if (!taken)
		return refuse_no_memory();
	if (!map_put(&sim->allocations, (uintptr_t)taken, size)) {
		memory_free(sim->machine->memory, taken, order_of(size));
		return refuse_no_memory();
	}
	*pages = taken;
	*address = memory_phys(sim->machine->memory, taken);
	return 0;
}

int topasim_free(struct topasim *sim, void *pages)
{
	int err = sim && pages ? admit(sim, FROM_ANYWHERE & ~FROM_SINK) : refuse_null();
	uint64_t size, address;

	if (err)
		return err;
	size = map_get(&sim->allocations, (uintptr_t)pages);
	if (!size)
		return refuse(-EINVAL, "%p is not from this machine's topasim_alloc(), or is free",
			      pages);
	address = memory_phys(sim->machine->memory, pages);
	for (uint64_t at = address; at < address + size; at += PAGE_BYTES)
		if (ring_at(sim->checker, at))
			return refuse(-EBUSY, "the page at %#" PRIx64 " is part of a ring", at);
	map_remove(&sim->allocations, (uintptr_t)pages);
	memory_free(sim->machine->memory, pages, order_of(size));
	return 0;
}

int check_span(const struct topasim *sim, uint64_t address, uint64_t size)
{
	unsigned bits = sim->simulation->profile->phys_bits;
	uint64_t end = UINT64_C(1) << bits;

	if (address < end && size <= end - address)
		return 0;
	return refuse(-EFAULT,
		      "%" PRIu64 " bytes at %#" PRIx64 " do not fit %u physical address bits", size,
		      address, bits);
}

int topasim_read_memory(const struct topasim *sim, uint64_t address, void *bytes, size_t count)
{
	int err = sim && bytes ? admit(sim, FROM_ANYWHERE) : refuse_null();

	if (!err && !(err = check_span(sim, address, count)))
		memory_read(sim->machine->memory, address, bytes, count);
	return err;
}

int topasim_write_memory(struct topasim *sim, uint64_t address, const void *bytes, size_t count)
{
	int err = sim && bytes ? admit(sim, FROM_ANYWHERE & ~FROM_SINK) : refuse_null();

	if (err || (err = check_span(sim, address, count)))
		return err;
	return memory_write(sim->machine->memory, address, bytes, count) ? 0 : refuse_no_memory();
}
