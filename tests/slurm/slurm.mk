# `make test-slurm` needs the packages slurmctld, slurmd and slurm-client. It starts daemons of its own.
.PHONY: test-slurm
test-slurm: $(BUILD)/orbis
	$(MPI_ANYWHERE) OMPI_MCA_mpi_yield_when_idle=1 ORBIS=$< $(TEST_PYTHON) -m pytest -q tests/slurm $(PYTEST_FLAGS)
