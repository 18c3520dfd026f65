/* An x86-64 ELF file, mapped for reading. Nothing in it is trusted. */
#ifndef SIM_WORKLOAD_PROGRAM_IMAGE_H
#define SIM_WORKLOAD_PROGRAM_IMAGE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_image {
	const Elf64_Ehdr *header;
	size_t size;
};

bool elf_image_open(struct elf_image *image, const char *path);
void elf_image_close(struct elf_image *image);

/* What is loaded at @address; NULL unless all of it lies in the file, and is aligned. */
const void *elf_image_loaded_at(const struct elf_image *image, uint64_t address, uint64_t size,
				size_t alignment);
/* NULL past the last. */
const Elf64_Phdr *elf_image_segment(const struct elf_image *image, size_t index);

bool elf_image_imports(const struct elf_image *image, const char *symbol);
/* Whether @text occurs among the names of its dynamic symbols and libraries. */
bool elf_image_mentions(const struct elf_image *image, const char *text);

#endif
