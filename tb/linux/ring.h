/*
 * Linux's kernel/events/ring_buffer.c, as the test that compares our ring with it sees it. The
 * library exports one table, `linux_ring`, and holds one ring at a time.
 */
#ifndef TB_LINUX_RING_H
#define TB_LINUX_RING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RING_MAX_NESTING 3

struct ring_shape {
	uint64_t event_id;
	unsigned data_pages, aux_pages;
	uint32_t data_watermark, aux_watermark;
	bool data_writable, aux_writable, backward;
	unsigned max_order; /* of the chunks that the allocator has */
};

struct aux_window {
	uint64_t head, size, wakeup;
};

struct linux_ring {
	bool (*create)(const struct ring_shape *shape);
	void (*destroy)(void);
	/* 0 is the control page, and the data follows. */
	void *(*page)(unsigned index);
	unsigned (*chunk_order)(unsigned first_page);

	/* Records nest, as they do when an NMI interrupts a writer. The body follows the header. */
	bool (*record_begin)(uint32_t type, const void *body, size_t size);
	void (*record_end)(void);
	void (*pause)(bool paused);

	bool (*aux_begin)(struct aux_window *window);
	/* @head counts only in overwrite mode. */
	void (*aux_end)(uint64_t size, uint64_t flags, uint64_t head);
	int (*aux_skip)(uint64_t size, struct aux_window *window);

	/* Each says whether the ring has asked for it since the last call. */
	bool (*take_wakeup)(void);
	bool (*take_disable)(void);
};

#endif
