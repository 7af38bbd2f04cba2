# `make test-install` builds from the tarball and from a clone of HEAD, and needs clang, git and groff.
.PHONY: test-install
test-install: $(BUILD)/orbis.1 $(BUILD)/orbis.bash dist
	$(MPI_ANYWHERE) OMPI_MCA_mpi_yield_when_idle=1 ORBIS=$(BUILD)/orbis TARBALL=$(BUILD)/$(RELEASE).tar.gz \
	    $(TEST_PYTHON) -m pytest -q tests/install $(PYTEST_FLAGS)
