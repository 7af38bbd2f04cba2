# `make simulated` builds Orbis for SimGrid's SMPI (libsimgrid-dev), which bench/simulated_scaling.py runs.
.PHONY: simulated
SMPI_INCLUDE ?= /usr/include/smpi
SIMULATED_CALLS = omp_get_wtime posix_memalign free memory_peak folder_lock_check transfer_poll migrate \
    comm_counts_before

# Not smpicc, whose macros would put the lock's own thread on the simulated clock.
simulated:
	@+$(MAKE) --no-print-directory BUILD=$(BUILD)/simulated NVCC= $(BUILD)/simulated/orbis.so \
	    MPICC='$(CC) -I$(SMPI_INCLUDE) -DSMPI_NO_OVERRIDE_MALLOC -fPIC -fno-semantic-interposition'

$(BUILD)/orbis.so: LDFLAGS += -shared -Wl,-Bsymbolic $(SIMULATED_CALLS:%=-Wl,--wrap=%) -Wl,--no-as-needed -lsimgrid
$(BUILD)/orbis.so: $(CLI_OBJECTS) $(call objects,$(wildcard bench/simulated*.c)) $(BUILD)/liborbis.a
	$(LINK)
