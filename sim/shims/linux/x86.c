/* CPUID and MSRs, and the driver's function names. */
#include "sim/shims/linux/x86.h"

struct shim_cpu boot_cpu_data;

void cpuid_count(u32 leaf, u32 subleaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	u32 registers[4];

	(shim_host->cpuid)(leaf, subleaf, registers);
	*eax = registers[CPUID_EAX];
	*ebx = registers[CPUID_EBX];
	*ecx = registers[CPUID_ECX];
	*edx = registers[CPUID_EDX];
}

static u32 cpuid_field(u32 leaf, unsigned which, unsigned low, unsigned width)
{
	u32 registers[4];

	(shim_host->cpuid)(leaf, 0, registers);
	return (u32)(registers[which] >> low & (BIT_ULL(width) - 1));
}

void shim_identify_cpu(void)
{
	u32 model = cpuid_field(1, CPUID_EAX, 16, 4) << 4 | cpuid_field(1, CPUID_EAX, 4, 4);

	boot_cpu_data = (struct shim_cpu){
		.cpuid_level = (int)cpuid_field(0, CPUID_EAX, 0, 32),
		.x86_model = model,
		.x86_vfm = VFM_MAKE(0, cpuid_field(1, CPUID_EAX, 8, 4), model),
		.x86_virt_bits = (u8)cpuid_field(0x80000008, CPUID_EAX, 8, 8),
		.features[X86_FEATURE_VMX] = cpuid_field(1, CPUID_ECX, 5, 1),
		.features[X86_FEATURE_INTEL_PT] = cpuid_field(7, CPUID_EBX, 25, 1),
	};
}

static void read_here(void *msr_then_value)
{
	u64 *word = msr_then_value;

	*word = shim_host->rdmsr((u32)*word);
}

int rdmsrl_safe_on_cpu(unsigned cpu, u32 msr, u64 *value)
{
	*value = msr;
	shim_host->call_on_cpu(cpu, read_here, value);
	return 0;
}

/*
 * The compiler calls these two around every function of the driver. Each that is shown takes a
 * cycle, so the helpers that run once for each table entry, which lack the prefix, are not.
 */
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

static const char *shown_name(const void *function)
{
	const char *name = shim_host->function_at(function);

	return name && (!strncmp(name, "pt_", 3) || !strcmp(name, "intel_pt_interrupt")) ? name
											 : NULL;
}

void __cyg_profile_func_enter(void *function, void *caller)
{
	const char *name = shown_name(function);

	(void)caller;
	if (name)
		shim_host->enter(name);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	(void)caller;
	if (shown_name(function))
		shim_host->leave();
}
