/* Follows the file that the guest's serial console is written to. */
#ifndef SIM_TOOLS_BOOT_CONSOLE_H
#define SIM_TOOLS_BOOT_CONSOLE_H

#include <stdbool.h>
#include <stdio.h>

struct console {
	FILE *copy; /* for --console, or NULL */
	size_t taken;
	size_t kept;
	char latest[65536];
};

/* Takes what is new in @fd. Unless @keeps_file, its memory is given back. */
void console_follow(struct console *console, int fd, bool keeps_file);
/* Drops what has been kept, as being of no concern to what follows. */
void console_forget(struct console *console);
/* What the kernel reported, such as "a panic", or NULL. */
const char *console_trouble(const struct console *console);
/* Prints the kernel's lines from that report on, or else its last few. */
void console_print(const struct console *console, FILE *stream);

#endif
