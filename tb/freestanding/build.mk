# driver/ must build as a kernel would build it: no libc, no compiler helpers, no variables.
FREESTANDING := $(BUILD)/freestanding
FREESTANDING_FLAGS = -std=c11 -O2 -I. $(WARNINGS) -ffreestanding -nostdinc -fno-pic \
	-fno-stack-protector -isystem $(shell $(CC) -print-file-name=include)
FREESTANDING_CHECKS := $(FREESTANDING)/driver64.o $(FREESTANDING)/driver32.o

$(FREESTANDING_CHECKS): $(FREESTANDING)/driver%.o: $(call sources,driver,*.[ch]) \
		$(call made_with,C_COMPILER WARNINGS) | deps
	@mkdir -p $(@D)
	@echo "  CC       driver/, freestanding, for $* bits"
	$(Q)$(CC) -m$* $(FREESTANDING_FLAGS) -nostdlib -r $(DRIVER_SOURCES) -o $@
	$(Q)nm $@ >$@.symbols
	@! grep ' U ' $@.symbols | grep -vwE 'memcpy|memset' || \
		{ echo "driver/ needs the symbols above from outside"; exit 1; }
	@! grep -E ' [BbCDd] ' $@.symbols || { echo "driver/ has the variables above"; exit 1; }

test-checks: $(FREESTANDING_CHECKS)
