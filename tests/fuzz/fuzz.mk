# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS, and `make fuzz-bodies` runs one. They need clang.
# The corpus grows in $(FUZZ), which is also where an input that breaks a target is left.
FUZZ_SECONDS ?= 10
FUZZ = $(BUILD)/fuzz
FUZZ_CC = OMPI_CC=clang MPICH_CC=clang $(MPICC) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_RUNS = $(patsubst tests/fuzz/fuzz_%.c,fuzz-%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

# Open MPI leaks at start-up, so leaks of ours show only as they pass libFuzzer's limit on memory.
$(FUZZ_RUNS): fuzz-%: $(FUZZ)/fuzz_% $(FUZZ)/corpus_%
	ASAN_OPTIONS=detect_leaks=0 $< $(FUZZ)/corpus_$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	    -malloc_limit_mb=64 -artifact_prefix=$(FUZZ)/ -verbosity=0 -print_funcs=0 -print_final_stats=1

$(FUZZ)/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SOURCE_FLAGS) -Wno-unused-value -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ)/libreaders.a: $(patsubst %.c,$(FUZZ)/%.o,$(wildcard src/core/*.c src/io/*.c src/mpi/*.c))
	rm -f $@ && $(AR) rcs $@ $^

$(FUZZ)/fuzz_%: $(FUZZ)/tests/fuzz/fuzz_%.o $(FUZZ)/libreaders.a
	$(FUZZ_CC) -fopenmp -fsanitize=fuzzer $^ -o $@ $(HDF5_LIBS) $(INIH_LIBS) -lm

$(FUZZ)/corpus_bodies: tests/fuzz/write_seeds.py
	PYTHONPATH=tests/commands $(PYTHON) $< $@

$(FUZZ)/corpus_parameters: $(wildcard ics/*.ini)
	mkdir -p $@ && cp $^ $@

$(FUZZ)/corpus_numbers:
	mkdir -p $@ && printf -- -1.25e+10 >$@/seed
