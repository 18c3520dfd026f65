/* The FST writer ignores write errors, so a full disk shows only in the file that it leaves. */
#ifndef SIM_BASE_FST_H
#define SIM_BASE_FST_H

#include <stdbool.h>
#include <stdio.h>

/* Whether the file's blocks fill it exactly, and end with the hierarchy, which is written last. */
bool fst_is_complete(FILE *file);

#endif
