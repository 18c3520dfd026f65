/* A --filter of `topasim record` is refused with a reason, or resolved to the kernel's form. */
#include "sim/tools/client/address_filter.h"
#include "tb/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *resolved = NULL;
	struct error error = { "" };
	int err = address_filter_resolve(text, BUILD_DIR "/tb/programs/threads", &resolved, &error);

	if (err)
		require_refusal(err, &error);
	else if (resolved)
		require(!strncmp(resolved, "filter 0", 8) || !strncmp(resolved, "stop 0", 6));
	free(resolved);
	free(text);
	return 0;
}
