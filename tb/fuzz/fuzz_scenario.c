/* Any file either loads, or is refused in a line that starts with its name. */
#include "sim/tools/scenario/scenario.h"
#include "tb/fuzz/fuzz.h"

#define PATH "nowhere/input.scn"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct scenario *scenario = NULL;
	struct error error = { "" };
	int err = scenario_load_text(PATH, (const char *)data, size, (struct overrides){ 0 },
				     &scenario, &error);

	if (err) {
		require_refusal(err, &error);
		require(!scenario);
		require(!strncmp(error.text, PATH ":", strlen(PATH ":")));
	} else {
		require(!settings_check(scenario_settings(scenario), &error));
	}
	scenario_free(scenario);
	return 0;
}
