/* Maps an event's rings, which are pages of the simulated physical memory. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/shims/syscalls/internal.h"

#define MAX_MAPPINGS 65536

/* A slot is free while its address is 0. A signal handler may come in, so there is no lock. */
static struct {
	_Atomic uint64_t address, length;
} mappings[MAX_MAPPINGS];
static atomic_size_t slots_used;

static uint64_t whole_pages(uint64_t length)
{
	return (length + PAGE_BYTES - 1) & -PAGE_BYTES;
}

static bool remember(uint64_t address, uint64_t length)
{
	for (size_t i = 0; i < MAX_MAPPINGS; i++) {
		uint64_t none = 0;

		if (i == slots_used)
			atomic_compare_exchange_strong(&slots_used, &(size_t){ i }, i + 1);
		if (!mappings[i].address &&
		    atomic_compare_exchange_strong(&mappings[i].address, &none, address)) {
			mappings[i].length = length;
			return true;
		}
	}
	return false;
}

enum overlap {
	NO_RING,
	WHOLE_RINGS,
	PART_OF_A_RING,
};

static enum overlap overlap_of(uint64_t address, uint64_t length)
{
	enum overlap found = NO_RING;

	for (size_t i = 0; i < slots_used; i++) {
		uint64_t start = mappings[i].address, end = start + mappings[i].length;

		if (!start || start >= address + length || end <= address)
			continue;
		if (start < address || end > address + length)
			return PART_OF_A_RING;
		found = WHOLE_RINGS;
	}
	return found;
}

/* Ends the rings in a range that is about to go. As on Linux, none can be split. */
static long release(uint64_t address, uint64_t length)
{
	enum overlap overlap = address % PAGE_BYTES ? NO_RING : overlap_of(address, length);

	if (overlap != WHOLE_RINGS)
		return overlap == NO_RING ? 0 : -EINVAL;
	for (size_t i = 0; i < slots_used; i++)
		if (mappings[i].address - address < length)
			mappings[i].address = 0;
	tell_simulator(CALL_MUNMAP, address, length);
	return 0;
}

long intercept_munmap(const struct system_call *call)
{
	long err = release(call->arguments[0], whole_pages(call->arguments[1]));

	return err ? err : NOT_INTERCEPTED;
}

long intercept_mremap(const struct system_call *call)
{
	const uint64_t *arguments = call->arguments;
	uint64_t before = whole_pages(arguments[1]), after = whole_pages(arguments[2]);

	if (overlap_of(arguments[0], max_u64(before, 1)) == NO_RING)
		return NOT_INTERCEPTED;
	if (after != before)
		return after > before ? -EFAULT : -EINVAL;
	if (!(arguments[3] & MREMAP_FIXED))
		return (long)arguments[0];
	tell_simulator(CALL_LIMIT, LIMIT_MOVED_RING, 0);
	return -EOPNOTSUPP;
}

void syscalls_begin_child(void)
{
	for (size_t i = 0; i < slots_used; i++) {
		uint64_t address = atomic_exchange(&mappings[i].address, 0);

		if (address)
			SYSTEM_CALL(SYS_munmap, address, mappings[i].length);
	}
}

static long fill(uint64_t address, uint64_t length, int memory)
{
	struct call call;

	for (uint64_t end = address + length; address < end;) {
		const struct extent *extent = (const struct extent *)call.data;

		call.arguments[0] = address;
		if (call_simulator(&call, CALL_EXTENTS, 0))
			return call.result;
		for (size_t left = call.size / sizeof(*extent); left; left--, extent++) {
			long result = SYSTEM_CALL(SYS_mmap, address, extent->length,
						  PROT_READ | (extent->writable ? PROT_WRITE : 0),
						  MAP_SHARED | MAP_FIXED, (uint64_t)memory,
						  extent->offset);

			if (result < 0)
				return result;
			address += extent->length;
		}
	}
	return 0;
}

/* Puts a ring in the place of the reserved memory that a CALL_MMAP names. */
static long attach(struct call *call)
{
	uint64_t address = call->arguments[1], length = call->arguments[2];
	long result;
	int memory;

	if (!remember(address, length))
		return -ENOMEM;
	if (call_simulator(call, CALL_MMAP, 0))
		return call->result;
	memory = open(surroundings()->memory, O_RDWR | O_CLOEXEC);
	if (memory < 0)
		return -errno;
	result = fill(address, length, memory);
	close(memory);
	return result;
}

long intercept_mmap(const struct system_call *call)
{
	const uint64_t *arguments = call->arguments;
	uint64_t length = whole_pages(arguments[1]), flags = arguments[3];
	uint64_t key = flags & MAP_ANONYMOUS ? 0 : event_key(arguments[4]);
	long address, err = flags & MAP_FIXED ? release(arguments[0], length) : 0;

	if (err || !key)
		return err ? err : NOT_INTERCEPTED;
	if (!(flags & MAP_SHARED))
		return -EINVAL;
	address = SYSTEM_CALL(SYS_mmap, arguments[0], length, PROT_NONE,
			      (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) | MAP_PRIVATE |
				      MAP_ANONYMOUS | MAP_NORESERVE,
			      UINT64_MAX);
	if (address < 0)
		return address;
	err = attach(&(struct call){ .arguments = { key, (uint64_t)address, length, arguments[5],
						    arguments[2] & PROT_WRITE } });
	if (!err)
		return address;
	release((uint64_t)address, length);
	SYSTEM_CALL(SYS_munmap, (uint64_t)address, length);
	return err;
}
