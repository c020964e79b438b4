#!/bin/bash
# Checks a job's GPUs before it starts. If this script fails, Slurm drains the node and requeues a
# batch job (https://slurm.schedmd.com/prolog_epilog.html). In slurm.conf:
#   Prolog=/etc/slurm/slurm-prolog.sh
#   PrologFlags=Alloc
#   BatchStartTimeout=180
#   SchedulerParameters=nohold_on_prolog_fail
# Without the last line, the requeued job is held until someone releases it.

# slurmd passes on no PATH, and none of a login shell's variables.
export PATH=/opt/gemmbench/bin:/usr/local/bin:/usr/bin:/bin
export CUDA_HOME=/usr/local/cuda
gpus=8
lock=/run/gemmbench.lock

# A job with no GPU, or with slices of one, is not checked.
allocated=${CUDA_VISIBLE_DEVICES:-$SLURM_JOB_GPUS}
[[ $allocated && $allocated != *MIG-* ]] || exit 0

# A prolog runs outside the job's cgroup, so these numbers are the node's own. They are passed with
# --device, so that the drain reason names the GPU as nvidia-smi does.
unset CUDA_VISIBLE_DEVICES
export CUDA_DEVICE_ORDER=PCI_BUS_ID

# The job waits for a periodic check to end. The prologs of several jobs may run at once.
umask 077
exec 9>"$lock"
flock --shared 9

# A GPU that is shared with a running job is left alone. A process that is stuck in the driver
# cannot be killed, so this script waits for lines and not for processes.
read -r -t 10 pid < <(exec nvidia-smi --id="$allocated" --query-compute-apps=pid \
    --format=csv,noheader 2>&1 9>&-)
[[ $pid != [0-9]* ]] || exit 0

# Other jobs share the PCIe switches and the host's memory, so speed is judged only for a job that
# has all the GPUs. Answers and health are always judged.
options=(--quiet --device "$allocated" --expect-gpus "$gpus" --fill 0 --deadline 45s)
IFS=, read -ra ids <<<"$allocated"
((${#ids[@]} >= gpus)) || options+=(--ignore "model,siblings")

read -r -t 55 verdict < <(exec gemmbench check "${options[@]}" 2>/dev/null 9>&-)
[[ $verdict != pass* && $verdict != warn* ]] || exit 0

# Slurm's own reason would be "Prolog error". An administrator's reason stands.
[[ $(sinfo --noheader --nodes="$SLURMD_NODENAME" --format=%T) == *drain* ]] ||
    scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN \
        Reason="gemmbench ${verdict:-gave no verdict}"
exit 1
