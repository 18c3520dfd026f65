/* A sample format from outside the driver: each sample is a header and an address, 16 bytes. */
#ifndef TB_UNIT_DRIVER_EXAMPLE_FORMAT_H
#define TB_UNIT_DRIVER_EXAMPLE_FORMAT_H

#include "driver/perf/perf.h"

#define EXAMPLE_RECORD_ADDRESS 0x4100

/* Events then choose it by the name "address". */
int example_format_register(struct perf_core *core);

#endif
