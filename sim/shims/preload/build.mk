# The libraries that `topasim exec` preloads. They are compiled as the qemu plugin is.
PRELOAD_LIBRARIES := $(BUILD)/topasim-preload.so $(BUILD)/topasim-debugger.so
PRELOAD_SOURCES := $(filter-out %/emulated.c,$(wildcard sim/shims/preload/*.c))
STEPPING_SOURCES := $(wildcard sim/shims/preload/debugger/*.c) sim/base/error.c sim/base/spans.c \
	$(patsubst %,sim/workload/program/%.c,code_map executable instruction producer queue tracee)

$(BUILD)/topasim-preload.so: \
	$(call objects,$(addprefix plugin/,$(PRELOAD_SOURCES) sim/shims/preload/emulated.c))
$(BUILD)/topasim-debugger.so: \
	$(call objects,$(addprefix plugin/,$(PRELOAD_SOURCES) $(STEPPING_SOURCES)))

$(PRELOAD_LIBRARIES): $(call made_with,LDFLAGS PRELOAD_SOURCES STEPPING_SOURCES)
	@echo '  LINK     $@'
	$(Q)$(CC) -shared $(filter-out -fsanitize% --coverage,$(LDFLAGS)) $(inputs) -Wl,--as-needed \
		-lZydis -ldl -pthread -o $@

all: $(PRELOAD_LIBRARIES)
