# `make help` lists the targets. Everything is written under $(BUILD).
BUILD ?= build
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

.PHONY: all help deps clean
.DELETE_ON_ERROR:
all:

help:
	@echo 'make                    build $(BUILD)/topasim'
	@echo 'make sim                run the tour; SCENARIO=name runs one scenario'
	@echo 'make waves              open a waveform in GTKWave; VIEW=wrap, pmi, stop or counters'
	@echo 'make linux              build the stock Linux driver; KERNEL=6.1, 6.12 or a tree'
	@echo 'make library            build libtopasim, shared and static'
	@echo 'make systemc            run the driver on a small SystemC platform'
	@echo 'make test               run every test'
	@echo 'make regress            run random scenarios; SEEDS=1..10000 SHARD=1/1 SET=driver=linux'
	@echo 'make formal             prove the RTL, and check each proof on a seeded bug'
	@echo 'make fuzz               fuzz the parsers; FUZZ_RUNS=20000 FUZZ_SEED=1'
	@echo 'make coverage           measure what the tests reach, and write an HTML report'
	@echo 'make mutants            measure what the tests catch; MUTANT_SEED=1 MUTANT_COUNT=1000'
	@echo 'make lint               check format, warnings and static analysis'
	@echo 'make bench              measure speed and memory'
	@echo 'make synth              report the area of each block of the RTL'
	@echo 'make install            install under PREFIX (/usr/local), below DESTDIR if given'
	@echo 'make uninstall          remove what that installed'
	@echo 'make dist               pack the source into $(BUILD)/topasim-$(VERSION).tar.gz'
	@echo 'make clean              remove $(BUILD)'
	@echo 'DEPS=no never installs a package. V=1 shows the commands.'

deps:
	@for goal in $(or $(filter test formal coverage mutants fuzz lint systemc waves pictures synth,$(MAKECMDGOALS)),build); do \
		.ci/deps $$goal || exit; \
	done

$(BUILD)/obj/%.o: %.c | deps
	@echo '  CC       $<'
	@mkdir -p $(@D)
	$(Q)$(CC) $(C_FLAGS) -MMD -MP -c $< -o $@

include rtl/build.mk driver/build.mk sim/build.mk waves/build.mk tb/build.mk tb/lint.mk

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
