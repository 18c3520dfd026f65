/* A trace driver from a shared library, through the interface of topasim_plugin.h. */
#ifndef SIM_KERNEL_PLUGIN_PLUGIN_H
#define SIM_KERNEL_PLUGIN_PLUGIN_H

#include "sim/hw/settings.h"

struct os;
struct plugin;

/* Loads a fresh copy of the driver that @settings name. The portable driver gives NULL. */
int plugin_open(const struct settings *settings, struct plugin **result, struct error *error);
/* The perf core must be gone. Takes NULL. */
void plugin_close(struct plugin *plugin);
/* One line: what the driver says of its version and source, its file, and the file's CRC-32. */
const char *plugin_source(const struct plugin *plugin);
/* Whether plugin_open() would read the file at @path. */
bool plugin_is_at(const struct settings *settings, const char *path);

/* Probes the driver, and registers it with the perf core of @os as attr.type @type. */
int plugin_register(struct plugin *plugin, struct os *os, uint32_t type);

#endif
