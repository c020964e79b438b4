import os
import shutil
import signal
import subprocess

import harness
from transfer.remote.remote_case import (
    ADMITTED, BYE, CHECK, DROP, HELLO, OFFER, PREPARE, REFUSAL, SHM, SMALL, TCP, RemoteCase,
    children_of)

REQUEST = dict(write=False, gpu=False, pool=False, bytes=4096, block=4096, seed=1)
SECRET = "correct horse"


class Surviving(RemoteCase):
    def assert_dropped(self, caller, reason):
        kind, fields = caller.hear()
        self.assertEqual(kind, DROP)
        self.assertIn(reason, fields["reason"])

    def test_junk(self):
        server = self.serve("--once")
        self.call(server).close()
        caller = self.call(server)
        caller.sendall(b"GET / HTTP/1.0\r\n\r\n")
        self.assert_dropped(caller, "does not speak")
        caller = self.call(server)
        caller.say(HELLO, version=9, token="")
        self.assert_dropped(caller, "version 9")
        caller = self.call(server)
        caller.say(PREPARE, **REQUEST)
        self.assert_dropped(caller, "out of turn")
        self.assert_serves(server, "--op", "read")
        self.finish(server, code=0)

    def test_bad_requests(self):
        server = self.serve()
        caller = self.call(server)
        caller.enter()
        for kind, changes, reason in ((PREPARE, {"bytes": 2 ** 63 - 1}, "cap of 4 GiB"),
                                      (PREPARE, {"block": 0}, "block"),
                                      (PREPARE, {"block": 2 ** 62, "pool": True}, "block"),
                                      (CHECK, {}, "no buffer")):
            caller.say(kind, **{**REQUEST, **changes})
            answer, fields = caller.hear()
            self.assertEqual(answer, REFUSAL)
            self.assertIn(reason, fields["reason"])
        caller.say(PREPARE, **REQUEST)
        self.assertEqual(caller.hear()[0], OFFER)
        self.finish(server)

    def test_the_cap_is_stated(self):
        for result in self.remote(self.serve("--max-bytes", "64KiB"), code=4):
            self.assertIn("cap of 64 KiB", result["reason"])

    def test_a_client_dies_in_mid_transfer(self):
        server = self.serve()
        for op, env in ("write", SHM), ("write", TCP), ("read", TCP):
            self.start_endless(server, op, env).kill()
        self.assert_serves(server)
        self.wait_until(lambda: not children_of(server))

    def test_its_worker_dies(self):
        server = self.serve()
        client = self.start_endless(server, "write", SHM)
        os.kill(*children_of(server), signal.SIGKILL)
        self.assert_gave_up(client, "worker process closed")
        self.assert_serves(server, "--op", "read")

    def test_a_client_outlives_it(self):
        for op, env in ("read", SHM), ("write", TCP):
            server = self.serve()
            client = self.start_endless(server, op, env)
            server.kill()
            self.assert_gave_up(client, "the server closed the connection|UCX|ucp_")
            server.communicate(timeout=60)  # the pipes close when the worker has gone too

    def test_clients_take_turns(self):
        server = self.serve()
        first = self.call(server)
        first.enter()
        second = self.start("remote", server.address, "-b", "cpu", "--mode", "h2h", *SMALL)
        self.assertIn("waiting", second.stderr.readline())
        first.say(BYE)
        self.assertEqual(second.wait(60), 0)

    def test_once_fails_if_its_client_vanishes(self):
        server = self.serve("--once")
        with self.call(server) as caller:
            caller.enter()
        self.assertIn("closed the connection", self.finish(server, code=4))

    def test_a_port_in_use(self):
        done = self.gemmbench("serve", "--listen", self.serve().address, code=4)
        self.assertIn("already in use", done.stderr)


