/*
 * What follows OVF, against a model of OVF-2 to OVF-5, ORD-5 and the errata of overflow. The core
 * moves by far transfers between four places. Changes of clock fill the encoder's queue from any of
 * them, so their CBRs are left out of the comparison.
 */
#include <inttypes.h>

#include "sim/hw/errata.h"
#include "tb/unit/hardware/packets.h"

#define SEEDS	   60
#define ROUNDS	   6
#define TEXT_BYTES 512
/* More cycles than the queue and a FIFO of 32 bytes can hold, or take to empty. */
#define FLOOD 56

#define INSIDE	USER_IP /* the filter range */
#define OUTSIDE UINT64_C(0x500000)
#define STOP_IP UINT64_C(0x900000)

static const uint64_t places[] = { INSIDE, OUTSIDE, KERNEL_IP, STOP_IP };

struct expectation {
	unsigned errata;
	uint64_t ip;
	bool branch_en, mode_known, lost_pgd;
	char text[TEXT_BYTES];
};

#define say(model, ...) text_append((model)->text, TEXT_BYTES, __VA_ARGS__)

static bool packet_en(const struct expectation *model)
{
	return model->branch_en && model->ip == INSIDE;
}

static void say_pge(struct expectation *model)
{
	say(model, "%s pge:%" PRIx64, model->mode_known ? "" : " exec", model->ip);
	model->mode_known = true;
}

static void expect_move(struct expectation *model, uint64_t to, bool new_mode, bool lost)
{
	const bool was_on = packet_en(model);

	model->ip = to;
	model->mode_known &= !new_mode;
	if (lost) {
		model->lost_pgd |= was_on && !packet_en(model);
		return;
	}
	if (was_on && packet_en(model)) {
		say(model, "%s tip:%" PRIx64, new_mode ? " exec" : "", to);
		model->mode_known |= new_mode;
	} else if (was_on && to == KERNEL_IP) {
		say(model, " pgd");
	} else if (was_on) {
		say(model, " pgd:%" PRIx64, to);
	} else if (packet_en(model)) {
		say_pge(model);
	}
	if (to == STOP_IP)
		say(model, " stop");
}

static void expect_recovery(struct expectation *model)
{
	if (model->ip == STOP_IP) {
		say(model, model->errata & ERRATUM_SKL042 ? " stop" : " ovf stop");
		return;
	}
	say(model, " ovf");
	if (packet_en(model) && !(model->errata & ERRATUM_SKD010)) {
		if (model->mode_known)
			say(model, " fup:%" PRIx64, model->ip);
		else
			say_pge(model);
	}
	if (model->errata & ERRATUM_APL12 && model->ip == OUTSIDE && model->mode_known)
		say(model, " fup:%" PRIx64, model->ip);
	if (model->errata & ERRATUM_APL11 && model->ip == KERNEL_IP && model->lost_pgd)
		say(model, " pgd");
	model->lost_pgd = false;
}

static enum exec_mode mode;

static void move(uint64_t to, bool new_mode)
{
	if (new_mode)
		mode = mode == MODE_64 ? MODE_32 : MODE_64;
	device_set_mode(&hw.cpu->pmu, mode);
	hw_go(FLOW_FAR, to);
}

static void open_with(unsigned errata)
{
	hw_open("profile=tremont fifo.depth=32 msr.cycles=0");
	*hw.cpu->pmu.ports.errata_i = (uint16_t)errata;
	hw_reset(0);
	hw_set_range(0, INSIDE, INSIDE);
	hw_set_range(1, STOP_IP, STOP_IP);
	mode = MODE_64;
}

/* With no PSB+, so that the decoder knows nothing (EV-17). */
static void enable(struct expectation *model)
{
	move(model->ip, false);
	hw_write(MSR_RTIT_STATUS, STATUS_BYTES(1));
	hw_trace(CTL_USER | (model->branch_en ? CTL_BRANCH_EN : 0) | CTL_PSB_FREQ(5) |
		 CTL_ADDR_CFG(0, ADDR_CFG_FILTER) | CTL_ADDR_CFG(1, ADDR_CFG_STOP));
	model->mode_known = model->lost_pgd = false;
	if (packet_en(model))
		say_pge(model);
}

static void fill_the_queue(unsigned cycles)
{
	hw_settle();
	device_stall_memory(&hw.cpu->pmu, MIB);
	while (cycles--)
		device_change_clock(&hw.cpu->pmu);
}

static const char *written(void)
{
	static char text[TEXT_BYTES];

	text[0] = '\0';
	for (const char *word = hw_listing(); *word; word += strspn(word, " ")) {
		const size_t length = strcspn(word, " ");

		if (strncmp(word, "cbr", length) != 0)
			text_append(text, sizeof(text), " %.*s", (int)length, word);
		word += length;
	}
	return text;
}

