"""--expect-hosts finds the hosts, and no other word, in the files that people have."""
import json
import subprocess

import harness

FOUR = ["n1", "n2", "n3", "n4"]

LAUNCHERS = {
    "Open MPI": "# rack 1\nn1 slots=8 max_slots=8\nn2\tslots = 8 #the host by the door\nn3\n"
                "admin@n4 max-slots=8\n",
    "MPICH and Intel MPI": "n1:8\nn2:8 binding=user:0,1\nn3:4 ifhn=n3-ib\nn4:ppn=8\n",
    "a count after the name": "n1 8\nn2 8\nn3 4\nn4 4\n",
    "PBS": "n1\nn1\nn2\nn2\nn3\nn3\nn4\nn4\n",
    "Ansible": "; the GPU nodes\n[gpus]\nn[1:3] ansible_host=10.0.0.1 note='two words'\nn4\n\n"
               "[gpus:vars]\nansible_user=root\n[cluster:children]\ngpus\n",
    "/etc/hosts": "127.0.0.1\tlocalhost\n::1 localhost ip6-localhost\nff02::1 ip6-allnodes\n"
                  "10.0.0.1 n1 n1.lab first\n10.0.0.2 n2\nfd00::3 n3 # new\n10.0.0.4 n4\n",
    "names and addresses": "n1 10.0.0.1\nn2 10.0.0.2\nn3 10.0.0.3\nn4 10.0.0.4\n",
    "bullets": "```\n- n1\n- n2\n* n[3-4]\n```\n",
}

SINFO = """\
PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST
batch*       up 7-00:00:00      2   idle n[1,3]
batch*       up 7-00:00:00      1  idle# n2
spare      down   infinite      0    n/a
debug        up      30:00      2 drain* n2,n4
"""
SINFO_BY_NODE = """\
NODELIST   NODES PARTITION STATE
n1             1    batch* idle
n2             1    batch* alloc
n2             1     debug alloc
n3             1     debug down*
n4             1     debug mix-
"""
SINFO_LONG_BY_NODE = """\
NODELIST   NODES PARTITION       STATE CPUS    S:C:T MEMORY TMP_DISK WEIGHT AVAIL_FE REASON
n1             1    batch*        idle 64     2:16:2 512000        0      1   (null) none
n2             1    batch*   allocated 64     2:16:2 512000        0      1 h100,ib, none
n3             1    batch*     drained 64     2:16:2 512000        0      1   (null) Kill task fail
n4             1    batch*       down* 64     2:16:2 512000        0      1   (null) Not responding
"""
SINFO_LONG = """\
PARTITION AVAIL  TIMELIMIT   JOB_SIZE ROOT OVERSUBS  GROUPS  NODES    STATE RESERVATION NODELIST
batch*       up   infinite 1-infinite   no       NO     all      3     idle             n[1-3]
batch*       up   infinite 1-infinite   no       NO     all      1 reserved       burn1 n4
spare        up   infinite 1-infinite   no       NO     all      0      n/a
"""
KUBECTL = """\
NAME   STATUS                     ROLES                  AGE   VERSION
n1     Ready                      control-plane,master   40d   v1.31.2
n2     Ready,SchedulingDisabled   <none>                 40d   v1.31.2
n3     NotReady                   <none>                 9h    v1.31.2
n4     Ready                      gpu                    9h    v1.31.2+k3s1
"""
KUBECTL_WIDE = "NAME   STATUS   ROLES    INTERNAL-IP   OS-IMAGE             KERNEL-VERSION\n" + \
    "".join(f"{host}     Ready    <none>   10.0.0.{host[1]}      Ubuntu 24.04.1 LTS   6.8.0-45\n"
            for host in FOUR)
DATE = "Wed Jun 05 05:58:34 2024\n"

