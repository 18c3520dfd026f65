SEEDS ?= 1..10000
SHARD ?= 1/1

.PHONY: regress
regress: all
	@mkdir -p $(BUILD)/regress
	$(BUILD)/topasim regress --seeds $(SEEDS) --shard $(SHARD) $(addprefix --set ,$(SET)) \
		--out $(BUILD)/regress --junit $(BUILD)/regress/junit.xml
