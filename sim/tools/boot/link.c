#include "sim/tools/boot/link.h"

struct short_text link_path(enum link_file file)
{
	struct short_text path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", link_fd(file));
	return path;
}
