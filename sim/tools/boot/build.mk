# `make boot` and `make kernel`. `make clean` keeps the emulator, but not the kernels.
STOCK_KERNEL := 6.12
KERNELS := $(BUILD)/kernels
BOOT_HOST := $(BUILD)/topasim-boot.so
GUEST_INIT := $(BUILD)/topasim-init
SYSTEM_SHIM := sim/shims/qemu/system

.PHONY: boot boot-parts qemu-system kernel stock-kernel
qemu-system: | deps
	$(Q)$(SYSTEM_SHIM)/build.sh
	@mkdir -p $(BUILD)/machines $(KERNELS)
	@ln -sfn "$$(realpath --relative-to=$(BUILD) "$$QEMU_FOLDER/system")" $(BUILD)/qemu-system

$(BOOT_HOST): $(call objects,$(wildcard $(SYSTEM_SHIM)/host/*.c)) $(SIM_LIBRARY) \
		$(SYSTEM_SHIM)/host/exports.map $(call made_with,LDFLAGS)
	@echo '  LINK     $@'
	$(Q)$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,defs,--version-script=$(filter %.map,$^) \
		$(filter %.o %.a,$^) -lbpf $(LIBS) -o $@

.PHONY: libbpf
libbpf: | deps
	@.ci/deps btf
$(BUILD)/obj/$(SYSTEM_SHIM)/host/btf.o $(BUILD)/lint/$(SYSTEM_SHIM)/host/btf.c: | libbpf

# It runs before the guest sees any library.
$(GUEST_INIT): $(call objects,$(addprefix plugin/,$(wildcard $(SYSTEM_SHIM)/init/*.c))) \
		$(call made_with,C_COMPILER)
	@echo '  LINK     $@'
	$(Q)$(CC) -static $(inputs) -o $@

boot-parts: $(BUILD)/topasim $(BOOT_HOST) $(GUEST_INIT) qemu-system

# Once these are there, they keep up with the program.
all: $(if $(wildcard $(BUILD)/qemu-system),boot-parts)

# KERNEL is the user's text, so it reaches the scripts as a variable.
boot kernel stock-kernel: export WANTED = $(patsubst ~/%,$(HOME)/%,$(KERNEL))

stock-kernel:
	$(Q)sim/tools/boot/kernel/stock.sh $(KERNELS) "$${WANTED:-$(STOCK_KERNEL)}" headers

boot: boot-parts stock-kernel
	$(Q).ci/deps perf
	$(Q)sim/tools/boot/tour.sh $(BUILD)/topasim "$${WANTED:-$(STOCK_KERNEL)}" $(BUILD)/boot-tour

kernel:
	$(Q)sim/tools/boot/kernel/small.sh "$$WANTED" $(BUILD)/kernel-objects $(KERNELS)

# The files that go into QEMU are checked against its headers, which count as the system's.
GRAFT_LINT := $(patsubst %,$(BUILD)/lint/%,$(wildcard $(SYSTEM_SHIM)/graft/*.c))
$(GRAFT_LINT): | qemu-system
$(GRAFT_LINT): private LINT_FLAGS += -std=gnu11 -DCOMPILING_PER_TARGET \
	-DCONFIG_TARGET='"x86_64-softmmu-config-target.h"' \
	-DCONFIG_DEVICES='"x86_64-softmmu-config-devices.h"' \
	$(addprefix -isystem $(QEMU_FOLDER)/system.work/,objects source $(addprefix source/,include \
		linux-headers target/i386 tcg/i386 host/include/x86_64 host/include/generic)) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))
