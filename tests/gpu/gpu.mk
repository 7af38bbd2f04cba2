# docs/gpu.md describes these targets.
.PHONY: test-gpu test-emulated test-cuda gpu-check gpu-programs pack lint-gpu needs-nvcc

# The GPU solver's own sources, compiled for the CPU.
EMULATED = $(BUILD)/emulated
EMULATOR_FLAGS = -std=c++17 -fopenmp -fno-math-errno -fno-strict-aliasing -Wall -Wextra -Wshadow \
    -Wno-unknown-pragmas -Itests/gpu/emulator $(GPU_INCLUDES)
EMULATOR_SANITIZER = -fsanitize=address,alignment,shift -fno-sanitize-recover=all -fno-sanitize-address-use-after-scope
EMULATED_COMPILE = $(CXX) -x c++ $(EMULATOR_FLAGS) -O1 -g1 $(filter -Werror,$(CFLAGS)) $(EMULATOR_SANITIZER) \
    -MMD -MP -c $< -o $@
EMULATOR_OBJECTS = $(EMULATED)/emulator/fibres.o $(EMULATED)/emulator/runtime.o
EMULATED_OBJECTS = $(call gpu_objects,$(EMULATED)) $(EMULATOR_OBJECTS)

$(EMULATED)/%.o: src/gpu/%.cu $(BUILD)/generated/spline.h
	@mkdir -p $(@D)
	$(EMULATED_COMPILE)

define emulated_order_rule
$(EMULATED)/$(1)%.o: src/gpu/order/$(1).cu $(BUILD)/generated/spline.h $(BUILD)/generated/order%/operators.h
	@mkdir -p $$(@D)
	$$(EMULATED_COMPILE) -I$(BUILD)/generated/order$$*
endef
$(foreach range,whole short,$(eval $(call emulated_order_rule,$(range))))

$(EMULATED)/emulator/fibres.o: EMULATOR_SANITIZER = -O2 -fcf-protection=none
$(EMULATED)/emulator/%.o: tests/gpu/emulator/%.cpp
	@mkdir -p $(@D)
	$(EMULATED_COMPILE)

# The same objects as the real programs have, but for the device's.
$(EMULATED)/liborbis.a: $(LIBRARY_OBJECTS) $(QUAD_OBJECTS) $(KERNEL_OBJECTS) $(EMULATED_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(EMULATED)/%: GPU_LIBS = -lstdc++ $(EMULATOR_SANITIZER)
$(EMULATED)/orbis: $(CLI_OBJECTS) $(EMULATED)/liborbis.a
	$(LINK)

GPU_SUITES = test_gpu test_gpu_mesh
GPU_SUITE_OBJECTS = $(call objects,tests/gpu/%.c tests/unit/suite.c tests/unit/systems.c)
$(GPU_SUITES:%=$(EMULATED)/%): $(EMULATED)/%: $(GPU_SUITE_OBJECTS) $(EMULATED)/liborbis.a
	$(LINK) $(CHECK_LIBS)

$(GPU_SUITES:%=$(BUILD)/%): $(BUILD)/%: $(GPU_SUITE_OBJECTS) $(BUILD)/liborbis.a
	$(LINK) $(CHECK_LIBS)

# `make gpu-check` builds its two programs without MPI, HDF5 or Check.
BARE = $(BUILD)/gpu-check
BARE_SOURCES = $(addprefix src/core/,bodies.c error.c memory.c) tests/gpu/bare/one_rank.c tests/gpu/bare/no_mesh.c \
    src/analysis/members.c \
    $(filter-out %/schedule.c,$(wildcard src/tree/*.c src/gravity/*.c src/integrators/*.c))
BARE_REALS = $(filter src/gravity/% src/integrators/%,$(REAL_SOURCES))
BARE_OBJECTS = $(KERNEL_OBJECTS) $(call objects,$(BARE_SOURCES) $(BARE_REALS) $(BARE_REALS:%=quad/%))
BARE_TESTS = $(BARE)/tests/gpu/test_gpu.o $(BARE)/tests/gpu/bare/check.o $(call objects,tests/unit/systems.c)
BARE_LINK = $(MPICC) -fopenmp $(CFLAGS) $(LDFLAGS) $^ -o $@ $(GPU_LIBS) -lm

$(BARE)/%.o: %.c | $(BUILD)/generated/spline.h
	@mkdir -p $(@D)
	$(COMPILE) -Itests/gpu/bare

$(BARE)/gpu-test: $(BARE_TESTS) $(BARE_OBJECTS) $(GPU_OBJECTS)
	$(BARE_LINK)

$(BARE)/gpu-measure: $(BARE)/tests/gpu/measure.o $(BARE_OBJECTS) $(GPU_OBJECTS)
	$(BARE_LINK)

$(EMULATED)/gpu-measure: $(BARE)/tests/gpu/measure.o $(BARE_OBJECTS) $(EMULATED_OBJECTS)
	$(BARE_LINK)

$(EMULATED)/meeting: $(EMULATED)/emulator/meeting.o $(EMULATOR_OBJECTS)
	$(BARE_LINK)

needs-nvcc:
	@test -n '$(NVCC)' || { echo 'This needs nvcc; load the CUDA toolkit, or set NVCC to its path.' >&2; exit 1; }

gpu-programs: $(BARE)/gpu-test $(BARE)/gpu-measure

gpu-check: needs-nvcc
	@+$(REMAKE) -s gpu-programs MPICC='$(CC)' PKG_CONFIG=true
	$(BARE)/gpu-test
	$(BARE)/gpu-measure $(GPU_POWERS)

test-gpu: needs-nvcc
	@+$(REMAKE) -s $(addprefix $(BUILD)/,orbis $(GPU_SUITES))
	ORBIS=$(BUILD)/orbis $(TEST_PYTHON) -m pytest -q tests/gpu/test_on_device.py $(PYTEST_FLAGS)

# Open MPI leaks at start-up. The suites count the device's memory themselves.
test-emulated:
	@+$(REMAKE) -s $(addprefix $(EMULATED)/,orbis $(GPU_SUITES) gpu-measure meeting)
	ORBIS=$(EMULATED)/orbis GPU_TESTS=quick ASAN_OPTIONS=detect_leaks=0 $(TEST_PYTHON) -m pytest -q \
	    tests/gpu/test_on_device.py tests/gpu/test_emulated.py $(PYTEST_FLAGS)

test-cuda: needs-nvcc
	@+$(REMAKE) -s $(BUILD)/orbis gpu-programs
	ORBIS=$(BUILD)/orbis $(TEST_PYTHON) -m pytest -q tests/gpu/test_cuda_build.py $(PYTEST_FLAGS)

pack:
	@+$(REMAKE) -s $(BUILD)/orbis $(if $(NVCC),gpu-programs)
	scripts/pack $(BUILD)/orbis-packed.tar.gz $(BUILD)/orbis $(if $(NVCC),$(BARE)/gpu-test $(BARE)/gpu-measure)

# clang-tidy reads the CUDA sources as the emulator does.
lint: lint-gpu
lint-gpu: $(patsubst %,tidy-gpu/%,$(GPU_SOURCES) $(wildcard src/gpu/order/*.cu tests/gpu/emulator/*.cpp))
tidy-gpu/%: $(GENERATED)
	@clang-tidy --quiet $* -- -x c++ $(EMULATOR_FLAGS) -I$(BUILD)/generated/order5 \
	    -Wno-bitwise-instead-of-logical -Wno-unknown-attributes 2>/dev/null
