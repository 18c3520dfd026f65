/* Every way to read an event, and what else its descriptor allows. */
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "tb/conformance/conformance.h"

static uint64_t words[4096];

static int counted(uint64_t format)
{
	int fd = open_own(INSTRUCTIONS(.disabled = 1, .read_format = format));

	spin_enabled(fd, 1000);
	return fd;
}

static void say_reading(const char *label, long result)
{
	say("%s: %s, %" PRIu64 " %" PRIu64, label, outcome(result < 0 ? -errno : result), words[0],
	    words[1]);
	words[0] = words[1] = 0;
}

#define SAY_READING(call) say_reading(#call, (long)(call))

static void ways(void)
{
	const struct iovec two[] = { { words, 8 }, { words + 1, 8 } };
	const struct iovec uneven[] = { { words, 8 }, { words, 0 }, { words + 1, 4 } };
	const struct iovec roomy[] = { { words, 9 }, { words + 1, 8 } };
	int fd = counted(0);
	FILE *stream = fdopen(dup(fd), "r");

	SAY_READING(read(fd, words, 8));
	SAY_READING(read(fd, words, sizeof(words)));
	SAY_READING(read(fd, words, 7));
	SAY_READING(read(fd, words, 0));
	SAY_READING(syscall(SYS_read, fd, words, 8));
	SAY_READING(readv(fd, two, 2));
	SAY_READING(readv(fd, uneven, 3));
	SAY_READING(readv(fd, roomy, 2));
	SAY_READING(readv(fd, two, 0));
	SAY_READING(preadv2(fd, two, 1, -1, 0));
	SAY_READING(pread(fd, words, 8, 0));
	SAY_READING(preadv(fd, two, 1, 0));
	SAY_READING(fread(words, 8, 2, stream));
	SAY_READING(recv(fd, words, 8, 0));
	SAY_READING(fcntl(fd, F_SETFL, O_NONBLOCK) ?: read(fd, words, 8));
}

static void bad_pointers(void)
{
	long read_only = (long)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const long addresses[] = { 0, 8, read_only };
	int fd = counted(0);

	for (size_t i = 0; i < COUNT_OF(addresses); i++)
		say("%zu: %s %s %s", i, outcome(kernel(SYS_read, fd, addresses[i], 8, 0, 0, 0)),
		    outcome(kernel(SYS_readv, fd, addresses[i], 1, 0, 0, 0)),
		    outcome(IOCTL(fd, ID, addresses[i])));
}

static void other_calls(void)
{
	int fd = counted(0), ends[2];
	char link[32], target[32] = "";
	struct stat status;

	REQUIRE(!pipe(ends));
	SAY_CALL(write(fd, words, 8));
	SAY_CALL(writev(fd, &(struct iovec){ words, 8 }, 1));
	SAY_CALL(lseek(fd, 0, SEEK_SET));
	SAY_CALL(splice(fd, NULL, ends[1], NULL, 8, 0));
	SAY_CALL(tee(fd, ends[1], 8, 0));
	SAY_CALL(sendfile(ends[1], fd, NULL, 8));
	SAY_CALL(fsync(fd));
	SAY_CALL(isatty(fd));
	SAY_CALL(fstat(fd, &status) ?: (long)(status.st_mode & S_IFMT));
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	SAY_CALL(readlink(link, target, sizeof(target) - 1));
	say("link: %s", target);
}

/* Times and ids are replaced by what they are. */
static void formats(void)
{
	for (uint64_t format = 0; format < PERF_FORMAT_LOST << 1; format++) {
		int leader = open_own(INSTRUCTIONS(.disabled = 1, .read_format = format));
		int member = open_member(BRANCHES(.read_format = format), leader);
		uint64_t ids[] = { id_of(leader), id_of(member) };
		char text[256], *end = text;
		size_t times = (size_t)__builtin_popcountll(format & 3);
		long length;

		spin_enabled(leader, 50000);
		length = read(member, words, sizeof(words));
		for (size_t i = 0; i < (size_t)length / 8; i++) {
			if (i >= 1 && i <= times)
				end += sprintf(end, words[i] && words[i] == words[1] ? " time"
										     : " no time");
			else if (i && format & PERF_FORMAT_ID &&
				 (words[i] == ids[0] || words[i] == ids[1]))
				end += sprintf(end, " id%d", words[i] == ids[1]);
			else
				end += sprintf(end, " %" PRIu64, words[i]);
		}
		say("%#" PRIx64 ":%s, short %s", format, text,
		    outcome(kernel(SYS_read, member, (long)words, length - 1, 0, 0, 0)));
		close(member);
		close(leader);
	}
}

static void large_group(void)
{
	const uint64_t format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST;
	int leader = open_own(DUMMY(.disabled = 1, .read_format = format)), fd = 0, members = 0;

	for (; members < 1000 && fd >= 0; members++)
		fd = open_on(DUMMY(), 0, -1, leader, 0);
	say("member %d: %s", members, success(fd));
	SAY_CALL(read(leader, words, sizeof(words)));
	SAY(words[0]);
}

static void passed_on(void)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} rights = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ words, 1 },
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = sizeof(rights) };
	int ends[2], fd;

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	if (!fork()) {
		fd = counted(0);
		memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
		_exit(sendmsg(ends[1], &message, 0) != 1);
	}
	wait(NULL);
	REQUIRE(recvmsg(ends[0], &message, 0) == 1);
	memcpy(&fd, CMSG_DATA(&rights.header), sizeof(fd));
	SAY(count_of(fd));
}

/* A trace excludes another for as long as it lives. */
static void ways_to_close(void)
{
	int fd = open_own(TRACE(.disabled = 1)), copy = dup(fd);

	close(fd);
	say("a copy is left: %s", try_open(TRACE()));
	dup2(STDIN_FILENO, copy);
	say("dup2: %s", try_open(TRACE()));
	fclose(fdopen(open_own(TRACE()), "r"));
	say("fclose: %s", try_open(TRACE()));
	closefrom(open_own(TRACE()));
	say("closefrom: %s", try_open(TRACE()));
}

const struct question reading[] = {
	NAMED(ways),	    NAMED(bad_pointers), NAMED(other_calls),   NAMED(formats),
	NAMED(large_group), NAMED(passed_on),	 NAMED(ways_to_close), { 0 },
};