SCHEDULERS = {
    "sinfo": SINFO,
    "sinfo -N": SINFO_BY_NODE,
    "sinfo -N -l": DATE + SINFO_LONG_BY_NODE,
    "sinfo -l": DATE + SINFO_LONG,
    "with its prompt": "[me@login1 ~]$ sinfo -N\n" + SINFO_BY_NODE,
    "sinfo -s": "PARTITION AVAIL  TIMELIMIT   NODES(A/I/O/T) NODELIST\n"
                "batch*       up   infinite          1/3/0/4 n[1-4]\n",
    "sinfo -R": "REASON               USER      TIMESTAMP           NODELIST\n"
                "Not responding       slurm     2024-06-05T05:58:34 n[1-2]\n"
                "fan                  root      2024-06-05T05:58:34 n[3-4]\n",
    "sinfo -o %N": "NODELIST\nn[1,2],n[3-4]\n",
    "sinfo -o '%n %E'": "HOSTNAMES REASON\nn1 none\nn2 bad disk in bay 3\nn3 none\nn4 none\n",
    "sinfo -o '%P|%N|%E'": "PARTITION|NODELIST|REASON\nbatch*|n[1,2]|none\ndebug|n[3-4]|a b, c\n",
    "sinfo -h -o '%n|%t'": "n1|idle\nn2|alloc\nn3|idle~\nn4|down*\n",
    "kubectl get nodes": KUBECTL,
    "kubectl get nodes -o wide": KUBECTL_WIDE,
    "kubectl get nodes -o name": "".join(f"node/{host}\n" for host in FOUR),
    **{f"{name}, no header": text.partition("\n")[2] for name, text in [
        ("sinfo", SINFO), ("sinfo -N", SINFO_BY_NODE), ("sinfo -N -l", SINFO_LONG_BY_NODE),
        ("sinfo -l", SINFO_LONG), ("kubectl", KUBECTL), ("kubectl -o wide", KUBECTL_WIDE)]},
}

SHEETS = {
    "a lone header": "hostname\nn1\nn2\nn3\nn4\n",
    "a title": "Delivery of 5 June\n\nServer\nn[1-4]\n",
    "an export": 'Rack,Host Name,Serial,Name\nr1,n1,77,"Smith, J"\nr1,n2,78,\n,,,\nr2,n[3-4],79,\n',
    "semicolons": "sep=;\nInventory;;\nSerial;Node;Rack\n77;n1;a\n78;n2;a\n79;n3;b\n80;n4;b\n",
    "pandas": ",host,gpus\n0,n1,8\n1,n2,8\n2,n3,8\n3,n4,8\n",
    "Markdown": "| host | rack |\n|:-----|-----:|\n| n[1-2] | a |\n| n[3-4] | b |\n",
    "SQL": "+------+---+\n| fqdn | u |\n+------+---+\n| n[1-4] | 7 |\n+------+---+\n",
    "two files joined": "host,rack\nn1,a\nn2,a\nHost,Rack\nn3,b\nn4,b\n",
}


