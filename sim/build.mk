# The qemu plugin, the Linux shim and libtopasim are libraries of their own, and main() belongs to
# the executable.
SIM_APART := sim/preload/% sim/workload/plugin/% sim/linux/% sim/library/% sim/systemc/% sim/cli/main.c
SIM_SOURCES := $(filter-out $(SIM_APART),$(call sources,sim,*.c))
SIM_LIBRARY := $(BUILD)/libsim.a

$(SIM_LIBRARY): $(call objects,$(DRIVER_SOURCES) $(SIM_SOURCES))
	@rm -f $@
	$(Q)$(AR) rcs $@ $^

$(BUILD)/topasim: $(BUILD)/obj/sim/cli/main.o $(SIM_LIBRARY)
	@echo '  LINK     $@'
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

all: $(BUILD)/topasim

include $(wildcard sim/*/build.mk)
