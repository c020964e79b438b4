"""Runs real MPI jobs on made-up hosts, which are network namespaces with shaped links.

Each job has its own mount, process and network namespaces, with no route out of them. The kernel
removes them when the job's first process ends, so nothing is left behind even after a kill.
"""
import contextlib
import dataclasses
import functools
import json
import os
import shlex
import subprocess
import unittest
from pathlib import Path

import harness
from sharding import ranks

SUBNET = "10.99.0"
PATH = "PATH=$PATH:/usr/sbin:/sbin"
ISOLATE = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--net", "--mount", "--uts",
           "--pid", "--fork", "--kill-child", "--mount-proc"]
# The options with which nsenter joins a host's network from outside the job.
ENTER = ["--net", *(["--user", "--preserve-credentials"] if os.geteuid() else [])]
# The namespaces are named in /run, which is the job's own.
PREAMBLE = ["set -e", PATH, "mount -t tmpfs none /run", "hostname head",
            "ip link set lo up", "ip link add name core type bridge",
            f"ip address add {SUBNET}.254/24 dev core", "ip link set core up"]
# mpirun calls this in place of ssh. A host sees only the network cards that the test gives it.
AGENT = """#!/bin/sh
host=$1
shift
exec nsenter --net="/run/netns/$host" unshare --uts --mount sh -c "hostname $host
mount --bind '{folder}/$host/class' /sys/class
. '{folder}/$host/environment'
$*"
"""
# Open MPI 4.1 may refuse a connection from a peer that another thread is still looking up, so the
# cut-off makes it look up all peers at the start.
MPI = {"OMPI_MCA_mpi_add_procs_cutoff": "1024",
       "OMPI_MCA_plm": "rsh", "OMPI_MCA_plm_rsh_no_tree_spawn": "1", "OMPI_MCA_routed": "direct",
       "OMPI_MCA_if_base_do_not_resolve": "1", "OMPI_MCA_btl": "self,vader,tcp",
       "OMPI_MCA_btl_tcp_if_include": f"{SUBNET}.0/24",
       "OMPI_MCA_oob_tcp_if_include": f"{SUBNET}.0/24",
       "OMPI_MCA_hwloc_base_binding_policy": "none"}


@dataclasses.dataclass
class Host:
    name: str
    mbits: float = 0  # of its link, each way; 0 is no limit
    switch: str = "core"
    ranks: int = 1
    detour: tuple = None  # (number of another host, Mbit/s) of a link that only these two use
    gpus: list = None  # of its own scenario
    sysfs: dict = dataclasses.field(default_factory=dict)  # files below /sys/class


def hosts(count, **alike):
    return [Host(f"n{number}", **alike) for number in range(1, count + 1)]


def shape(device, mbits, inside=""):
    """The bucket holds only 2.5 ms of traffic, so that a short message cannot beat the rate."""
    bucket = f"rate {mbits}mbit burst {int(mbits * 320)} latency 100ms"
    return [f"tc {inside} qdisc add dev {device} root tbf {bucket}"] if mbits else []


def detour(one, number, other, other_number, mbits):
    lines = [f"ip -n {one} link add name detour type veth peer name detour netns {other}"]
    for name, own, peer in (one, number, other_number), (other, other_number, number):
        lines += [f"ip -n {name} link set detour up", *shape("detour", mbits, f"-n {name}"),
                  f"ip -n {name} route add {SUBNET}.{peer} dev detour src {SUBNET}.{own}"]
    return lines


def wiring(members, uplinks):
    """The commands that make the hosts. `uplinks` gives each switch's Mbit/s to the core."""
    lines = list(PREAMBLE)
    for switch, mbits in uplinks.items():
        lines += [f"ip link add name {switch} up type bridge",
                  f"ip link add name up-{switch} type veth peer name down-{switch}",
                  f"ip link set up-{switch} master {switch} up",
                  f"ip link set down-{switch} master core up",
                  *shape(f"up-{switch}", mbits), *shape(f"down-{switch}", mbits)]
    for number, host in enumerate(members, 1):
        inside = f"-n {host.name}"
        lines += [f"ip netns add {host.name}",
                  f"ip link add name port{number} type veth peer name eth0 netns {host.name}",
                  f"ip link set port{number} master {host.switch} up",
                  f"ip {inside} address add {SUBNET}.{number}/24 dev eth0",
                  f"ip {inside} link set eth0 up", f"ip {inside} link set lo up",
                  *shape(f"port{number}", host.mbits), *shape("eth0", host.mbits, inside)]
    for number, host in enumerate(members, 1):
        if host.detour:
            lines += detour(host.name, number, members[host.detour[0] - 1].name, *host.detour)
    return lines


@functools.lru_cache(maxsize=None)
def obstacle():
    """Why no cluster can be made here, or None."""
    script = "\n".join([*wiring(hosts(1, mbits=100), {}), "mount -t tmpfs none /sys/class"])
    try:
        done = subprocess.run([*ISOLATE, "sh", "-c", script], capture_output=True, encoding="utf-8",
                              timeout=60)
    except FileNotFoundError as error:
        return str(error)
    return (done.stderr.strip() or "a command failed") if done.returncode else None


def descendants(pid):
    found = []
    # A process may end while the list is being read.
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


@ranks.needs_mpi
class Case(ranks.Case):
    def setUp(self):
        if obstacle():
            raise unittest.SkipTest(f"network namespaces cannot be made here: {obstacle()}")
        super().setUp()

    def furnish(self, host, every):
        folder = self.folder / "hosts" / host.name
        (folder / "class").mkdir(parents=True, exist_ok=True)
        for name, text in host.sysfs.items():
            (folder / "class" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "class" / name).write_text(text)
        scenario = shlex.quote(json.dumps({"gpus": host.gpus, "every": every}))
        (folder / "environment").write_text(f"export GEMMBENCH_SIM={scenario}" if host.gpus else "")

    def start_job(self, members, *args, uplinks=None, every=None, env=None):
        """Starts gemmbench on the hosts. `every` holds the keys of all their simulated GPUs."""
        for host in members:
            self.furnish(host, every or {})
        agent = self.folder / "agent"
        agent.write_text(AGENT.format(folder=self.folder / "hosts"))
        agent.chmod(0o700)
        words = ["orterun", "--host", ",".join(f"{host.name}:{host.ranks}" for host in members),
                 "-n", str(sum(host.ranks for host in members)), *harness.command(*args)]
        # The shell stays as the namespace's first process, which reaps the daemons.
        script = "\n".join([*wiring(members, uplinks or {}), shlex.join(words), "exit"])
        variables = self.local({**MPI, "OMPI_MCA_plm_rsh_agent": str(agent), **(env or {})})
        job = subprocess.Popen([*ISOLATE, "sh", "-c", script], cwd=self.folder, encoding="utf-8",
                               env=harness.environment({} if members[0].gpus else None, variables),
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE)
        self.addCleanup(job.__exit__, None, None, None)
        self.addCleanup(job.kill)
        return job

    def run_job(self, members, *args, code=0, **more):
        """Runs to the end, and returns standard output and standard error."""
        return self.finish(self.start_job(members, *args, **more), code)

    def process_of(self, job, rank):
        for pid in descendants(job.pid):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if ranks.rank_of(pid) == rank:
                    return pid
        self.fail(f"rank {rank} is not running")
