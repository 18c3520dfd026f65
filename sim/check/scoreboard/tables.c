#include "sim/check/scoreboard/tables.h"

struct table_entry tables_read(const struct device *device, uint64_t table, uint64_t index)
{
	uint64_t value;

	if (!device->host->peek(device, ADDRESS_PHYSICAL, table + 8 * index, &value, sizeof(value)))
		return (struct table_entry){ table, index, 0, true };
	return (struct table_entry){ table, index, value, false };
}

struct table_entry tables_next(const struct device *device, struct table_entry entry)
{
	return entry.value & ENTRY_END ? tables_read(device, entry_address(entry.value), 0)
				       : tables_read(device, entry.table, entry.index + 1);
}

struct span tables_find_marker(const struct device *device, struct output_pointers at,
			       uint64_t marker, uint64_t limit)
{
	struct table_entry entry = tables_read(device, at.base, at.index);

	for (uint64_t start = 0; at.ctl & CTL_TOPA && start <= limit + at.offset;
	     entry = tables_next(device, entry)) {
		if (entry.value & ENTRY_END && !entry.index)
			break;
		if (entry.value & ENTRY_END)
			continue;
		if (entry.value & marker)
			return (struct span){ start, start + entry_size(entry.value) };
		start += entry_size(entry.value);
	}
	return (struct span){ 0 };
}
