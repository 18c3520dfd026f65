# `make lint` checks everything; `make lint-c FILES='a.c b.h'` checks just those.
FILES ?= $(call sources,driver sim tb,*.[ch])
LINT_C := $(addprefix $(BUILD)/lint/,$(filter %.c,$(FILES)))
LINT_FLAGS = $(C_FLAGS) $(TEST_DEFINES) -Werror

$(LINT_C): $(BUILD)/lint/%: % .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(LINT_FLAGS) -MMD -MP -MT $@ -MF $@.d -c $< -o /dev/null
	@clang-tidy --quiet $< -- $(LINT_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

.PHONY: lint lint-c
lint-c: $(LINT_C)
	clang-format --dry-run -Werror $(FILES)

lint: lint-c

-include $(wildcard $(LINT_C:=.d))
