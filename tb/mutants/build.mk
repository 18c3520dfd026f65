# `make mutants`. Every sampled mutant is in one copy of the driver or of the RTL, and an
# environment variable picks one for a run. So the compiler runs once, however large the sample.
MUTANTS := $(BUILD)/mutants
MUTANT_SEED ?= 23
MUTANT_COUNT ?= 400
MUTANT_JOBS ?= $(shell nproc)
HISTORY := $(patsubst tb/%.patch,$(BUILD)/%/libdriver.so,$(wildcard tb/mutants/history/*.patch))
MUTANT_SUPPORT := $(call objects,tb/mutants/select.c)
MUTANT_LINK := -Wl,--wrap=_cmocka_run_group_tests -rdynamic
MUTANT_SANITIZERS := -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all
MUTANT_CC = $(CC) -std=c11 -I. $(PIC) -O1 -w $(MUTANT_SANITIZERS)
MUTATED := $(DRIVER_SOURCES) $(sort $(RTL_SOURCES) $(AXI_SOURCES))
mutated_rtl = tb/mutants/lint.vlt tb/mutants/mutant_pkg.sv $(addprefix $(MUTANTS)/source/,$(1))

# It rewrites only the files that change.
.PHONY: mutants mutant-sample
mutant-sample: | deps
	$(Q)$(RUN_MODULE) tb.mutants.sample --seed $(MUTANT_SEED) --count $(MUTANT_COUNT) \
		--out $(MUTANTS) $(MUTATED)
$(addprefix $(MUTANTS)/source/,$(MUTATED)): mutant-sample ;

$(MUTANTS)/source/%.o: $(MUTANTS)/source/%.c $(BUILD)/obj/%.o tb/mutants/select.h \
		$(call made_with,MUTANT_CC)
	$(Q)$(MUTANT_CC) -include tb/mutants/select.h -c $< -o $@

# The driver is a shared library, so that a historical bug needs no test linked again.
$(MUTANTS)/driver/libdriver.so: $(DRIVER_SOURCES:%.c=$(MUTANTS)/source/%.o)
	@mkdir -p $(@D)
	$(Q)$(CC) -shared -Wl,-soname,libdriver.so $^ -o $@

$(HISTORY): $(BUILD)/%/libdriver.so: tb/%.patch $(call objects,$(DRIVER_SOURCES)) \
		$(call made_with,MUTANT_CC)
	@rm -rf $(@D) && mkdir -p $(@D) && cp -r driver $(@D)
	$(Q)patch -s -p1 -d $(@D) <$<
	$(Q)$(MUTANT_CC) -shared -Wl,-soname,libdriver.so $(addprefix $(@D)/,$(call patched,$<)) \
		$(call objects,$(filter-out $(call patched,$<),$(DRIVER_SOURCES))) -o $@
patched = $(shell sed -n 's|^+++ b/||p' $(1))

DRIVER_JUDGES := $(DRIVER_SUITE) $(SYSTEM_SUITE) \
	$(addprefix tb/,system/test_consumer system/test_counting system/test_counter_sampling interop/test_exec_consumers)
$(eval $(call variant,$(MUTANTS)/driver,$(DRIVER_JUDGES),\
	$(MUTANT_SUPPORT) $(MUTANTS)/driver/libdriver.so,$$(MUTANT_LINK) $(MUTANT_SANITIZERS)))

# The RTL is judged in each form that `make test` runs: both forms of the core in lockstep, its
# smallest configuration, the wrapper and topa_axi.
RTL_JUDGES := $(LOCKSTEP_SUITE) $(PORT_SUITE) $(SYSTEM_SUITE)
$(MUTANTS)/rtl/plain/Vplain.mk $(MUTANTS)/rtl/wrapper/Vpmu_top.mk: $(call mutated_rtl,$(RTL_SOURCES))
$(MUTANTS)/rtl/model.o: $(call mutated_rtl,$(RTL_SOURCES)) $(VARIANT_MODEL_NEEDS)
	$(call variant_model,$(filter %.vlt %.sv,$^))
$(eval $(call variant,$(MUTANTS)/rtl,$(RTL_JUDGES),$(MUTANT_SUPPORT) \
	$(addprefix $(MUTANTS)/rtl/,model.o lockstep.o plain.o),$$(MUTANT_LINK) $(LOCKSTEP_LINK)))

$(MUTANTS)/rtl/smallest/model.o: $(call mutated_rtl,$(RTL_SOURCES)) $(VARIANT_MODEL_NEEDS)
	$(call variant_model,$(addprefix -G,$(SMALLEST)) $(filter %.vlt %.sv,$^))
$(eval $(call variant,$(MUTANTS)/rtl/smallest,tb/parameters/test_smallest,\
	$(MUTANT_SUPPORT) $(MUTANTS)/rtl/smallest/model.o,$$(MUTANT_LINK)))

BENCH_JUDGES := $(addprefix $(MUTANTS)/rtl/,wrapper/test_pmu_top default/test_axi)
$(MUTANTS)/rtl/default/Vtopa_axi.mk: $(call mutated_rtl,$(AXI_SOURCES))
$(BENCH_JUDGES): $(MUTANT_SUPPORT)
$(BENCH_JUDGES): private override LDFLAGS += $(MUTANT_LINK)
$(MUTANTS)/rtl/default/axi_model.o:

MUTANT_PROGRAMS := $(addprefix $(MUTANTS)/driver/,$(DRIVER_JUDGES)) $(BENCH_JUDGES) \
	$(addprefix $(MUTANTS)/rtl/,$(RTL_JUDGES) smallest/tb/parameters/test_smallest)

mutants: $(MUTANT_PROGRAMS) $(HISTORY)
	$(Q)$(RUN_MODULE) tb.mutants.run --out $(MUTANTS) --jobs $(MUTANT_JOBS) $(MUTANT_PROGRAMS)

.PHONY: lint-mutants
lint: lint-mutants
lint-mutants: | deps
	$(VERILATOR) --lint-only -Wall -Wno-UNUSEDSIGNAL tb/mutants/mutant_pkg.sv tb/bench/empty.sv

.PHONY: test-history-applies
test-checks: test-history-applies
test-history-applies: | deps
	$(Q)for bug in tb/mutants/history/*.patch; do \
		patch -s -f -p1 --dry-run <$$bug || { echo "$$bug no longer applies"; exit 1; }; \
	done
