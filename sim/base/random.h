/* Seeded randomness. Each user draws from a stream of its own, so one cannot shift another. */
#ifndef SIM_BASE_RANDOM_H
#define SIM_BASE_RANDOM_H

#include <stdint.h>

struct random {
	uint64_t state;
};

/* Both ends are included. */
struct range {
	uint64_t low, high;
};

/* SplitMix64. */
static inline uint64_t random_next(struct random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline struct random random_stream(uint64_t seed, const char *name, uint64_t instance)
{
	struct random random = { seed };

	random.state = random_next(&random) + instance;
	for (; *name; name++)
		random.state = random_next(&random) + (unsigned char)*name;
	return random;
}

/* Uniform in [0, bound). */
static inline uint64_t random_below(struct random *random, uint64_t bound)
{
	return (uint64_t)(__extension__((unsigned __int128)random_next(random) * bound) >> 64);
}

static inline uint64_t random_in(struct random *random, struct range range)
{
	if (range.low == range.high)
		return range.low;
	return range.low + random_below(random, range.high - range.low + 1);
}

#endif
