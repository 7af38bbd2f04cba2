# `make bench` gives the figures of docs/performance.md, in about ten minutes.
.PHONY: bench

$(BUILD)/bench/substep: $(BUILD)/bench/substep.o $(BUILD)/liborbis.a
	$(LINK)

bench: export ORBIS = $(abspath $(BUILD)/orbis)
bench: $(BUILD)/orbis $(BUILD)/bench/substep
	$(PYTHON) bench/forces.py --inputs $(BUILD)/bench
	OMP_NUM_THREADS=1 $(BUILD)/bench/substep $(BUILD)/bench/cusp.hdf5 0.002
	$(PYTHON) bench/mesh.py --inputs $(BUILD)/bench
	$(PYTHON) bench/runs.py

# `make reproduce` gives the plots of docs/experiments.md, and `make reproduce SIZE=small` tries them in seconds.
.PHONY: reproduce
SIZE = full
reproduce: $(AFTER_DEPS)
	@+$(REMAKE) -s $(BUILD)/orbis
	ORBIS=$(abspath $(BUILD)/orbis) $(PYTHON) bench/reproduce.py --size $(SIZE) -o $(BUILD)/experiments$(if $(ONLY), --only $(ONLY))
