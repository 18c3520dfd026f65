/* The linker puts these in place of calls that would open whatever path an input makes up. */
#include "sim/kernel/plugin/plugin.h"
#include "sim/tools/client/symbols.h"

__typeof__(plugin_open) __wrap_plugin_open;
__typeof__(symbols_open) __wrap_symbols_open, __real_symbols_open;

int __wrap_plugin_open(const struct settings *settings, struct plugin **result, struct error *error)
{
	(void)settings;
	(void)error;
	*result = NULL;
	return 0;
}

int __wrap_symbols_open(const char *path, struct symbols **result, struct error *error)
{
	(void)path;
	return __real_symbols_open(BUILD_DIR "/tb/programs/threads", result, error);
}
