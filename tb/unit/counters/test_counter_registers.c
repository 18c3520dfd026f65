/* Which counter registers each part has, and which of their bits take a write. */
#include "tb/unit/counters/pmc_bench.h"

/* CPU-10, CPU-11, CPU-15, CPU-19 */
static const struct part {
	unsigned version, general, fixed, pebs_format, lbr_format;
	uint64_t metrics;
} parts[PROFILE_COUNT] = {
	[PROFILE_BROADWELL] = { 3, 4, 3, 2, 4, 0 },
	[PROFILE_SKYLAKE] = { 4, 4, 3, 3, 5, 0 },
	[PROFILE_TREMONT] = { 5, 4, 3, 4, 7, 0 },
	[PROFILE_ALDERLAKE] = { 5, 8, 4, 4, 0, MSR_BIT(48) },
};

static uint64_t counters_of(const struct part *part)
{
	return (MSR_BIT(part->general) - 1) | (FIXED(part->fixed) - FIXED(0));
}

static void on_every_part(void **state)
{
	void (*const *check)(struct pmc_bench *bench, const struct part *part) = *state;

	for (enum profile_id id = 0; id < PROFILE_COUNT; id++) {
		struct pmc_bench bench = pmc_open_profile(id);

		(*check)(&bench, &parts[id]);
		pmc_close(&bench);
	}
}

static void counters_exist_as_cpuid_says_and_start_at_zero(struct pmc_bench *bench,
							   const struct part *part)
{
	static const uint32_t general_banks[] = { MSR_PERFEVTSEL0, MSR_PMC0, MSR_A_PMC0 };
	static const uint32_t singles[] = { MSR_FIXED_CTR_CTRL, MSR_PERF_GLOBAL_STATUS,
					    MSR_DEBUGCTL, MSR_PEBS_ENABLE, MSR_DS_AREA };
	struct cpuid_regs leaf = profile_cpuid(bench->machine->sim.profile, 0xa, 0);

	assert_int_equal(leaf.eax & 0xffffff, 48 << 16 | part->general << 8 | part->version);
	assert_int_equal(leaf.edx & 0x1fff, 48 << 5 | part->fixed);
	for (uint32_t n = 0; n <= 8; n++) {
		for (size_t i = 0; i < COUNT_OF(general_banks); i++) {
			assert_int_equal(pmc_has_msr(bench, general_banks[i] + n),
					 n < part->general);
			if (n < part->general)
				assert_int_equal(pmc_read(bench, general_banks[i] + n), 0);
		}
		assert_int_equal(pmc_has_msr(bench, MSR_FIXED_CTR0 + n), n < part->fixed);
	}
	for (size_t i = 0; i < COUNT_OF(singles); i++)
		assert_int_equal(pmc_read(bench, singles[i]), 0);
	assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_CTRL), MSR_BIT(part->general) - 1);
}

static void event_selects_refuse_reserved_bits(struct pmc_bench *bench, const struct part *part)
{
	uint64_t writable = (UINT32_MAX & ~MSR_BIT(19)) | (part->pebs_format == 4 ? ADAPTIVE : 0);

	for (unsigned n = 0; n < part->general; n++) {
		pmc_expect_writable(bench, MSR_PERFEVTSEL0 + n, writable);
		pmc_write(bench, MSR_PERFEVTSEL0 + n, writable - n);
	}
	for (unsigned n = 0; n < part->general; n++)
		assert_int_equal(pmc_read(bench, MSR_PERFEVTSEL0 + n), writable - n);
}

static void a_legacy_write_copies_bit_31_upward(struct pmc_bench *bench, const struct part *part)
{
	uint32_t last = part->general - 1;

	pmc_write(bench, MSR_PMC0 + last, 0x80000000);
	assert_int_equal(pmc_read(bench, MSR_PMC0 + last), 0xffff80000000);
	pmc_write(bench, MSR_PMC0 + last, 0xabcdef017fffffff);
	assert_int_equal(pmc_read(bench, MSR_A_PMC0 + last), 0x7fffffff);
	assert_int_equal(pmc_read(bench, MSR_PMC0), 0);
}

static void full_width_writes_take_48_bits(struct pmc_bench *bench, const struct part *part)
{
	pmc_expect_writable(bench, MSR_A_PMC0, MINUS(1));
	pmc_expect_writable(bench, MSR_FIXED_CTR0, MINUS(1));
	for (unsigned n = 0; n < part->general; n++)
		pmc_write(bench, MSR_A_PMC0 + n, 0x123480000000 + n);
	for (unsigned n = 0; n < part->fixed; n++)
		pmc_write(bench, MSR_FIXED_CTR0 + n, 0x567880000000 + n);
	for (unsigned n = 0; n < part->general; n++)
		assert_int_equal(pmc_read(bench, MSR_PMC0 + n), 0x123480000000 + n);
	for (unsigned n = 0; n < part->fixed; n++)
		assert_int_equal(pmc_read(bench, MSR_FIXED_CTR0 + n), 0x567880000000 + n);
}

