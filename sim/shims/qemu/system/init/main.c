#include <dirent.h>
#include <fcntl.h>
#include <linux/random.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/util.h"
#include "sim/shims/qemu/system/init/init.h"

#define HOST_NAME "topasim"

/* Whatever stops the kernel from making progress is to end the run. Not every kernel has each. */
static const char *const SWITCHES[][2] = {
	{ "/proc/sys/kernel/panic_on_io_nmi", "1" },
	{ "/proc/sys/kernel/panic_on_rcu_stall", "1" },
	{ "/proc/sys/kernel/softlockup_panic", "1" },
	{ "/proc/sys/kernel/hung_task_panic", "1" },
	{ "/proc/sys/kernel/hung_task_timeout_secs", "20" },
};

static void set_switches(void)
{
	for (size_t i = 0; i < COUNT_OF(SWITCHES); i++) {
		FILE *file = fopen(SWITCHES[i][0], "we");

		if (file) {
			fputs(SWITCHES[i][1], file);
			fclose(file);
		}
	}
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int handle = socket(AF_UNIX, SOCK_DGRAM, 0);

	if (handle >= 0) {
		ioctl(handle, SIOCSIFFLAGS, &request);
		close(handle);
	}
}

/* Kernels differ in which of two needs the other, so one that fails gets a second try. */
static void load_drivers(void)
{
	struct dirent **entries;
	int count = scandir(INITRAMFS_MODULES, &entries, NULL, alphasort);
	char path[PATH_MAX], waiting[PATH_MAX] = "";

	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), INITRAMFS_MODULES "/%s", entries[i]->d_name);
		if (*waiting) {
			load_module(path, path);
			load_module(waiting, waiting);
			*waiting = '\0';
		} else if (entries[i]->d_name[0] != '.' && try_module(path)) {
			memcpy(waiting, path, sizeof(waiting));
		}
		free(entries[i]);
	}
	if (*waiting)
		load_module(waiting, waiting);
	if (count >= 0)
		free(entries);
}

static void *enlarge(void *memory, size_t size)
{
	void *larger = realloc(memory, size);

	if (!larger)
		refuse(STATUS_FAILED,
		       "the guest has run out of memory; give it more with --memory");
	return larger;
}

static char **strings_with(char tag, char *strings, const char *end)
{
	char **list = enlarge(NULL, sizeof(*list));
	size_t count = 0;

	for (char *string = strings; string < end; string += strlen(string) + 1) {
		if (*string == tag) {
			list[count++] = string + 1;
			list = enlarge(list, (count + 1) * sizeof(*list));
		}
	}
	list[count] = NULL;
	return list;
}

static void fetch_job(struct job *job)
{
	static char *bytes;
	const struct guest_call *part;
	char *strings, *end;
	size_t size = 0;

	do {
		part = call_host(GUEST_JOB, (int)size, NULL, 0);
		bytes = enlarge(bytes, size + GUEST_CALL_BYTES);
		memcpy(bytes + size, part->data, part->length);
		size += part->length;
	} while (part->length);
	memcpy(&job->header, bytes, sizeof(job->header));
	strings = bytes + sizeof(job->header);
	end = bytes + size;
	job->program = strings_with(TAG_PROGRAM, strings, end);
	job->arguments = strings_with(TAG_ARGUMENT, strings, end);
	job->variables = strings_with(TAG_VARIABLE, strings, end);
	job->folder = strings_with(TAG_FOLDER, strings, end);
	job->shown = strings_with(TAG_SHOWN, strings, end);
	job->input = strings_with(TAG_INPUT, strings, end);
	job->modules = strings_with(TAG_MODULE, strings, end);
}

/* One saved machine serves every seed, and from here on they differ. */
static void reseed(uint64_t seed)
{
	int pool = must(open("/dev/urandom", O_WRONLY), "open /dev/urandom");

	must((int)write(pool, &seed, sizeof(seed)), "seed its random numbers");
	ioctl(pool, RNDRESEEDCRNG);
	close(pool);
}

int main(void)
{
	static struct job job;
	int input, status;

	if (getpid() != 1) {
		fputs("This is the first process of the guest that 'topasim boot' starts.\n",
		      stderr);
		return STATUS_FAILED;
	}
	mount_kernel_files();
	set_switches();
	load_drivers();
	raise_loopback();
	sethostname(HOST_NAME, strlen(HOST_NAME));
	send_file(GUEST_SYMBOLS, "/proc/kallsyms");
	send_file(GUEST_TYPES, "/sys/kernel/btf/vmlinux");
	call_host(GUEST_BOOTED, 0, NULL, 0);

	fetch_job(&job);
	reseed(job.header.seed);
	input = enter_host_files(&job);
	if (*job.modules)
		send_file(GUEST_SYMBOLS, "/proc/kallsyms");
	umask(job.header.umask);
	status = run_command(&job, input);
	sync();
	call_host(GUEST_EXIT, status, NULL, 0);
	return 0;
}
