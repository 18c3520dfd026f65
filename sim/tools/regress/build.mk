SEEDS ?= 1..10000
SHARD ?= 1/1
WITH ?=

.PHONY: regress
regress: all
	@mkdir -p $(BUILD)/regress
	$(BUILD)/topasim regress --seeds $(SEEDS) --shard $(SHARD) $(addprefix --set ,$(SET)) \
		$(addprefix --with ,$(WITH)) --out $(BUILD)/regress --junit $(BUILD)/regress/junit.xml
