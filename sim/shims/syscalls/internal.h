#ifndef SIM_SHIMS_SYSCALLS_INTERNAL_H
#define SIM_SHIMS_SYSCALLS_INTERNAL_H

#include <errno.h>

#include "sim/base/util.h"
#include "sim/shims/syscalls/syscalls.h"

#define NS_PER_MS 1000000L

/* Returns the call's result, or NOT_INTERCEPTED. */
typedef long interceptor(const struct system_call *call);

/* events.c */
interceptor intercept_open, intercept_ioctl, intercept_read, intercept_readv, intercept_close;

/* descriptors.c */
interceptor intercept_fcntl, intercept_transfer, stat_event;
/* For a link in /proc. */
long read_event_link(const char *path, uint64_t buffer, int size);
/* For the ioctls that are not perf's. */
long control_descriptor(const struct system_call *call, uint64_t key);

/* threads.c */
interceptor intercept_prctl, intercept_write, intercept_getcpu, intercept_getaffinity,
	intercept_setaffinity;

/* mappings.c */
interceptor intercept_mmap, intercept_munmap, intercept_mremap;

/* poll.c, epoll.c */
interceptor intercept_poll, intercept_select, intercept_epoll_ctl, intercept_epoll_wait;
/* Timeouts are in milliseconds, and negative for none. */
long deadline_after(long timeout);
int deadline_left(long deadline);

/* paths.c */
interceptor intercept_path, intercept_getcwd;

/* stepping.c */
interceptor intercept_ptrace, intercept_wait4;
/* Gives a thread that runs natively a channel, if it has none. Returns false if it has gone. */
bool introduce(pid_t tid, struct producer *producer);

/* syscalls.c */

/* 0 unless @fd is an event's. */
uint64_t event_key(uint64_t fd);

/* These return false where the kernel would say EFAULT. */
bool copy_from_program(void *to, uint64_t address, size_t size);
bool copy_to_program(uint64_t address, const void *from, size_t size);
/* Returns the length, -EFAULT, or -ENAMETOOLONG. */
long copy_string_from_program(char *to, uint64_t address, size_t capacity);

/* A page that link_system_call() takes pointers to, or NULL. */
void *borrow_page(void);
void return_page(void *page);

#define SYSTEM_CALL(number, ...) link_system_call(&(struct system_call){ number, { __VA_ARGS__ } })

static inline const struct surroundings *surroundings(void)
{
	return &link_queue()->interception.surroundings;
}

#endif
