#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/shims/syscalls/internal.h"

static atomic_bool used_event;

/* qemu has no BPF, and perf complains of any other answer. */
static long refuse_bpf(const struct system_call *call)
{
	(void)call;
	return -EPERM;
}

static interceptor *const INTERCEPTORS[] = {
	[SYS_perf_event_open] = intercept_open,
	[SYS_ioctl] = intercept_ioctl,
	[SYS_read] = intercept_read,
	[SYS_readv] = intercept_readv,
	[SYS_preadv2] = intercept_readv,
	[SYS_close] = intercept_close,
	[SYS_dup2] = intercept_close,
	[SYS_dup3] = intercept_close,
	[SYS_close_range] = intercept_close,
	[SYS_prctl] = intercept_prctl,
	[SYS_fcntl] = intercept_fcntl,
	[SYS_fstat] = stat_event,
	[SYS_write] = intercept_write,
	[SYS_writev] = intercept_write,
	[SYS_splice] = intercept_transfer,
	[SYS_tee] = intercept_transfer,
	[SYS_mmap] = intercept_mmap,
	[SYS_munmap] = intercept_munmap,
	[SYS_mremap] = intercept_mremap,
	[SYS_poll] = intercept_poll,
	[SYS_ppoll] = intercept_poll,
	[SYS_select] = intercept_select,
	[SYS_pselect6] = intercept_select,
	[SYS_epoll_ctl] = intercept_epoll_ctl,
	[SYS_epoll_wait] = intercept_epoll_wait,
	[SYS_epoll_pwait] = intercept_epoll_wait,
	[SYS_epoll_pwait2] = intercept_epoll_wait,
	[SYS_getcwd] = intercept_getcwd,
	[SYS_getcpu] = intercept_getcpu,
	[SYS_sched_getaffinity] = intercept_getaffinity,
	[SYS_sched_setaffinity] = intercept_setaffinity,
	[SYS_ptrace] = intercept_ptrace,
	[SYS_wait4] = intercept_wait4,
	[SYS_bpf] = refuse_bpf,
};

long syscalls_intercept(const struct system_call *call)
{
	uint64_t number = (uint64_t)call->number;

	if (number < COUNT_OF(INTERCEPTORS) && INTERCEPTORS[number])
		return INTERCEPTORS[number](call);
	return intercept_path(call);
}

long call_simulator(struct call *call, enum call_kind kind, size_t size)
{
	call->kind = kind;
	call->size = (uint16_t)size;
	call->result = -ENOSYS;
	link_exchange(call);
	return call->result;
}

long tell_simulator(enum call_kind kind, uint64_t first, uint64_t second)
{
	struct call call;

	call.arguments[0] = first;
	call.arguments[1] = second;
	return call_simulator(&call, kind, 0);
}

void simulate_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
	const size_t size = 4 * sizeof(*registers);
	struct call call;

	call.arguments[0] = leaf;
	call.arguments[1] = subleaf;
	memcpy(call.data, registers, size);
	call_simulator(&call, CALL_CPUID, size);
	memcpy(registers, call.data, size);
}

uint64_t event_key(uint64_t fd)
{
	struct stat status;

	if (!link_queue()->has_had_events || fstat((int)fd, &status) ||
	    status.st_mode != EVENT_MODE)
		return 0;
	used_event = true;
	return status.st_ino;
}

bool syscalls_used_event(void)
{
	return used_event;
}

/* Where a sandbox forbids the careful way, a bad pointer other than NULL is a crash. */
static bool copy(void *to, const void *from, size_t size, bool to_program)
{
	struct iovec target = { to, size }, source = { (void *)from, size };
	ssize_t done = to_program ? process_vm_writev(gettid(), &source, 1, &target, 1, 0)
				  : process_vm_readv(gettid(), &target, 1, &source, 1, 0);

	if (done >= 0 || !to || !from || (errno != ENOSYS && errno != EPERM))
		return done == (ssize_t)size;
	memcpy(to, from, size);
	return true;
}

bool copy_from_program(void *to, uint64_t address, size_t size)
{
	return copy(to, (const void *)address, size, false);
}

bool copy_to_program(uint64_t address, const void *from, size_t size)
{
	return copy((void *)address, from, size, true);
}

long copy_string_from_program(char *to, uint64_t address, size_t capacity)
{
	for (size_t done = 0, part; done < capacity; done += part) {
		part = min_u64(capacity - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
		if (!copy_from_program(to + done, address + done, part))
			return -EFAULT;
		if (memchr(to + done, '\0', part))
			return (long)strlen(to);
	}
	return -ENAMETOOLONG;
}

void *borrow_page(void)
{
	long page = SYSTEM_CALL(SYS_mmap, 0, PAGE_BYTES, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX);

	return page < 0 ? NULL : (void *)page;
}

void return_page(void *page)
{
	SYSTEM_CALL(SYS_munmap, (uintptr_t)page, PAGE_BYTES);
}
