#!/bin/sh
# One Slurm job whose tasks share a batch. Submit it again to carry on after any interruption.
#
#   sbatch [--ntasks=N] [--gpus-per-task=1] slurm-srun.sh STEPS INPUT... OUTPUT [OPTIONS]
#
#SBATCH --job-name=cuimg
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=8
#SBATCH --requeue

# One damaged picture ends its task with status 3, which must not end the others.
# shellcheck disable=SC2016 # each task expands its own rank
exec srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 --wait=0 \
    sh -c 'exec cuimg --shard "$SLURM_PROCID/$SLURM_NTASKS" --resume "$@"' sh "$@"
