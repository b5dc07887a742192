#!/bin/sh
# A Slurm job array, whose tasks each take a shard whenever a node has room for them.
#
#   sbatch --array=0-15 [--gpus=1] slurm-array.sh 16 STEPS INPUT... OUTPUT [OPTIONS]
#
# The number of shards is an argument, and not the array's length, so that --array=3,7 can run
# those two shards again.
#
#SBATCH --job-name=cuimg
#SBATCH --cpus-per-task=8
#SBATCH --requeue
set -eu

shards=$1
shift
exec cuimg --shard "$SLURM_ARRAY_TASK_ID/$shards" --resume "$@"
