/* Shows the simulator each trace that is given to libipt, so that it can check the copy. */
#include <intel-pt.h>

#include "sim/shims/preload/preload.h"

typedef void *decoder_maker(const struct pt_config *config);

static void *make_decoder(decoder_maker *maker, const char *name, const struct pt_config *config)
{
	/* A library that was opened with RTLD_LOCAL is not among the next. */
	void *libipt = maker ? NULL : dlopen("libipt.so.2", RTLD_LAZY | RTLD_NOLOAD);

	if (libipt) {
		maker = (decoder_maker *)dlsym(libipt, name);
		dlclose(libipt);
	}
	if (config && config->begin < config->end)
		link_exchange(
			&(struct call){ .kind = CALL_DECODE,
					.arguments = { (uintptr_t)config->begin,
						       (uint64_t)(config->end - config->begin) } });
	return maker ? maker(config) : NULL;
}

#define DECODER(name)                                           \
	INTERPOSE(void *, name, const struct pt_config *config) \
	{                                                       \
		return make_decoder(NEXT(name), #name, config); \
	}

DECODER(pt_pkt_alloc_decoder)
DECODER(pt_qry_alloc_decoder)
DECODER(pt_insn_alloc_decoder)
DECODER(pt_blk_alloc_decoder)
