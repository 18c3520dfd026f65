/*
 * threads [N]: N waves of four workers, while one more thread blocks for ever. The process exits
 * from under that one. `threads spin` adds a thread that spins instead of blocking.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "tb/programs/hosted.h"

#define WORKERS 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool spinning;
static long total;

static NOINLINE void *work(void *first)
{
	for (int i = 0; i < 5; i++) {
		unsigned steps = collatz((unsigned long)first);

		pthread_mutex_lock(&lock);
		total += steps;
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static NOINLINE void *block(void *unused)
{
	pause();
	return unused;
}

static NOINLINE void *spin(void *unused)
{
	spinning = 1;
	while (spinning)
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	long waves = argc > 1 ? strtol(argv[1], NULL, 10) : 2;
	pthread_t threads[WORKERS];

	REQUIRE(!pthread_create(&threads[0], NULL, block, NULL));
	if (argc > 1 && !strcmp(argv[1], "spin")) {
		REQUIRE(!pthread_create(&threads[0], NULL, spin, NULL));
		while (!spinning)
			continue;
		waves = 2;
	}
	for (long wave = 0; wave < waves; wave++) {
		for (int i = 0; i < WORKERS; i++)
			REQUIRE(!pthread_create(&threads[i], NULL, work, (void *)27));
		for (int i = 0; i < WORKERS; i++)
			REQUIRE(!pthread_join(threads[i], NULL));
	}
	REQUIRE(total == waves * WORKERS * 5 * 111);
	return 0;
}
