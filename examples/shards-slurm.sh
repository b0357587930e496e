#!/bin/sh
# Runs `radsat bench` in shards as a Slurm array, waits, and merges them. The nodes must share this folder.
#
#     shards-slurm.sh SHARDS OUT DIR --target CHIP [BENCH FLAGS...]
#
# sbatch takes a partition and a time limit from SBATCH_PARTITION and SBATCH_TIMELIMIT.
set -eu
shards=$1 out=$2

if [ -n "${SLURM_ARRAY_TASK_ID-}" ]; then
    shift 2
    exec radsat bench --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out/shard-$SLURM_ARRAY_TASK_ID-of-$shards" "$@"
fi

mkdir -p "$out"
sbatch --wait --array "1-$shards" --output "$out/slurm-%a.log" "$0" "$@"
radsat merge "$out"/shard-*-of-"$shards" --out "$out"
