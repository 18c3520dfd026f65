/* How a run of `topasim boot` ended, in words and in its report. */
#include <inttypes.h>
#include <string.h>

#include "sim/tools/cli/boot.h"
#include "sim/tools/cli/cli.h"
#include "sim/tools/cli/record.h"
#include "sim/tools/cli/table.h"

static void describe_reset(const struct guest *guest, char *text, size_t size)
{
	const char *trouble = console_trouble(&guest->console);

	if (trouble)
		snprintf(text, size, "the kernel stopped with %s", trouble);
	else if (guest->link->state.init_cr3)
		snprintf(text, size,
			 "the guest was reset or switched off before the command ended");
	else
		snprintf(text, size, "the kernel reset the machine before it reached init");
}

/* Returns the report's word for it. */
static const char *describe(const struct guest *guest, char *text, size_t size)
{
	const struct boot_link *link = guest->link;

	switch (link->ending) {
	case ENDING_EXITED:
		snprintf(text, size, "%s", guest->refusal.text);
		return "guest";
	case ENDING_UNSUPPORTED:
		snprintf(text, size, "%s", link->explanation);
		return "guest";
	case ENDING_RESET:
		describe_reset(guest, text, size);
		return "kernel";
	case ENDING_HUNG:
		snprintf(text, size, "the kernel hangs: %s", link->explanation);
		return "kernel";
	default:
		snprintf(text, size, "the time is up after %" PRIu64 " s%s%s", guest->timeout,
			 *link->explanation ? ": " : "", link->explanation);
		return "timeout";
	}
}

static int explain_failure(const struct guest *guest, struct report *report)
{
	enum boot_ending ending = guest->link->ending;
	int status = ending == ENDING_EXITED ? guest->status : EXIT_CANNOT_RECORD;

	report->failed = true;
	report->rule = describe(guest, report->failure, sizeof(report->failure));
	complain("%s", report->failure);
	if (ending != ENDING_UNSUPPORTED && status == EXIT_CANNOT_RECORD)
		console_print(&guest->console, stderr);
	return status;
}

int boot_explain(const struct guest *guest, struct report *report)
{
	const struct boot_link *link = guest->link;

	report->seed = guest->settings.seed;
	report->rule = link->rule;
	for (size_t i = 0; i < MAX_NOTES && *link->notes[i].text; i++)
		print_notice(NULL, link->notes[i].text);
	if (report->failed) {
		complain("a check failed, and the command ends there:");
		print_failure(stderr, report);
		return EXIT_CANNOT_RECORD;
	}
	if (link->ending != ENDING_EXITED || *guest->refusal.text)
		return explain_failure(guest, report);
	report->stats.program_status = (uint64_t)guest->status;
	if (!guest->output_error)
		return guest->status;
	complain("cannot write the command's output: %s", strerror(guest->output_error));
	return EXIT_CANNOT_RECORD;
}
