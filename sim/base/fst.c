#include "sim/base/fst.h"

#include <endian.h>
#include <stdint.h>
#include <sys/stat.h>

/* The hierarchy, as gzip, LZ4, or LZ4 twice. */
static bool is_hierarchy(int type)
{
	return type == 4 || type == 6 || type == 7;
}

/* A block is a type byte, then a big-endian length that counts itself. */
bool fst_is_complete(FILE *file)
{
	struct stat status;
	int type = EOF;

	if (fstat(fileno(file), &status))
		return false;
	for (off_t at = 0; at < status.st_size;) {
		uint64_t length;

		if (fseeko(file, at, SEEK_SET) || (type = fgetc(file)) == EOF ||
		    fread(&length, sizeof(length), 1, file) != 1)
			return false;
		length = be64toh(length);
		if (length < sizeof(length) || length >= (uint64_t)(status.st_size - at))
			return false;
		at += 1 + (off_t)length;
	}
	return is_hierarchy(type);
}
