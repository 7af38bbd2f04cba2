# The GPU solver is built when nvcc is found; `make NVCC=` leaves it out.
ifeq ($(origin NVCC),undefined)
NVCC := $(shell command -v nvcc)
endif

GPU_SOURCES = $(wildcard src/gpu/*.cu)
GPU_ORDERS = 1 4 5 6 7
GPU_INCLUDES = -Isrc -Isrc/core/double -Isrc/gpu/isa -I$(BUILD)/generated
gpu_objects = $(GPU_SOURCES:src/gpu/%.cu=$(1)/%.o) $(GPU_ORDERS:%=$(1)/whole%.o) $(GPU_ORDERS:%=$(1)/short%.o)

ifeq ($(NVCC),)
GPU_OBJECTS = $(call objects,src/gpu/absent/gpu.c)
else
GPU_OBJECTS = $(call gpu_objects,$(BUILD)/cuda)

# Code for 80 also runs on 86 and 89. Later devices compile the PTX when they first meet it.
CUDA_OLDEST := $(firstword $(filter 70 75,$(subst compute_,,$(shell $(NVCC) --list-gpu-arch))) 80)
CUDA_ARCHITECTURES ?= $(sort $(CUDA_OLDEST) 80 90)
CUDA_PTX = compute_$(firstword $(CUDA_ARCHITECTURES))

# The runtime is linked statically and looks for the driver itself, so the program starts without one.
CUDA_LIBRARY_FLAGS := $(filter -L%,$(subst ",,$(shell $(NVCC) --dryrun -x cu /dev/null 2>&1 | grep -m1 ' LIBRARIES=')))
GPU_LIBS = $(CUDA_LIBRARY_FLAGS) -lcudart_static -lstdc++ -ldl -lrt -lpthread
endif

# Diagnostic 1675 is about pragmas of gcc's in the shared headers.
NVCC_FLAGS ?= -O3
NVCC_COMPILE = $(NVCC) -std=c++17 $(NVCC_FLAGS) -ftz=true -prec-div=false -prec-sqrt=false $(GPU_INCLUDES) \
    -arch=$(CUDA_PTX) $(CUDA_ARCHITECTURES:%=-code=sm_%) -code=$(CUDA_PTX) --resource-usage \
    -Werror cross-execution-space-call -Wno-deprecated-gpu-targets -diag-suppress 1675 \
    -Xcompiler -fPIC,-fopenmp,-fno-strict-aliasing,-Wall,-Wextra -MMD -MP -c $< -o $@

# What ptxas says of each kernel's registers is kept beside the object, and anything else is shown.
NVCC_RUN = $(NVCC_COMPILE) $(1) 2>$(@:.o=.log); status=$$?; \
    grep -v -e '^ptxas info' -e 'bytes stack frame' $(@:.o=.log) >&2; exit $$status

$(BUILD)/cuda/%.o: src/gpu/%.cu $(BUILD)/generated/spline.h
	@mkdir -p $(@D) && echo $(NVCC) -c $< -o $@
	@$(call NVCC_RUN)

define cuda_order_rule
$(BUILD)/cuda/$(1)%.o: src/gpu/order/$(1).cu $(BUILD)/generated/spline.h $(BUILD)/generated/order%/operators.h
	@mkdir -p $$(@D) && echo $$(NVCC) -c $$< -o $$@
	@$$(call NVCC_RUN,-I$(BUILD)/generated/order$$*)
endef
$(foreach range,whole short,$(eval $(call cuda_order_rule,$(range))))

# The library is made again when nvcc comes or goes.
GPU_CHOICE = $(BUILD)/$(if $(NVCC),with,without)-gpu
$(GPU_OBJECTS): $(GPU_CHOICE)
$(GPU_CHOICE):
	@mkdir -p $(@D) && rm -f $(BUILD)/with-gpu $(BUILD)/without-gpu && touch $@
