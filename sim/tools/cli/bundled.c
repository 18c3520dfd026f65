#include "sim/tools/cli/bundled.h"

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

static bool try_place(char path[PATH_MAX], const char *folder, const char *below, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s%s", folder, below, name) < PATH_MAX &&
	       !access(path, R_OK);
}

/* Looks where `make install` puts @name, then for @in_tree@name in each folder above the program.
 */
static bool find_data(char path[PATH_MAX], const char *in_tree, const char *name)
{
	char *self = realpath("/proc/self/exe", NULL);
	bool found = false;

	for (char *slash; self && !found && (slash = strrchr(self, '/'));) {
		bool is_prefix = !strcmp(slash, "/bin");

		*slash = '\0';
		found = (is_prefix && try_place(path, self, "share/topasim/", name)) ||
			try_place(path, self, in_tree, name);
	}
	free(self);
	return found;
}

struct bundled bundled_find(void)
{
	struct dirent **entries = NULL;
	char folder[PATH_MAX];
	int count = find_data(folder, "tb/", "scenarios")
			    ? scandir(folder, &entries, is_scenario, alphasort)
			    : 0;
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
	char view[NAME_MAX], path[PATH_MAX];

	snprintf(view, sizeof(view), "waves/%s", name);
	return find_data(path, "", view) ? strdup(path) : NULL;
}
