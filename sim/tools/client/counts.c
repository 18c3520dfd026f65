#include "sim/tools/client/counts.h"

/* To the nearest whole number. */
static uint64_t scale(uint64_t value, uint64_t times, uint64_t over)
{
	return over ? (uint64_t)(__extension__((unsigned __int128)value * times + over / 2) / over)
		    : 0;
}

struct count_stats count_stats_read(struct perf_file *file)
{
	uint64_t words[4] = { 0 };
	long length = sys_perf_read(file, words, sizeof(words));
	struct count_reading reading = count_reading_parse(COUNT_READ_FORMAT, words, 0);

	return (struct count_stats){
		.reading = reading,
		.scaled = scale(reading.count, reading.enabled, reading.running),
		.percent = scale(100, reading.running, reading.enabled),
		.end_of_file = length == 0,
		.ledger = perf_file_samples(file),
	};
}
