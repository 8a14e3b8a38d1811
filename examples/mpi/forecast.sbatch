#!/bin/bash
# sbatch forecast.sbatch CONFIG STEPS
#
# Five minutes before the time limit Slurm sends SIGUSR1 to this script, which passes it on to the ranks. They save and
# stop, and the job goes back in the queue. The config's schedule must include "manual".
#SBATCH --ntasks=4
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

mpirun cairn-mpi-forecast "$@" &
launcher=$!
trap 'kill -USR1 "$launcher"' USR1

# A signal ends `wait` early, so wait again until the launcher itself has gone.
while kill -0 "$launcher" 2>/dev/null; do wait "$launcher"; done
wait "$launcher"
status=$?

if [ "$status" -eq 75 ]; then exec scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
