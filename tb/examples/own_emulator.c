/*
 * A tiny x86 emulator with topasim's PMU in it. Its guest traces itself through a ring in the
 * emulator's own memory, and tells the checker nothing.
 *
 *	own_emulator TRACE_FILE [no-int | no-stop] [PMI_LATENCY]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <topasim.h>

enum {
	CODE = 0x1000,
	STACK = 0x2000,
	TABLE = 0x3000,
	RING = 0x4000,
	PAGE = 0x1000,
	PAGES = 4
};
enum {
	OUTPUT_BASE = 0x560,
	OUTPUT_MASK_PTRS = 0x561,
	CTL = 0x570,
	STATUS = 0x571
};
enum {
	GLOBAL_STATUS_RESET = 0x390,
	TOPA_PMI_BIT = 55
};
enum {
	TRACE_EN = 1 << 0,
	OS = 1 << 2,
	TOPA = 1 << 8,
	BRANCH_EN = 1 << 13
};
enum {
	END = 1 << 0,
	INT = 1 << 2,
	STOP = 1 << 4
};

static const uint8_t program[] = {
	0xb9, 0x40, 0x0d, 0x03, 0x00, /*        mov  $200000, %ecx */
	0xe8, 0x05, 0x00, 0x00, 0x00, /* loop:  call step */
	0xff, 0xc9,		      /*        dec  %ecx */
	0x75, 0xf7,		      /*        jnz  loop */
	0xf4,			      /*        hlt */
	0xf6, 0xc1, 0x03,	      /* step:  test $3, %cl */
	0x75, 0x01,		      /*        jnz  done */
	0x90,			      /*        nop */
	0xc3,			      /* done:  ret */
};

struct emulator {
	uint8_t memory[RING + PAGES * PAGE];
	uint64_t ip, sp, cycle;
	uint32_t ecx;
	int zero_flag;

	struct topasim *pmu;
	uint64_t pmi_latency, pmi_due; /* 0 with none pending */
	FILE *trace;
};

static int64_t must(int64_t result)
{
	if (result >= 0)
		return result;
	fprintf(stderr, "%s\n", topasim_error());
	exit(1);
}

/* The host: memory, the PMI line, and a core */

/* There is no paging, so a linear address is the physical one. */
static int access_memory(void *context, struct topasim_access *access)
{
	struct emulator *em = context;

	if (access->address > sizeof(em->memory) - access->size)
		return -1;
	if (access->flags & TOPASIM_ACCESS_WRITE)
		memcpy(em->memory + access->address, access->bytes, access->size);
	else
		memcpy(access->bytes, em->memory + access->address, access->size);
	return 0;
}

static void raise_pmi(void *context, unsigned cpu, uint64_t cycle)
{
	struct emulator *em = context;

	(void)cpu;
	if (!em->pmi_due)
		em->pmi_due = cycle + em->pmi_latency;
}

/* Runs one instruction, and describes it for the PMU. */
static struct topasim_group execute(struct emulator *em)
{
	const uint8_t *code = em->memory + em->ip;
	struct topasim_group group = { .ip = em->ip, .lengths = 1, .count = 1 };
	int32_t displacement = 0;

	if (code[0] == 0xb9) {
		group.lengths = 5;
		memcpy(&em->ecx, code + 1, 4);
	} else if (code[0] == 0xff) {
		group.lengths = 2;
		em->zero_flag = !--em->ecx;
	} else if (code[0] == 0xf6) {
		group.lengths = 3;
		em->zero_flag = !(em->ecx & code[2]);
	} else if (code[0] == 0x75) {
		group.lengths = 2;
		group.flow = em->zero_flag ? TOPASIM_FLOW_NOT_TAKEN : TOPASIM_FLOW_TAKEN;
		displacement = em->zero_flag ? 0 : code[1] - (code[1] & 0x80 ? 0x100 : 0);
	} else if (code[0] == 0xe8) {
		group.lengths = 5;
		group.flow = TOPASIM_FLOW_CALL;
		memcpy(&displacement, code + 1, 4);
		memcpy(em->memory + (em->sp -= 8), &(uint64_t){ em->ip + 5 }, 8);
	}
	em->ip += group.lengths + (uint64_t)displacement;
	if (code[0] == 0xc3) {
		group.flow = TOPASIM_FLOW_RETURN;
		memcpy(&em->ip, em->memory + em->sp, 8);
		em->sp += 8;
	}
	group.next_ip = em->ip;
	return group;
}

