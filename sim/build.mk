# The bindings and the shims are libraries of their own, and main() belongs to the executable.
SIM_APART := sim/bindings/% sim/shims/% sim/tools/cli/main.c
SIM_SOURCES := $(filter-out $(SIM_APART),$(call sources,sim,*.c))
SIM_LIBRARY := $(BUILD)/libsim.a

# Whatever links this library is so linked again when the linker's flags change.
$(SIM_LIBRARY): $(call objects,$(DRIVER_SOURCES) $(SIM_SOURCES)) \
		$(call made_with,AR LDFLAGS LIBS DRIVER_SOURCES SIM_SOURCES)
	@rm -f $@
	$(Q)$(AR) rcs $@ $(inputs)

$(BUILD)/topasim: $(BUILD)/obj/sim/tools/cli/main.o $(SIM_LIBRARY)
	@echo '  LINK     $@'
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

all: $(BUILD)/topasim

include $(wildcard $(patsubst %,sim/%/*/build.mk,hw shims bindings tools))
