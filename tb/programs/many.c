/* `many WHAT N` makes N of something, for the benchmarks of how cost grows. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tb/programs/hosted.h"

#define PAGE	    4096
#define STACK_BYTES 65536
#define RETURN	    "\xc3"

#ifdef TEXT_BYTES
__asm__(".text\n.fill " TEXT_BYTES ", 1, 0x90");
#endif

static pthread_barrier_t all;

static void *meet(void *unused)
{
	pthread_barrier_wait(&all);
	return unused;
}

static void threads(unsigned count)
{
	pthread_t *made = calloc(count, sizeof(*made));
	pthread_attr_t small;

	REQUIRE(made && !pthread_attr_init(&small) &&
		!pthread_attr_setstacksize(&small, STACK_BYTES));
	REQUIRE(!pthread_barrier_init(&all, NULL, count));
	for (unsigned i = 0; i < count; i++)
		REQUIRE(!pthread_create(&made[i], &small, meet, NULL));
	for (unsigned i = 0; i < count; i++)
		pthread_join(made[i], NULL);
	free(made);
}

/* All the children live until the last has been made. */
static void forks(unsigned count)
{
	int gate[2];
	char nothing;

	REQUIRE(!pipe(gate));
	for (unsigned i = 0; i < count; i++) {
		pid_t child = fork();

		REQUIRE(child >= 0);
		if (!child) {
			close(gate[1]);
			_exit((int)read(gate[0], &nothing, 1));
		}
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		continue;
}

static void call(void *code)
{
	void (*routine)(void);

	REQUIRE(code != MAP_FAILED);
	memcpy(&routine, &code, sizeof(routine));
	routine();
}

static void mappings(unsigned count, int unmap)
{
	int fd = open("many.code", O_RDWR | O_CREAT, 0600);

	REQUIRE(write(fd, RETURN, 1) == 1);
	while (count--) {
		void *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

		call(code);
		if (unmap)
			munmap(code, PAGE);
	}
}

/* As a JIT does. The second page keeps the kernel from merging the areas. */
static void generated(unsigned count)
{
	while (count--) {
		void *code = mmap(NULL, 2 * (size_t)PAGE, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		REQUIRE(code != MAP_FAILED &&
			!mprotect(memcpy(code, RETURN, 1), PAGE, PROT_READ | PROT_EXEC));
		call(code);
	}
}

int main(int argc, char **argv)
{
	unsigned count = argc == 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;

	REQUIRE(count > 0);
	if (!strcmp(argv[1], "threads"))
		threads(count);
	else if (!strcmp(argv[1], "forks"))
		forks(count);
	else if (!strcmp(argv[1], "mappings") || !strcmp(argv[1], "remappings"))
		mappings(count, argv[1][0] == 'r');
	else if (!strcmp(argv[1], "generated"))
		generated(count);
	else
		while (count--)
			REQUIRE(getpagesize() == PAGE && collatz(count % 8) < 20);
	return 0;
}
