/* An ELF file, open for reading through libelf. Nothing in it is trusted. */
#ifndef SIM_WORKLOAD_PROGRAM_IMAGE_H
#define SIM_WORKLOAD_PROGRAM_IMAGE_H

#include <gelf.h>
#include <stdbool.h>

struct elf_image {
	int fd;
	Elf *elf; /* libelf takes NULL, and a file that is not ELF, as one with nothing in it */
};

/* Returns false, with errno. Closing is harmless after that too. */
bool elf_image_open(struct elf_image *image, const char *path);
void elf_image_close(struct elf_image *image);

/* What is loaded at @address; NULL unless all of it lies in the file, and is aligned. */
const void *elf_image_loaded_at(const struct elf_image *image, uint64_t address, uint64_t size,
				size_t alignment);

/* Returns its size, or 0 if there is none that fits. */
size_t elf_image_build_id(const struct elf_image *image, uint8_t *id, size_t capacity);

bool elf_image_imports(const struct elf_image *image, const char *symbol);
/* Whether @text occurs among the names of its dynamic symbols and libraries. */
bool elf_image_mentions(const struct elf_image *image, const char *text);

#endif
