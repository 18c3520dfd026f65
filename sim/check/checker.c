#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/check/internal.h"

struct checker *checker_create(struct machine *machine)
{
	struct checker *checker =
		calloc(1, sizeof(*checker) + machine->cpu_count * sizeof(struct shadow));

	if (!checker)
		return NULL;
	checker->machine = machine;
	checker->decode = machine->settings.check_decode && machine->settings.source != SOURCE_RAW;
	checker->code = checker->decode ? code_library_create() : NULL;
	if (checker->decode && !checker->code) {
		free(checker);
		return NULL;
	}
	for (unsigned i = 0; i < machine->cpu_count; i++)
		shadow_attach(&checker->shadows[i], checker, &machine->cpus[i]);
	return checker;
}

void checker_destroy(struct checker *checker)
{
	if (!checker)
		return;
	for (unsigned i = 0; i < checker->machine->cpu_count; i++)
		shadow_release(&checker->shadows[i]);
	while (checker->rings) {
		struct ring_ledger *ring = checker->rings;

		checker->rings = ring->next;
		ring_free(ring);
	}
	map_free(&checker->ring_pages);
	code_library_destroy(checker->code);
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

static void describe_driver(const struct cpu *cpu, char *text, size_t size)
{
	text[0] = '\0';
	for (unsigned i = 0; i < min_u64(cpu->frame_count, MAX_FRAMES); i++)
		text_append(text, size, "%s%s", i ? " > " : "in ", cpu->frames[i]);
	if (!cpu->frame_count && cpu->last_function)
		text_append(text, size, "last in %s, reached from %s", cpu->last_function,
			    cpu->last_entry);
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

static void record(struct checker *checker, unsigned cpu, const struct ring_ledger *ring,
		   enum rule_id rule, bool fatal, const char *format, va_list args)
{
	struct finding finding;

	if (checker->failed)
		return;
	finding = (struct finding){ .rule = rule, .cpu = cpu };
	finding.cycle = checker->machine->cpus[cpu].now;
	vsnprintf(finding.text, sizeof(finding.text), format, args);
	if (ring)
		ring_describe(ring, finding.ring, sizeof(finding.ring));
	describe_driver(&checker->machine->cpus[cpu], finding.driver, sizeof(finding.driver));
	if (fatal) {
		checker->failure = finding;
		checker->failed = checker->machine->halted = true;
	} else {
		add_note(checker, &finding);
	}
}

void check_fail(struct checker *checker, unsigned cpu, const struct ring_ledger *ring,
		enum rule_id rule, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(checker, cpu, ring, rule, true, format, args);
	va_end(args);
}

void check_misuse(const struct shadow *shadow, enum rule_id rule, const char *format, ...)
{
	struct checker *checker = shadow->checker;
	va_list args;

	va_start(args, format);
	record(checker, shadow->cpu->index, shadow->ring, rule, checker->rings, format, args);
	va_end(args);
}

void check_note(const struct shadow *shadow, enum rule_id rule, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(shadow->checker, shadow->cpu->index, shadow->ring, rule, false, format, args);
	va_end(args);
}

void checker_report(struct checker *checker, unsigned cpu, enum rule_id rule, const char *format,
		    ...)
{
	va_list args;

	va_start(args, format);
	record(checker, cpu, checker->shadows[cpu].ring, rule, true, format, args);
	va_end(args);
}

void check_out_of_memory(struct checker *checker)
{
	check_fail(checker, 0, NULL, RULE_NO_PROGRESS, "the checker has run out of memory");
}

static void add_ring(struct check_figures *total, struct ring_ledger *ring)
{
	struct ring_figures figures = ring_figures(ring);

	total->bytes.delivered += ring->delivered;
	total->bytes.overwritten += ring->overwritten;
	total->bytes.unread += ring->written - ring->delivered - ring->overwritten;
	total->bytes.padded += ring->padded;
	total->rings.head += figures.head;
	total->rings.tail += figures.tail;
	total->rings.wraps += figures.wraps;
	total->rings.records += figures.records;
	total->rings.truncated += figures.truncated;
	total->rings.lost += figures.lost;
	total->rings.wakeups += figures.wakeups;
	if (ring->decoder) {
		struct decode_figures decoded = decoder_figures(ring->decoder);

		total->decoded += decoded.instructions;
		total->decode_errors += decoded.errors;
		total->decoded_pebs += decoded.pebs_records;
	}
}

struct check_figures checker_figures(struct checker *checker)
{
	struct check_figures total = { .bytes.written = checker->written,
				       .overflows = checker->overflows };

	for (int cause = 0; cause < DROP_CAUSES; cause++)
		total.bytes.dropped[cause] = checker->dropped[cause];
	for (struct ring_ledger *ring = checker->rings; ring; ring = ring->next)
		add_ring(&total, ring);
	return total;
}

const struct code_space *checker_map_code(struct checker *checker, const struct code_space *space,
					  const struct code_mapping *mapping)
{
	const struct code_space *grown;

	if (!checker->code)
		return NULL;
	grown = code_library_map(checker->code, space, mapping);
	if (!grown)
		check_out_of_memory(checker);
	return grown;
}

void checker_use_code(struct checker *checker, unsigned cpu, const struct code_space *space)
{
	checker->shadows[cpu].code = space;
}
