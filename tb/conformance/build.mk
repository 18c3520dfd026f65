# The program that tb/interop/boot/test_boot_conformance.c runs under both `exec` and `boot`. Its
# symbols are bound at the start, so that the dynamic linker's work is in no count.
CONFORMANCE := $(BUILD)/tb/programs/conformance
CONFORMANCE_SOURCES := $(wildcard tb/conformance/*.c)

$(CONFORMANCE): $(CONFORMANCE_SOURCES) tb/conformance/conformance.h tb/programs/hosted.h \
		tb/programs/perf_user.h $(call made_with,C_COMPILER WARNINGS CONFORMANCE_SOURCES) | deps
	$(PROGRAM_CC) -Wl,-z,now $(CONFORMANCE_SOURCES) -pthread -o $@

test-programs: $(CONFORMANCE)
