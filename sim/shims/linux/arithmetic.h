/* The kernel's words for bits, bounds and rounding. */
#ifndef SIM_SHIMS_LINUX_ARITHMETIC_H
#define SIM_SHIMS_LINUX_ARITHMETIC_H

#include <stdbool.h>

#define SZ_1K  0x400
#define SZ_4K  0x1000
#define SZ_64K 0x10000
#define SZ_1M  0x100000
#define SZ_2M  0x200000
#define SZ_4M  0x400000
#define SZ_1G  0x40000000

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* Bits */

#define BITS_PER_LONG		64
#define BIT_ULL(n)		(1ULL << (n))
#define BIT(n)			(1UL << (n))
#define GENMASK_ULL(high, low)	(2 * BIT_ULL(high) - BIT_ULL(low))
#define GENMASK(high, low)	((unsigned long)GENMASK_ULL(high, low))
#define FIELD_GET(mask, word)	(((word) & (mask)) >> __builtin_ctzll(mask))
#define FIELD_PREP(mask, value) ((__typeof__(mask))(value) << __builtin_ctzll(mask) & (mask))
#define lower_32_bits(word)	((unsigned)(word))
#define upper_32_bits(word)	((unsigned)((unsigned long long)(word) >> 32))
#define hweight32		__builtin_popcount
#define hweight64		__builtin_popcountll
#define hweight_long		__builtin_popcountl
#define __ffs(word)		__builtin_ctzl(word)
#define __fls			ilog2
#define ilog2(value)		(63 - __builtin_clzl(value))
#define fls(word)		fls64((unsigned)(word))

static inline int fls64(unsigned long word)
{
	return word ? ilog2(word) + 1 : 0;
}

static inline int order_base_2(unsigned long value)
{
	return value ? fls64(value - 1) : 0;
}

#define is_power_of_2(value)	    (hweight_long(value) == 1)
#define roundup_pow_of_two(value)   BIT(order_base_2(value))
#define rounddown_pow_of_two(value) BIT(ilog2(value))

/* Bounds */

/* NOLINTBEGIN(bugprone-macro-parentheses): @x and @y are declared here. */
#define SHIM_CHOOSE(a, operator, b, x, y) \
	({                                \
		__auto_type x = (a);      \
		__auto_type y = (b);      \
		x operator y ? x : y;     \
	})
/* NOLINTEND(bugprone-macro-parentheses) */
#define SHIM_PASTE(a, b)	a##b
#define SHIM_NAME(stem, number) SHIM_PASTE(stem, number)
#define SHIM_UNIQUE		SHIM_NAME(operand_, __COUNTER__)

#define min(a, b)			SHIM_CHOOSE(a, <, b, SHIM_UNIQUE, SHIM_UNIQUE)
#define max(a, b)			SHIM_CHOOSE(a, >, b, SHIM_UNIQUE, SHIM_UNIQUE)
#define min3(a, b, c)			min(min(a, b), c)
#define max3(a, b, c)			max(max(a, b), c)
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define max_t(type, a, b)		max((type)(a), (type)(b))
#define umin(a, b)			min_t(unsigned long long, a, b)
#define umax(a, b)			max_t(unsigned long long, a, b)
#define clamp(value, low, high)		min(max(value, low), high)
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)
#define clamp_val(value, low, high)	clamp_t(__typeof__(value), value, low, high)
#define swap(a, b)                           \
	({                                   \
		__auto_type first_ = &(a);   \
		__auto_type second_ = &(b);  \
		__auto_type kept_ = *first_; \
		*first_ = *second_;          \
		(void)(*second_ = kept_);    \
	})

/* Rounding. These can be constants, so they may evaluate @step twice, as the kernel's do. */

#define DIV_ROUND_UP(value, step)      (((value) + (step) - 1) / (step))
#define DIV_ROUND_UP_ULL(value, step)  DIV_ROUND_UP((unsigned long long)(value), step)
#define DIV_ROUND_CLOSEST(value, step) (((value) + (step) / 2) / (step))
#define div_u64(value, divisor)	       ((unsigned long long)(value) / (unsigned)(divisor))
#define div64_u64(value, divisor)      ((unsigned long long)(value) / (unsigned long long)(divisor))
#define rounddown(value, step)	       ((value) / (step) * (step))
#define roundup(value, step)	       (DIV_ROUND_UP(value, step) * (step))

/* For a step that is a power of two. */
#define round_down(value, step) ((value) & -(__typeof__(value))(step))
#define round_up(value, step) \
	(((value) + (__typeof__(value))(step) - 1) & -(__typeof__(value))(step))
#define ALIGN			round_up
#define ALIGN_DOWN		round_down
#define IS_ALIGNED(value, step) (!((value) & ((__typeof__(value))(step) - 1)))

#endif
