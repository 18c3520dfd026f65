/*
 * Makes seven processes: one that fails to exec, one that only forks, one that is killed, and four
 * that exec and check what they were handed: through posix_spawn(), from a second thread, and by
 * the descriptors of the file and of its folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tb/programs/hosted.h"

#define CHILD_STATUS 7
#define HEAP_BYTES   (8 << 20)

static char *const arguments[] = { "another name", "-h", "a,b", NULL };
static char *const variables[] = { "QEMU_STRACE=1", "FIRST=1,2", "SECOND=", NULL };

static int check_inheritance(int argc, char **argv)
{
	sigset_t blocked;

	REQUIRE(argc == 3);
	for (int i = 0; i < 3; i++)
		REQUIRE(!strcmp(argv[i], arguments[i]) && !strcmp(environ[i], variables[i]));
	REQUIRE(!environ[3]);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	REQUIRE(sigismember(&blocked, SIGUSR1) && !sigismember(&blocked, SIGUSR2));
	return CHILD_STATUS;
}

static void await(pid_t child, int expected)
{
	int status;

	REQUIRE(waitpid(child, &status, 0) == child && status == expected);
}

static void *exec_self(void *unused)
{
	execve("/proc/self/exe", arguments, variables);
	return unused;
}

static void exec_by_descriptor(const char *path, const char *name)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	pid_t child = fork();

	if (!child) {
		if (name)
			execveat(fd, name, arguments, variables, 0);
		else
			fexecve(fd, arguments, variables);
		_exit(1);
	}
	await(child, W_EXITCODE(CHILD_STATUS, 0));
}

static NOINLINE void fail_to_exec(const char *self)
{
	char **unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	REQUIRE(posix_spawn(&child, "/no/such/program", NULL, NULL, arguments, variables) ==
		ENOENT);
	REQUIRE(execve("/no/such/program", arguments, variables) && errno == ENOENT);
	REQUIRE(execve("/", arguments, variables) && errno == EACCES);
	REQUIRE(execve("/dev/null/x", arguments, variables) && errno == ENOTDIR);
	REQUIRE(execve(self, unreadable, variables) && errno == EFAULT);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	sigset_t blocked;
	char name[16];
	pid_t child;

	if (argc > 1)
		return check_inheritance(argc, argv);
	REQUIRE(!prctl(PR_GET_NAME, name) && !strcmp(name, "forks"));
	REQUIRE(sbrk(HEAP_BYTES) != (void *)-1);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	fail_to_exec(argv[0]);

	child = fork();
	if (!child)
		_exit((int)collatz(27));
	await(child, W_EXITCODE(111, 0));

	child = fork();
	if (!child)
		pause();
	kill(child, SIGKILL);
	await(child, SIGKILL);

	REQUIRE(!posix_spawn(&child, argv[0], NULL, NULL, arguments, variables));
	await(child, W_EXITCODE(CHILD_STATUS, 0));

	child = fork();
	if (!child) {
		REQUIRE(!pthread_create(&thread, NULL, exec_self, NULL));
		pthread_join(thread, NULL);
		_exit(1);
	}
	await(child, W_EXITCODE(CHILD_STATUS, 0));

	exec_by_descriptor(argv[0], NULL);
	exec_by_descriptor(argv[0][0] == '/' ? "/" : ".", argv[0] + (argv[0][0] == '/'));
	return 0;
}
