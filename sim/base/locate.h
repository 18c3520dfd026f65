/* Finding the shared libraries that come with the program. */
#ifndef SIM_BASE_LOCATE_H
#define SIM_BASE_LOCATE_H

#include <limits.h>
#include <stdbool.h>

/*
 * Looks beside this executable, then in ../lib/topasim. A test lies below the build folder's
 * "tb", and finds it in that build folder. No other parent is trusted to supply code.
 */
bool locate_companion(const char *name, char path[PATH_MAX]);

/*
 * For libtopasim, as it is loaded: the executable is someone else's, so look only in @folder,
 * which must stay valid, and in its "topasim".
 */
void locate_from_library(const char *folder);

#endif
