# `make boot` and `make kernel`. `make clean` keeps the emulator, but not the kernels.
KERNELS := $(BUILD)/kernels
BOOT_HOST := $(BUILD)/topasim-boot.so
GUEST_INIT := $(BUILD)/topasim-init
SYSTEM_SHIM := sim/shims/qemu/system

.PHONY: boot boot-parts qemu-system kernel stock-kernel
qemu-system: | deps
	$(Q)$(SYSTEM_SHIM)/build.sh
	@mkdir -p $(BUILD)/machines
	@ln -sfn "$$(realpath --relative-to=$(BUILD) "$$QEMU_FOLDER/system")" $(BUILD)/qemu-system

$(BOOT_HOST): $(call objects,$(wildcard $(SYSTEM_SHIM)/host/*.c)) $(SIM_LIBRARY) \
		$(SYSTEM_SHIM)/host/exports.map
	@echo '  LINK     $@'
	$(Q)$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,defs,--version-script=$(filter %.map,$^) \
		$(filter-out %.map,$^) $(LIBS) -o $@

# It runs before the guest sees any library.
$(GUEST_INIT): $(call objects,$(addprefix plugin/,$(wildcard $(SYSTEM_SHIM)/init/*.c)))
	@echo '  LINK     $@'
	$(Q)$(CC) -static $^ -o $@

boot-parts: $(BUILD)/topasim $(BOOT_HOST) $(GUEST_INIT) qemu-system

# KERNEL is the user's text, and `make linux` has another default for it.
boot kernel stock-kernel: export WANTED = \
	$(if $(filter file,$(origin KERNEL)),6.12,$(patsubst ~/%,$(HOME)/%,$(KERNEL)))

stock-kernel:
	$(Q)sim/tools/boot/kernel/stock.sh $(KERNELS) "$$WANTED" headers

boot: boot-parts stock-kernel
	$(Q).ci/deps boot
	$(Q)sim/tools/boot/tour.sh $(BUILD)/topasim "$$WANTED" $(BUILD)/boot-tour

kernel:
	$(Q)sim/tools/boot/kernel/small.sh "$$WANTED" $(BUILD)/kernel-objects $(KERNELS)
