#include "sim/tools/view/chains.h"

#include <string.h>

#include "sim/base/map.h"
#include "sim/check/scoreboard/tables.h"

#define MARKERS		 (ENTRY_INT | ENTRY_STOP)
#define ENTRIES_PER_PAGE (PAGE_BYTES / sizeof(uint64_t))
/* Twice what the largest ring needs. A longer chain is not followed to its end. */
#define MAX_ENTRIES    (2 * GIB / PAGE_BYTES)
#define GLANCED_PIECES 2

static uint64_t *word_at(const struct deque *words, size_t index)
{
	return deque_at(words, index);
}

static void forget(struct chain *chain)
{
	deque_free(&chain->pieces);
	deque_free(&chain->entries);
	deque_free(&chain->ends);
	deque_free(&chain->marked);
	*chain = (struct chain){ DEQUE_OF(struct chain_piece), DEQUE_OF(uint64_t),
				 DEQUE_OF(uint64_t), DEQUE_OF(size_t) };
}

/* The copy starts without markers, so that the first comparison reports those that are there. */
static bool add_entry(struct chain *chain, struct table_entry entry)
{
	size_t count = chain->entries.count;
	uint64_t plain = entry.value & ~MARKERS;
	uint64_t end = (count ? *word_at(&chain->ends, count - 1) : 0) +
		       (entry.value & ENTRY_END ? 0 : entry_size(entry.value));

	if (!(entry.index % ENTRIES_PER_PAGE) &&
	    !deque_append(&chain->pieces,
			  &(struct chain_piece){ entry.table, entry.index, count, 0 }, 1))
		return false;
	((struct chain_piece *)deque_at(&chain->pieces, chain->pieces.count - 1))->count++;
	return deque_append(&chain->entries, &plain, 1) && deque_append(&chain->ends, &end, 1);
}

static void discover(struct chain *chain, const struct device *device, uint64_t table)
{
	struct map seen = { 0 };
	bool whole = true;

	forget(chain);
	for (struct table_entry entry = tables_read(device, table, 0);
	     whole && entry.value && chain->entries.count < MAX_ENTRIES &&
	     (entry.index || !map_get(&seen, entry.table));
	     entry = tables_next(device, entry))
		whole = (entry.index || map_put(&seen, entry.table, 1)) && add_entry(chain, entry);
	map_free(&seen);
	if (!whole)
		forget(chain);
}

static void unmark(struct deque *marked, size_t index)
{
	size_t *all = deque_at(marked, 0), i = 0;

	while (all[i] != index)
		i++;
	all[i] = all[0];
	deque_drop(marked, 1);
}

/* Returns false if more than markers has changed: the tables have been freed, or built anew. */
static bool compare_piece(struct chains *chains, struct chain *chain, const struct device *device,
			  const struct chain_piece *piece)
{
	uint64_t now[ENTRIES_PER_PAGE], *kept = word_at(&chain->entries, piece->first);
	size_t size = piece->count * sizeof(*now);

	if (!device->host->peek(device, ADDRESS_PHYSICAL,
				piece->table + piece->index * sizeof(*now), now, size))
		return false;
	if (!memcmp(now, kept, size))
		return true;
	for (size_t i = 0; i < piece->count; i++)
		if ((now[i] ^ kept[i]) & ~MARKERS)
			return false;
	for (size_t i = 0; i < piece->count; i++) {
		if (now[i] == kept[i])
			continue;
		chains->changed(
			chains->context, device,
			&(struct marker_change){ piece->table, piece->index + i, kept[i], now[i] });
		if (!(now[i] & MARKERS))
			unmark(&chain->marked, piece->first + i);
		else if (!(kept[i] & MARKERS) &&
			 !deque_append(&chain->marked, &(size_t){ piece->first + i }, 1))
			return false;
		kept[i] = now[i];
	}
	return true;
}

static bool compare(struct chains *chains, struct chain *chain, const struct device *device)
{
	for (size_t i = 0; i < chain->pieces.count; i++) {
		if (!compare_piece(chains, chain, device, deque_at(&chain->pieces, i))) {
			forget(chain);
			return false;
		}
	}
	return true;
}

static const struct chain_piece *find_table(const struct chain *chain, uint64_t table)
{
	for (size_t i = 0; chain && i < chain->pieces.count; i++) {
		const struct chain_piece *piece = deque_at(&chain->pieces, i);

		if (piece->table == table)
			return piece;
	}
	return NULL;
}

void chains_select(struct chains *chains, const struct device *device, uint64_t table)
{
	struct chain **chain = &chains->of_cpu[device->index];

	for (size_t i = 0; i < KEPT_CHAINS && !find_table(*chain, table); i++)
		*chain = &chains->kept[i];
	if (find_table(*chain, table) && compare(chains, *chain, device))
		return;
	*chain = &chains->kept[chains->next++ % KEPT_CHAINS];
	discover(*chain, device, table);
	compare(chains, *chain, device);
}

void chains_glance(struct chains *chains, const struct device *device)
{
	struct chain *chain = chains->of_cpu[device->index];

	if (chain && chain->pieces.count <= GLANCED_PIECES)
		compare(chains, chain, device);
}

void chains_free(struct chains *chains)
{
	for (size_t i = 0; i < KEPT_CHAINS; i++)
		forget(&chains->kept[i]);
}

uint64_t chain_distance(const struct chain *chain, struct output_pointers at, uint64_t marker)
{
	const struct chain_piece *piece = at.ctl & CTL_TOPA ? find_table(chain, at.base) : NULL;
	uint64_t start, lap, nearest = NEVER;
	size_t current;

	if (!piece || piece->first + at.index >= chain->entries.count)
		return 0;
	current = piece->first + at.index;
	start = (current ? *word_at(&chain->ends, current - 1) : 0) + at.offset;
	lap = *word_at(&chain->ends, chain->ends.count - 1);
	for (size_t i = 0; i < chain->marked.count; i++) {
		size_t index = *(size_t *)deque_at(&chain->marked, i);
		uint64_t end = *word_at(&chain->ends, index) + (index < current ? lap : 0);

		if (*word_at(&chain->entries, index) & marker && end >= start)
			nearest = min_u64(nearest, end - start);
	}
	return nearest == NEVER ? 0 : nearest;
}
