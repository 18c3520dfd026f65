/* A shared library can ask where it is. A static one is told when it is built or installed. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/locate.h"

__attribute__((constructor)) static void find_own_folder(void)
{
#ifdef LIBRARY_FOLDER
	locate_from_library(LIBRARY_FOLDER);
#else
	static char path[PATH_MAX];
	Dl_info object;

	if (!dladdr(path, &object) || !realpath(object.dli_fname, path))
		return;
	*strrchr(path, '/') = '\0';
	locate_from_library(path);
#endif
}
