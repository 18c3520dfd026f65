SYSTEMC_TEST := $(BUILD)/tb/systemc/test_module

$(SYSTEMC_TEST): $(call objects,tb/systemc/test_module.cpp tb/systemc/recording.c) $(SYSTEMC_LIBRARY) \
		$(call made_with)
	$(SYSTEMC_LINK) -lcmocka

$(BUILD)/tb/system/test_systemc: | $(SYSTEMC_PLATFORM)
TEST_NEEDS += $(SYSTEMC_PLATFORM)

.PHONY: test-systemc bench-systemc
test-checks: test-systemc
test-systemc: $(SYSTEMC_TEST)
	@SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1 $<

bench-systemc: all $(SYSTEMC_PLATFORM)
	@tb/systemc/bench.sh $(BUILD)
