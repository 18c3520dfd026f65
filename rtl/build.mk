RTL_SOURCES := $(addprefix rtl/,$(shell cat rtl/files.f))

# The RTL is synthesizable: Yosys must read it, and find no latch, loop or undriven wire.
$(BUILD)/yosys-accepts: $(RTL_SOURCES) $(call made_with,RTL_SOURCES) | deps
	@echo '  YOSYS    pmu_top'
	@mkdir -p $(@D)
	$(Q)yosys -q -p 'read_verilog -sv $(RTL_SOURCES); hierarchy -check -top pmu_top; proc;' \
		-p 'flatten; check -assert; select -assert-none t:$$dlatch n:*gate* %d'
	@touch $@

test-checks: $(BUILD)/yosys-accepts

# `make synth`: the area of each block, as Yosys maps it to 6-input LUTs.
$(BUILD)/synth/stat.txt: $(RTL_SOURCES) $(call made_with,RTL_SOURCES) | deps
	@echo '  YOSYS    pmu_top, for area'
	@mkdir -p $(@D)
	$(Q)yosys -q -l $(@D)/log -p 'read_verilog -sv $(RTL_SOURCES)' \
		-p 'synth_xilinx -noiopad -noclkbuf -top pmu_top; tee -q -o $@ stat' >/dev/null 2>&1 || \
		{ tail $(@D)/log; exit 1; }

.PHONY: synth
synth: $(BUILD)/synth/stat.txt
	@awk -f rtl/area.awk $<
