# `make install`, `make uninstall` and `make dist`.
PREFIX ?= /usr/local

# Both are the user's text, so they reach the shell as variables.
export PREFIX DESTDIR

.PHONY: install uninstall dist lint-completion
install: all library
	$(Q)sim/tools/install/install.sh install $(BUILD) $(VERSION) '$(LIBS)'
	$(Q)$(call static_library,"$$DESTDIR$$PREFIX/lib/libtopasim.a","$$PREFIX/lib")
	@echo "Installed topasim $(VERSION) in $$DESTDIR$$PREFIX"

uninstall:
	$(Q)sim/tools/install/install.sh uninstall $(BUILD)

dist:
	@mkdir -p $(BUILD)
	$(Q)sim/tools/install/dist.sh topasim-$(VERSION) $(BUILD)

lint-completion: | deps
	shellcheck --shell=bash sim/tools/install/completion.bash

lint: lint-completion
