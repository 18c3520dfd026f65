# The stock Linux trace driver as a plug-in. The result holds GPL code, so it is built on request
# only, and is never installed or packaged.
LINUX := $(BUILD)/linux
# Those that are tested. `newest` is the newest that Debian's backports carry.
LINUX_VERSIONS := 6.1 6.12 newest
LINUX_PLUGIN := $(BUILD)/topasim-linux.so

# KERNEL is a packaged version, or else a tree. By default it is the system's own.
without = $(if $(2),$(call without,$(subst $(firstword $(2)),,$(1)),$(wordlist 2,99,$(2))),$(1))
KERNEL =
LINUX_PACKAGED := $(if $(filter-out system newest,$(call without,$(KERNEL),. 0 1 2 3 4 5 6 7 8 9))$(filter . ..,$(KERNEL)),,$(or $(KERNEL),system))

LINUX_DRIVER_FILES := $(addprefix arch/x86/,events/intel/pt.c events/intel/pt.h \
	include/asm/intel_pt.h include/asm/msr-index.h include/asm/intel-family.h)
LINUX_RING_FILES := kernel/events/ring_buffer.c kernel/events/internal.h include/linux/circ_buf.h
LINUX_FILES := Makefile $(LINUX_DRIVER_FILES) $(LINUX_RING_FILES)
LINUX_SHIM := $(wildcard sim/shims/linux/*.[ch]) sim/shims/linux/stage.sh sim/shims/linux/source.sh \
	sim/include/topasim_plugin.h
LINUX_UNPACKED := $(patsubst %,$(LINUX)/%/unpacked,$(sort $(LINUX_VERSIONS) $(LINUX_PACKAGED)))

# Without inlining or tail calls, a crash names the function that it is in. The kernel's lists and
# packed fields would trip two of the sanitizer's checks.
LINUX_CC = $(CC) $(CPPFLAGS) $(CFLAGS) -std=gnu11 -D_GNU_SOURCE -I. -fPIC -fvisibility=hidden \
	-fno-inline -fno-optimize-sibling-calls -fno-strict-aliasing -fno-strict-overflow \
	-fno-delete-null-pointer-checks -fno-sanitize=object-size,alignment \
	-Werror=implicit-function-declaration -Werror=incompatible-pointer-types
# A sanitizer's runtime may be in the program alone.
LINUX_LDFLAGS = $(if $(filter -fsanitize=%,$(CFLAGS)),,-Wl$(comma)-z$(comma)defs)
comma := ,
linux_includes = -isystem $(1)/arch/x86/include -isystem $(1)/include -idirafter $(1)/empty

# $(call linux_driver,TREE,FOLDER) builds $@, staging in FOLDER.
define linux_driver
	@echo '  LINUX    $@ from '$(1)
	@rm -f $@
	$(Q)sim/shims/linux/stage.sh $(1) $(2) $(LINUX_DRIVER_FILES) && \
	sim/shims/linux/source.sh name $(1) $(LINUX_DRIVER_FILES) >$(2)/source.c && \
	$(LINUX_CC) $(call linux_includes,$(2)) -finstrument-functions -include sim/shims/linux/x86.h \
		-include asm/msr-index.h -include asm/intel-family.h \
		-c $(2)/arch/x86/events/intel/pt.c -o $(2)/pt.o && \
	$(LINUX_CC) -shared $(LINUX_LDFLAGS) $(2)/pt.o $(2)/source.c $(filter %.c,$(LINUX_SHIM)) -o $@ || { \
		echo $(1)' does not fit the shim in sim/shims/linux, which fits Linux 6.1, 6.12 and 7.3.' >&2; \
		exit 1; }
endef

$(LINUX_UNPACKED): $(LINUX)/%/unpacked: $(BUILD)/flags/LINUX_FILES | deps
	$(Q)sim/shims/linux/unpack.sh $* $(@D)/source $(LINUX_FILES)
	@touch $@

# A new release of an installed package is unpacked afresh.
$(foreach version,$(LINUX_UNPACKED:$(LINUX)/%/unpacked=%),$(eval $(LINUX)/$(version)/unpacked: \
	$(wildcard /usr/src/linux-source-$(version:system=*).tar.*)))

$(LINUX)/%/driver.so: $(LINUX)/%/unpacked $(LINUX_SHIM) $(call made_with,C_COMPILER LINUX_CC LINUX_FILES)
	$(call linux_driver,$(@D)/source,$(@D)/driver)

# Always made anew, since KERNEL may name another tree than it did last time.
.PHONY: linux $(LINUX_PLUGIN)
linux: all $(LINUX_PLUGIN)

ifneq ($(LINUX_PACKAGED),)
$(LINUX_PLUGIN): $(LINUX)/$(LINUX_PACKAGED)/driver.so
	$(Q)cp $< $@
else
$(LINUX_PLUGIN): export KERNEL_TREE = $(patsubst ~/%,$(HOME)/%,$(KERNEL))
$(LINUX_PLUGIN): | deps
	$(call linux_driver,"$$KERNEL_TREE",$(LINUX)/own)
	$(Q)PACKAGED=$(LINUX) sim/shims/linux/source.sh changes "$$KERNEL_TREE" $(LINUX_DRIVER_FILES)
endif
