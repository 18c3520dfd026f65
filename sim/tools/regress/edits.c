#include "sim/tools/regress/edits.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/base/util.h"

/* A stretch of the text. */
struct piece {
	const char *start, *end;
};

struct number {
	struct piece piece;
	uint64_t value;
};

void candidates_free(struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->texts.count; i++)
		free(*(char **)deque_at(&candidates->texts, i));
	deque_free(&candidates->texts);
}

/* Offers the text with @old replaced, and without @gone, which is elsewhere. */
static void offer_two(struct candidates *candidates, struct piece old, const char *replacement,
		      struct piece gone)
{
	char *text = malloc(strlen(candidates->text) + strlen(replacement) + 1), *to = text;

	for (const char *from = candidates->text; text && *from; from++) {
		if (from == old.start)
			to = stpcpy(to, replacement);
		if ((from < old.start || from >= old.end) &&
		    (from < gone.start || from >= gone.end))
			*to++ = *from;
	}
	if (text)
		*to = '\0';
	if (text && deque_append(&candidates->texts, &text, 1))
		return;
	free(text);
	candidates->out_of_memory = true;
}

static void offer(struct candidates *candidates, struct piece old, const char *replacement)
{
	offer_two(candidates, old, replacement, old);
}

static const char *skip_lines(const char *text, size_t count)
{
	for (; *text && count; text++)
		count -= *text == '\n';
	return text;
}

size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

void edit_drop_lines(struct candidates *candidates)
{
	const char *text = candidates->text;

	for (size_t run = count_lines(text) / 2; run > 3; run /= 2)
		for (const char *line = text; *line; line = skip_lines(line, run))
			offer(candidates, (struct piece){ line, skip_lines(line, run) }, "");
	/* Steps often undo each other, so short runs are tried at every line. */
	for (size_t run = 3; run; run--)
		for (const char *line = text; *skip_lines(line, run - 1);
		     line = skip_lines(line, 1))
			offer(candidates, (struct piece){ line, skip_lines(line, run) }, "");
}

/* Up to the first of @separators that is outside quotes. */
static const char *word_end(const char *text, const char *separators)
{
	for (bool quoted = false; *text && (quoted || !strchr(separators, *text)); text++)
		quoted ^= *text == '"';
	return text;
}

static void drop_items(struct candidates *candidates, struct piece word)
{
	for (const char *at = word.start; at < word.end; at++) {
		const char *end = at + 1 + strcspn(at + 1, ",\"\n");

		end = end < word.end ? end : word.end;
		if (*at == ',')
			offer(candidates, (struct piece){ at, end }, "");
		else if (*at == '=' && *end == ',' && at == strchr(word.start, '='))
			offer(candidates, (struct piece){ at + 1, end + 1 }, "");
	}
}

void edit_drop_words(struct candidates *candidates)
{
	for (const char *line = candidates->text; *line; line = skip_lines(line, 1)) {
		for (const char *at = word_end(line, " \n"), *end; *at == ' '; at = end) {
			end = word_end(at + 1, " \n");
			offer(candidates, (struct piece){ at, end }, "");
			drop_items(candidates, (struct piece){ at, end });
		}
	}
}

/* Reads a decimal number that starts at @at. Those in hex are addresses, and stay. */
static bool number_at(const char *at, struct number *number)
{
	size_t length = strspn(at, "0123456789KMG");
	struct short_text word;
	struct error unused;

	if (!isdigit((unsigned char)*at) || isalnum((unsigned char)at[length]))
		return false;
	snprintf(word.text, sizeof(word.text), "%.*s", (int)length, at);
	number->piece = (struct piece){ at, at + length };
	return !parse_number(word.text, &number->value, &unused);
}

static bool amount_of(const char *line, struct number *amount)
{
	const char *end = word_end(line, " \n");

	return *end == ' ' && number_at(end + 1, amount);
}

void edit_merge_steps(struct candidates *candidates)
{
	for (const char *first = candidates->text; *first; first = skip_lines(first, 1)) {
		const char *second = skip_lines(first, 1);
		struct number a, b;
		struct short_text sum;

		if (!amount_of(first, &a))
			continue;
		while (*second && strncmp(first, second, (size_t)(a.piece.start - first)) != 0)
			second = skip_lines(second, 1);
		if (!amount_of(second, &b))
			continue;
		sum = size_text(a.value + b.value);
		offer_two(candidates, b.piece, sum.text, (struct piece){ first, second });
		offer_two(candidates, b.piece, sum.text,
			  (struct piece){ first, skip_lines(first, 1) });
		offer_two(candidates, a.piece, sum.text,
			  (struct piece){ second, skip_lines(second, 1) });
	}
}

void edit_fold_loops(struct candidates *candidates)
{
	for (const char *line = candidates->text; *line; line = skip_lines(line, 1)) {
		const char *body = skip_lines(line, 1), *end = strstr(line, "\nend\n");
		struct number passes, amount;
		char step[64];

		body += strspn(body, "\t");
		if (strncmp(line, "repeat ", 7) != 0 || !end || !amount_of(line, &passes) ||
		    !amount_of(body, &amount))
			continue;
		snprintf(step, sizeof(step), "%.*s%s", (int)(amount.piece.start - body), body,
			 size_text(passes.value * amount.value).text);
		offer_two(candidates, (struct piece){ line, amount.piece.end }, step,
			  (struct piece){ end, end + strlen("\nend") });
	}
}

static void lower_number(struct candidates *candidates, struct number number)
{
	uint64_t value = number.value;
	const uint64_t choices[] = {
		1,
		value % PAGE_BYTES,
		value / 2,
		value - value / 8,
		value - PAGE_BYTES,
		value - value % PAGE_BYTES,
		value - value % 1000,
		value - value % 100,
		value < 16 ? value - 1 : value,
	};

	for (size_t i = 0; i < COUNT_OF(choices); i++) {
		size_t first = 0;

		while (choices[first] != choices[i])
			first++;
		if (first == i && choices[i] < value)
			offer(candidates, number.piece, size_text(choices[i]).text);
	}
}

void edit_lower_numbers(struct candidates *candidates)
{
	for (const char *at = candidates->text; *at; at++) {
		struct number number, high;

		if (!strchr(" =,.", *at) || !number_at(at + 1, &number))
			continue;
		if (!strncmp(number.piece.end, "..", 2) && number_at(number.piece.end + 2, &high)) {
			offer(candidates, (struct piece){ number.piece.end, high.piece.end }, "");
			offer(candidates, (struct piece){ number.piece.start, high.piece.start },
			      "");
		}
		/* A smaller seed is no simpler. */
		if (at - candidates->text < 5 || strncmp(at - 5, " seed", 5) != 0)
			lower_number(candidates, number);
	}
}
