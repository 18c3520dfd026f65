/* Physical memory. */
#include <inttypes.h>
#include <string.h>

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
		return refuse_no_room();
	if (!map_put(&sim->allocations, (uintptr_t)taken, size)) {
		memory_free(sim->machine->memory, taken, order_of(size));
		return refuse_no_room();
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
	unsigned bits = sim->machine->profile->phys_bits;
	uint64_t end = UINT64_C(1) << bits;

	if (address < end && size <= end - address)
		return 0;
	return refuse(-EFAULT,
		      "%" PRIu64 " bytes at %#" PRIx64 " do not fit %u physical address bits", size,
		      address, bits);
}

int topasim_read_memory(const struct topasim *sim, uint64_t address, void *bytes, size_t count)
{
	int err = sim && bytes ? check_span(sim, address, count) : refuse_null();

	for (size_t done = 0, run; !err && done < count; done += run) {
		uint64_t at = address + done, word = memory_load(sim->machine->memory, at);

		run = min_u64(count - done, 8 - at % 8);
		memcpy((char *)bytes + done, (char *)&word + at % 8, run);
	}
	return err;
}

int topasim_write_memory(struct topasim *sim, uint64_t address, const void *bytes, size_t count)
{
	int err = sim && bytes ? admit(sim, FROM_ANYWHERE & ~FROM_SINK) : refuse_null();

	if (err || (err = check_span(sim, address, count)))
		return err;
	/* Every page is made to exist first, so that a failure stores nothing. */
	for (uint64_t at = address; at < address + count; at += PAGE_BYTES - at % PAGE_BYTES)
		if (!memory_at(sim->machine->memory, at))
			return refuse_no_room();
	for (size_t done = 0, run; done < count; done += run) {
		run = min_u64(count - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
		memmove(memory_at(sim->machine->memory, address + done), (const char *)bytes + done,
			run);
	}
	return 0;
}
