# `make systemc`. Debian's library links only with code that is compiled as C++17 exactly.
SYSTEMC_CXXFLAGS = -std=c++17 -I. -Isim/include $(CXX_WARNINGS) $(CPPFLAGS) $(CFLAGS)
SYSTEMC_LIBRARY := $(BUILD)/libtopasim-systemc.a
SYSTEMC_PLATFORM := $(BUILD)/systemc/platform
SYSTEMC_SOURCES := $(wildcard sim/bindings/systemc/*.cpp tb/systemc/*.cpp tb/examples/*.cpp)
SYSTEMC_LINK = $(Q)mkdir -p $(@D) && $(CXX) $(CFLAGS) $(LDFLAGS) $(inputs) -lsystemc $(LIBS) -o $@

$(call objects,$(SYSTEMC_SOURCES)): $(BUILD)/obj/%.o: %.cpp \
		$(call made_with,CXX_COMPILER SYSTEMC_CXXFLAGS) | deps
	@echo '  CXX      $<'
	@mkdir -p $(@D)
	$(Q)$(CXX) $(SYSTEMC_CXXFLAGS) -MMD -MP -c $< -o $@

$(SYSTEMC_LIBRARY): $(LIBRARY_OBJECTS) $(BUILD)/obj/sim/bindings/library/folder.o $(SIM_LIBRARY)
	$(Q)cp $(SIM_LIBRARY) $@ && $(AR) q $@ $(filter %.o,$^) && $(AR) s $@

$(SYSTEMC_PLATFORM): $(call objects,sim/bindings/systemc/platform.cpp sim/bindings/systemc/kernel.c) $(SYSTEMC_LIBRARY)
	@echo '  LINK     $@'
	$(SYSTEMC_LINK)

.PHONY: systemc lint-systemc
systemc: $(SYSTEMC_PLATFORM)
	@SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1 $<

LINT_SYSTEMC := $(addprefix $(BUILD)/lint/,$(SYSTEMC_SOURCES))

$(LINT_SYSTEMC): $(BUILD)/lint/%: % .clang-tidy $(call made_with,CXX_COMPILER SYSTEMC_CXXFLAGS) | deps
	$(call check_source,$(CXX),$(SYSTEMC_CXXFLAGS) -Werror)

lint-systemc: $(LINT_SYSTEMC) | deps
	@$(CLANG_FORMAT) --dry-run -Werror $(SYSTEMC_SOURCES) $(call sources,sim,*.hpp)

lint: lint-systemc

-include $(wildcard $(LINT_SYSTEMC:=.d))
