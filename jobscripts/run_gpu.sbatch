#!/bin/bash
# A run on GPUs, one rank for each, that requeues itself until it is done.
#     sbatch [--nodes=N] [--gpus-per-node=G] jobscripts/run_gpu.sbatch [FILE.ini] [section.key=value ...]

# Site settings. Add your --partition and --account. The environment overrides the variables.
#SBATCH --job-name=orbis
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --gpus-per-node=1
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
# module load gcc openmpi hdf5 fftw gsl cuda
: "${ORBIS_HOME:=}" # the source tree; needed only if this file has been copied out of it
: "${MPIRUN:=mpirun}"
: "${RANKS_PER_NODE:=${SLURM_GPUS_ON_NODE:-1}}"

# sbatch runs a copy of this file, and remembers where the original is.
script=$0
[[ $0 == */slurm_script ]] && read -r script _ < <(squeue -h -j "$SLURM_JOB_ID" -o %o)
: "${ORBIS_HOME:=$(dirname "$script")/..}" "${ORBIS:=$ORBIS_HOME/build/orbis}"
# shellcheck source=jobscripts/common.sh
source "$ORBIS_HOME/jobscripts/common.sh" || exit

run_until_done gpu "$@"
