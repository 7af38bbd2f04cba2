#!/bin/bash
# Weak scaling: the same bodies a rank, on more and more ranks.
#     sbatch --nodes=N jobscripts/weak_scaling.sbatch [section.key=value ...]
#     DEVICE=gpu sbatch --nodes=N --gpus-per-node=G jobscripts/weak_scaling.sbatch
#     jobscripts/weak_scaling.sbatch    (on this machine, without SLURM)

# Site settings. Add your --partition and --account. The environment overrides the variables.
#SBATCH --job-name=orbis-weak
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=02:00:00
# module load gcc openmpi hdf5 fftw gsl
: "${ORBIS_HOME:=}" # the source tree; needed only if this file has been copied out of it
: "${MPIRUN:=mpirun}"
: "${DEVICE:=cpu}"
: "${RANKS_PER_NODE:=}" # by default one for each core, or for each GPU
: "${THREADS:=}" # by default a rank's share of the node

# The study.
: "${BODIES:=262144}" # for each rank
: "${RANK_COUNTS:=}" # such as "8 16 32"; by default 1, 2, 4 and so on, up to the whole job
: "${STEPS:=5}" "${REPEATS:=3}"
: "${RESULTS:=weak_scaling_${DEVICE}_${SLURM_JOB_ID:-$(date +%Y%m%d_%H%M%S)}}"

# sbatch runs a copy of this file, and remembers where the original is.
script=$0
[[ $0 == */slurm_script ]] && read -r script _ < <(squeue -h -j "$SLURM_JOB_ID" -o %o)
: "${ORBIS_HOME:=$(dirname "$script")/..}" "${ORBIS:=$ORBIS_HOME/build/orbis}"
# shellcheck source=jobscripts/common.sh
source "$ORBIS_HOME/jobscripts/common.sh" || exit

study weak "$@"
