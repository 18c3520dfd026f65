/* Passes the calls of the guest's init on to `topasim boot`, and notices when they stop coming. */
#include "sim/tools/boot/calls.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sim/base/host_time.h"
#include "sim/base/util.h"
#include "sim/shims/qemu/system/host/host.h"

#define NS_PER_MS     UINT64_C(1000000)
#define NS_PER_SECOND (1000 * NS_PER_MS)
#define REGISTER_RSI  6

/*
 * A guest hangs if init is silent for so much of the guest's time. A loop that waits is slow to
 * emulate, so a shorter silence is enough if it has taken much of the host's.
 */
#define SILENCE_NS		  (5 * NS_PER_SECOND)
#define SILENCE_BEFORE_COMMAND_NS (120 * NS_PER_SECOND)
#define SHORT_SILENCE_NS	  (250 * NS_PER_MS)
#define HOST_SECONDS		  30
#define HOST_SECONDS_TO_BOOT	  600

/* A kernel that is being stopped gets an NMI this often, for this long. */
#define NMI_PERIOD_NS (100 * NS_PER_MS)
#define STOPPING_NS   (3 * NS_PER_SECOND)

static struct {
	bool command_began;
	uint64_t last_call, idle, next_look;
	double silent_since; /* the host's CPU time, or 0 */
	enum boot_ending stopping;
	uint64_t stop_deadline;
} progress;

/* With `topasim boot` gone, nobody is left to tell. */
static void pass_on(struct guest_call *call)
{
	ssize_t size;

	do
		size = send(link_fd(FILE_CALLS), call, GUEST_CALL_HEADER + call->length,
			    MSG_NOSIGNAL);
	while (size < 0 && errno == EINTR);
	do
		size = recv(link_fd(FILE_CALLS), call, sizeof(*call), 0);
	while (size < 0 && errno == EINTR);
	if (size < (ssize_t)GUEST_CALL_HEADER)
		_exit(1);
}

static void save_machine(void)
{
	for (unsigned i = 0; i < host.sim.device_count; i++)
		if (is_armed(&host.vcpus[i]))
			end_run(ENDING_CANNOT_SAVE);
	kallsyms_load();
	rings_find_probes();
	host.emulator->save(link_path(FILE_DEVICES).text);
}

/* The first process to call is init. To any other, the leaf is one like the rest. */
static bool comes_from_init(const struct place *place)
{
	struct machine_state *state = &host.link->state;

	if (!state->init_cr3 && place->cpl == CPL_USER) {
		state->init_cr3 = place->cr3;
		state->kernel_cr3 = kernel_tables_of(place->cr3);
	}
	return place->cpl == CPL_USER && place->cr3 == state->init_cr3;
}

void serve_guest_call(uint64_t now)
{
	static struct guest_call call;
	struct registers registers;
	uint64_t address, cr3;

	host.emulator->registers(host.running->device.index, &registers);
	address = registers.general[REGISTER_RSI];
	cr3 = registers.place.cr3;
	if (!comes_from_init(&registers.place))
		return;
	if (!guest_read(cr3, address, &call, GUEST_CALL_HEADER) ||
	    call.length > sizeof(call.data) ||
	    !guest_read(cr3, address + GUEST_CALL_HEADER, call.data, call.length))
		refuse_run("a call of the guest's init cannot be read");
	progress.last_call = now;
	progress.silent_since = 0;
	call.idle_ns = progress.idle;
	if (call.kind == GUEST_TICK)
		progress.idle = 0;
	pass_on(&call);
	if (!guest_write(cr3, address, &call, GUEST_CALL_HEADER + call.length))
		refuse_run("a call of the guest's init cannot be answered");
	if (call.kind == GUEST_BOOTED && host.link->stage == STAGE_BOOT)
		save_machine();
	if (call.kind == GUEST_STARTING) {
		progress.command_began = true;
		begin_command();
	}
	if (call.kind == GUEST_EXIT || call.kind == GUEST_REFUSAL)
		end_run(ENDING_EXITED);
}

static bool hangs(uint64_t now)
{
	uint64_t silence = now - progress.last_call;
	double spent;

	if (silence < SHORT_SILENCE_NS || host.link->waits_for_gdb)
		return false;
	spent = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
	if (progress.silent_since == 0)
		progress.silent_since = spent;
	return silence > (progress.command_began ? SILENCE_NS : SILENCE_BEFORE_COMMAND_NS) ||
	       spent - progress.silent_since >
		       (host.link->state.init_cr3 ? HOST_SECONDS : HOST_SECONDS_TO_BOOT);
}

static void begin_to_stop(enum boot_ending why, uint64_t now)
{
	char *text = host.link->explanation, where[128];
	struct registers registers;

	progress.stopping = why;
	progress.stop_deadline = now + STOPPING_NS;
	for (unsigned i = 0; i < host.sim.device_count; i++) {
		host.emulator->registers(i, &registers);
		describe_address(registers.place.ip, registers.place.cpl, where, sizeof(where));
		text_append(text, sizeof(host.link->explanation), "%sCPU %u was %s", i ? ", " : "",
			    i, where);
	}
}

/* The kernel answers the NMI with a panic, which shows the stack of the CPU that ran last. */
void watch_progress(uint64_t now, uint64_t idle)
{
	progress.idle += idle;
	if (!progress.next_look)
		progress.last_call = now;
	if (now < progress.next_look)
		return;
	progress.next_look = now + NS_PER_MS;
	if (!progress.stopping && (host.link->time_is_up || hangs(now)))
		begin_to_stop(host.link->time_is_up ? ENDING_TIMED_OUT : ENDING_HUNG, now);
	if (!progress.stopping)
		return;
	if (now >= progress.stop_deadline || !host.link->state.init_cr3)
		end_run(progress.stopping);
	host.emulator->press_nmi_button(host.running->device.index);
	progress.next_look = now + NMI_PERIOD_NS;
}

enum boot_ending cause_of_reset(void)
{
	return progress.stopping ? progress.stopping : ENDING_RESET;
}
