# `make lint` needs clang-format, clang-tidy, shellcheck, ruff and mypy.
.PHONY: lint lint-style lint-tidy
tracked = $(if $(wildcard .git),$(shell git ls-files -co --exclude-standard $(1)))
SHELL_SCRIPTS = $(shell git grep -lE '^$(HASH)!/(usr/)?bin/(env )?(ba)?sh' -- ':!*.md' ':!*.py')
HASH := \#

lint: lint-style lint-tidy

lint-style: $(BUILD)/orbis
	clang-format --dry-run -Werror $(call tracked,'*.c' '*.h' '*.cu' '*.cuh')
	shellcheck -x $(SHELL_SCRIPTS) $(call tracked,'*.bash')
	ruff check -q . && ruff format -q --check .
	mypy $(call tracked,'src/*.py' 'bench/*.py')
	$(BUILD)/orbis help markdown | diff docs/parameters.md -

# The vector sources are the same for every instruction set and order, so one of each is read.
TIDY_ISA = $(or $(filter $(notdir $(patsubst %/,%,$(dir $*))),$(ISAS)),$(lastword $(ISAS)))
TIDY_SOURCES = $(filter-out $(TIDY_ELSEWHERE),$(call tracked,'*.c'))
lint-tidy: $(TIDY_SOURCES:%=tidy/%)

tidy/%: $(GENERATED)
	@clang-tidy --quiet $* -- $(SOURCE_FLAGS) $(shell $(MPICC) --showme:compile) -Wno-unused-value $(TIDY_FLAGS) \
	    -Isrc/tree/isa/$(TIDY_ISA) $(ISA_FLAGS_$(TIDY_ISA)) -I$(BUILD)/generated/order5 2>/dev/null
