VERILATOR ?= verilator
MODEL_SOURCES := $(RTL_SOURCES) sim/model/host_notes.sv
MODEL_DIR := $(BUILD)/model
MODEL_OBJECTS := $(addprefix $(MODEL_DIR)/,Vpmu_top__ALL.o verilated.o verilated_threads.o \
	verilated_dpi.o verilated_fst_c.o)
VERILATOR_INCLUDE = $(shell $(VERILATOR) --getenv VERILATOR_ROOT)/include
MODEL_CXXFLAGS = -std=c++17 -I. $(PIC) -isystem $(MODEL_DIR) -isystem $(VERILATOR_INCLUDE) \
	-isystem $(VERILATOR_INCLUDE)/vltstd -DVL_TIME_CONTEXT $(CXX_WARNINGS) $(CPPFLAGS) $(CFLAGS)

# Tracing costs nothing until it is switched on, so one model serves runs with and without waves.
$(MODEL_DIR)/Vpmu_top.mk: $(MODEL_SOURCES) rtl/files.f | deps
	@echo '  VERILATE pmu_top'
	@mkdir -p $(@D)
	$(Q)$(VERILATOR) --cc -O3 -Wno-fatal --top-module pmu_top --Mdir $(@D) --output-split 0 \
		--x-assign 0 --x-initial 0 --trace-fst --trace-structs --trace-max-array 8 \
		--timescale 1ns/100ps -CFLAGS '-DVL_TIME_CONTEXT $(PIC)' $(MODEL_SOURCES)
	@touch $@

$(MODEL_OBJECTS) &: $(MODEL_DIR)/Vpmu_top.mk
	@echo '  CXX      pmu_top'
	$(Q)$(MAKE) -s -C $(MODEL_DIR) -f Vpmu_top.mk CXX=$(CXX) OPT_FAST=-O2 OPT_GLOBAL=-O2 \
		VM_PARALLEL_BUILDS=0 $(notdir $(MODEL_OBJECTS)) >/dev/null
	@touch $(MODEL_OBJECTS)

$(BUILD)/obj/sim/model/model.o: sim/model/model.cpp $(MODEL_DIR)/Vpmu_top.mk
	@echo '  CXX      $<'
	@mkdir -p $(@D)
	$(Q)$(CXX) $(MODEL_CXXFLAGS) -MMD -MP -c $< -o $@

$(SIM_LIBRARY): $(MODEL_OBJECTS) $(BUILD)/obj/sim/model/model.o
