# `make test` runs the Check suites of tests/unit, and then tests/commands, which runs the program as users do.
.PHONY: test test-unit test-commands test-sanitized unit-programs

# The first Python that has the modules; `make deps` gives them to the system's.
has_modules = $(shell $(1) -c 'import pytest, numpy, h5py' 2>/dev/null && echo $(1))
TEST_PYTHON ?= $(or $(call has_modules,$(PYTHON)),/usr/bin/python3)

UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT = $(call objects,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(BUILD)/liborbis.a
	$(LINK) $(CHECK_LIBS)

$(BUILD)/tests/unit/test_radial.o: SOURCE_FLAGS += -Isrc/tree/isa/portable

unit-programs: $(UNIT_TESTS)

test: test-unit test-commands
test-commands: | $(if $(filter test,$(MAKECMDGOALS)),test-unit)

test-unit: $(AFTER_DEPS)
	@+$(REMAKE) -s unit-programs
	@$(MPI_ANYWHERE) MPIRUN='$(MPIRUN)' tests/unit/run $(UNIT_TESTS)

test-commands: $(AFTER_DEPS)
	@+$(REMAKE) -s $(BUILD)/orbis
	ORBIS=$(BUILD)/orbis $(TEST_PYTHON) -m pytest -q tests/commands $(PYTEST_FLAGS)

# Open MPI leaks at start-up, so leaks are not looked for.
SANITIZED_TESTS ?= test_forces or test_run or test_damaged_files
test-sanitized:
	ASAN_OPTIONS=detect_leaks=0 RANKS=3 $(MAKE) --no-print-directory test NVCC= BUILD=$(BUILD)/sanitized \
	    CFLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all' \
	    PYTEST_FLAGS='-k "$(SANITIZED_TESTS)" $(PYTEST_FLAGS)'
