/*
 * A complete trace driver as a plug-in, for parts with multi-entry ToPA. It keeps one table, so
 * a ring has at most 511 chunks, and it takes no options and no filters.
 *
 *	cc -shared -fPIC -I sim/include tb/plugins/example.c -o example.so
 *	topasim run --set driver=example.so wrap
 */
#include <errno.h>
#include <stdlib.h>

#include <topasim_plugin.h>

#define OUTPUT_BASE	 0x560
#define OUTPUT_MASK_PTRS 0x561
#define RTIT_CTL	 0x570
#define RTIT_STATUS	 0x571

enum {
	TRACE_EN = 1,
	OS = 1 << 2,
	USER = 1 << 3,
	TOPA = 1 << 8,
	BRANCH_EN = 1 << 13
};
enum {
	STOPPED = 1 << 5
};
enum {
	END = 1,
	INT = 1 << 2,
	STOP = 1 << 4,
	MAX_REGIONS = 511
};

struct ring {
	uint64_t *table;
	uint64_t starts[MAX_REGIONS + 1]; /* each region's offset, then the ring's size */
	size_t regions;
	bool snapshot;
};

struct cpu {
	struct topasim_plugin_event *event;
	struct topasim_plugin_transaction *transaction;
	uint64_t limit;	      /* bytes from the head to the STOP */
	volatile bool live;   /* a PMI may touch the hardware */
	volatile bool missed; /* one came when it could not */
};

static const struct topasim_plugin_host *host;
static struct cpu cpus[64];

static int refuse(int error, const char *why)
{
	host->log(why);
	return error;
}

static int probe(const struct topasim_plugin_host *given)
{
	uint32_t leaf[4];

	host = given;
	host->cpuid(0x14, 0, leaf);
	if (!(leaf[2] & 2) || host->cpu_count > sizeof(cpus) / sizeof(cpus[0]))
		return refuse(-ENODEV, "example: it needs multi-entry ToPA, and at most 64 CPUs");
	return 0;
}

static int event_init(struct topasim_plugin_event *event)
{
	return event->config ? refuse(-EINVAL, "example: it takes no terms") : 0;
}

static void free_aux(void *buffer)
{
	host->free_pages(((struct ring *)buffer)->table, 0);
	free(buffer);
}

static void *setup_aux(struct topasim_plugin_event *event, const struct topasim_plugin_area *area)
{
	struct ring *ring = (struct ring *)calloc(1, sizeof(*ring));
	size_t page = 0;

	(void)event;
	if (!ring)
		return NULL;
	ring->snapshot = area->snapshot;
	ring->table = (uint64_t *)host->alloc_pages(0);
	while (ring->table && page < area->page_count && ring->regions < MAX_REGIONS) {
		ring->table[ring->regions] =
			host->virt_to_phys(area->pages[page]) | (uint64_t)area->orders[page] << 6;
		page += (size_t)1 << area->orders[page];
		ring->starts[++ring->regions] = page * TOPASIM_PLUGIN_PAGE_SIZE;
	}
	if (!ring->table || page < area->page_count) {
		host->log("example: the ring does not fit one table");
		free_aux(ring);
		return NULL;
	}
	ring->table[ring->regions] = host->virt_to_phys(ring->table) | END;
	return ring;
}

/* Marks the regions ahead, and returns the bytes up to the STOP; 0 if not even one region fits. */
static uint64_t place_markers(struct ring *ring, const struct topasim_plugin_transaction *open,
			      size_t index, uint64_t offset)
{
	uint64_t reach = ring->starts[index + 1] - offset, limit = 0;
	uint64_t *last = NULL;

	for (size_t i = 0; i < ring->regions; i++)
		ring->table[i] &= ~(uint64_t)(INT | STOP);
	while (reach <= open->room) {
		last = &ring->table[index];
		if (open->head + limit < open->wakeup && open->head + reach >= open->wakeup)
			*last |= INT;
		limit = reach;
		index = index + 1 == ring->regions ? 0 : index + 1;
		reach += ring->starts[index + 1] - ring->starts[index];
	}
	if (last)
		*last |= STOP | INT; /* STOP alone raises no PMI */
	return limit;
}

static bool begin(struct cpu *cpu)
{
	struct topasim_plugin_transaction *open = host->aux_begin(cpu->event);
	struct ring *ring;
	uint64_t offset;
	size_t index = 0;

	if (!open)
		return false;
	ring = (struct ring *)open->buffer;
	offset = open->head % ring->starts[ring->regions];
	while (ring->starts[index + 1] <= offset)
		index++;
	if (!ring->snapshot && !(cpu->limit = place_markers(ring, open, index, offset))) {
		host->aux_end(cpu->event, 0, TOPASIM_PLUGIN_AUX_TRUNCATED);
		return false;
	}
	cpu->transaction = open;
	host->wrmsr(OUTPUT_BASE, host->virt_to_phys(ring->table));
	host->wrmsr(OUTPUT_MASK_PTRS, (offset - ring->starts[index]) << 32 | index << 7);
	host->wrmsr(RTIT_STATUS, 0);
	host->wrmsr(RTIT_CTL, TRACE_EN | TOPA | BRANCH_EN | (cpu->event->user ? USER : 0) |
				      (cpu->event->kernel ? OS : 0));
	return true;
}

static void end(struct cpu *cpu)
{
	struct topasim_plugin_transaction *open = cpu->transaction;
	const struct ring *ring;
	uint64_t pointers, offset, size;

	if (!open)
		return;
	cpu->transaction = NULL;
	ring = (const struct ring *)open->buffer;
	size = ring->starts[ring->regions];
	host->wrmsr(RTIT_CTL, host->rdmsr(RTIT_CTL) & ~(uint64_t)TRACE_EN);
	pointers = host->rdmsr(OUTPUT_MASK_PTRS);
	offset = (ring->starts[(uint32_t)pointers >> 7] + (pointers >> 32)) % size;

	if (ring->snapshot) {
		open->head = offset;
		host->aux_end(cpu->event, size, 0);
	} else if (host->rdmsr(RTIT_STATUS) & STOPPED) {
		/* The offset alone could not tell a whole lap from nothing. */
		host->aux_end(cpu->event, cpu->limit, TOPASIM_PLUGIN_AUX_TRUNCATED);
	} else {
		host->aux_end(cpu->event, (offset - open->head) % size, 0);
	}
}

static void interrupt(void)
{
	struct cpu *cpu = &cpus[host->cpu()];

	cpu->missed = !cpu->live;
	if (cpu->live && cpu->transaction) {
		end(cpu);
		begin(cpu);
	}
}

static int start(struct topasim_plugin_event *event)
{
	struct cpu *cpu = &cpus[host->cpu()];

	cpu->event = event;
	cpu->missed = false;
	if (!begin(cpu))
		return -EINVAL;
	/* A PMI that was turned away may have been the only word of a STOP. */
	while (cpu->missed && cpu->transaction) {
		cpu->missed = false;
		end(cpu);
		begin(cpu);
	}
	cpu->live = true;
	return 0;
}

static void stop(struct topasim_plugin_event *event)
{
	struct cpu *cpu = &cpus[host->cpu()];

	(void)event;
	cpu->live = false;
	end(cpu);
}

struct topasim_plugin topasim_plugin = {
	.version = TOPASIM_PLUGIN_VERSION,
	.size = sizeof(struct topasim_plugin),
	.flags = 0,
	.probe = probe,
	.event_init = event_init,
	.setup_aux = setup_aux,
	.free_aux = free_aux,
	.start = start,
	.stop = stop,
	.interrupt = interrupt,
};
