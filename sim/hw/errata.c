#include "sim/hw/errata.h"

#include <stdio.h>
#include <string.h>

#include "sim/base/text.h"

/* An erratum has an id in the documents of each part that has it. */
static const struct {
	const char *id;
	uint64_t bit;
} ids[] = {
	{ "none", 0 },
	{ "all", ERRATA_OF_THE_PART },
	/* ERR-2 */
	{ "BDM70", ERRATUM_BDM70 },
	{ "SKD024", ERRATUM_BDM70 },
	{ "SKL021", ERRATUM_BDM70 },
	{ "KBL021", ERRATUM_BDM70 },
	/* ERR-4 */
	{ "SKD007", ERRATUM_SKD007 },
	{ "SKL049", ERRATUM_SKD007 },
	{ "KBL041", ERRATUM_SKD007 },
	/* ERR-5 */
	{ "SKD010", ERRATUM_SKD010 },
	{ "SKD014", ERRATUM_SKD010 },
	{ "SKL033", ERRATUM_SKD010 },
	{ "KBL030", ERRATUM_SKD010 },
	/* ERR-6 */
	{ "SKL014", ERRATUM_SKL014 },
	{ "KBL014", ERRATUM_SKL014 },
	/* ERR-7, ERR-9, ERR-10 */
	{ "SKL168", ERRATUM_SKL168 },
	{ "APL11", ERRATUM_APL11 },
	{ "APL12", ERRATUM_APL12 },
	/* ERR-12 */
	{ "TGL052", ERRATUM_ADL037 },
	{ "ADL037", ERRATUM_ADL037 },
	{ "RPL017", ERRATUM_ADL037 },
	/* ERR-13 */
	{ "SKL042", ERRATUM_SKL042 },
};

int errata_parse(const char *text, uint64_t *errata, struct error *error)
{
	uint64_t chosen = 0;

	do {
		size_t length = strcspn(text, ",");
		char id[64];
		int found;

		snprintf(id, sizeof(id), "%.*s", (int)length, text);
		found = names_find(NAMES_OF(ids), "erratum", id, error);
		if (found < 0)
			return found;
		chosen |= ids[found].bit;
		text += length;
	} while (*text++);
	*errata = chosen;
	return 0;
}
