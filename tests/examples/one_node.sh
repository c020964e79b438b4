#!/usr/bin/env bash
# Runs examples/ as they are against a real Slurm and a real sshd, on a node with 8 simulated GPUs.
# Not among the quick tests: it needs root, a build with the CUDA Toolkit and MPI (GEMMBENCH_BUILD),
# and Debian's slurmctld, slurmd, slurm-client, munge and, for the test of ssh, openssh-server.
# The node is a set of namespaces, so nothing reaches a network and no daemon outlives the script.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -- "${GEMMBENCH_BUILD:-$root/build}")
examples=$root/examples
node=/run/node
export PATH=/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin

die() {
    echo "one_node: $*" >&2
    exit 1
}

# holds FILE PATTERN
holds() {
    grep -qE -- "$2" "$1" || die "no '$2' in $1: $(cat "$1")"
}

# exits CODE COMMAND...: the output goes to the file `said`.
exits() {
    local code=0
    "${@:2}" >said 2>&1 || code=$?
    ((code == $1)) || die "exit $code and not $1 from ${*:2}: $(cat said ./*.log 2>&1)"
}

eventually() {
    local end=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < end)) || die "waited in vain for $*: $(tail "$node"/*.log)"
        sleep 0.2
    done
}

# The last of the eight GPUs gets this scenario.
set_gpus() {
    echo "{\"gpus\": [{}, {}, {}, {}, {}, {}, {}, $1]}" >"$node/gpus.json"
}

make_node() {
    hostname node1
    ip link set lo up
    ip address add 192.0.2.1/32 dev lo # name look-ups want an address that is not 127.0.0.1
    mount -t tmpfs -o mode=755 none /run
    mount -t tmpfs none /usr/local/bin
    mount -t tmpfs none /etc/slurm
    mkdir -p "$node"/{work,state,spool} /run/{munge,sshd}
    echo "127.0.0.1 localhost node1 node2" >"$node/hosts"
    mount --bind "$node/hosts" /etc/hosts
    cat >/usr/local/bin/gemmbench <<END
#!/bin/bash
export LD_LIBRARY_PATH=${build@Q}/tests/sim GEMMBENCH_SIM=\$(<$node/gpus.json)
[[ \$1 != check ]] || set -- "\$@" --size 64 --dtype bf16 --iterations 3
echo "\$1" >>$node/calls
exec ${build@Q}/gemmbench "\$@"
END
    chmod +x /usr/local/bin/gemmbench
    set_gpus '{}'
    cd "$node/work"
}

state_is() {
    [[ $(sinfo --noheader --format=%T) == "$1" ]]
}

start_slurm() {
    local gpu
    for gpu in {0..7}; do mknod "$node/gpu$gpu" c 1 3; done
    echo "Name=gpu File=$node/gpu[0-7]" >/etc/slurm/gres.conf
    install "$examples"/slurm-{health,prolog}.sh /etc/slurm/
    cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=node1
StateSaveLocation=$node/state
SlurmdSpoolDir=$node/spool
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
HealthCheckProgram=/etc/slurm/slurm-health.sh
HealthCheckInterval=3600
HealthCheckNodeState=IDLE
NodeName=node1 CPUs=2 RealMemory=1000 Gres=gpu:8
PartitionName=all Nodes=node1 Default=YES
END
    (umask 077 && head -c 128 /dev/urandom >"$node/munge.key")
    munged --force --key-file="$node/munge.key" --log-file="$node/munge.log" \
        --seed-file="$node/munge.seed"
    slurmctld -D >"$node/slurmctld.log" 2>&1 &
    slurmd -D >"$node/slurmd.log" 2>&1 &
    slurmd=$!
    eventually state_is idle
}

start_sshd() {
    command -v sshd >/dev/null || die "sshd is not installed"
    mount -t tmpfs none /etc/ssh
    ssh-keygen -q -t ed25519 -N '' -f "$node/key"
    cat >/etc/ssh/sshd_config <<END
ListenAddress 127.0.0.1
HostKey $node/key
AuthorizedKeysFile $node/key.pub
END
    cat >"$node/ssh_config" <<END
IdentityFile $node/key
IdentityAgent none
UserKnownHostsFile $node/known_hosts
Host node2
Port 23
END
    echo "node1 $(<"$node/key.pub")" >"$node/known_hosts"
    printf '#!/bin/sh\nexec /usr/bin/ssh -F %s "$@"\n' "$node/ssh_config" >/usr/local/bin/ssh
    chmod +x /usr/local/bin/ssh
    /usr/sbin/sshd -E "$node/sshd.log"
}

test_accept() {
    local submit=(sbatch --wait --nodes=1 --gpus-per-node=8 "$examples/slurm-accept.sbatch")
    exits 0 "${submit[@]}" --expect-gpus 8
    holds accept-1.log '^0: (pass|warn): '
    holds accept-1/runs/node1.json '"cuda:7"'
    holds accept-1/fleet.html node1
    ! grep -q node1 accept-1/exclude.txt || die "a healthy node is excluded"
    set_gpus '{"corrupt": "nan"}'
    exits 3 "${submit[@]}"
    holds accept-2/exclude.txt '^node1$'
}

