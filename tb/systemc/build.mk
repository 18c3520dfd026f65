# `make systemc`. Debian's library links only with code that is compiled as C++17 exactly.
SYSTEMC_CXXFLAGS = -std=c++17 -I. -Isim/include $(CXX_WARNINGS) $(CPPFLAGS) $(CFLAGS)
SYSTEMC_PLATFORM := $(BUILD)/systemc/platform
SYSTEMC_SOURCES := $(wildcard tb/systemc/platform/*.cpp tb/systemc/*.cpp tb/examples/*.cpp)
SYSTEMC_LINK = $(Q)mkdir -p $(@D) && $(CXX) $(CFLAGS) $(LDFLAGS) $(inputs) -lsystemc $(LIBS) -o $@

$(call objects,$(SYSTEMC_SOURCES)): $(BUILD)/obj/%.o: %.cpp \
		$(call made_with,CXX_COMPILER SYSTEMC_CXXFLAGS) | deps
	@echo '  CXX      $<'
	@mkdir -p $(@D)
	$(Q)$(CXX) $(SYSTEMC_CXXFLAGS) -MMD -MP -c $< -o $@

$(SYSTEMC_PLATFORM): $(call objects,tb/systemc/platform/platform.cpp tb/systemc/platform/kernel.c) $(SYSTEMC_LIBRARY)
	@echo '  LINK     $@'
	$(SYSTEMC_LINK)

.PHONY: systemc lint-systemc
systemc: $(SYSTEMC_PLATFORM)
	@SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1 $<

LINT_SYSTEMC := $(addprefix $(BUILD)/lint/,$(SYSTEMC_SOURCES))

$(LINT_SYSTEMC): $(BUILD)/lint/%: % .clang-tidy $(call made_with,CXX_COMPILER SYSTEMC_CXXFLAGS) | deps
	$(call check_source,$(CXX),$(SYSTEMC_CXXFLAGS) -Werror)

lint-systemc: $(LINT_SYSTEMC) | deps
	@$(CLANG_FORMAT) --dry-run -Werror $(SYSTEMC_SOURCES) $(call sources,sim tb,*.hpp)

lint: lint-systemc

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

-include $(wildcard $(LINT_SYSTEMC:=.d))