/* The PMU may have missed instructions, and may make the core wait for a flush. */
static void access_msr(struct emulator *em, uint32_t msr, uint64_t *read, uint64_t value)
{
	must(topasim_advance(em->pmu, 0, em->cycle, 0));
	if (!(must(topasim_state(em->pmu, 0)) & TOPASIM_ARMED))
		must(topasim_resync(em->pmu, 0, em->ip, 0, 0));
	must(read ? topasim_rdmsr(em->pmu, 0, msr, read) : topasim_wrmsr(em->pmu, 0, msr, value));
	em->cycle = (uint64_t)must(topasim_advance(em->pmu, 0, 0, 0));
}

/* The guest's driver. It is C for brevity, and uses only memory and MSRs. */

static void build_ring(struct emulator *em, const char *slip)
{
	uint64_t table[PAGES + 1] = { [PAGES] = TABLE | END };

	for (unsigned i = 0; i < PAGES; i++)
		table[i] = RING + i * PAGE;
	table[PAGES / 2 - 1] |= strcmp(slip, "no-int") != 0 ? INT : 0;
	table[PAGES - 1] |= strcmp(slip, "no-stop") != 0 ? STOP : 0;
	memcpy(em->memory + TABLE, table, sizeof(table));
	access_msr(em, OUTPUT_BASE, NULL, TABLE);
}

static void start(struct emulator *em)
{
	access_msr(em, OUTPUT_MASK_PTRS, NULL, 0);
	access_msr(em, STATUS, NULL, 0);
	access_msr(em, CTL, NULL, TRACE_EN | OS | TOPA | BRANCH_EN);
}

static void stop_and_save(struct emulator *em)
{
	uint64_t pointers;

	access_msr(em, CTL, NULL, 0);
	access_msr(em, OUTPUT_MASK_PTRS, &pointers, 0);
	access_msr(em, GLOBAL_STATUS_RESET, NULL, UINT64_C(1) << TOPA_PMI_BIT);
	fwrite(em->memory + RING, 1, ((uint32_t)pointers >> 7) * PAGE + (pointers >> 32),
	       em->trace);
}

/* The emulator's main loop */

static void run_program(struct emulator *em)
{
	while (em->memory[em->ip] != 0xf4) {
		struct topasim_group group = execute(em);

		em->cycle++;
		if (must(topasim_state(em->pmu, 0)) & TOPASIM_ARMED)
			must(topasim_retire(em->pmu, 0, &group, 1));
		if (em->pmi_due && em->cycle >= em->pmi_due) {
			em->pmi_due = 0;
			stop_and_save(em);
			start(em);
		}
	}
}

int main(int argc, char **argv)
{
	static const char *const keys[] = { "pmis", "bytes.written", "decode.instructions" };
	static struct emulator em = { .ip = CODE, .sp = STACK };
	const struct topasim_finding *finding;
	uint64_t value;
	int64_t findings;

	if (argc < 2 || !(em.trace = fopen(argv[1], "wb"))) {
		fputs("usage: own_emulator TRACE_FILE [no-int | no-stop] [PMI_LATENCY]\n", stderr);
		return 2;
	}
	em.pmi_latency = argc > 3 ? strtoull(argv[3], NULL, 0) : 20;
	memcpy(em.memory + CODE, program, sizeof(program));
	must(topasim_create_device(NULL, access_memory, raise_pmi, &em, &em.pmu));

	run_program(&em); /* untraced, so the PMU sees none of it */
	em.ip = CODE;
	build_ring(&em, argc > 2 ? argv[2] : "");
	start(&em);
	run_program(&em);
	stop_and_save(&em);

	findings = must(topasim_check(em.pmu));
	for (unsigned i = 0; !topasim_finding(em.pmu, i, &finding); i++)
		fprintf(stderr, "%s: %s\nring: %s\n", finding->rule, finding->text, finding->ring);
	for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
		must(topasim_figure(em.pmu, keys[i], &value));
		printf("%-20s %" PRIu64 "\n", keys[i], value);
	}
	must(topasim_destroy(em.pmu));
	return fclose(em.trace) || findings;
}