test_shard() {
    exits 0 srun --mpi=pmix --ntasks=2 "$build/gemmbench" shard -b cpu --size 256 --dtype f32 \
        --iterations 3 --save shard.json
    holds shard.json '"shards": 2'
    holds shard.json '"verified": true'
}

test_scan() {
    local submit=(sbatch --wait --nodes=1 --ntasks-per-node=2 --gpus-per-node=8
        "$examples/slurm-scan.sbatch")
    exits 0 "${submit[@]}" --bytes 64KiB
    holds scan-*/scan.html 'no partner on another host'
    rm -r scan-*
    echo '{"gpus": [{}, {"nccl_fault": "corrupt"}]}' >"$node/gpus.json"
    exits 3 "${submit[@]}" --bytes 64KiB
    holds scan-*/exclude.txt '^node1$'
    exits 2 "${submit[@]}" --topology absent.csv
}

# slurmd runs the health check as it starts, and registers when that has ended.
restart_slurmd() {
    kill "$slurmd" && wait "$slurmd"
    truncate --size=0 "$node/calls" "$node/slurmd.log"
    slurmd -D >"$node/slurmd.log" 2>&1 &
    slurmd=$!
    eventually health_check_has_ended
}

health_check_has_ended() {
    grep -q 'CPUs=.*Uptime=' "$node/slurmd.log" && ! pgrep -f slurm-health.sh >/dev/null
}

has_step() {
    scontrol listpids 2>/dev/null | grep -q '^[0-9]'
}

test_health() {
    restart_slurmd
    holds "$node/calls" check
    eventually state_is idle

    set_gpus '{"corrupt": "nan"}'
    sbatch --quiet --output=/dev/null --wrap 'sleep 100'
    eventually has_step
    restart_slurmd
    [[ ! -s $node/calls ]] || die "the check ran beside a job"
    scancel --user=root
    eventually state_is idle

    restart_slurmd
    eventually state_is drained
    exits 0 sinfo --noheader --format=%E
    holds said '^gemmbench wrong: .*cuda:7'

    scontrol update NodeName=node1 State=DRAIN Reason=repairs
    restart_slurmd
    exits 0 sinfo --noheader --format=%E
    holds said '^repairs$'
}

test_prolog() {
    printf '%s\n' Prolog=/etc/slurm/slurm-prolog.sh PrologFlags=Alloc BatchStartTimeout=180 \
        >>/etc/slurm/slurm.conf
    sed -i 's/^SchedulerParameters=/&nohold_on_prolog_fail,/' /etc/slurm/slurm.conf
    # slurmd goes first, because it can miss a signal that arrives while it reconfigures.
    restart_slurmd
    scontrol reconfigure
    eventually state_is idle

    set_gpus '{"corrupt": "nan"}'
    : >"$node/calls"
    exits 0 sbatch --wait --gpus=1 --output=/dev/null --wrap true
    holds "$node/calls" check
    eventually state_is idle

    sbatch --quiet --gpus=8 --output=/dev/null --wrap 'touch started'
    eventually state_is drained
    exits 0 sinfo --noheader --format=%E
    holds said '^gemmbench wrong: .*cuda:7'
    eventually job_is_pending
    [[ ! -e started ]] || die "the job started on a faulty GPU"
    scancel --user=root
    scontrol update NodeName=node1 State=RESUME
}

job_is_pending() {
    [[ $(squeue --noheader --format=%T) == PENDING ]]
}

test_ssh() {
    start_sshd
    echo node1 >hosts.txt
    exits 0 "$examples/ssh-check.sh" hosts.txt first --expect-gpus 8
    holds first/node1.json '"cuda:7"'
    echo 'node2 # nothing listens there' >>hosts.txt
    exits 4 "$examples/ssh-check.sh" hosts.txt second
    holds said node2
}

# Only the container's command: there is no cluster.
test_kubernetes() {
    set_gpus '{"corrupt": "nan"}'
    exits 3 sh -c "$(sed -n "s|/tmp/|./|g; s/^ \{14\}//p" "$examples/kubernetes-job.yaml")"
    holds verdict '^wrong: .*cuda:7'
    mv said log.json
    exits 3 gemmbench compare log.json
}

if (($$ != 1)); then
    ((EUID == 0)) || die "this needs root"
    for needed in slurmctld slurmd sbatch munged; do
        command -v "$needed" >/dev/null || die "$needed is not installed"
    done
    [[ -f $build/tests/sim/libcuda.so.1 ]] || die "no simulated GPU in $build"
    exec unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc "$BASH" "$0" "$@"
fi

make_node
start_slurm
(($#)) || set -- accept shard scan prolog health ssh kubernetes
for name; do
    set_gpus '{}'
    "test_$name"
    echo "$name: passed"
done
