#!/bin/bash
# Scans the links between the nodes of the job. Give it one task for each GPU, and any arguments for
# `gemmbench scan`:
#   sbatch --nodes=64 --gpus-per-node=8 --ntasks-per-node=8 slurm-scan.sbatch --min-gbs 40
#SBATCH --job-name=gemmbench-scan
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --time=20
#SBATCH --output=scan-%j.log
set -u

# A folder of this job's own, so that no older file answers for a scan that never started.
out=scan-$SLURM_JOB_ID
mkdir -p "$out" || exit 4

# If a task dies, the others must live long enough to name it. If one is frozen, --wait ends it a
# minute after the others have left.
srun --mpi=pmix --cpu-bind=none --no-kill --kill-on-bad-exit=0 --wait=60 \
    gemmbench scan --deadline 15m --save "$out/scan.json" "$@"
launched=$?
[[ -e $out/scan.json ]] || exit $((launched == 2 ? 2 : 4))

# The exit code is taken from the file, because srun's may be that of a task that it killed.
gemmbench report "$out/scan.json" --save "$out/scan.html" --output hosts >"$out/exclude.txt"
