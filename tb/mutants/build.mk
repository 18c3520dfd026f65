# `make mutants`. Every sampled mutant is in one copy of the driver or of the RTL, and an
# environment variable picks one for a run. So the compiler runs once, however large the sample.
MUTANTS := $(BUILD)/mutants
MUTANT_SEED ?= 1
MUTANT_COUNT ?= 1000
MUTANT_JOBS ?= $(shell nproc)
HISTORY := $(patsubst tb/%.patch,$(BUILD)/%/libdriver.so,$(wildcard tb/mutants/history/*.patch))
MUTANT_SUPPORT := $(call objects,tb/mutants/select.c)
MUTANT_LINK := -Wl,--wrap=_cmocka_run_group_tests -rdynamic
MUTANT_CC = $(CC) -std=c11 -I. $(PIC) -O1 -w
DRIVER_JUDGES := $(DRIVER_SUITE) $(SYSTEM_SUITE) $(call tests_in,tb/system/test_consumer.c)
RTL_JUDGES := $(HARDWARE_SUITE) $(SYSTEM_SUITE)

# It rewrites only the files that change.
.PHONY: mutants mutant-sample
mutant-sample: | deps
	$(Q)$(RUN_MODULE) tb.mutants.sample --seed $(MUTANT_SEED) --count $(MUTANT_COUNT) \
		--out $(MUTANTS) $(DRIVER_SOURCES) $(RTL_SOURCES)
$(addprefix $(MUTANTS)/source/,$(DRIVER_SOURCES) $(RTL_SOURCES)): mutant-sample ;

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

$(MUTANTS)/rtl/model.o: tb/mutants/mutant_pkg.sv $(addprefix $(MUTANTS)/source/,$(RTL_SOURCES)) \
		$(VARIANT_MODEL_NEEDS)
	$(call variant_model,-Wno-ENUMVALUE $(filter %.sv,$^))

$(eval $(call variant,$(MUTANTS)/driver,$(DRIVER_JUDGES),\
	$(MUTANT_SUPPORT) $(MUTANTS)/driver/libdriver.so,$$(MUTANT_LINK)))
$(eval $(call variant,$(MUTANTS)/rtl,$(RTL_JUDGES),\
	$(MUTANT_SUPPORT) $(MUTANTS)/rtl/model.o,$$(MUTANT_LINK)))

MUTANT_PROGRAMS := $(addprefix $(MUTANTS)/driver/,$(DRIVER_JUDGES)) \
	$(addprefix $(MUTANTS)/rtl/,$(RTL_JUDGES))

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
