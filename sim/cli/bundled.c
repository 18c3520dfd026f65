#include "sim/cli/bundled.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/text.h"

#define EXTENSION ".scn"

static int is_scenario(const struct dirent *entry)
{
	return !fnmatch("*" EXTENSION, entry->d_name, 0);
}

/* Looks for tb/scenarios in each folder above the program. */
static int scan(char *folder, size_t size, struct dirent ***entries)
{
	char *self = realpath("/proc/self/exe", NULL);
	int count = -1;

	for (char *slash; self && count < 0 && (slash = strrchr(self, '/'));) {
		*slash = '\0';
		snprintf(folder, size, "%s/tb/scenarios", self);
		count = scandir(folder, entries, is_scenario, alphasort);
	}
	free(self);
	return count;
}

struct bundled bundled_find(void)
{
	struct dirent **entries = NULL;
	char folder[PATH_MAX];
	int count = scan(folder, sizeof(folder), &entries);
	struct bundled bundled = { count > 0 ? calloc((size_t)count, sizeof(*bundled.scenarios))
					     : NULL,
				   0 };

	for (int i = 0; i < count; i++) {
		const char *file = entries[i]->d_name;
		struct bundled_scenario scenario = {
			strndup(file, strlen(file) - strlen(EXTENSION)), NULL
		};

		if (bundled.scenarios && scenario.name &&
		    asprintf(&scenario.path, "%s/%s", folder, file) >= 0)
			bundled.scenarios[bundled.count++] = scenario;
		else
			free(scenario.name);
		free(entries[i]);
	}
	free(entries);
	return bundled;
}

void bundled_free(struct bundled *bundled)
{
	for (size_t i = 0; bundled->scenarios && i < bundled->count; i++) {
		free(bundled->scenarios[i].name);
		free(bundled->scenarios[i].path);
	}
	free(bundled->scenarios);
}

char *find_scenario(const char *argument, struct error *error)
{
	struct bundled bundled;
	struct stat status;
	char *path = NULL;
	int found;

	error_format(error, "out of memory");
	if (strpbrk(argument, "/.") || (!stat(argument, &status) && !S_ISDIR(status.st_mode)))
		return strdup(argument);
	bundled = bundled_find();
	found = names_find(
		(struct names){ bundled.scenarios, bundled.count, sizeof(*bundled.scenarios) },
		"scenario", argument, error);
	if (found >= 0 && bundled.scenarios)
		path = strdup(bundled.scenarios[found].path);
	bundled_free(&bundled);
	return path;
}

char *find_bundled_view(const char *name)
{
	char *self = realpath("/proc/self/exe", NULL), path[PATH_MAX];
	bool found = false;

	for (char *slash; self && !found && (slash = strrchr(self, '/'));) {
		*slash = '\0';
		snprintf(path, sizeof(path), "%s/waves/%s.gtkw", self, name);
		found = !access(path, R_OK);
	}
	free(self);
	return found ? strdup(path) : NULL;
}
