# Driver plug-ins for the tests, built as a user would: with nothing but the public header.
DRIVER_PLUGINS := $(patsubst %.c,$(BUILD)/%.so,$(wildcard tb/plugins/*.c))

$(DRIVER_PLUGINS): $(BUILD)/%.so: %.c sim/include/topasim_plugin.h \
		$(call made_with,C_COMPILER WARNINGS) | deps
	@mkdir -p $(@D)
	$(Q)$(CC) -std=c11 $(WARNINGS) -O1 -g -shared -fPIC -Wl,-z,defs -Isim/include $< -o $@

$(BUILD)/lint/tb/plugins/%: override CPPFLAGS += -Isim/include

TEST_NEEDS += $(DRIVER_PLUGINS)
