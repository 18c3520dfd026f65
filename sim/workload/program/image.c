#include "sim/workload/program/image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct dynamic_symbols {
	const Elf64_Sym *symbols;
	const char *names;
	size_t count, names_size;
};

bool elf_image_open(struct elf_image *image, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *bytes = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status) && (size_t)status.st_size >= sizeof(*image->header))
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;
	*image = (struct elf_image){ bytes, (size_t)status.st_size };
	return true;
}

void elf_image_close(struct elf_image *image)
{
	munmap((void *)image->header, image->size);
}

static const void *image_at(const struct elf_image *image, uint64_t offset, uint64_t size,
			    size_t alignment)
{
	if (offset > image->size || size > image->size - offset || offset % alignment)
		return NULL;
	return (const char *)image->header + offset;
}

const Elf64_Phdr *elf_image_segment(const struct elf_image *image, size_t index)
{
	if (index >= image->header->e_phnum)
		return NULL;
	return image_at(image, image->header->e_phoff + index * sizeof(Elf64_Phdr),
			sizeof(Elf64_Phdr), _Alignof(Elf64_Phdr));
}

const void *elf_image_loaded_at(const struct elf_image *image, uint64_t address, uint64_t size,
				size_t alignment)
{
	const Elf64_Phdr *segment;

	for (size_t i = 0; (segment = elf_image_segment(image, i)); i++)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return image_at(image, address - segment->p_vaddr + segment->p_offset, size,
					alignment);
	return NULL;
}

static struct dynamic_symbols find_dynamic_symbols(const struct elf_image *image)
{
	size_t count = image->header->e_shnum;
	const Elf64_Shdr *sections = image_at(image, image->header->e_shoff,
					      count * sizeof(*sections), _Alignof(Elf64_Shdr));

	for (size_t i = 0; sections && i < count; i++) {
		const Elf64_Shdr *table = &sections[i], *names;
		struct dynamic_symbols found;

		if (table->sh_type != SHT_DYNSYM || table->sh_link >= count)
			continue;
		names = &sections[table->sh_link];
		found = (struct dynamic_symbols){
			.symbols = image_at(image, table->sh_offset, table->sh_size,
					    _Alignof(Elf64_Sym)),
			.names = image_at(image, names->sh_offset, names->sh_size, 1),
			.count = table->sh_size / sizeof(Elf64_Sym),
			.names_size = names->sh_size,
		};
		if (found.symbols && found.names)
			return found;
	}
	return (struct dynamic_symbols){ .names = "" };
}

bool elf_image_imports(const struct elf_image *image, const char *symbol)
{
	struct dynamic_symbols table = find_dynamic_symbols(image);
	size_t size = strlen(symbol) + 1;

	for (size_t i = 0; i < table.count; i++) {
		const Elf64_Sym *entry = &table.symbols[i];

		if (entry->st_shndx == SHN_UNDEF && entry->st_name + size <= table.names_size &&
		    !memcmp(table.names + entry->st_name, symbol, size))
			return true;
	}
	return false;
}

bool elf_image_mentions(const struct elf_image *image, const char *text)
{
	struct dynamic_symbols table = find_dynamic_symbols(image);

	return memmem(table.names, table.names_size, text, strlen(text));
}
