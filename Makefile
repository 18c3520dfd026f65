# `make help` lists the targets. Everything is written under $(BUILD).
BUILD ?= build
# `make clean` empties it.
ifneq ($(words $(BUILD)),1)
$(error BUILD must name one folder, with no space)
else ifneq ($(filter $(patsubst //,/,$(abspath $(BUILD))/)%,$(CURDIR)/),)
$(error BUILD must not be the source tree, or a folder above it)
endif
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
Q := $(if $(V),,@)

# Warnings fail `make lint`, never a user's build.
CXX_WARNINGS := -Wall -Wextra -Wconversion -Wshadow
WARNINGS := $(CXX_WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
# One set of objects serves the program and the shared library.
PIC := -fPIC -fno-semantic-interposition
C_FLAGS = -std=c11 -D_GNU_SOURCE -I. $(PIC) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBS := -lipt -lZydis -lelf -ljansson -lz -lstdc++ -lm -pthread

# Where sim/tools/install/apt.sh keeps its package lists.
export APT_LISTS = $(BUILD)/apt

sources = $(sort $(shell find $(1) -name '$(2)'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

# Among a rule's prerequisites, $(call made_with,VARIABLES) has its target made again when one of
# them changes, or the makefile that holds the rule. $(inputs) is $^ without these.
made_with = $(eval RECORDED += $(1))$(addprefix $(BUILD)/flags/,$(1)) $(lastword $(MAKEFILE_LIST))
inputs = $(filter-out $(BUILD)/flags/% %.mk Makefile,$^)
version_of = $(shell $(1) --version 2>/dev/null | head -n 1)
C_COMPILER = $(CC) $(call version_of,$(CC))
CXX_COMPILER = $(CXX) $(call version_of,$(CXX))

.PHONY: all help deps clean distclean changed
.DELETE_ON_ERROR:
all:

help:
	@echo 'make                    build $(BUILD)/topasim'
	@echo 'make sim                run the tour; SCENARIO=name runs one scenario'
	@echo 'make waves              open a waveform in GTKWave; VIEW=wrap, pmi, stop, packets or counters'
	@echo 'make linux              build the stock Linux driver; KERNEL=VERSION or a tree'
	@echo 'make boot               boot a stock Linux kernel on the RTL; KERNEL=6.1, 6.12 or newest'
	@echo 'make kernel             build a small kernel for that; KERNEL=TREE'
	@echo 'make library            build libtopasim, shared and static'
	@echo 'make systemc            run the driver on a small SystemC platform'
	@echo 'make test               run every test'
	@echo 'make test-rtl           run the tests of the RTL alone, on a model that builds quickly'
	@echo 'make test-release       build and test in a fresh root of Debian; RELEASE=12 or 13'
	@echo 'make test-kernels       boot each stock kernel on each profile, and run the tests of perf'
	@echo 'make test-emulator      run the tests of the qemu plugin; QEMU_SUITE=trixie-backports'
	@echo 'make test-slurm         run sharded jobs on a private Slurm controller and node'
	@echo 'make regress            run random scenarios; SEEDS=1..10000 SHARD=1/1 SET=driver=linux'
	@echo 'make formal             prove the RTL, and check each proof on a seeded bug'
	@echo 'make axi                test topa_axi, simulate its gates, and place and route it; AXI_SEEDS=1..10000'
	@echo 'make fuzz               fuzz the parsers; FUZZ_RUNS=20000 FUZZ_SEED=1'
	@echo 'make coverage           measure what the tests reach, and write an HTML report'
	@echo 'make mutants            measure what the tests catch; MUTANT_SEED=23 MUTANT_COUNT=400'
	@echo 'make lint               check format, warnings and static analysis'
	@echo 'make format             lay out the C and C++ as `make lint` wants it'
	@echo 'make docs               regenerate the tables of the manual'
	@echo 'make bench              measure speed and memory'
	@echo 'make synth              report the area of each block of the RTL'
	@echo 'make install            install under PREFIX (/usr/local), below DESTDIR if given'
	@echo 'make uninstall          remove what that installed'
	@echo 'make dist               pack the source into $(BUILD)/topasim-$(VERSION).tar.gz'
	@echo 'make clean              remove what was built, but keep the emulators'
	@echo 'make distclean          remove all of $(BUILD)'
	@echo 'QEMU=PATH builds the emulator from that source tree or archive; QEMU=no builds none.'
	@echo 'DEPS=no never installs a package. V=1 shows the commands.'

# The set of packages in .ci/deps that a goal needs.
packages_for = $(or \
	$(filter test-rtl test-programs formal coverage mutants fuzz systemc waves pictures synth,$(1)),\
	$(if $(filter test-slurm test-release,$(1)),build),$(if $(filter test test-% %.run,$(1)),test),\
	$(if $(filter lint lint-% format,$(1)),lint),$(if $(filter axi axi-%,$(1)),axi),\
	$(if $(filter bench-systemc,$(1)),systemc),build)
deps:
	@.ci/deps $(sort $(foreach goal,$(or $(MAKECMDGOALS),all),$(call packages_for,$(goal))))

$(BUILD)/obj/%.o: %.c $(call made_with,C_COMPILER C_FLAGS) | deps
	@echo '  CC       $<'
	@mkdir -p $(@D)
	$(Q)$(CC) $(C_FLAGS) -MMD -MP -c $< -o $@

include rtl/build.mk driver/build.mk sim/build.mk waves/build.mk tb/build.mk tb/lint.mk

clean:
	rm -rf $(filter-out $(BUILD)/emulators,$(wildcard $(BUILD)/*))

distclean:
	rm -rf $(BUILD)

# A variable's file is written only when the value differs, and after `deps`, which may install
# the tool that it describes. No target's own CPPFLAGS may leak into it.
RECORDS := $(addprefix $(BUILD)/flags/,$(sort $(RECORDED)))
$(RECORDS): override CPPFLAGS := $(CPPFLAGS)
$(RECORDS): $(BUILD)/flags/%: | deps
	@mkdir -p $(@D) && printf '%s\n' '$(subst ','\'',$(strip $($*)))' >$@

define compare_record
ifneq ($$(strip $$(file <$(BUILD)/flags/$(1))),$$(strip $$($(1))))
$(BUILD)/flags/$(1): changed
endif
endef
$(foreach variable,$(sort $(RECORDED)),$(eval $(call compare_record,$(variable))))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