class HostFiles(harness.Case):
    def setUp(self):
        super().setUp()
        self.gemmbench("gemm", "-b", "cpu", "--dtype=f32", "--size=8", "--iterations=1",
                       "--save=run.json")
        record = json.loads((self.folder / "run.json").read_text())
        record["host"]["name"] = "elsewhere"
        (self.folder / "run.json").write_text(json.dumps(record))

    def hosts_in(self, text, encoding="utf-8"):
        """No host has answered, so the exclude list is all that the file names."""
        (self.folder / "hosts").write_bytes(text.encode(encoding))
        self.done = self.gemmbench("compare", "run.json", "--expect-hosts=hosts", "--output=hosts",
                                   code=4)
        return self.done.stdout.strip().split(",")

    def test_each_form_gives_its_hosts_and_no_other_word(self):
        for name, text in {**LAUNCHERS, **SCHEDULERS, **SHEETS}.items():
            with self.subTest(name):
                self.assertEqual(self.hosts_in(text), FOUR)
                self.assertEqual(self.hosts_in(text.replace("\n", "\r\n"), "utf-16"), FOUR)

    def test_plain_lists_keep_every_name(self):
        for text in ("n1 n2\nn3 n4\n", "n1,n2\nn1,n3\n", "alpha beta gamma\ndelta eta zeta\n",
                     "login,n1,n2\n", "server\nclient\n", "server n1 n2\n", "mix\ncomp\n",
                     "10.0.0.1 10.0.0.2\n", "gpu1 cpu1\ngpu2 cpu2\n", "101 102\n",
                     "'n1', \"n2\"; n3\n", "01-node\n02-node\n", "login head\nn1 n2\n",
                     "Zeus Hera\nAres Eos\n", "10.0.0.1,n1,n2\n", "10.0.0.1; n1; n2\n"):
            with self.subTest(text):
                words = text.translate(str.maketrans(",;'\"", "    ")).split()
                self.assertCountEqual(self.hosts_in(text), set(words))
        self.assertEqual(self.hosts_in("n[1-2]#first\nn3 # the last host\n"), FOUR[:3])

    def test_the_column_that_was_chosen_is_named(self):
        self.assertEqual(self.hosts_in("HOSTNAMES NODELIST\nip-10-0-0-1 n1\n"), ["n1"])
        self.assertIn("column NODELIST", self.done.stderr)

    def test_what_is_unclear_is_refused_with_its_line_and_a_fix(self):
        for text, line, saying in [
                ("n1,rack1\nn2,rack1\n", 2, ["'rack1'", "add a header"]),
                ("gpu n[1-2]\ncpu c[1-2]\n", 2, ["'cpu'", "add a header"]),
                ("n1,8,h100\n", 1, ["'8'", "add a header"]),
                ("batch idle n1\n", 1, ["'idle'", "add a header"]),
                ("batch* n[1-4]\n", 1, ["'batch*'", "not a host name"]),
                (DATE + "n1\n", 1, ["put # before a title"]),
                ("Delivery from Acme\nn1\n", 2, ["'Delivery'", "put # before a title"]),
                ("rack,gpus\nr1,8\n", 2, ["'rack'", "add a header"]),
                ("My hosts\nn1 n2\n", 1, ["put # before a title"]),
                ("batch up infinite 2 idle n[1-2] gpu:8\n", 1, ["add a header"]),
                ("n1 slots=8\nslots=8\n", 2, ["one host"]),
                ("n1 gpu slots=8\n", 1, ["one host"]),
                ("host,rack\nn1,a\n,b\n", 3, ["no host under 'host'"]),
                ("host,rack\nnot delivered,a\n", 2, ["'not delivered'", "#"]),
                ("host,gpus\nn1,8\nTotal,8\n", 3, ["sums"]),
                ("PARTITION NODES\nbatch 4\n", 2, ["'4', under 'NODES'"]),
                ("PARTITION NODELIST REASON\ngpu* n[1] Not there\n", 2, ["'NODELIST'", "|"]),
                ("n1\nhost\nn2\n", 1, ["above the header"]),
                ("hostname\n", 1, ["no rows"])]:
            with self.subTest(text):
                (self.folder / "hosts").write_text(text)
                self.refused("compare", "run.json", "--expect-hosts=hosts",
                             saying=[f"hosts, line {line}:", *saying])

    def through_a_pipe(self, *producer):
        with subprocess.Popen(producer, stdout=subprocess.PIPE) as source:
            pipe = source.stdout.fileno()
            return self.gemmbench("compare", "run.json", f"--expect-hosts=/dev/fd/{pipe}",
                                  "--output=hosts", code=None, pass_fds=[pipe])

    def test_a_pipe_is_read_and_an_endless_one_is_refused(self):
        self.assertEqual(self.through_a_pipe("echo", SINFO_BY_NODE).stdout, "n1,n2,n3,n4\n")
        done = self.through_a_pipe("yes", "n1 slots=8")
        self.assertEqual(done.returncode, 2)
        self.assertIn("at most 1 MiB", done.stderr)


if __name__ == "__main__":
    harness.main()
