# The libraries that `topasim exec` preloads. They are compiled as the qemu plugin is.
PRELOAD_LIBRARIES := $(BUILD)/topasim-preload.so $(BUILD)/topasim-debugger.so
PRELOAD_SOURCES := $(addprefix sim/shims/preload/,decoders.c getcpu.c)
DEBUGGER_SOURCES := $(wildcard sim/shims/preload/debugger/*.c sim/shims/syscalls/*.c) \
	$(PRELOAD_SOURCES) $(patsubst %,sim/base/%.c,error memory_file spans) \
	$(patsubst %,sim/workload/program/%.c,code_map executable instruction producer queue tracee)

$(BUILD)/topasim-preload.so: \
	$(call objects,$(addprefix plugin/,$(PRELOAD_SOURCES) sim/shims/preload/emulated.c))
$(BUILD)/topasim-debugger.so: $(call objects,$(addprefix plugin/,$(DEBUGGER_SOURCES)))

$(PRELOAD_LIBRARIES): $(call made_with,LDFLAGS DEBUGGER_SOURCES)
	@echo '  LINK     $@'
	$(Q)$(CC) -shared $(filter-out -fsanitize% --coverage,$(LDFLAGS)) $(inputs) -Wl,--as-needed \
		-lZydis -ldl -pthread -o $@

all: $(PRELOAD_LIBRARIES)
