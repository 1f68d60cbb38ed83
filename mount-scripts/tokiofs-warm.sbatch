#!/bin/bash
# Indexes a site's Darshan logs on a Slurm cluster, each task taking a part of the days:
#
#     sbatch --array=0-31 tokiofs-warm.sbatch 32 /etc/tokiofs.conf 2019..2024 /logs/index
#
# To run failed tasks again, name those alone and keep the rest: --array=7,19 ... 32 ...
# $TOKIOFS names the program, if it is not in the nodes' PATH. See docs/warm.md.
#
#SBATCH --job-name=tokiofs-warm
#SBATCH --output=tokiofs-warm-%A_%a.log
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --requeue
set -euo pipefail

if (($# != 4)) || [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    echo "usage: sbatch --array=0-(PARTS-1) tokiofs-warm.sbatch PARTS CONFIG WHEN OUTPUT" >&2
    exit 2
fi

# The cache holds SQLite databases, so it must be on the node's own disk and not a shared one.
TOKIOFS_CACHE_DIR=$(mktemp -d "${SLURM_TMPDIR:-/tmp}/tokiofs-warm.XXXXXX")
export TOKIOFS_CACHE_DIR
trap 'rm -rf "$TOKIOFS_CACHE_DIR"' EXIT

"${TOKIOFS:-tokiofs}" warm --shard "$SLURM_ARRAY_TASK_ID/$1" --config "$2" --when "$3" --output "$4"
