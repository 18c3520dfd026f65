# Programs for the tests to trace. The user's CFLAGS are left out, so that a sanitizer or
# another optimization level cannot change what they do.
PROGRAMS := $(BUILD)/tb/programs
BARE_PROGRAMS := $(addprefix $(PROGRAMS)/,branches crash linger ptwrite ticks)
HOSTED_PROGRAMS := $(addprefix $(PROGRAMS)/,dlopen forks signals threads)
PROGRAM_LIBRARIES := $(PROGRAMS)/first.so $(PROGRAMS)/second.so
PROGRAM_CC = $(Q)mkdir -p $(@D) && $(CC) -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) -O1 -g

$(BARE_PROGRAMS): $(PROGRAMS)/%: tb/programs/%.c tb/programs/bare.h
	$(PROGRAM_CC) -ffreestanding -fno-stack-protector -fno-pie -mno-red-zone -nostdlib \
		-static -no-pie $< -o $@

$(HOSTED_PROGRAMS): $(PROGRAMS)/%: tb/programs/%.c tb/programs/hosted.h
	$(PROGRAM_CC) $< -pthread -o $@

$(PROGRAM_LIBRARIES): $(PROGRAMS)/%.so: tb/programs/library.c
	$(PROGRAM_CC) -shared -fPIC $(if $(filter second,$*),-DSECOND) $< -o $@

.PHONY: test-programs
test-programs: $(BARE_PROGRAMS) $(HOSTED_PROGRAMS) $(PROGRAM_LIBRARIES)

$(BARE_PROGRAMS) $(HOSTED_PROGRAMS) $(PROGRAM_LIBRARIES): | deps

TEST_NEEDS += test-programs
