#include "sim/base/locate.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *library_folder;

void locate_from_library(const char *folder)
{
	library_folder = folder;
}

static bool try_place(char *path, const char *folder, const char *below, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s%s", folder, below, name) < PATH_MAX &&
	       !access(path, R_OK);
}

bool locate_companion(const char *name, char path[PATH_MAX])
{
	char folder[PATH_MAX] = "";
	char *last = readlink("/proc/self/exe", folder, sizeof(folder) - 1) > 0
			     ? strrchr(folder, '/')
			     : NULL;

	if (library_folder)
		return try_place(path, library_folder, "", name) ||
		       try_place(path, library_folder, "topasim/", name);
	if (last) {
		*last = '\0';
		if (try_place(path, folder, "", name) ||
		    try_place(path, folder, "../lib/topasim/", name))
			return true;
	}
	while ((last = strrchr(folder, '/'))) {
		*last = '\0';
		if (!strcmp(last + 1, "tb") && try_place(path, folder, "", name))
			return true;
	}
	return false;
}
