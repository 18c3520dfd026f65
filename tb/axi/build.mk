# topa_axi: docs/axi.md says what each target shows.
AXI := $(BUILD)/axi
AXI_SOURCES := $(addprefix rtl/,$(shell cat rtl/topa_axi.f))
AXI_RTL := $(AXI_SOURCES) $(call made_with,AXI_SOURCES)
AXI_SEEDS ?= 1..10000

# The C bench runs on the default parameters, and on the least and the most of each.
AXI_SIZES := default least most
AXI_default := AddrBits=32 FifoBytes=2048 MaxBeats=16 MaxOutstanding=4 Prefetch=2 IdBits=1 Id=0 \
	Cache=2 Prot=2
AXI_least := AddrBits=33 FifoBytes=32 MaxBeats=2 MaxOutstanding=1 Prefetch=0 IdBits=4 Id=9 \
	Cache=0 Prot=0
AXI_most := AddrBits=52 FifoBytes=65536 MaxBeats=256 MaxOutstanding=32 Prefetch=7 IdBits=32 Id=70000 \
	Cache=15 Prot=7
# Verilator wants these two with their widths.
axi_overrides = $(addprefix -G,$(subst Cache=,Cache=4\'d,$(subst Prot=,Prot=3\'d,$(AXI_$(1)))))
AXI_BENCH := $(call objects,$(wildcard tb/axi/*.c))

# These serve any folder that has a size's name, and names its RTL as prerequisites.
%/Vtopa_axi.mk: $(call made_with,VERILATOR_VERSION AXI_SOURCES) | deps
	@echo '  VERILATE topa_axi, $(*F)'
	@mkdir -p $(@D) && rm -f $(@D)/Vtopa_axi*
	$(Q)$(VERILATOR) --cc -O3 -Wno-fatal --assert --x-initial unique --top-module topa_axi \
		--Mdir $(@D) $(call axi_overrides,$(*F)) $(filter %.vlt %.sv,$^)
	@cd $(@D) && ls Vtopa_axi*.cpp | sed 's/.*/#include "&"/' >all.inc && touch $(@F)

%/axi_model.o: tb/axi/model.cpp tb/axi/model.h %/Vtopa_axi.mk $(MODEL_COMPILER)
	@echo '  CXX      topa_axi, $(*F)'
	$(Q)$(CXX) $(MODEL_CXXFLAGS) -w -O1 -g0 -isystem $(@D) -include $(@D)/all.inc \
		$(AXI_$(*F):%=-DAXI_%) -c $< -o $@

%/test_axi: $(AXI_BENCH) %/axi_model.o $(SIM_LIBRARY)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LIBS) -o $@

$(AXI_SIZES:%=$(AXI)/%/Vtopa_axi.mk): $(AXI_SOURCES)
# Named here, these are no intermediate files, and make keeps them.
$(AXI_BENCH) $(AXI_SIZES:%=$(AXI)/%/axi_model.o):

.PHONY: axi axi-test axi-regress $(AXI_SIZES:%=axi-regress-%) axi-example axi-netlist axi-ice40 \
	axi-parameters lint-axi
axi: axi-regress axi-parameters axi-example axi-netlist axi-ice40
test-checks: axi-test axi-parameters axi-example axi-netlist

axi-test: $(AXI)/default/test_axi
	$(Q)$<

axi-regress: $(AXI_SIZES:%=axi-regress-%)
$(AXI_SIZES:%=axi-regress-%): axi-regress-%: $(AXI)/%/test_axi
	$(Q)$< $(AXI_SEEDS) >$<.log 2>&1; status=$$?; \
		echo '$(AXI_$*)'; grep -vE '^\[ +(RUN|OK) ' $<.log; exit $$status

# Elaboration must fail, and name the parameter.
axi-parameters: | deps
	$(Q)for value in AddrBits=31 AddrBits=53 FifoBytes=16 FifoBytes=48 FifoBytes=131072 MaxBeats=1 \
			MaxBeats=12 MaxBeats=512 MaxOutstanding=0 MaxOutstanding=33 Prefetch=8 IdBits=33 Id=2; do \
		! errors=$$($(VERILATOR) --lint-only --top-module topa_axi -G$$value $(AXI_SOURCES) 2>&1) && \
			echo "$$errors" | grep -q "USERERROR.* $${value%=*} must" || \
			{ echo "topa_axi does not refuse $$value by name"; exit 1; }; \
	done

# The example testbench must print PASS.
AXI_EXAMPLE := tb/examples/topa_axi_tb.sv
axi_example_passes = $(1) >$<.log 2>&1 && grep -qx PASS $<.log && echo '$@: PASS' || \
	{ cat $<.log; exit 1; }

# Verilator's own makefile must not get this one's variables.
$(AXI)/example/Vtopa_axi_tb: $(AXI_EXAMPLE) $(AXI_RTL) $(call made_with,VERILATOR_VERSION) | deps
	@echo '  VERILATE topa_axi_tb'
	@rm -rf $(@D) && mkdir -p $(@D)
	$(Q)env -u MAKEFLAGS -u DEPS -u CPPFLAGS $(VERILATOR) --binary -Wno-fatal --assert \
		--timescale 1ns/1ps --top-module topa_axi_tb --Mdir $(@D) $(AXI_SOURCES) $< \
		-MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0' >$(@D)/log 2>&1 || { cat $(@D)/log; exit 1; }

axi-example: $(AXI)/example/Vtopa_axi_tb
	$(Q)$(call axi_example_passes,$< +verilator+rand+reset+2)

# Gates, flip-flops, latches and RAMs, none with an initial value. No path may lead from an input to an
# output but through a register.
$(AXI)/netlist.v: $(AXI_RTL) | deps
	@echo '  YOSYS    topa_axi, to gates'
	@mkdir -p $(@D)
	$(Q)yosys -q -e . -p 'read_verilog -sv $(AXI_SOURCES); synth -flatten -top topa_axi -run :fine' \
		-p 'opt -fast -full; techmap; opt -fast; abc -fast; opt -fast; splitnets; opt_clean -purge' \
		-p 'check -assert; select -assert-none i:* %coe* o:* %i; write_verilog -noattr $@'

$(AXI)/netlist.vvp: $(AXI_EXAMPLE) $(AXI)/netlist.v
	$(Q)iverilog -g2012 -s topa_axi_tb -o $@ $^

axi-netlist: $(AXI)/netlist.vvp
	$(Q)$(call axi_example_passes,vvp -n $<)

AXI_ICE40_SOURCES := $(AXI_SOURCES:rtl/cells/pmu_clock_gate.sv=rtl/cells/fpga/pmu_clock_gate.sv) \
	tb/axi/ice40_top.sv

$(AXI)/ice40.json: $(AXI_ICE40_SOURCES) tb/axi/signals.svh $(call made_with,AXI_ICE40_SOURCES) | deps
	@echo '  YOSYS    topa_axi, for iCE40'
	@mkdir -p $(@D)
	$(Q)yosys -q -e . -p 'read_verilog -sv -I. $(AXI_ICE40_SOURCES); synth_ice40 -top ice40_top' \
		-p 'select -assert-min 4 t:SB_RAM40_4K c:*u_fifo* %i; write_json $@'

# nextpnr fails if the clock cannot run at 50 MHz.
$(AXI)/ice40.log: $(AXI)/ice40.json
	@echo '  NEXTPNR  topa_axi'
	$(Q)nextpnr-ice40 --hx8k --package ct256 --freq 50 --seed 1 --json $< >$@ 2>&1 || \
		{ tail $@; exit 1; }

axi-ice40: $(AXI)/ice40.log
	@sed -n 's/^Info:\s*\(ICESTORM_\(LC\|RAM\):.*\)/\1/p' $<; grep 'Max frequency' $< | tail -n 1

$(BUILD)/lint/tb/axi/model.cpp: tb/axi/model.cpp $(AXI)/default/Vtopa_axi.mk .clang-tidy $(MODEL_COMPILER)
	$(call check_source,$(CXX),$(MODEL_CXXFLAGS) -isystem $(AXI)/default $(AXI_default:%=-DAXI_%) -Werror)

lint: lint-axi
lint-axi: $(BUILD)/lint/tb/axi/model.cpp | deps
	@grep -oE '[a-z_/]+\.sv' rtl/topa.core | grep -v fpga | sort >$(AXI)/core-files
	@sort -u rtl/files.f rtl/topa_axi.f | diff - $(AXI)/core-files || \
		{ echo 'rtl/topa.core must list the files of rtl/files.f and rtl/topa_axi.f'; exit 1; }
	$(foreach size,$(AXI_SIZES),$(VERILATOR) --lint-only -Wall --assert --top-module topa_axi \
		$(call axi_overrides,$(size)) $(AXI_SOURCES) &&) true
	$(VERILATOR) --lint-only -Wall --top-module ice40_top -I. $(AXI_ICE40_SOURCES)
	$(VERILATOR) --lint-only -Wall --timing --timescale 1ns/1ps --top-module topa_axi_tb \
		$(AXI_SOURCES) $(AXI_EXAMPLE)
