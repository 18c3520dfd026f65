# The emulators are built once, and `make clean` keeps them. Checkouts may share EMULATORS.
EMULATORS ?= $(BUILD)/emulators
QEMU_SUITE := $(patsubst bookworm,bookworm-backports,$(shell sim/tools/install/apt.sh release 2>/dev/null))
# A source that was supplied once stays in use, so that `make install` needs no QEMU= of its own.
QEMU := $(if $(filter file,$(origin QEMU_SUITE)),$(file <$(EMULATORS)/supplied/path))
QEMU_FOLDER = $(EMULATORS)/$(if $(QEMU),supplied,$(or $(QEMU_SUITE),none))

# QEMU is the user's text, so it reaches recipe.sh as a variable.
export QEMU QEMU_SUITE QEMU_FOLDER

QEMU_STAGE := $(BUILD)/qemu
QEMU_PLUGIN := $(BUILD)/topasim-qemu.so
QEMU_API := sim/shims/qemu/user/api.c
PLUGIN_SOURCES := $(filter-out $(QEMU_API),$(wildcard sim/shims/qemu/user/*.c)) \
	$(patsubst %,sim/base/%.c,error memory_file spans) $(wildcard sim/shims/syscalls/*.c) \
	$(patsubst %,sim/workload/program/%.c,code_map executable image instruction intercept \
		producer qemu queue tracee)
# The plugin runs inside qemu, which has no sanitizer runtime and exports names of its own.
UNINSTRUMENTED_FLAGS = $(filter-out -fsanitize% --coverage,$(C_FLAGS)) -fvisibility=hidden

.PHONY: qemu-user needs-qemu
$(QEMU_STAGE)/staged: qemu-user ;
qemu-user: | deps
	$(Q)sim/shims/qemu/user/stage.sh $(BUILD)

# For what must fail, not shrink, without an emulator.
needs-qemu: $(QEMU_STAGE)/staged
	@test -f $(QEMU_STAGE)/flags || { echo 'make $(MAKECMDGOALS) needs the emulator.' >&2; exit 1; }

$(BUILD)/obj/plugin/%.o: %.c $(call made_with,C_COMPILER C_FLAGS) | deps
	@echo '  CC       $< (for qemu)'
	@mkdir -p $(@D)
	$(Q)$(CC) $(UNINSTRUMENTED_FLAGS) -MMD -MP -c $< -o $@

# With no emulator there is no header to compile against, and so no plugin.
$(QEMU_PLUGIN): $(QEMU_STAGE)/staged $(QEMU_API) $(call objects,$(addprefix plugin/,$(PLUGIN_SOURCES))) \
		$(call made_with,LDFLAGS PLUGIN_SOURCES)
	$(Q)[ -f $(QEMU_STAGE)/flags ] || exit 0; echo '  LINK     $@'; \
	$(CC) -shared $(UNINSTRUMENTED_FLAGS) @$(QEMU_STAGE)/flags \
		$(filter-out -fsanitize% --coverage,$(LDFLAGS)) $(filter %.c %.o,$^) -lZydis -lelf -pthread -o $@

all: $(QEMU_PLUGIN)

# These need QEMU's own headers, so `make lint` checks only their format.
COMPILED_IN_QEMU += $(wildcard sim/shims/qemu/user/added/*.c)

$(BUILD)/lint/$(QEMU_API): $(QEMU_STAGE)/staged | needs-qemu
$(BUILD)/lint/$(QEMU_API): private override CPPFLAGS += $$(cat $(QEMU_STAGE)/flags)

TEST_NEEDS += needs-qemu
