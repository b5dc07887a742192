#!/bin/sh
# Shares a batch among Open MPI's ranks. Run it again to carry on after any interruption.
#
#   [RANKS='--hostfile hosts -np 8'] mpirun.sh STEPS INPUT... OUTPUT [OPTIONS]
#
# RANKS holds mpirun's options. By default each node gets one rank, with all of its cores.
set -eu

# mpirun ends every rank when one fails, which cuimg does over a single damaged picture. So each
# rank prints its status instead, and the highest becomes this script's.
# shellcheck disable=SC2016,SC2086 # each rank expands its own number, and RANKS is several words
statuses=$(mpirun --bind-to none --stdin none ${RANKS:---map-by ppr:1:node} sh -c '
    cuimg --shard "$OMPI_COMM_WORLD_RANK/$OMPI_COMM_WORLD_SIZE" --resume "$@" >&2
    echo $?' sh "$@")
exit "$(echo "$statuses" | sort -n | tail -n 1)"
