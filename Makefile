BUILD ?= build
CFLAGS ?= -O2 -g

# Warnings fail `make lint`, never a user's build.
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
C_FLAGS = -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBS := -lipt -lZydis -lelf -ljansson -pthread

sources = $(sort $(shell find $(1) -name '$(2)'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) -MMD -MP -c $< -o $@

include driver/build.mk sim/build.mk tb/build.mk tb/lint.mk

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
