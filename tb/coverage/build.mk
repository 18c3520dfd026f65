# `make coverage`. One variant has an instrumented model, and the other instrumented C.
COVERAGE := $(BUILD)/coverage
COVER_POINTS := tb/coverage/signals.vlt $(call sources,tb/coverage,*.sv)
COVERED_C := $(patsubst %.c,$(COVERAGE)/c/obj/%.o,$(DRIVER_SOURCES) $(SIM_SOURCES))
RTL_COVERAGE_SUITE := $(HARDWARE_SUITE) $(SYSTEM_SUITE)
C_COVERAGE_SUITE := $(DRIVER_SUITE) $(RTL_COVERAGE_SUITE) $(call tests_in,tb/unit/regress/% \
	$(patsubst %,tb/system/test_%.c,broken_% consumer count% input output scenarios views))

# If Verilator may split a block, it moves some counts away from the values that decide them.
$(COVERAGE)/rtl/model.o: $(RTL_SOURCES) $(COVER_POINTS) $(VARIANT_MODEL_NEEDS) \
		tb/coverage/bins/bins.svh tb/coverage/collect.h
	$(call variant_model,--coverage-line --coverage-user -fno-split -fno-reorder \
		$(RTL_SOURCES) $(COVER_POINTS),-include tb/coverage/collect.h)

$(COVERAGE)/rtl/collect.o: tb/coverage/collect.cpp tb/coverage/collect.h $(MODEL_COMPILER)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(MODEL_CXXFLAGS) -c $< -o $@

# The product's object is named for the headers that it depends on.
$(COVERAGE)/c/obj/%.o: %.c $(BUILD)/obj/%.o $(call made_with)
	@mkdir -p $(@D)
	$(Q)$(CC) $(filter-out -W%,$(C_FLAGS)) -O0 -g0 --coverage -c $< -o $@

$(eval $(call variant,$(COVERAGE)/rtl,$(RTL_COVERAGE_SUITE),\
	$(COVERAGE)/rtl/model.o $(COVERAGE)/rtl/collect.o))
$(eval $(call variant,$(COVERAGE)/c,$(C_COVERAGE_SUITE),$(COVERED_C),--coverage))

# Each program leaves its counts in a folder of its own, and runs again only if it has changed.
$(COVERAGE)/%.counts/log: $(COVERAGE)/% $(call sources,tb/scenarios,*.scn)
	@echo '  COVER    $*'
	@rm -rf $(@D) && mkdir -p $(@D)
	$(Q)COVER_FOLDER=$(abspath $(@D)) GCOV_PREFIX=$(abspath $(@D)) $< >$@ 2>&1 || \
		{ cat $@; exit 1; }

COVERAGE_COUNTS := $(RTL_COVERAGE_SUITE:%=$(COVERAGE)/rtl/%.counts) \
	$(C_COVERAGE_SUITE:%=$(COVERAGE)/c/%.counts)

.PHONY: coverage lint-python lint-coverage
coverage: $(COVERAGE_COUNTS:=/log)
	$(Q)$(RUN_MODULE) tb.coverage.report --out $(COVERAGE) $(COVERAGE_COUNTS)

lint: lint-python lint-coverage
lint-coverage: | deps
	$(VERILATOR) --lint-only -Wall --coverage-user --top-module topa_pmu -F rtl/files.f \
		tb/coverage/lint.vlt $(filter %.sv,$(COVER_POINTS))

lint-python: | deps
	mypy --strict --namespace-packages --explicit-package-bases --cache-dir $(BUILD)/lint/mypy \
		$(call sources,tb/coverage tb/mutants,*.py)

.PHONY: test-waivers-fit
test-checks: test-waivers-fit
test-waivers-fit: | deps
	$(Q)$(RUN_MODULE) tb.coverage.waivers
