// SPDX-License-Identifier: MIT
/*
 * A module that programs the PMU itself, and misbehaves on request. Writing a word to
 * /sys/module/exerciser/parameters/run does the thing, and fails if the outcome is wrong.
 */
#include <linux/gfp.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/string.h>

#include <asm/msr.h>

#define PASSES	     1000
#define BUFFER_ORDER 4

/* Two instructions a pass, one of them a conditional branch. */
static __always_inline void spin(unsigned long passes)
{
	asm volatile("1: dec %0; jnz 1b" : "+r"(passes));
}

static __always_inline u64 read_first_counter(void)
{
	u32 low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(0));
	return (u64)high << 32 | low;
}

static int count(void)
{
	const u64 kernel_branches = 0xc4 | BIT(17) | BIT(22);
	u64 before, after;

	wrmsrl(MSR_P6_EVNTSEL0, kernel_branches);
	wrmsrl(MSR_CORE_PERF_GLOBAL_CTRL, 1);
	before = read_first_counter();
	spin(PASSES);
	after = read_first_counter();
	wrmsrl(MSR_P6_EVNTSEL0, 0);
	return after - before == PASSES ? 0 : -ERANGE;
}

static int fault(void)
{
	const u64 reserved = BIT_ULL(63);

	return wrmsrl_safe(MSR_IA32_RTIT_CTL, reserved) ? 0 : -ERANGE;
}

/* Into one range, with no table. The loop's branches are all taken but the last. */
static int trace(void)
{
	const u8 psb[] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 }, six_taken = 0xfe;
	u8 *buffer = (u8 *)__get_free_pages(GFP_ATOMIC | __GFP_ZERO, BUFFER_ORDER);
	unsigned int full_packets = 0;
	u64 pointers;
	bool right;

	if (!buffer)
		return -ENOMEM;
	wrmsrl(MSR_IA32_RTIT_OUTPUT_BASE, virt_to_phys(buffer));
	wrmsrl(MSR_IA32_RTIT_OUTPUT_MASK, (PAGE_SIZE << BUFFER_ORDER) - 1);
	wrmsrl(MSR_IA32_RTIT_STATUS, 0);
	wrmsrl(MSR_IA32_RTIT_CTL, RTIT_CTL_TRACEEN | RTIT_CTL_OS | RTIT_CTL_BRANCH_EN);
	spin(PASSES);
	wrmsrl(MSR_IA32_RTIT_CTL, 0);
	rdmsrl(MSR_IA32_RTIT_OUTPUT_MASK, pointers);
	for (u64 i = 0; i < pointers >> 32; i++)
		full_packets += buffer[i] == six_taken;
	right = !memcmp(buffer, psb, sizeof(psb)) && full_packets >= PASSES / 6 - 1;
	free_pages((unsigned long)buffer, BUFFER_ORDER);
	return right ? 0 : -ERANGE;
}

static noinline int trace_past_memory(void)
{
	wrmsrl(MSR_IA32_RTIT_OUTPUT_BASE, BIT_ULL(38));
	wrmsrl(MSR_IA32_RTIT_OUTPUT_MASK, PAGE_SIZE - 1);
	wrmsrl(MSR_IA32_RTIT_STATUS, 0);
	asm volatile("wrmsr"
		     :
		     : "c"(MSR_IA32_RTIT_CTL),
		       "a"(RTIT_CTL_TRACEEN | RTIT_CTL_OS | RTIT_CTL_BRANCH_EN), "d"(0));
	spin(PASSES);
	wrmsrl(MSR_IA32_RTIT_CTL, 0);
	return 0;
}

static noinline int warn_on_purpose(void)
{
	WARN(true, "the exerciser was told to warn\n");
	return 0;
}

static noinline int oops_on_purpose(void)
{
	return READ_ONCE(*(int *)sizeof(int));
}

static noinline int hang_on_purpose(void)
{
	for (;;)
		asm volatile("hlt");
	return 0;
}

static int run(const char *word, const struct kernel_param *parameter)
{
	static const struct {
		const char *word;
		int (*action)(void);
	} actions[] = {
		{ "count", count },	     { "fault", fault },
		{ "trace", trace },	     { "stray", trace_past_memory },
		{ "warn", warn_on_purpose }, { "oops", oops_on_purpose },
		{ "hang", hang_on_purpose },
	};
	unsigned long flags;
	int err = -EINVAL;

	local_irq_save(flags);
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (sysfs_streq(word, actions[i].word))
			err = actions[i].action();
	local_irq_restore(flags);
	return err;
}

static const struct kernel_param_ops running = { .set = run };

module_param_cb(run, &running, NULL, 0200);
MODULE_DESCRIPTION("Exercises topasim's PMU");
MODULE_LICENSE("Dual MIT/GPL");
