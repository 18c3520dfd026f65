/* The folder that --out names. It is made only once there is a failure to save in it. */
#ifndef SIM_TOOLS_CLI_FOLDER_H
#define SIM_TOOLS_CLI_FOLDER_H

#include "sim/base/error.h"

/* Finds out, without making it, whether @folder can be written. */
int folder_check(const char *folder, struct error *error);
/* Makes the folders that lead to @file. */
int folder_make_for(const char *file, struct error *error);

#endif