static void controls_have_bits_only_for_present_counters(struct pmc_bench *bench,
							 const struct part *part)
{
	uint64_t fields = MSR_BIT(4 * part->fixed) - 1;

	pmc_expect_writable(bench, MSR_PERF_GLOBAL_CTRL, counters_of(part) | part->metrics);
	pmc_expect_writable(bench, MSR_FIXED_CTR_CTRL,
			    fields | (part->pebs_format == 4 ? (fields & 0x1111) << 32 : 0));
	for (unsigned bit = 0; bit < 64; bit++) {
		if (cpu_wrmsr(bench->cpu, MSR_FIXED_CTR_CTRL, MSR_BIT(bit)))
			assert_int_equal(pmc_read(bench, MSR_FIXED_CTR_CTRL), MSR_BIT(bit));
		if (cpu_wrmsr(bench->cpu, MSR_PERF_GLOBAL_CTRL, MSR_BIT(bit)))
			assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_CTRL), MSR_BIT(bit));
	}
}

static void status_changes_only_through_set_and_reset(struct pmc_bench *bench,
						      const struct part *part)
{
	uint64_t flags = counters_of(part) | part->metrics | GLOBAL_STATUS_TOPA_PMI | MSR_BIT(61) |
			 DS_BUFFER;

	pmc_expect_writable(bench, MSR_PERF_GLOBAL_STATUS, 0);
	assert_int_equal(pmc_has_msr(bench, MSR_PERF_GLOBAL_STATUS_SET), part->version >= 4);
	if (part->version >= 4)
		flags |= LBR_FRZ | CTR_FRZ | MSR_BIT(60);
	pmc_expect_writable(bench, MSR_PERF_GLOBAL_STATUS_RESET, flags | MSR_BIT(63));
	if (part->version < 4)
		return;
	pmc_expect_writable(bench, MSR_PERF_GLOBAL_STATUS_SET, flags);
	assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_STATUS), flags);
	pmc_write(bench, MSR_PERF_GLOBAL_STATUS_RESET, FIXED(1) | 2);
	assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_STATUS), flags & ~(FIXED(1) | 2));
	assert_int_equal(pmc_pmis(bench), 0);
}

static void inuse_follows_the_controls(struct pmc_bench *bench, const struct part *part)
{
	static const struct {
		uint32_t msr;
		uint64_t value, in_use;
	} cases[] = {
		{ MSR_PERFEVTSEL0 + 2, BRANCHES, 4 },
		{ MSR_PERFEVTSEL0 + 2, 0xff00 | USR | EN, 0 },
		{ MSR_PERFEVTSEL0 + 3, INT, MSR_BIT(63) },
		{ MSR_FIXED_CTR_CTRL, 0x201, FIXED(0) | FIXED(2) },
		{ MSR_FIXED_CTR_CTRL, 0x080, MSR_BIT(63) },
		{ MSR_PEBS_ENABLE, 1, MSR_BIT(63) },
	};

	assert_int_equal(pmc_has_msr(bench, MSR_PERF_GLOBAL_INUSE), part->version >= 4);
	for (size_t i = 0; part->version >= 4 && i < COUNT_OF(cases); i++) {
		pmc_write(bench, cases[i].msr, cases[i].value);
		assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_INUSE), cases[i].in_use);
		assert_false(cpu_wrmsr(bench->cpu, MSR_PERF_GLOBAL_INUSE, 0));
		pmc_write(bench, cases[i].msr, 0);
	}
	for (unsigned n = 0; part->version >= 4 && n < part->general; n++) {
		pmc_write(bench, MSR_PERFEVTSEL0 + n, MSR_BIT(n) | INT);
		assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_INUSE), MSR_BIT(n) | MSR_BIT(63));
		pmc_write(bench, MSR_PERFEVTSEL0 + n, 0);
	}
	for (unsigned n = 0; part->version >= 4 && n < part->fixed; n++) {
		pmc_write(bench, MSR_FIXED_CTR_CTRL, UINT64_C(0xa) << 4 * n);
		assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_INUSE), FIXED(n) | MSR_BIT(63));
	}
}

static void debugctl_holds_its_bits(struct pmc_bench *bench, const struct part *part)
{
	(void)part;
	pmc_expect_writable(bench, MSR_DEBUGCTL, 0x5fc3);
	assert_int_equal(pmc_read(bench, MSR_DEBUGCTL), MSR_BIT(14));
}

static void counters_count_beside_the_metrics_enable(struct pmc_bench *bench,
						     const struct part *part)
{
	pmc_write(bench, MSR_PERFEVTSEL0, INSTRUCTIONS | USR | EN);
	pmc_write(bench, MSR_PERF_GLOBAL_CTRL, counters_of(part) | part->metrics);
	pmc_run(bench, 100);
	assert_int_equal(pmc_read(bench, MSR_PERF_GLOBAL_CTRL), counters_of(part) | part->metrics);
	assert_int_equal(pmc_read(bench, MSR_PMC0), 100);
}

