#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/check/scoreboard/internal.h"

struct checker *checker_create(struct simulation *sim, bool find_rings)
{
	struct checker *checker =
		calloc(1, sizeof(*checker) + sim->device_count * sizeof(struct scoreboard));

	if (!checker)
		return NULL;
	checker->sim = sim;
	checker->find_rings = find_rings;
	checker->decodes = sim->settings.check_decode && sim->settings.source != SOURCE_RAW;
	for (unsigned i = 0; i < sim->device_count; i++)
		checker->scoreboards[i] = (struct scoreboard){
			.checker = checker,
			.device = sim->devices[i],
			.pending = DEQUE_OF(uint8_t),
			.marks = DEQUE_OF(struct mark),
			.fetched = DEQUE_OF(struct fetched_entry),
			.reachable = DEQUE_OF(struct table_entry),
		};
	checker->observer.context = checker;
	output_observe(&checker->observer);
	registers_observe(&checker->observer);
	liveness_observe(&checker->observer);
	simulation_add_observer(sim, &checker->observer);
	return checker;
}

void checker_destroy(struct checker *checker)
{
	if (!checker)
		return;
	simulation_remove_observer(checker->sim, &checker->observer);
	for (unsigned i = 0; i < checker->sim->device_count; i++) {
		struct scoreboard *sb = &checker->scoreboards[i];

		deque_free(&sb->pending);
		deque_free(&sb->marks);
		deque_free(&sb->fetched);
		deque_free(&sb->reachable);
		decoder_destroy(sb->found.decoder);
	}
	while (checker->rings) {
		struct ring_ledger *ring = checker->rings;

		checker->rings = ring->next;
		ring_free(ring);
	}
	map_free(&checker->ring_pages);
	sections_free(&checker->sections);
	free(checker);
}

const struct finding *checker_failure(const struct checker *checker)
{
	return checker->failed ? &checker->failure : NULL;
}

const struct finding *checker_note(const struct checker *checker, size_t index)
{
	return index < checker->note_count ? &checker->notes[index] : NULL;
}

static void add_note(struct checker *checker, const struct finding *note)
{
	size_t alike = 0;

	for (size_t i = 0; i < checker->note_count; i++) {
		const struct finding *earlier = &checker->notes[i];

		if (earlier->cpu == note->cpu && !strcmp(earlier->text, note->text))
			return;
		alike += earlier->rule == note->rule;
	}
	if (alike < NOTES_PER_RULE)
		checker->notes[checker->note_count++] = *note;
}

static void add_finding(struct checker *checker, struct finding *finding, enum severity severity)
{
	const struct scoreboard *sb = &checker->scoreboards[finding->cpu];
	const struct device *device = sb->device;
	bool fails =
		severity == FAILURE || (severity == MISUSE && checker->rings && !sb->found.in_use);

	if (checker->failed)
		return;
	finding->cycle = device->now;
	if (finding->ledger)
		ring_describe(finding->ledger, finding->ring, sizeof(finding->ring));
	else
		found_ring_describe(&sb->found, finding->ring, sizeof(finding->ring));
	if (device->host->describe)
		device->host->describe(device, finding->driver, sizeof(finding->driver));
	notify(device, FINDING, .finding = finding, .values = { fails });
	if (fails) {
		checker->failure = *finding;
		checker->failed = checker->sim->halted = true;
	} else {
		add_note(checker, finding);
	}
}

void check_add_finding(struct checker *checker, unsigned cpu, const struct ring_ledger *ring,
		       enum severity severity, enum rule_id rule, const char *format, ...)
{
	struct finding finding = { .rule = rule, .cpu = cpu, .ledger = ring };
	va_list args;

	va_start(args, format);
	vsnprintf(finding.text, sizeof(finding.text), format, args);
	va_end(args);
	add_finding(checker, &finding, severity);
}

void ring_fail_at(const struct ring_ledger *ring, uint64_t expected, uint64_t found,
		  enum rule_id rule, const char *format, ...)
{
	struct finding finding = {
		.rule = rule, .cpu = ring->cpu, .ledger = ring, .place = { true, expected, found }
	};
	va_list args;

	va_start(args, format);
	vsnprintf(finding.text, sizeof(finding.text), format, args);
	va_end(args);
	add_finding(ring->checker, &finding, FAILURE);
}

void checker_report(struct checker *checker, unsigned cpu, enum rule_id rule, const char *format,
		    ...)
{
	char text[sizeof(checker->failure.text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	scoreboard_fail(&checker->scoreboards[cpu], rule, "%s", text);
}

void checker_out_of_memory(struct checker *checker)
{
	check_add_finding(checker, 0, NULL, FAILURE, RULE_NO_PROGRESS,
			  "the checker has run out of memory");
}

void checker_map_code(struct checker *checker, struct spans *code,
		      const struct code_mapping *mapping)
{
	if (checker->decodes &&
	    !spans_put(code, (struct span){ mapping->start, mapping->start + mapping->length },
		       sections_add(&checker->sections, mapping)))
		checker_out_of_memory(checker);
}

void checker_use_code(struct checker *checker, unsigned cpu, const struct spans *code)
{
	checker->scoreboards[cpu].code = code;
	checker->scoreboards[cpu].last_code = (struct span_entry){ 0 };
}
