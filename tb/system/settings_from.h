#ifndef TB_SYSTEM_SETTINGS_FROM_H
#define TB_SYSTEM_SETTINGS_FROM_H

#include <stdio.h>

#include "sim/hw/settings.h"
#include "tb/system/testing.h"

/* The defaults, changed by a list of KEY=VALUE with spaces between. */
static inline struct settings settings_from(const char *list)
{
	struct settings settings = settings_default();
	struct error error;
	char word[64];

	for (int used; sscanf(list, "%63s%n", word, &used) == 1; list += used)
		if (settings_assign(&settings, word, &error))
			give_up("%s", error.text);
	return settings;
}

#endif
