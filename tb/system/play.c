#include "tb/system/play.h"

#include "tb/system/shell.h"

static struct report run(const struct run_options *options, bool must_pass, const char *format,
			 va_list args)
{
	struct scenario *scenario;
	struct report report;
	struct error error;
	char *text;

	assert_true(vasprintf(&text, format, args) >= 0);
	write_scratch("played.scn", "%s", text);
	if (scenario_load(scratch_path("played.scn"), (struct overrides){ 0 }, &scenario, &error) ||
	    scenario_run(scenario, options ? options : &(struct run_options){ 0 }, &report, &error))
		give_up("%s\n%s", error.text, text);
	if (must_pass && report.failed)
		give_up("%s\n%s", report.failure, text);
	report.name = NULL;
	scenario_free(scenario);
	free(text);
	return report;
}

struct report play_with(const struct run_options *options, const char *format, ...)
{
	struct report report;
	va_list args;

	va_start(args, format);
	report = run(options, false, format, args);
	va_end(args);
	return report;
}

struct run_stats play(const char *format, ...)
{
	struct report report;
	va_list args;

	va_start(args, format);
	report = run(NULL, true, format, args);
	va_end(args);
	return report.stats;
}
