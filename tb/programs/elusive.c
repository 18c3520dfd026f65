/* Runs code that no decoder could follow from the trace and the files alone. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "tb/programs/hosted.h"

#define PAGE   4096
#define ROUNDS 3000

typedef int function(int);

/* Both return 7 for an argument of 0, and 9 otherwise. */
static const char BRANCHING[] = "\xb8\x07\0\0\0\x85\xff\x74\x03\x83\xc0\x02\xc3";
static const char STRAIGHT[] = "\xf7\xdf\x19\xc0\x83\xe0\x02\x83\xc0\x07\xc3\x90\x90";

static sigjmp_buf way_out;

static void leave(int signal)
{
	siglongjmp(way_out, signal);
}

static void spin(void)
{
	static volatile long laps;

	signal(SIGALRM, leave);
	if (sigsetjmp(way_out, 1))
		return;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 5000 }, NULL);
	for (;;)
		laps++;
}

static void call(void *code, int times)
{
	function *routine;

	memcpy(&routine, &code, sizeof(routine));
	for (int i = 0; i < times; i++)
		REQUIRE(routine(i & 1) == (i & 1 ? 9 : 7));
}

static void rewrite(void *code)
{
	for (int i = 0; i < ROUNDS / 10; i++) {
		memcpy(code, i % 2 ? BRANCHING : STRAIGHT, sizeof(BRANCHING));
		call(code, 10);
	}
}

int main(int argc, char **argv)
{
	const char *how = argv[argc - 1];
	int fd = open("elusive.code", O_RDWR | O_CREAT | O_TRUNC, 0600);
	int flags = !strcmp(how, "generate") ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_PRIVATE;
	void *code;

	REQUIRE(write(fd, BRANCHING, sizeof(BRANCHING)) == sizeof(BRANCHING));
	code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 0);
	REQUIRE(code != MAP_FAILED);
	if (!strcmp(how, "spin"))
		spin();
	else if (!strcmp(how, "generate") || !strcmp(how, "patch"))
		rewrite(code);
	else
		call(code, ROUNDS);
	if (!strcmp(how, "delete"))
		REQUIRE(!unlink("elusive.code"));
	if (!strcmp(how, "truncate"))
		REQUIRE(!ftruncate(fd, 0));
	if (!strcmp(how, "replace"))
		REQUIRE(pwrite(fd, STRAIGHT, sizeof(STRAIGHT), 0) == sizeof(STRAIGHT));
	return 0;
}
