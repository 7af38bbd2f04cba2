# docs/installing.md describes these targets.
.PHONY: install uninstall dist
PREFIX ?= /usr/local
quoted = '$(subst ','\'',$(1))'
INSTALL_PLACE = $(call quoted,$(DESTDIR)) $(call quoted,$(PREFIX))

$(BUILD)/orbis.1: $(BUILD)/orbis
	$< help man >$@

$(BUILD)/orbis.bash: src/cli/completion.bash $(BUILD)/orbis
	{ cat $< && $(BUILD)/orbis help completion; } >$@

# sudo resets the PATH, and would install a program rebuilt without its GPU solver.
ifeq ($(filter install,$(MAKECMDGOALS)) $(origin NVCC) [$(NVCC)] $(wildcard $(BUILD)/with-gpu),install file [] $(BUILD)/with-gpu)
$(error $(BUILD)/orbis has the GPU solver, but nvcc is not on the PATH now; add NVCC=/path/to/nvcc, or NVCC= to do without)
endif

install: $(AFTER_DEPS)
	@+$(REMAKE) -s $(BUILD)/orbis.1 $(BUILD)/orbis.bash
	@scripts/install add $(INSTALL_PLACE) $(BUILD)

uninstall:
	@scripts/install remove $(INSTALL_PLACE)

RELEASE = orbis-$(shell sed -n 's/.*ORBIS_VERSION "\(.*\)"/\1/p' src/core/version.h)
STAGE = $(BUILD)/$(RELEASE)

# The files that git tracks, as they are now, and the generated headers. The same files give the same bytes.
dist: $(GENERATED)
	@test -e .git || { echo 'make dist needs a git checkout, to know which files belong.' >&2; exit 1; }
	rm -rf $(STAGE) && mkdir -p $(STAGE)/$(PREGENERATED)
	git ls-files -z | xargs -0 cp --parents -t $(STAGE)
	cd $(BUILD)/generated && cp --parents -t ../$(RELEASE)/$(PREGENERATED) $(GENERATED:$(BUILD)/generated/%=%)
	tar -c -I 'gzip -9n' -f $(STAGE).tar.gz --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
	    --mtime=@$$(git log -1 --format=%ct) -C $(BUILD) $(RELEASE)
	rm -rf $(STAGE)
