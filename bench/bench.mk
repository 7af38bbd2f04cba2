# `make bench` prints the tables of docs/performance.md. ONLY="forces runs" chooses parts, and
# BENCH_FLAGS=--help lists them and the other flags.
.PHONY: bench

$(BUILD)/bench/substep: $(BUILD)/bench/substep.o $(BUILD)/liborbis.a
	$(LINK)

bench: $(AFTER_DEPS)
	@+$(REMAKE) -s $(BUILD)/orbis $(BUILD)/bench/substep
	@ORBIS=$(abspath $(BUILD)/orbis) $(TEST_PYTHON) bench/bench.py --inputs $(BUILD)/bench $(BENCH_FLAGS) $(ONLY)

# `make reproduce` gives the plots of docs/experiments.md, and `make reproduce SIZE=small` tries them in seconds.
.PHONY: reproduce
SIZE = full
reproduce: $(AFTER_DEPS)
	@+$(REMAKE) -s $(BUILD)/orbis
	ORBIS=$(abspath $(BUILD)/orbis) $(PYTHON) bench/reproduce.py --size $(SIZE) -o $(BUILD)/experiments$(if $(ONLY), --only $(ONLY))
