#!/usr/bin/env bash
# sbatch examples/slurm.sh INPUT.h5 [miniapp's options]
#
# One rank for each GPU, on two nodes of four. Add your site's partition, account and modules.
#SBATCH --job-name=miniapp
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=8
#SBATCH --exclusive
#SBATCH --time=00:20:00
set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PROC_BIND=spread OMP_PLACES=cores
run() { srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --kill-on-bad-exit ./miniapp "$@"; }

run "$@" --json "shared-$SLURM_JOB_ID.json" --output "shared-$SLURM_JOB_ID.h5"
run "$@" --copies --json "copies-$SLURM_JOB_ID.json"
