/*
 * Runs first.so and then second.so, from its own folder, at the same address.
 * `dlopen anonymous` instead runs code that it writes into anonymous memory.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#include "tb/programs/hosted.h"

#define PAGE 4096

static int call(void *code, int argument)
{
	int (*function)(int);

	REQUIRE(code != NULL);
	memcpy(&function, &code, sizeof(function));
	return function(argument);
}

/*
 * qemu never hands out a freed address by itself, so the second library's code is also mapped
 * over the first's by hand. Its function needs no relocation.
 */
static NOINLINE void run_libraries(const char *self)
{
	static const struct {
		const char *name;
		int result;
	} libraries[] = { { "first.so", 45 }, { "second.so", 4027 } };
	char *place = NULL;

	for (int i = 0; i < 2; i++) {
		char path[PATH_MAX];
		void *library;
		Dl_info info;
		size_t offset;
		int fd;

		snprintf(path, sizeof(path), "%.*s%s", (int)(basename(self) - self), self,
			 libraries[i].name);
		library = dlopen(path, RTLD_NOW);
		REQUIRE(library && dladdr(dlsym(library, "compute"), &info));
		REQUIRE(call(info.dli_saddr, 10) == libraries[i].result);
		offset = (size_t)((char *)info.dli_saddr - (char *)info.dli_fbase);
		REQUIRE(!dlclose(library));

		fd = open(path, O_RDONLY);
		place = place ? place : info.dli_fbase;
		REQUIRE(mmap(place, offset + PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			     fd, 0) == place);
		REQUIRE(call(place + offset, 10) == libraries[i].result);
		close(fd);
	}
}

static NOINLINE void run_anonymous_code(void)
{
	static const unsigned char add_one[] = { 0x8d, 0x47, 0x01,
						 0xc3 }; /* lea eax, [rdi + 1]; ret */
	/* mov byte [rip + 2], 5; lea eax, [rdi + 1]; ret: the store makes that 5. */
	static const unsigned char add_five[] = {
		0xc6, 0x05, 2, 0, 0, 0, 5, 0x8d, 0x47, 0x01, 0xc3
	};
	char *code =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, add_one, sizeof(add_one));
	REQUIRE(!mprotect(code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
	REQUIRE(call(code, 1) == 2);
	/* No system call says that the new place is executable. */
	code = mremap(code, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code + PAGE);
	REQUIRE(call(code, 2) == 3);
	memcpy(code, add_five, sizeof(add_five));
	REQUIRE(call(code, 2) == 7);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		run_anonymous_code();
	else
		run_libraries(argv[0]);
	return 0;
}
