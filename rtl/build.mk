RTL_SOURCES := $(addprefix rtl/,$(shell cat rtl/files.f))

# The RTL is synthesizable: Yosys must read it, and find no latch, loop or undriven wire.
$(BUILD)/yosys-accepts: $(RTL_SOURCES) | deps
	@echo '  YOSYS    pmu_top'
	@mkdir -p $(@D)
	$(Q)yosys -q -p 'read_verilog -sv $(RTL_SOURCES); hierarchy -check -top pmu_top; proc;' \
		-p 'flatten; check -assert; select -assert-none t:$$dlatch'
	@touch $@

test-checks: $(BUILD)/yosys-accepts
