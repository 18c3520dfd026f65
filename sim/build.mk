# The qemu plugin is a library of its own, and main() belongs to the executable.
SIM_SOURCES := $(filter-out sim/workload/plugin/% sim/cli/main.c,$(call sources,sim,*.c))
SIM_LIBRARY := $(BUILD)/libsim.a

$(SIM_LIBRARY): $(call objects,$(DRIVER_SOURCES) $(SIM_SOURCES))
	rm -f $@
	$(AR) rcs $@ $^

all: $(SIM_LIBRARY)

include $(wildcard sim/*/build.mk)
