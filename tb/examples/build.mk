# The library's tests link it as a user would. They build the examples themselves.
$(filter $(BUILD)/tb/system/library/%,$(TESTS)): $(BUILD)/libtopasim.a | library

$(BUILD)/lint/tb/examples/%: override CPPFLAGS += -Isim/include
