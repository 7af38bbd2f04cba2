# vector/ is compiled once for each instruction set, and vector/order/ once more for each order of expansion.
ORDERS = 1 4 5 6 7
ifneq ($(filter x86_64-%,$(shell $(MPICC) -dumpmachine 2>/dev/null)),)
ISAS = portable avx2 avx512
KERNEL_OBJECTS = $(call objects,src/tree/isa/choose_x86_64.c)
else
ISAS = portable
KERNEL_OBJECTS = $(call objects,src/tree/isa/choose_portable.c)
endif

ISA_FLAGS_avx2 = -mavx2 -mfma -mbmi -mbmi2 -mpopcnt
ISA_FLAGS_avx512 = $(ISA_FLAGS_avx2) -mavx512f -mavx512dq -mavx512bw -mavx512vl
# Merging scalar moves into vectors only makes loads wait for the stores that they span.
isa_flags = -Isrc/tree/isa/$(1) $(ISA_FLAGS_$(1)) -ffp-contract=fast -fno-trapping-math -fno-tree-slp-vectorize

%/analysis/vector/survey.o %/integrators/vector/levels.o: OWN_FLAGS = -ffp-contract=off

GENERATOR = src/tree/generate_operators.py
GENERATED = $(BUILD)/generated/spline.h $(ORDERS:%=$(BUILD)/generated/order%/operators.h)

# A release tarball carries these, so that it builds without Python until the generator is edited.
PREGENERATED := generated/$(firstword $(shell cksum <$(GENERATOR)))
generate = $(if $(wildcard $(PREGENERATED)),cat $(@:$(BUILD)/generated/%=$(PREGENERATED)/%),$(PYTHON) $< $(1)) >$@

$(BUILD)/generated/spline.h: $(GENERATOR)
	@mkdir -p $(@D)
	$(call generate,spline)

$(ORDERS:%=$(BUILD)/generated/order%/operators.h): $(BUILD)/generated/order%/operators.h: $(GENERATOR)
	@mkdir -p $(@D)
	$(call generate,$*)

define isa_rules
KERNEL_OBJECTS += $(patsubst %.c,$(BUILD)/$(1)/%.o,$(wildcard src/*/vector/*.c src/tree/isa/$(1)/*.c))
KERNEL_OBJECTS += $(ORDERS:%=$(BUILD)/$(1)/expansions_%.o)

$(BUILD)/$(1)/%.o: %.c $(BUILD)/generated/spline.h
	@mkdir -p $$(@D)
	$$(COMPILE) $(call isa_flags,$(1)) $$(OWN_FLAGS)

$(ORDERS:%=$(BUILD)/$(1)/expansions_%.o): $(BUILD)/$(1)/expansions_%.o: src/tree/vector/order/expansions.c \
    $(BUILD)/generated/spline.h $(BUILD)/generated/order%/operators.h
	@mkdir -p $$(@D)
	$$(COMPILE) $(call isa_flags,$(1)) -I$(BUILD)/generated/order$$*
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rules,$(isa))))
