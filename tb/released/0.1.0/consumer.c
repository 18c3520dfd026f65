/* Traces a real program through a perf event, and saves the trace as trace.pt. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include <topasim.h>

static void save(void *file, const void *bytes, size_t count)
{
	fwrite(bytes, 1, count, file);
}

static void read_all(struct topasim_event *event, void *file)
{
	topasim_event_drain(event, TOPASIM_AUX, save, file);
	topasim_event_drain(event, TOPASIM_DATA, NULL, NULL);
	/* A ring that fills disables its event. */
	topasim_event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
}

static int trace(struct topasim *sim, const char *const *argv, FILE *file)
{
	struct perf_event_attr attr = { .type = TOPASIM_PERF_TYPE_PT,
					.size = sizeof(attr),
					.exclude_kernel = 1,
					.aux_watermark = 32 << 10 };
	struct topasim_event *event;
	uint64_t decoded;

	if (topasim_program(sim, argv) || topasim_event_open(sim, &attr, 0, -1, NULL, &event) ||
	    topasim_event_map(event, 8, 64, 0) ||
	    topasim_event_on_wakeup(event, read_all, file, 0) ||
	    topasim_execute(sim, TOPASIM_TO_THE_END) < 0)
		return -1;
	read_all(event, file);
	if (topasim_figure(sim, "decode.instructions", &decoded))
		return -1;
	printf("libipt rebuilt %" PRIu64 " instructions\n", decoded);
	return 0;
}

int main(int argc, char **argv)
{
	static const char *const settings[] = { "program.front_end=qemu", NULL };
	struct topasim *sim = NULL;
	FILE *file;
	int failed;

	if (argc < 2) {
		fprintf(stderr, "Usage: %s PROGRAM [ARGUMENT]...\n", argv[0]);
		return 2;
	}
	file = fopen("trace.pt", "we");
	if (!file) {
		perror("trace.pt");
		return 1;
	}
	failed = topasim_create(settings, &sim) || trace(sim, (const char *const *)argv + 1, file);
	if (failed)
		fprintf(stderr, "%s\n", topasim_error());
	topasim_destroy(sim);
	return fclose(file) || failed;
}
