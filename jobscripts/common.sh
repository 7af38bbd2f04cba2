# shellcheck shell=bash disable=SC2153
# What the job scripts share. They set the variables in capitals first.

# launch RANKS WORD...: becomes `orbis WORD...` on that many ranks, filling one node after another.
# mpirun's own default would bind each of two ranks to one core, and starve their threads.
launch() {
    local ranks=$1
    shift
    # shellcheck disable=SC2086 # MPIRUN may carry options
    exec $MPIRUN -np "$ranks" --map-by "ppr:$RANKS_PER_NODE:node" --bind-to "${BIND_TO:-socket}:overload-allowed" \
        "$ORBIS" "$@"
}

# checkpoint_stamp FOLDER: a checkpoint is a new file each time, so this shows whether a slot got anywhere.
checkpoint_stamp() {
    stat -c '%i %y' "$1/checkpoint.hdf5" 2>/dev/null || echo none
}

# give_up_if_stuck FOLDER SLOTS_FILE: that file has the stamp with which each slot so far began.
give_up_if_stuck() {
    if (($(tail -n 2 "$2" | grep -cFx "$(checkpoint_stamp "$1")") == 2)); then
        echo "Giving up: two slots in a row have written no checkpoint into $1" >&2
        exit 1
    fi
}

# run_until_done DEVICE WORD...: one slot of `orbis run WORD...`, or of the demo. Requeues the job if more is left.
run_until_done() {
    local needs folder slots child status=0 nodes=$SLURM_JOB_NUM_NODES device=$1
    local ranks=${SLURM_NTASKS:-$((nodes * RANKS_PER_NODE))}
    RANKS_PER_NODE=$(((ranks + nodes - 1) / nodes))
    shift
    (($#)) || set -- "$ORBIS_HOME/ics/demo.ini"
    set -- "gravity.device=$device" "$@"
    trap 'kill -USR1 "${child:-}" 2>/dev/null' USR1
    needs=$(launch "$ranks" run "$@" --dry-run) || exit
    echo "$needs"
    folder=$(sed -n 's/^folder *//p' <<<"$needs")
    slots=$folder/.slots-$SLURM_JOB_ID
    mkdir -p "$folder" && touch "$slots" || exit
    give_up_if_stuck "$folder" "$slots" # SLURM itself requeues a job whose node has failed
    checkpoint_stamp "$folder" >>"$slots"

    launch "$ranks" run "$@" &
    child=$!
    # A signal ends `wait`, but not the run.
    while kill -0 "$child" 2>/dev/null; do wait "$child"; done
    wait "$child" || status=$?
    if ((status == 0 || status == 2)); then
        rm -f "$slots"
        exit "$status"
    fi
    give_up_if_stuck "$folder" "$slots"
    echo "Requeuing after status $status" >&2
    scontrol requeue "$SLURM_JOB_ID"
}

# study strong|weak WORD...: runs study.ini on each number of ranks, and reports. BODIES is the total for
# strong scaling, and that of one rank for weak.
study() {
    local kind=$1 nodes=${SLURM_JOB_NUM_NODES:-1} cores=${SLURM_CPUS_ON_NODE:-$(env -u OMP_NUM_THREADS nproc)}
    local ranks repeat bodies counts
    shift
    if [[ $DEVICE == gpu ]]; then
        : "${RANKS_PER_NODE:=${SLURM_GPUS_ON_NODE:-1}}"
    fi
    : "${RANKS_PER_NODE:=$((cores / ${THREADS:-1}))}"
    # Every point gets the threads of a full node's ranks, so that only the number of ranks changes.
    export OMP_NUM_THREADS=${THREADS:-$((cores > RANKS_PER_NODE ? cores / RANKS_PER_NODE : 1))}
    read -ra counts <<<"$RANK_COUNTS"
    if ((${#counts[@]} == 0)); then
        for ((ranks = 1; ranks < nodes * RANKS_PER_NODE; ranks *= 2)); do counts+=("$ranks"); done
        counts+=("$((nodes * RANKS_PER_NODE))")
    fi
    # Repeats are the outer loop, so that a slow spell of the machine does not fall on one point.
    for ((repeat = 1; repeat <= REPEATS; repeat++)); do
        for ranks in "${counts[@]}"; do
            bodies=$BODIES
            [[ $kind == weak ]] && bodies=$((BODIES * ranks))
            (launch "$ranks" run "$ORBIS_HOME/jobscripts/study.ini" "gravity.device=$DEVICE" \
                "galaxy.a.bodies=$((bodies / 2))" "galaxy.b.bodies=$((bodies - bodies / 2))" \
                "time.max_steps=$((STEPS + 1))" \
                "output.dir=$RESULTS/${bodies}_bodies_${ranks}x${OMP_NUM_THREADS}_$repeat" "$@") || exit
        done
    done
    (launch 1 scaling "$RESULTS" -o "$RESULTS/scaling.csv")
}