static void wander(struct expectation *model, struct random *random, bool lost)
{
	for (uint64_t moves = random_below(random, 4); moves && model->ip != STOP_IP; moves--) {
		const uint64_t to = places[random_below(random, lost ? 10 : 9) / 3];
		const bool new_mode = !random_below(random, 4);

		move(to, new_mode);
		expect_move(model, to, new_mode, lost);
	}
}

static void overflow_once(struct expectation *model, struct random *random)
{
	const bool disables = !random_below(random, 6);

	wander(model, random, false);
	fill_the_queue(FLOOD);
	wander(model, random, true);
	device_stall_memory(&hw.cpu->pmu, 10);
	if (disables || model->ip == STOP_IP) {
		/* To the encoder, a disable is one more way out of the context. */
		hw_stop();
		if (model->ip != STOP_IP)
			expect_move(model, KERNEL_IP, false, true);
		expect_recovery(model);
		model->ip = places[random_below(random, 3)];
		enable(model);
	} else {
		expect_recovery(model);
	}
	assert_string_equal(written(), model->text);
	model->text[0] = '\0';
}

static void recovery_agrees_with_the_model_under_any_errata(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct random random = random_stream(seed, "recovery", 0);
		struct expectation model = {
			.errata = (unsigned)random_next(&random) &
				  (ERRATUM_SKD010 | ERRATUM_APL11 | ERRATUM_APL12 | ERRATUM_SKL042),
			.ip = places[seed % 3],
			.branch_en = seed % 10 != 0,
		};

		open_with(model.errata);
		enable(&model);
		for (unsigned round = 0; round < ROUNDS; round++)
			overflow_once(&model, &random);
	}
}

enum edge {
	EDGE_START,
	EDGE_END,
};

struct race {
	enum edge edge;
	unsigned errata;
	uint64_t from, to;
	bool new_mode;
};

/* Moves @cycles after the queue began to fill or to empty. Returns whether the move was lost. */
static bool is_lost(const struct race *race, unsigned cycles)
{
	struct expectation lost = { .errata = race->errata, .ip = race->from, .branch_en = true };
	struct expectation kept;
	const char *text;

	open_with(race->errata);
	enable(&lost);
	fill_the_queue(race->edge == EDGE_START ? cycles : FLOOD);
	device_stall_memory(&hw.cpu->pmu, race->edge == EDGE_START ? 10 : 0);
	if (race->edge == EDGE_END)
		hw_wait(cycles);
	move(race->to, race->new_mode);
	text = written();

	kept = lost;
	if (race->edge == EDGE_END)
		expect_recovery(&kept);
	expect_move(&kept, race->to, race->new_mode, false);
	expect_move(&lost, race->to, race->new_mode, true);
	expect_recovery(&lost);
	if (strcmp(text, lost.text) == 0)
		return true;
	assert_string_equal(text, kept.text);
	return false;
}

/* A bisection ends by trying the cycles on both sides of the edge, wherever that is. */
static void race_the_edge(enum edge edge)
{
	static const struct race races[] = {
		{ .from = INSIDE, .to = INSIDE },
		{ .from = INSIDE, .to = INSIDE, .new_mode = true },
		{ .from = INSIDE, .to = OUTSIDE },
		{ .from = INSIDE, .to = KERNEL_IP },
		{ .from = INSIDE, .to = STOP_IP },
		{ .from = KERNEL_IP, .to = INSIDE },
		{ .from = KERNEL_IP, .to = INSIDE, .new_mode = true },
	};

	for (size_t i = 0; i < 2 * COUNT_OF(races); i++) {
		struct race race = races[i / 2];
		unsigned early = 24, late = FLOOD;

		/* Lost or not, a first entry follows OVF as MODE.Exec and TIP.PGE. */
		if (edge == EDGE_END && race.from == KERNEL_IP)
			continue;
		race.edge = edge;
		race.errata = i % 2 ? ERRATUM_APL11 | ERRATUM_APL12 | ERRATUM_SKL042 : 0;
		while (late - early > 1) {
			const unsigned middle = (early + late) / 2;

			if (is_lost(&race, middle) == (edge == EDGE_END))
				early = middle;
			else
				late = middle;
		}
		assert_true(early > 24 && late < FLOOD);
	}
}

static void a_transfer_as_an_overflow_starts_is_wholly_kept_or_wholly_lost(void **state)
{
	(void)state;
	race_the_edge(EDGE_START);
}

static void a_transfer_as_an_overflow_ends_is_wholly_kept_or_wholly_lost(void **state)
{
	(void)state;
	race_the_edge(EDGE_END);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recovery_agrees_with_the_model_under_any_errata),
		cmocka_unit_test(a_transfer_as_an_overflow_starts_is_wholly_kept_or_wholly_lost),
		cmocka_unit_test(a_transfer_as_an_overflow_ends_is_wholly_kept_or_wholly_lost),
	};

	return cmocka_run_group_tests(tests, NULL, hw_close);
}
