/* Small helpers for all of the simulator. */
#ifndef SIM_BASE_UTIL_H
#define SIM_BASE_UTIL_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB	   UINT64_C(1024)
#define MIB	   (1024 * KIB)
#define GIB	   (1024 * MIB)
#define PAGE_BYTES (4 * KIB)

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Linear addresses have 48 bits, and are sign-extended. */
static inline uint64_t canonical(uint64_t address)
{
	return (uint64_t)((int64_t)(address << 16) >> 16);
}

static inline bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

#endif
