#!/bin/bash
# Drains an idle node that does not pass the quick check, with the verdict as the reason.
# In slurm.conf:
#   HealthCheckProgram=/etc/slurm/slurm-health.sh
#   HealthCheckInterval=3600
#   HealthCheckNodeState=IDLE

# slurmd passes on no PATH, and none of a login shell's variables.
export PATH=/opt/gemmbench/bin:/usr/local/bin:/usr/bin:/bin
export CUDA_HOME=/usr/local/cuda
gpus=8
lock=/run/gemmbench.lock

has_jobs() { scontrol listpids >/dev/null 2>&1; }

# slurmd also runs this when it restarts, whatever the node is doing.
has_jobs && exit 0

# slurm-prolog.sh and node-exporter-check.sh take this lock too, so that two checks never slow each
# other. Only root may open it, and a child that hangs does not inherit it.
umask 077
exec 9>"$lock" && { flock --nonblock 9 || exit 0; }

# Slurm kills this script after 60 s, and then drains nothing. A process that is stuck in the driver
# cannot be killed, so this waits for its line and not for its end.
read -r -t 55 verdict < <(exec gemmbench check --quiet --expect-gpus "$gpus" --deadline 45s \
    2>/dev/null 9>&-)
case $verdict in
pass* | warn*) exit 0 ;;
wrong*) ;;
*) has_jobs && exit 0 ;; # a job that began meanwhile explains a slow or a busy GPU
esac

# An administrator's reason stands.
[[ $(sinfo --noheader --nodes="$SLURMD_NODENAME" --format=%T) == *drain* ]] && exit 0
scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN \
    Reason="gemmbench ${verdict:-gave no verdict}"
