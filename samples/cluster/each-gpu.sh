#!/bin/sh
# Shares a batch, and this machine's cores, among one process for each GPU.
#
#   [DEVICES='cuda:0 cuda:2'] each-gpu.sh STEPS INPUT... OUTPUT [OPTIONS]
#
# Run it again to carry on after any interruption. Its status is the highest of the processes'.
set -eu

if [ -z "${DEVICES:-}" ]; then
    gpus=$(cuimg devices)
    DEVICES=$(echo "$gpus" | awk '!/not usable/ { print $1 }')
fi
shards=$(echo "$DEVICES" | wc -w)
# nproc obeys these two, which are often 1 for the sake of other programs.
cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
threads=$(((cores + shards - 1) / shards))

processes=
shard=0
# A shell's background processes ignore Ctrl-C, so it is passed on.
trap 'kill $processes; wait; exit 130' INT TERM HUP
for device in $DEVICES; do
    cuimg --device "$device" --threads "$threads" --shard "$shard/$shards" --resume "$@" &
    processes="$processes $!"
    shard=$((shard + 1))
done

worst=0
for process in $processes; do
    wait "$process" || worst=$(($? > worst ? $? : worst))
done
exit "$worst"
