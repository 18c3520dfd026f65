# The emulators are built once, and `make clean` keeps them. Checkouts may share EMULATORS.
EMULATORS ?= $(BUILD)/emulators
QEMU =
QEMU_SUITE := $(patsubst bookworm,bookworm-backports,$(shell sim/tools/install/apt.sh release 2>/dev/null))
QEMU_FOLDER = $(EMULATORS)/$(if $(QEMU),supplied,$(or $(QEMU_SUITE),none))

# QEMU is the user's text, so it reaches recipe.sh as a variable.
override QEMU := $(patsubst ~/%,$(HOME)/%,$(QEMU))
export QEMU QEMU_SUITE QEMU_FOLDER

.PHONY: qemu-user
qemu-user: | deps
	$(Q)sim/shims/qemu/user/build.sh

# The plugin runs inside qemu, which has no sanitizer runtime and exports names of its own.
QEMU_PLUGIN := $(BUILD)/topasim-qemu.so
PLUGIN_SOURCES := $(wildcard sim/shims/qemu/user/*.c) sim/base/error.c \
	$(patsubst %,sim/workload/program/%.c,code_map executable image instruction intercept \
		producer qemu queue)
UNINSTRUMENTED_FLAGS = $(filter-out -fsanitize% --coverage,$(C_FLAGS))

$(BUILD)/obj/plugin/%.o: %.c | deps
	@echo '  CC       $< (for qemu)'
	@mkdir -p $(@D)
	$(Q)$(CC) $(UNINSTRUMENTED_FLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(QEMU_PLUGIN): $(call objects,$(addprefix plugin/,$(PLUGIN_SOURCES)))
	@echo '  LINK     $@'
	$(Q)$(CC) -shared $(filter-out -fsanitize% --coverage,$(LDFLAGS)) $^ -lZydis -pthread -o $@

all: $(QEMU_PLUGIN)
