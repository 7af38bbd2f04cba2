# `make` builds build/orbis. On a cluster, load the modules first; each of these can be overridden,
# as in `make MPICC=cc HDF5_CFLAGS=-I$HDF5_ROOT/include HDF5_LIBS="-L$HDF5_ROOT/lib -lhdf5"`.
MPICC ?= mpicc
PKG_CONFIG ?= pkg-config
PYTHON ?= python3
CFLAGS ?= -O3 -g
BUILD ?= build

# Deferred, so that `make deps demo` asks about packages only once they are installed.
package = $(shell $(PKG_CONFIG) --silence-errors $(1) $(2))
hdf5_package = $(firstword $(foreach p,hdf5-mpi hdf5-openmpi hdf5,$(if $(call package,--libs,$(p)),$(p))) hdf5)
HDF5_CFLAGS ?= $(call package,--cflags,$(hdf5_package))
HDF5_LIBS ?= $(or $(call package,--libs,$(hdf5_package)),-lhdf5)
INIH_CFLAGS ?= $(call package,--cflags,inih)
INIH_LIBS ?= $(or $(call package,--libs,inih),-linih)
GSL_CFLAGS ?= $(call package,--cflags,gsl)
GSL_LIBS ?= $(or $(call package,--libs,gsl),-lgsl -lgslcblas)
PNG_CFLAGS ?= $(call package,--cflags,libpng)
PNG_LIBS ?= $(or $(call package,--libs,libpng),-lpng)
FFTW_CFLAGS ?= $(call package,--cflags,fftw3f)
FFTW_LIBS ?= -lfftw3f_mpi $(or $(call package,--libs,fftw3f),-lfftw3f)
CHECK_LIBS ?= $(call package,--libs,check)

# Without the last, clang reports each `omp simd` loop that it leaves scalar.
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-unused-value -Wno-pass-failed
REAL = double
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -fopenmp -fno-math-errno -Isrc -Isrc/core/$(REAL) -I$(BUILD)/generated \
    $(HDF5_CFLAGS) $(INIH_CFLAGS) $(GSL_CFLAGS) $(PNG_CFLAGS) $(FFTW_CFLAGS) $(CPPFLAGS)
COMPILE = $(MPICC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@
LINK = $(MPICC) -fopenmp $(CFLAGS) $(LDFLAGS) $^ -o $@ $(HDF5_LIBS) $(INIH_LIBS) $(GSL_LIBS) $(PNG_LIBS) \
    $(FFTW_LIBS) $(GPU_LIBS) -lm

.DEFAULT_GOAL := $(BUILD)/orbis
.DELETE_ON_ERROR:

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CLI_OBJECTS = $(call objects,$(wildcard src/cli/*.c))
LIBRARY_OBJECTS = $(call objects,$(filter-out src/cli/% src/gpu/%,$(wildcard src/*/*.c)) $(REAL_SOURCES))
REAL_SOURCES = $(wildcard src/*/real/*.c)
QUAD_OBJECTS = $(call objects,$(REAL_SOURCES:%=quad/%))

$(BUILD)/orbis: $(CLI_OBJECTS) $(BUILD)/liborbis.a
	$(LINK)

include $(wildcard src/*/*.mk)

$(BUILD)/liborbis.a: $(LIBRARY_OBJECTS) $(QUAD_OBJECTS) $(KERNEL_OBJECTS) $(GPU_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/generated/spline.h
	@mkdir -p $(@D)
	$(COMPILE)

$(QUAD_OBJECTS): REAL = quad
$(QUAD_OBJECTS): $(BUILD)/quad/%.o: %.c | $(BUILD)/generated/spline.h
	@mkdir -p $(@D)
	$(COMPILE)

# These make again, so that they see what `deps` has just installed.
.PHONY: deps demo
REMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
AFTER_DEPS = $(filter deps,$(MAKECMDGOALS))
MPIRUN ?= mpirun
MPI_ANYWHERE = OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
DEMO = $(BUILD)/demo

deps:
	@scripts/install-packages $(shell sed 's/\#.*//' scripts/packages.txt)

demo: $(AFTER_DEPS)
	@+$(REMAKE) -s $(BUILD)/orbis
	rm -rf $(DEMO)
	$(MPI_ANYWHERE) $(MPIRUN) -np 2 $(BUILD)/orbis run ics/demo.ini output.dir=$(DEMO)
	$(BUILD)/orbis render $(DEMO)/snapshot_0015.hdf5 -o $(DEMO)/collision.png
	$(BUILD)/orbis report $(DEMO)

include $(sort $(wildcard tests/*.mk tests/*/*.mk)) $(wildcard bench/*.mk scripts/*.mk)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