static void misc_enable_takes_any_write_and_keeps_its_own_bits(struct pmc_bench *bench,
							       const struct part *part)
{
	(void)part;
	pmc_expect_writable(bench, MSR_MISC_ENABLE, UINT64_MAX);
	assert_int_equal(pmc_read(bench, MSR_MISC_ENABLE), MSR_BIT(7));
}

static void capabilities_describe_the_part(struct pmc_bench *bench, const struct part *part)
{
	assert_int_equal(pmc_read(bench, MSR_PERF_CAPABILITIES),
			 part->lbr_format | MSR_BIT(6) | MSR_BIT(7) | part->pebs_format << 8 |
				 MSR_BIT(13) | (part->pebs_format == 4 ? MSR_BIT(14) : 0) |
				 (part == &parts[PROFILE_TREMONT] ? MSR_BIT(16) : 0));
	pmc_expect_writable(bench, MSR_PERF_CAPABILITIES, 0);
	assert_int_equal(pmc_read(bench, MSR_MISC_ENABLE) & (MSR_BIT(11) | MSR_BIT(12)), 0);
}

static void ds_area_takes_canonical_addresses(struct pmc_bench *bench, const struct part *part)
{
	(void)part;
	pmc_expect_writable(bench, MSR_DS_AREA, MSR_BIT(47) - 1);
	pmc_write(bench, MSR_DS_AREA, 0xffff888000001000);
	assert_int_equal(pmc_read(bench, MSR_DS_AREA), 0xffff888000001000);
}

static void pebs_registers_follow_the_capabilities(struct pmc_bench *bench, const struct part *part)
{
	bool to_pt = part == &parts[PROFILE_TREMONT], adaptive = part->pebs_format == 4;

	pmc_expect_writable(bench, MSR_PEBS_ENABLE,
			    (adaptive ? counters_of(part) : 0xf0000000f) |
				    (to_pt ? PEBS_PMI_EACH | PEBS_TO_PT : 0));
	assert_int_equal(pmc_has_msr(bench, MSR_PEBS_DATA_CFG), adaptive);
	if (adaptive)
		pmc_expect_writable(bench, MSR_PEBS_DATA_CFG, part->lbr_format ? 0x1f00000f : 0x7);
	for (uint32_t n = 0; n < 5; n++) {
		assert_int_equal(pmc_has_msr(bench, MSR_RELOAD_PMC0 + n), to_pt && n < 4);
		assert_int_equal(pmc_has_msr(bench, MSR_RELOAD_FIXED_CTR0 + n), to_pt && n < 3);
	}
}

static void rdpmc_reads_present_counters_when_allowed(struct pmc_bench *bench,
						      const struct part *part)
{
	const uint32_t fixed = 0x40000000;
	uint64_t value;

	pmc_write(bench, MSR_A_PMC0 + 3, MINUS(3));
	pmc_write(bench, MSR_FIXED_CTR0 + 2, 77);
	assert_true(device_rdpmc(&bench->cpu->pmu, 3, false, &value));
	assert_int_equal(value, MINUS(3));
	assert_false(device_rdpmc(&bench->cpu->pmu, part->general, true, &value));
	assert_false(device_rdpmc(&bench->cpu->pmu, fixed + part->fixed, true, &value));
	assert_false(device_rdpmc(&bench->cpu->pmu, MSR_RTIT_CTL, true, &value));

	pmc_run(bench, 1);
	assert_false(device_rdpmc(&bench->cpu->pmu, fixed + 2, false, &value));
	assert_true(device_rdpmc(&bench->cpu->pmu, fixed + 2, true, &value));
	assert_int_equal(value, 77);
}

typedef void part_check(struct pmc_bench *bench, const struct part *part);

#define cmocka_unit_test_per_part(check)                           \
	{                                                          \
		#check, on_every_part, NULL, NULL, &(part_check *) \
		{                                                  \
			check                                      \
		}                                                  \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_per_part(counters_exist_as_cpuid_says_and_start_at_zero),
		cmocka_unit_test_per_part(event_selects_refuse_reserved_bits),
		cmocka_unit_test_per_part(a_legacy_write_copies_bit_31_upward),
		cmocka_unit_test_per_part(full_width_writes_take_48_bits),
		cmocka_unit_test_per_part(controls_have_bits_only_for_present_counters),
		cmocka_unit_test_per_part(status_changes_only_through_set_and_reset),
		cmocka_unit_test_per_part(inuse_follows_the_controls),
		cmocka_unit_test_per_part(debugctl_holds_its_bits),
		cmocka_unit_test_per_part(counters_count_beside_the_metrics_enable),
		cmocka_unit_test_per_part(misc_enable_takes_any_write_and_keeps_its_own_bits),
		cmocka_unit_test_per_part(capabilities_describe_the_part),
		cmocka_unit_test_per_part(ds_area_takes_canonical_addresses),
		cmocka_unit_test_per_part(pebs_registers_follow_the_capabilities),
		cmocka_unit_test_per_part(rdpmc_reads_present_counters_when_allowed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
