#!/bin/sh
# Runs `radsat bench` in shards under GNU parallel, and merges them.
#
#     shards-parallel.sh SHARDS OUT DIR --target CHIP [BENCH FLAGS...]
#
# For machines that share this folder, set PARALLEL='--sshlogin a,b --workdir .'.
set -eu
shards=$1 out=$2
shift 2

seq "$shards" | parallel --quote radsat bench --shard "{}/$shards" --out "$out/shard-{}-of-$shards" --jobs 1 "$@"
radsat merge "$out"/shard-*-of-"$shards" --out "$out"
