#!/bin/bash
# A run on CPUs, with MPI and OpenMP, that requeues itself until it is done.
#     sbatch [--nodes=N] jobscripts/run_cpu.sbatch [FILE.ini] [section.key=value ...]

# Site settings. Add your --partition and --account. The environment overrides the variables.
#SBATCH --job-name=orbis
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
# module load gcc openmpi hdf5 fftw gsl
: "${ORBIS_HOME:=}" # the source tree; needed only if this file has been copied out of it
: "${MPIRUN:=mpirun}"
: "${RANKS_PER_NODE:=2}" # one for each socket; their threads take all cores

# sbatch runs a copy of this file, and remembers where the original is.
script=$0
[[ $0 == */slurm_script ]] && read -r script _ < <(squeue -h -j "$SLURM_JOB_ID" -o %o)
: "${ORBIS_HOME:=$(dirname "$script")/..}" "${ORBIS:=$ORBIS_HOME/build/orbis}"
# shellcheck source=jobscripts/common.sh
source "$ORBIS_HOME/jobscripts/common.sh" || exit

run_until_done cpu "$@"
