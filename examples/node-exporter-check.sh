#!/bin/bash
# Runs the quick check on an idle node, and publishes it in node_exporter's textfile folder.
# gemmbench-check.timer starts this every hour. See docs/monitoring.md.

export PATH=/opt/gemmbench/bin:/usr/local/bin:/usr/bin:/bin
export CUDA_HOME=/usr/local/cuda
gpus=8
textfiles=/var/lib/prometheus/node-exporter
state=/var/lib/gemmbench
lock=/run/gemmbench.lock

# The last verdict stays as it is. This series tells a busy node from one whose timer is dead.
skip() {
    echo "not checked: $1"
    local name=gemmbench_check_skipped_timestamp_seconds file=$textfiles/gemmbench-skipped.prom
    printf '# HELP %s When a check was last skipped on a busy node.\n# TYPE %s gauge\n%s %s\n' \
        "$name" "$name" "$name" "$(date +%s)" >"$file.tmp" && mv "$file.tmp" "$file"
    exit
}

has_slurm_jobs() { scontrol listpids >/dev/null 2>&1; }

# The Slurm examples take this lock too, so that two checks never slow each other. Only root may
# open it, and a child that hangs does not inherit it.
umask 077
exec 9>"$lock" || exit
umask 022
flock --nonblock 9 || skip "another check is running"

# A process that is stuck in the driver cannot be killed, so this script waits for lines and not for
# processes. If nvidia-smi fails, the check goes ahead, so that a broken driver is reported.
read -r -t 10 pid < <(exec nvidia-smi --query-compute-apps=pid --format=csv,noheader 2>&1 9>&-)
[[ $pid != [0-9]* ]] || skip "process $pid is using a GPU"
! has_slurm_jobs || skip "a Slurm job is running"

# --fill 0 leaves the memory free for a job that starts meanwhile. The file says "incomplete" from
# the start of the check, so a crash or a hang is published as that.
run=$state/last.json
rm -f "$run"
read -r -t 55 verdict < <(exec gemmbench check --quiet --expect-gpus "$gpus" --fill 0 \
    --deadline 45s --save "$run" 9>&-)
echo "${verdict:-gemmbench gave no verdict}"
feed=$(gemmbench report "$run" --output prom)
code=$?
[[ $feed ]] || exit 1

# A job that began meanwhile explains a slow or a busy GPU, but not a wrong answer or a fault of
# the hardware.
if ((code == 1 || code == 4)) && [[ $feed != *'kind="health",severity="fail"'* ]]; then
    [[ $feed != *'cause="other_process"'* ]] || skip "a process began to use a GPU"
    ! has_slurm_jobs || skip "a Slurm job began"
fi

((code == 0)) || cp "$run" "$state/last-fault.json"
file=$textfiles/gemmbench-check.prom
echo "$feed" >"$file.tmp" && mv "$file.tmp" "$file"
