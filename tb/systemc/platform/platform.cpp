// A core, the PMU and RAM. On them the portable driver services a 64 KiB ring.
#include <cerrno>
#include <cinttypes>
#include <cstdlib>
#include <getopt.h>

#include "tb/systemc/platform/core.hpp"
#include "tb/systemc/platform/ram.hpp"

void core_attach(core *core, kernel *kernel)
{
	core->software = kernel;
}

uint64_t core_now(const core *core)
{
	return core->now();
}

bool core_access_msr(core *core, bool write, uint32_t msr, uint64_t *value)
{
	return core->access_msr(write, msr, value);
}

void core_barrier(core *core)
{
	core->barrier();
}

void core_enter_kernel(core *core)
{
	core->enter_kernel();
}

size_t core_run(core *core, const retire_group *groups, size_t count)
{
	return core->run(groups, count);
}

namespace
{
constexpr const char *USAGE =
	"Usage: platform [--instructions N] [--quantum CYCLES] [--aux FILE] [--wave FILE]\n"
	"                [--set KEY=VALUE]...\n"
	"KEY is profile, seed, pmi.skid or mem.latency, and VALUE is not a range.\n";

struct options {
	kernel_job job = { settings_default(), nullptr, 20000000, nullptr };
	std::vector<std::string> settings;
	uint64_t quantum = 1000;
	const char *aux = nullptr, *wave = nullptr;
};

int take_setting(options &chosen, const std::string &text, error *cause)
{
	const std::string key = text.substr(0, text.find('='));

	if ((key != "profile" && key != "seed" && key != "pmi.skid" && key != "mem.latency") ||
	    text.find("..") != std::string::npos)
		return error_set(cause, -EINVAL, "this platform cannot set %s", text.c_str());
	chosen.settings.push_back(text);
	return settings_assign(&chosen.job.settings, text.c_str(), cause);
}

int parse(int argc, char **argv, options &chosen, error *cause)
{
	static const option known[] = { { "instructions", required_argument, nullptr, 'n' },
					{ "quantum", required_argument, nullptr, 'q' },
					{ "aux", required_argument, nullptr, 'a' },
					{ "wave", required_argument, nullptr, 'w' },
					{ "set", required_argument, nullptr, 's' },
					{} };
	int err = 0;

	for (int letter; !err && (letter = getopt_long(argc, argv, ":", known, nullptr)) != -1;) {
		if (letter == 'n')
			err = parse_within(optarg, "the count", { 0, 1024 * GIB },
					   &chosen.job.instructions, cause);
		else if (letter == 'q')
			err = parse_within(optarg, "the quantum", { 0, GIB }, &chosen.quantum,
					   cause);
		else if (letter == 'a')
			chosen.aux = optarg;
		else if (letter == 'w')
			chosen.wave = optarg;
		else if (letter == 's')
			err = take_setting(chosen, optarg, cause);
		else
			err = error_set(cause, -EINVAL, "cannot use %s", argv[optind - 1]);
	}
	return err || optind == argc ? err
				     : error_set(cause, -EINVAL, "cannot use %s", argv[optind]);
}

int simulate(const options &chosen, error *cause)
{
	const sc_core::sc_time cycle(1, sc_core::SC_NS);
	core cpu("core", cycle, chosen.job);
	topasim_sc::pmu pmu("pmu", cycle, chosen.settings);
	ram dram("ram", chosen.job.memory,
		 cycle * static_cast<double>(chosen.job.settings.mem_latency.low));
	sc_core::sc_signal<bool> pmi("pmi");

	if (chosen.wave && topasim_record_waves(pmu.device(), 0, chosen.wave))
		return error_set(cause, -EIO, "%s", topasim_error());
	cpu.msr(pmu.msr);
	cpu.retire(pmu.retire_in);
	cpu.pmi(pmi);
	pmu.pmi(pmi);
	pmu.memory(dram.socket);
	tlm::tlm_global_quantum::instance().set(cycle * static_cast<double>(chosen.quantum));
	sc_core::sc_start();
	if (cpu.result) {
		*cause = cpu.cause;
		return cpu.result;
	}
	if (topasim_check(pmu.device()))
		return error_set(cause, -EIO, "the checker has findings");
	printf("instructions     %" PRIu64 "\npmis             %" PRIu64 "\n"
	       "aux.wraps        %" PRIu64 "\naux.truncated    %" PRIu64 "\n"
	       "aux.tail         %" PRIu64 "\ncycles           %" PRIu64 "\n",
	       cpu.stats.instructions, cpu.stats.pmis, cpu.stats.wraps, cpu.stats.truncated,
	       cpu.stats.delivered, cpu.now());
	return 0;
}

int run(options &chosen, error *cause)
{
	kernel_job &job = chosen.job;
	int err = memory_create(settings_profile(&job.settings)->phys_bits, job.settings.seed,
				&job.memory);

	if (err)
		return error_set(cause, err, "cannot make the RAM: %s", strerror(-err));
	if (chosen.aux && !(job.aux = fopen(chosen.aux, "we")))
		err = error_set(cause, -EIO, "cannot write %s: %s", chosen.aux, strerror(errno));
	if (!err)
		err = simulate(chosen, cause);
	if (job.aux && (ferror(job.aux) | fclose(job.aux)) && !err)
		err = error_set(cause, -EIO, "cannot write %s: %s", chosen.aux, strerror(errno));
	memory_destroy(job.memory);
	return err;
}
} // namespace

int sc_main(int argc, char **argv)
{
	options chosen;
	error cause;

	if (parse(argc, argv, chosen, &cause)) {
		fprintf(stderr, "platform: %s\n%s", cause.text, USAGE);
		return 2;
	}
	if (!run(chosen, &cause))
		return 0;
	fprintf(stderr, "platform: %s\n", cause.text);
	return 1;
}
