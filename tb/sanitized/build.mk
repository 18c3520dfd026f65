# The driver's unit tests again, under AddressSanitizer and UndefinedBehaviorSanitizer, and a
# count of the basic blocks that a tick runs.
SANITIZED := $(BUILD)/sanitized
SANITIZED_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
DRIVER_TESTS := $(wildcard tb/unit/driver/test_*.c)
DRIVER_MOCK := $(filter-out $(DRIVER_TESTS),$(wildcard tb/unit/driver/*.c))
SANITIZED_TESTS := $(DRIVER_TESTS:%.c=$(SANITIZED)/%)
TICK_COST := $(SANITIZED)/tick_cost

$(SANITIZED)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(SANITIZED_FLAGS) -MMD -MP -c $< -o $@

$(SANITIZED_TESTS): %: %.o $(patsubst %.c,$(SANITIZED)/%.o,$(DRIVER_SOURCES) $(DRIVER_MOCK))
	$(CC) $(SANITIZED_FLAGS) $^ -lcmocka -o $@

$(SANITIZED)/counted_driver.o: $(call sources,driver,*.[ch])
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) -O0 -fsanitize-coverage=trace-pc -nostdlib -r $(DRIVER_SOURCES) -o $@

$(TICK_COST): $(SANITIZED)/counted_driver.o $(call objects,tb/sanitized/tick_cost.c $(DRIVER_MOCK))
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka -o $@

.PHONY: test-sanitized
test-checks: test-sanitized
test-sanitized: $(SANITIZED_TESTS) $(TICK_COST)
	@set -e; for test in $^; do $$test; done

-include $(shell find $(SANITIZED) -name '*.d' 2>/dev/null)
