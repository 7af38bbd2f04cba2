# `make test-aarch64` runs the solver's tests on the portable kernels, cross-compiled, and `make test-aarch64-quick`
# a part of them. They need the packages gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
.PHONY: test-aarch64 test-aarch64-quick
AARCH64 = $(BUILD)/aarch64

$(BUILD)/solver-all: $(BARE)/tests/unit/test_gravity.o
$(BUILD)/solver-quick: $(BARE)/tests/install/quick_solver.o
$(BUILD)/solver-all $(BUILD)/solver-quick: $(filter-out %/test_gpu.o,$(BARE_TESTS)) $(BARE_OBJECTS) $(GPU_OBJECTS)
	$(BARE_LINK)

test-aarch64: EXTENT = all
test-aarch64-quick: EXTENT = quick
test-aarch64 test-aarch64-quick:
	@+$(REMAKE) -s $(AARCH64)/solver-$(EXTENT) BUILD=$(AARCH64) MPICC=aarch64-linux-gnu-gcc NVCC= PKG_CONFIG=true
	OMP_NUM_THREADS=1 qemu-aarch64 -L /usr/aarch64-linux-gnu $(AARCH64)/solver-$(EXTENT)
