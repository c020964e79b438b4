"""The command that `report -b` prints must show the fault again, and pass on a healthy GPU."""
import json
import os
import shlex
import subprocess

import harness

EVERY = {"name": "H100 80GB HBM3", "memory_mib": 48, "l2_kib": 8, "nvlinks": 18}
UUID = "GPU-51510000-0000-4000-8000-000000000001"
CHECK = ("check", "--size", "256", *harness.QUICK)
BURN = ("burn", "--size", "256", "--iterations", "20", "--fill", "5")
MEMTEST = ("memtest", "--iterations", "1")
GEMM = ("gemm", "--size", "128", *harness.QUICK)
HANG = ("--hang-timeout", "2s")


def machine(fault, every=None):
    return {"every": {**EVERY, **(every or {})}, "gpus": [{}, fault, {}]}


def faults_of(record, device):
    found = {(each["kind"], each.get("cause")) for each in record["findings"]
             if each["device"] == device and each["severity"] == "fail"}
    return found | {each["status"] for each in record["results"]
                    if each["device"] == device and each["status"] in ("wrong", "error")}


@harness.needs_sim
class Repeating(harness.Case):
    def printed_command(self, *paths, code):
        """The indented lines of the page, which are the same in the table and in Markdown."""
        args = ("report", *paths, "-b", "SIM0000000001")
        text = self.gemmbench(*args, "--output", "md", code=code).stdout
        lines = "".join(line + "\n" for line in text.splitlines() if line.startswith("    "))
        self.assertIn(lines, self.gemmbench(*args, code=code).stdout)
        return lines

    def run_printed(self, lines, sim, code):
        script = f'gemmbench() {{ {shlex.join(harness.command())} "$@" --output json; }}\n{lines}'
        before = sorted(os.listdir(self.folder))
        done = subprocess.run(["sh", "-c", script], env=harness.environment(sim), cwd=self.folder,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, code, lines + done.stderr)
        self.assertEqual(sorted(os.listdir(self.folder)), before)
        return self.load(done.stdout)

    def repeats(self, args, fault, code, devices=1, every=None):
        self.gemmbench(*args, "--save", "run.json", sim=machine(fault, every), code=code)
        first = json.loads((self.folder / "run.json").read_text())
        lines = self.printed_command("run.json", code=code)
        for path in list(self.folder.iterdir()):
            path.unlink()
        again = self.run_printed(lines, machine(fault, every), code)
        self.assertEqual(len(again["devices"]), devices, lines)
        self.assertIn(UUID, [each["uuid"] for each in again["devices"]])
        self.assertEqual(faults_of(again, "cuda:1"), faults_of(first, "cuda:1"), lines)
        self.run_printed(lines, machine({}, every), 0)
        return first, again

    def test_slow_products(self):
        for args in (CHECK, BURN):
            with self.subTest(args[0]):
                self.repeats(args, {"speed": 0.85}, 1)

    def test_slow_product_that_is_not_judged(self):
        first, again = self.repeats(GEMM, {"speed": 0.85}, 0)
        self.assertAlmostEqual(again["results"][0]["rate"]["median"],
                               first["results"][1]["rate"]["median"], delta=1)

    def test_slow_memory_and_copies(self):
        self.repeats(CHECK, {"memory_efficiency": 0.7, "link_gbs": 1.45}, 1)

    def test_needs_none_of_the_files_or_options_of_the_host(self):
        (self.folder / "limits.csv").write_text("dtype,min\nf32,7.5\n")
        self.gemmbench(*CHECK, "--save", "base.json", sim=machine({}))
        self.repeats((*CHECK, "-bgpu", "-q", "--expect-gpus=3", "--limits", "limits.csv",
                      "--baseline", "base.json", "--output", "csv"), {"speed": 0.96}, 1)

    def test_slow_only_against_the_fleet(self):
        for host in range(4):
            sim = {"every": {**EVERY, "speed": 1 if host else 0.85},
                   "gpus": [{"id": 2 * host}, {"id": 2 * host + 1}]}
            record = self.record(*CHECK, sim=sim)
            record["host"]["name"] = f"n{host}"
            for each in record["findings"]:
                each["host"] = f"n{host}"
            (self.folder / f"n{host}.json").write_text(json.dumps(record))
        self.gemmbench("compare", ".", "--save", "fleet.json", code=1)
        lines = self.printed_command(".", code=1)
        self.run_printed(lines, machine({"speed": 0.85}), 1)
        self.run_printed(lines, machine({}), 0)

    def test_wrong_products(self):
        for args in (CHECK, BURN, GEMM):
            with self.subTest(args[0]):
                self.repeats(args, {"corrupt": "element"}, 3)

    def test_wrong_copy(self):
        self.repeats(CHECK, {"copy_fault": "corrupt", "copy_fault_in": ["d2h"]}, 3)

    def test_faulty_memory(self):
        # Without --fill, a quick check on a busy host stops short of the faulty word.
        for args in ((*CHECK, "--fill", "90"), MEMTEST):
            with self.subTest(args[0]):
                self.repeats(args, {"stuck_bit": 5, "fault_offset": 40 << 20}, 3)

    def test_health(self):
        for args in (CHECK, BURN, MEMTEST):
            with self.subTest(args[0]):
                self.repeats(args, {"remap_failed": True}, 1)

    def test_hang(self):
        for args in (CHECK, BURN, MEMTEST, GEMM):
            with self.subTest(args[0]):
                first, _ = self.repeats((*args, *HANG), {"hang": True}, 4)
                hung = next(each for each in first["results"] if each["status"] == "error")
                self.assertTrue(first["started"] < hung["details"]["ended"] <= first["finished"])

    def test_fallen_off_the_bus(self):
        self.repeats(CHECK, {"changes": [{"at_product": 5, "lost": True}]}, 1)

    def test_links(self):
        for fault in ({"nvlinks_down": [3]}, {"pcie_width": 2}):
            with self.subTest(fault):
                self.repeats(CHECK, fault, 1)

    def test_links_that_only_siblings_show_to_be_down(self):
        self.repeats(CHECK, {"nvlinks_down": [3]}, 1, devices=3,
                     every={"virtualization": "passthrough"})

    def test_copy_between_two_gpus(self):
        self.repeats(("copy", "-s", "1MiB", "--no-h2h", *harness.QUICK), {"corrupt_to": [2]}, 3,
                     devices=2)

    def test_wrong_sum(self):
        self.repeats(("collective", "-s", "4KiB", *harness.QUICK), {"nccl_fault": "corrupt"}, 3,
                     devices=3)


if __name__ == "__main__":
    harness.main()