class Guarding(RemoteCase):
    def test_on_loopback_nothing_listens_elsewhere(self):
        if not shutil.which("ss"):
            self.skipTest("no ss")
        everywhere = {"UCX_NET_DEVICES": "all", **TCP}
        server = self.serve(env=everywhere)
        client = self.start_endless(server, "write", everywhere)
        lines = subprocess.check_output(["ss", "-Hltunp"], text=True).splitlines()
        for pid in server.pid, client.pid, *children_of(server):
            hosts = {line.split()[4].rpartition(":")[0] for line in lines if f"pid={pid}," in line}
            self.assertEqual(hosts, {"127.0.0.1"})

    def test_another_address_needs_a_token(self):
        # An address reserved for documentation, which could not be bound even without the guard.
        self.refused("serve", "--listen", "192.0.2.1:0", saying=["token"])
        self.refused("serve", "--listen", "192.0.2.1:0", env={"GEMMBENCH_TOKEN": ""},
                     saying=["token"])

    def test_bad_token_files(self):
        (self.folder / "empty").write_text("\n")
        (self.folder / "long").write_text("x" * 2000)
        for name, why in ("empty", "empty"), ("long", "longer"), ("absent", "No such"), (".", "Is"):
            self.refused("serve", "--listen", "127.0.0.1:0", "--token-file", name, saying=[why])

    def test_nothing_is_given_out_without_the_token(self):
        server = self.serve(env={"GEMMBENCH_TOKEN": SECRET})
        for shown in "", SECRET[:-1], SECRET + "\0", SECRET.upper(), SECRET * 200:
            caller = self.call(server)
            caller.say(HELLO, token=shown.encode().hex())
            kind, fields = caller.hear()
            self.assertEqual((kind, list(fields), caller.recv(1)), (DROP, ["reason"], b""))
        self.assertEqual(children_of(server), [])
        caller = self.call(server)
        caller.say(HELLO, token=SECRET.encode().hex())
        self.assertEqual(caller.hear()[0], ADMITTED)

    def test_the_token_is_never_shown(self):
        (self.folder / "token").write_text(SECRET + "\n")
        server = self.serve("--token-file", "token")
        run = ("remote", server.address, "-b", "cpu", "--mode", "h2h", *SMALL, "--output", "json")
        good = self.gemmbench(*run, env={"GEMMBENCH_TOKEN": SECRET})
        bad = self.gemmbench(*run, env={"GEMMBENCH_TOKEN": SECRET + "s"}, code=4)
        self.assertIn("wrong token", bad.stderr)
        said = good.stdout + good.stderr + bad.stdout + bad.stderr + self.finish(server)
        self.assertNotIn(SECRET, said)
        self.assertNotIn(SECRET.encode().hex(), said)


class BetweenNodes(RemoteCase):
    """Two network namespaces, joined to each other and to nothing else."""

    def namespace(self, *maker):
        """The words that run a command in a new namespace, and the id of a process in it."""
        holder = subprocess.Popen([*maker, "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup(holder.communicate)
        if not holder.stdout.readline():
            self.skipTest("no network namespaces")
        return ["nsenter", "-t", str(holder.pid), "-U", "-n", "--preserve-credentials"], holder.pid

    def test_with_a_token(self):
        if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
            self.skipTest("no unshare, nsenter or ip")
        here, _ = self.namespace("unshare", "-rn")
        there, pid = self.namespace(*here, "unshare", "-n")
        if subprocess.call([*here, *f"ip link add v type veth peer name v netns {pid}".split()]):
            self.skipTest("no veth")
        for inside, host in (here, "192.0.2.1"), (there, "192.0.2.2"):
            subprocess.run([*inside, "ip", "-batch", "-"], check=True, text=True,
                           input=f"address add {host}/24 dev v\nlink set v up\nlink set lo up\n")
        self.wait_until(lambda: all(b"state UP" in subprocess.check_output([*inside, "ip", "link"])
                                    for inside in (here, there)))
        # UCX lists the interfaces in /sys, which must therefore be the namespace's own.
        mounted = ["unshare", "-m", "sh", "-c", 'mount -t sysfs none /sys && exec "$@"', "sh"]
        if subprocess.call([*here, *mounted, "true"]):
            self.skipTest("sysfs cannot be mounted")

        def start(inside, *args):
            process = subprocess.Popen([*inside, *mounted, *harness.command(*args, "-b", "cpu")],
                                       env=harness.environment(env={"GEMMBENCH_TOKEN": SECRET}),
                                       stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            self.addCleanup(process.__exit__, None, None, None)
            self.addCleanup(process.kill)
            return process
        server = start(there, "serve", "--listen", "0.0.0.0:4000", "--once")
        self.assertEqual(server.stdout.readline(), "listening on 0.0.0.0:4000\n")
        client = start(here, "remote", "192.0.2.2:4000", "--mode=h2h", *SMALL, "--output=json")
        printed, complaint = client.communicate(timeout=60)
        self.assertEqual(client.returncode, 0, complaint)
        for result in self.load(printed)["results"]:
            self.assert_measured(result)
            self.assertNotIn("within one node", result["labels"])
        self.finish(server, code=0)


if __name__ == "__main__":
    harness.main()
