#include "sim/workload/program/image.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool elf_image_open(struct elf_image *image, const char *path)
{
	elf_version(EV_CURRENT);
	/* A FIFO must not keep the open waiting. */
	image->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	image->elf = image->fd < 0 ? NULL : elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
	return image->fd >= 0;
}

void elf_image_close(struct elf_image *image)
{
	elf_end(image->elf);
	if (image->fd >= 0)
		close(image->fd);
}

const void *elf_image_loaded_at(const struct elf_image *image, uint64_t address, uint64_t size,
				size_t alignment)
{
	size_t length;
	const char *file = elf_rawfile(image->elf, &length);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(image->elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr + segment.p_offset;

		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return offset > length || size > length - offset || offset % alignment
				       ? NULL
				       : file + offset;
	}
	return NULL;
}

size_t elf_image_build_id(const struct elf_image *image, uint8_t *id, size_t capacity)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		Elf_Data *notes =
			segment.p_type != PT_NOTE
				? NULL
				: elf_getdata_rawchunk(image->elf, (int64_t)segment.p_offset,
						       segment.p_filesz, ELF_T_NHDR);
		size_t next = 0, name, value;
		GElf_Nhdr note;

		while (notes && (next = gelf_getnote(notes, next, &note, &name, &value))) {
			const char *bytes = notes->d_buf;

			if (note.n_type == NT_GNU_BUILD_ID &&
			    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
			    !memcmp(bytes + name, ELF_NOTE_GNU, note.n_namesz) &&
			    note.n_descsz <= capacity) {
				memcpy(id, bytes + value, note.n_descsz);
				return note.n_descsz;
			}
		}
	}
	return 0;
}

/* Returns the table, which may be NULL, and stores the section that has its names. */
static Elf_Data *dynamic_symbols(const struct elf_image *image, size_t *names)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM) {
			*names = header.sh_link;
			return elf_getdata(section, NULL);
		}
	}
	return NULL;
}

bool elf_image_imports(const struct elf_image *image, const char *symbol)
{
	size_t names = 0;
	Elf_Data *table = dynamic_symbols(image, &names);
	GElf_Sym entry;

	for (int i = 0; gelf_getsym(table, i, &entry); i++) {
		const char *name = elf_strptr(image->elf, names, entry.st_name);

		if (entry.st_shndx == SHN_UNDEF && name && !strcmp(name, symbol))
			return true;
	}
	return false;
}

bool elf_image_mentions(const struct elf_image *image, const char *text)
{
	size_t section = 0;
	const Elf_Data *names = dynamic_symbols(image, &section)
					? elf_getdata(elf_getscn(image->elf, section), NULL)
					: NULL;

	return names && names->d_buf && memmem(names->d_buf, names->d_size, text, strlen(text));
}
