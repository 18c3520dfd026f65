# `make test-release`: what a newcomer does, in a fresh root of a Debian release.
RELEASE = 13
ACCOUNT = root
GOALS = sim test

.PHONY: test-release
test-release: export RELEASE := $(RELEASE)
test-release: export ACCOUNT := $(ACCOUNT)
test-release: dist
	@.ci/deps test-release
	$(Q)tb/release/check.sh $(BUILD)/topasim-$(VERSION).tar.gz $(BUILD)/roots "$$RELEASE" "$$ACCOUNT" $(GOALS)
