/* Maps an event's rings, which are pages of the simulated physical memory. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/shims/preload/preload.h"

#define MAX_MAPPINGS 4096

/* A slot is free while its address is 0. */
static struct {
	_Atomic uintptr_t address;
	_Atomic size_t length;
} mappings[MAX_MAPPINGS];
static atomic_size_t slots_used;

static bool remember(uintptr_t address, size_t length)
{
	for (size_t i = 0; i < MAX_MAPPINGS; i++) {
		uintptr_t none = 0;

		if (i == slots_used)
			atomic_compare_exchange_strong(&slots_used, &(size_t){ i }, i + 1);
		if (atomic_compare_exchange_strong(&mappings[i].address, &none, address)) {
			mappings[i].length = length;
			return true;
		}
	}
	return false;
}

/* Returns whether any ring lay wholly in the range. */
static bool forget(uintptr_t address, size_t length)
{
	bool found = false;

	for (size_t i = 0; i < slots_used; i++) {
		uintptr_t start = mappings[i].address;

		if (start && start >= address && start + mappings[i].length <= address + length) {
			mappings[i].address = 0;
			found = true;
		}
	}
	return found;
}

static size_t whole_pages(size_t length)
{
	return (length + PAGE_BYTES - 1) & -PAGE_BYTES;
}

INTERPOSE(int, munmap, void *address, size_t length)
{
	if (slots_used && forget((uintptr_t)address, whole_pages(length)))
		tell_simulator(CALL_MUNMAP, (uintptr_t)address, whole_pages(length));
	return NEXT(munmap)(address, length);
}

/* As on Linux, a child does not inherit rings. */
static void drop_inherited(void)
{
	for (size_t i = 0; i < slots_used; i++) {
		uintptr_t address = atomic_exchange(&mappings[i].address, 0);

		if (address)
			NEXT(munmap)((void *)address, mappings[i].length);
	}
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, drop_inherited);
}

static long fill(char *address, size_t length, int memory)
{
	struct call call;

	for (const char *end = address + length; address < end;) {
		const struct extent *extent = (const struct extent *)call.data;

		call.arguments[0] = (uintptr_t)address;
		if (call_simulator(&call, CALL_EXTENTS, 0))
			return call.result;
		for (size_t left = call.size / sizeof(*extent); left; left--, extent++) {
			if (mmap(address, extent->length,
				 PROT_READ | (extent->writable ? PROT_WRITE : 0),
				 MAP_SHARED | MAP_FIXED, memory,
				 (off_t)extent->offset) == MAP_FAILED)
				return -errno;
			address += extent->length;
		}
	}
	return 0;
}

/* Puts a ring in the place of the reserved memory at @address. */
static long attach(uint64_t key, char *address, size_t length, off_t offset, bool writable)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct call call = { .arguments = { key, (uintptr_t)address, length, (uint64_t)offset,
					    writable } };
	long result;
	int memory;

	pthread_once(&once, watch_forks);
	if (!remember((uintptr_t)address, length))
		return -ENOMEM;
	if (call_simulator(&call, CALL_MMAP, 0))
		return call.result;
	memory = open(surroundings()->memory, O_RDWR | O_CLOEXEC);
	if (memory < 0)
		return -errno;
	result = fill(address, length, memory);
	close(memory);
	return result;
}

/* A pipe cannot be mapped, so only a call that has failed can be meant for an event. */
INTERPOSE(void *, mmap, void *address, size_t length, int protection, int flags, int fd,
	  off_t offset)
{
	int saved = errno;
	void *mapped = NEXT(mmap)(address, length, protection, flags, fd, offset);
	uint64_t key = mapped == MAP_FAILED && !(flags & MAP_ANONYMOUS) ? event_key(fd) : 0;
	long result;

	if (!key)
		return mapped;
	if (!(flags & MAP_SHARED))
		return (void *)libc_result(-EINVAL);
	mapped = NEXT(mmap)(address, length, PROT_NONE,
			    (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) | MAP_PRIVATE |
				    MAP_ANONYMOUS | MAP_NORESERVE,
			    -1, 0);
	if (mapped == MAP_FAILED)
		return mapped;
	result = attach(key, mapped, whole_pages(length), offset, protection & PROT_WRITE);
	if (result)
		own_munmap(mapped, length);
	errno = result ? (int)-result : saved;
	return result ? MAP_FAILED : mapped;
}
INTERPOSE_TOO(mmap, mmap64);
