# `make library`: libtopasim, shared and static, and a pkg-config file for the build folder.
VERSION := $(shell sed -n 's/^.define TOPASIM_VERSION "\(.*\)"/\1/p' sim/include/topasim.h)
SONAME := libtopasim.so.0
OBJCOPY ?= objcopy
LIBRARY_OBJECTS := $(call objects,$(filter-out %/folder.c,$(wildcard sim/bindings/library/*.c)))

$(BUILD)/$(SONAME): $(LIBRARY_OBJECTS) $(BUILD)/obj/sim/bindings/library/folder.o $(SIM_LIBRARY) \
		sim/bindings/library/exports.map $(call made_with,LIBRARY_OBJECTS)
	@echo '  LINK     $@'
	$(Q)$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME) \
		-Wl,--version-script=sim/bindings/library/exports.map $(filter-out %.map,$(inputs)) $(LIBS) -o $@

$(BUILD)/libtopasim.so: $(BUILD)/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

# $(call static_library,ARCHIVE,FOLDER), both as shell words. The archive has one object, in which
# all but topasim_* is local. Its section groups are dissolved, since a C++ program's copy of an
# inline function would otherwise displace the local one.
define static_library
work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
$(CC) $(C_FLAGS) -DLIBRARY_FOLDER=\"$(2)\" -c sim/bindings/library/folder.c -o "$$work/folder.o" && \
$(LD) -r --force-group-allocation $(LIBRARY_OBJECTS) "$$work/folder.o" $(SIM_LIBRARY) \
	-o "$$work/topasim.o" && \
$(OBJCOPY) --wildcard --weaken-symbol='_Z*' "$$work/topasim.o" && \
$(OBJCOPY) --wildcard --keep-global-symbol='topasim_*' "$$work/topasim.o" && \
$(AR) rcs "$$work/libtopasim.a" "$$work/topasim.o" && install -m 644 "$$work/libtopasim.a" $(1)
endef

$(BUILD)/libtopasim.a: $(LIBRARY_OBJECTS) $(SIM_LIBRARY) sim/bindings/library/folder.c \
		$(call made_with,LIBRARY_OBJECTS LD OBJCOPY)
	@echo '  AR       $@'
	$(Q)$(call static_library,$@,"$(abspath $(BUILD))")

$(BUILD)/topasim.pc: sim/bindings/library/pkg-config.sh sim/include/topasim.h $(call made_with,LIBS)
	@mkdir -p $(@D)
	$(Q)$< "$(abspath $(BUILD))" "$(abspath sim/include)" $(VERSION) '$(LIBS)' >$@

.PHONY: library
library: $(BUILD)/topasim-qemu.so $(addprefix $(BUILD)/,libtopasim.so libtopasim.a topasim.pc)

TEST_NEEDS += library
