/* The kernel's allocators, on top of the plug-in host. */
#include "sim/shims/linux/kernel.h"

#include <search.h>
#include <stdlib.h>

/* Contiguous pages, with the descriptors that the kernel would keep in its page array. */
struct block {
	uintptr_t start, end;
	unsigned order;
	size_t held;
	struct page pages[];
};

const struct topasim_plugin_host *shim_host;

static void *blocks, *allocations; /* search trees */

static int by_address(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Allocates zeros, and files them in @tree under what @compare sees of @header. */
static void *file_new(void **tree, int (*compare)(const void *, const void *), size_t size,
		      const struct block *header)
{
	void *memory = calloc(1, size);

	if (memory && header)
		memcpy(memory, header, sizeof(*header));
	if (memory && tsearch(memory, tree, compare))
		return memory;
	free(memory);
	return NULL;
}

void *shim_alloc(size_t size)
{
	return file_new(&allocations, by_address, size, NULL);
}

void kfree(const void *memory)
{
	if (!memory)
		return;
	if (!tdelete(memory, &allocations, by_address))
		shim_host->fail("kfree() of memory that is not allocated");
	free((void *)memory);
}

/* Blocks that overlap count as equal, so that any address inside one finds it. */
static int by_range(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	return (a->start >= b->end) - (b->start >= a->end);
}

static struct page *add_block(char *address, unsigned order)
{
	size_t count = (size_t)1 << order;
	struct block header = { (uintptr_t)address, (uintptr_t)address + count * PAGE_SIZE, order,
				count };
	struct block *block =
		file_new(&blocks, by_range, sizeof(header) + count * sizeof(struct page), &header);

	if (!block)
		return NULL;
	for (size_t i = 0; i < count; i++)
		block->pages[i].address = address + i * PAGE_SIZE;
	return block->pages;
}

static struct block *block_at(const void *address)
{
	struct block key = { .start = (uintptr_t)address, .end = (uintptr_t)address + 1 };
	struct block **found = tfind(&key, &blocks, by_range);

	if (found)
		return *found;
	shim_host->fail("an address outside every allocated page was used as a page");
	abort();
}

void shim_forget_chunk(void *address)
{
	struct block *block = block_at(address);

	tdelete(block, &blocks, by_range);
	free(block);
}

bool shim_adopt_chunk(void *address, unsigned order)
{
	struct page *first = add_block(address, order);

	if (first && order) {
		SetPagePrivate(first);
		set_page_private(first, order);
	}
	return first;
}

struct page *shim_alloc_pages(unsigned order)
{
	void *address = shim_host->alloc_pages(order);
	struct page *first = address ? add_block(address, order) : NULL;

	if (!first)
		shim_host->free_pages(address, order);
	return first;
}

struct page *virt_to_page(const void *address)
{
	struct block *block = block_at(address);

	return &block->pages[((uintptr_t)address - block->start) / PAGE_SIZE];
}

void __free_page(struct page *page)
{
	struct block *block = block_at(page->address);

	if (--block->held)
		return;
	shim_host->free_pages(block->pages->address, block->order);
	shim_forget_chunk(block->pages->address);
}

/* A built-in driver never frees what its probe allocated. */
static __attribute__((destructor)) void free_everything(void)
{
	tdestroy(allocations, free);
	tdestroy(blocks, free);
}
