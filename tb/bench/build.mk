BENCH_DIR := $(BUILD)/bench

$(BENCH_DIR)/Vempty__ALL.a: tb/bench/empty.sv | deps
	@echo '  VERILATE empty'
	@mkdir -p $(@D)
	$(Q)$(VERILATOR) --cc -O3 --x-initial 0 --Mdir $(@D) -CFLAGS -DVL_TIME_CONTEXT $<
	$(Q)$(MAKE) -s -C $(@D) -f Vempty.mk CXX=$(CXX) OPT_FAST=-O2 $(@F) >/dev/null

$(BUILD)/obj/tb/bench/empty.o: tb/bench/empty.cpp $(BENCH_DIR)/Vempty__ALL.a
	@mkdir -p $(@D)
	$(Q)$(CXX) $(MODEL_CXXFLAGS) -isystem $(BENCH_DIR) -O2 -c $< -o $@

$(BENCH_DIR)/bench: $(call objects,$(wildcard tb/bench/*.c*)) $(BENCH_DIR)/Vempty__ALL.a \
		$(SIM_LIBRARY)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

.PHONY: bench
bench: all $(BENCH_DIR)/bench
	@cd $(BENCH_DIR) && PATH="$(abspath $(BUILD)):$$PATH" ./bench
