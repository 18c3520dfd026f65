#include "tb/system/counting.h"

#include "sim/base/util.h"
#include "tb/system/settings_from.h"

struct scripted {
	struct workload workload;
	const struct script_line *line;
	struct retire_group groups[SCRIPT_GROUPS + 1];
};

/* Each run starts at the first instruction, and ends in the kernel. */
static size_t fill_run(struct retire_group *groups, size_t count)
{
	for (size_t i = 0; i < count; i++)
		groups[i] = (struct retire_group){ SCRIPT_IP(8 * i),
						   SCRIPT_IP(8 * i + 8),
						   0,
						   0x44444444,
						   8,
						   FLOW_NONE,
						   CPL_USER,
						   CPL_USER };
	groups[count] =
		(struct retire_group){ SCRIPT_IP(8 * count), KERNEL_STUB_IP, 0,		0, 0,
				       FLOW_EVENT,	     CPL_USER,	     CPL_KERNEL };
	return count + 1;
}

static int next_line(struct workload *workload, struct workload_item *item, struct error *error)
{
	struct scripted *scripted = (struct scripted *)workload;
	const struct script_line *line = scripted->line;

	(void)error;
	*item = (struct workload_item){ .kind = line->kind, .thread = { line->pid, line->pid } };
	if (line->kind == WORKLOAD_RUN) {
		item->run.groups = scripted->groups;
		item->run.count = fill_run(scripted->groups, line->amount);
	} else if (line->kind == WORKLOAD_FORK) {
		item->child = (struct thread_id){ line->amount, line->amount };
	} else if (line->kind == WORKLOAD_EXEC) {
		item->exec.name = "script";
		item->exec.setuid = line->amount;
	}
	scripted->line += line->kind != WORKLOAD_END;
	return 0;
}

static void close_script(struct workload *workload)
{
	free(workload);
}

struct os *counting_boot(const char *settings, const struct script_line *script)
{
	static const struct workload_ops ops = { .next = next_line, .close = close_script };
	struct settings chosen = settings_from(settings);
	struct scripted *scripted;
	struct error error;
	struct os *os;

	if (os_create(&chosen, &os, &error))
		give_up("%s", error.text);
	if (!script)
		return os;
	scripted = malloc(sizeof(*scripted));
	if (!scripted)
		give_up("out of memory");
	scripted->workload.ops = &ops;
	scripted->line = script;
	assert_int_equal(os_attach_workload(os, &scripted->workload, &error), 0);
	return os;
}

void counting_finish(struct os *os)
{
	const struct finding *failure = checker_failure(os_checker(os));

	if (failure)
		give_up("%s: %s", rules[failure->rule].name, failure->text);
	os_destroy(os);
}

void counting_execute(struct os *os, uint64_t instructions)
{
	struct error error;
	int progress;

	while ((progress = os_execute(os, &instructions, &error)) == OS_RUNNING)
		;
	assert_true(progress >= 0);
}

struct perf_event_attr counting_attr(uint64_t event, uint64_t period)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(struct perf_event_attr),
		.config = event,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP,
		.read_format = COUNT_READ_FORMAT,
		.exclude_kernel = 1,
	};
}

struct consumer *counting_open(struct os *os, struct perf_event_attr attr, struct consumer *leader)
{
	const struct consumer_layout layout = { .data_pages = 16, .data_writable = true };
	struct consumer *consumer;
	struct error error;

	if (consumer_open(os, (struct open_request){ &attr, 0, -1, consumer_file(leader), NULL },
			  &consumer, &error) ||
	    (attr.sample_period && consumer_map(consumer, &layout, &error)))
		give_up("%s", error.text);
	return consumer;
}

struct count_stats counting_read(const struct consumer *consumer)
{
	return count_stats_read(consumer_file(consumer));
}

uint64_t counting_sample(const struct consumer *consumer, size_t index)
{
	const uint64_t *record = (const uint64_t *)consumer_data_buffer(consumer).bytes + 2 * index;

	assert_true(16 * index < consumer_effective_data_size(consumer));
	assert_int_equal((uint32_t)record[0], PERF_RECORD_SAMPLE);
	return record[1];
}
