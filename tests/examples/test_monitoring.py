"""The timer's script and units, its feed in the real node_exporter, and the alerts in promtool."""
import http.client
import json
import re
import socket
import subprocess

import harness
from examples import node

RULES = node.EXAMPLES / "prometheus-alerts.yml"
ALERTS = set(re.findall(r"alert: (\w+)", RULES.read_text("utf-8")))
WRONG, SLOW = {"corrupt": "nan"}, {"speed": 0.5}


def verdict_in(feed):
    return re.findall(r'(?m)^gemmbench_verdict{.*verdict="(\w+)"} 1$', feed)


def samples_in(feed):
    return [line.rsplit(" ", 1) for line in feed.splitlines() if not line.startswith("#")]


class Tools(node.Case):
    def tool(self, *args, **more):
        done = subprocess.run(args, cwd=self.folder, capture_output=True, encoding="utf-8", **more)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout + done.stderr


class Units(Tools):
    @harness.needs_program("systemd-analyze")
    def test_systemd_accepts_them(self):
        names = ["gemmbench-check.service", "gemmbench-check.timer"]
        for name in names:
            text = (node.EXAMPLES / name).read_text("utf-8")
            (self.folder / name).write_text(text.replace("/usr/local/sbin", str(node.EXAMPLES)))
        self.assertNotIn("gemmbench", self.tool("systemd-analyze", "verify", *names))


@harness.needs_sim
class Timer(Tools):
    def test_a_fault_is_published_and_its_evidence_outlasts_a_pass(self):
        self.timer({}, SLOW)
        self.assertEqual(verdict_in(self.published()), ["fail"])
        self.timer({}, {})
        self.assertIn(verdict_in(self.published()), (["pass"], ["warn"]))
        self.gemmbench("report", "kept/last-fault.json", code=1)
        files = list((self.folder / "textfiles").iterdir())
        self.assertEqual([(each.name, each.stat().st_mode & 0o777) for each in files],
                         [("gemmbench-check.prom", 0o644)])

    def test_a_busy_node_is_not_measured_and_keeps_its_verdict(self):
        self.timer({}, WRONG)
        before = self.published()
        for name in "processes", "jobs":
            (self.folder / name).write_text("4242\n")
            self.assertNotIn("gemmbench", self.timer({}, {}))
            (self.folder / name).unlink()
        self.hold_lock()
        self.assertEqual(self.timer({}, {}), "")
        self.assertEqual(self.published(), before)
        self.assertIn("skipped_timestamp_seconds", self.published("skipped"))

    def test_a_job_that_begins_meanwhile_excuses_only_what_it_can_cause(self):
        job = {"changes": [{"at_product": 2, "processes": [4242, 4243]}]}
        for fault, verdict in [(SLOW, []), ({"out_of_memory": True, "processes": [4242]}, []),
                               (WRONG, ["wrong"]), ({"remap_failed": True}, ["fail"])]:
            self.timer({}, {**job, **fault})
            self.assertEqual(verdict_in(self.published()), verdict, fault)

    def test_a_broken_driver_is_published(self):
        self.mock("nvidia-smi", "echo 'NVIDIA-SMI has failed'; exit 9")
        self.timer({}, {"lost": True})
        self.assertEqual(verdict_in(self.published()), ["fail"])

    def test_the_unit_fails_if_nothing_can_be_published(self):
        self.timer({}, {})
        before = self.published()
        self.mock("gemmbench", '[ "$1" != check ] || exit 139\n' + node.PROGRAMS["gemmbench"])
        self.timer({}, {}, code=1)
        self.assertEqual((self.published(), self.published("skipped")), (before, ""))

    def scrape(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        exporter = subprocess.Popen(
            ["prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{port}",
             "--collector.disable-defaults", "--collector.textfile",
             "--collector.textfile.directory=textfiles"], cwd=self.folder, stderr=subprocess.PIPE,
            encoding="utf-8")
        with exporter:
            try:
                self.assertTrue(any("Listening on" in line for line in exporter.stderr))
                connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
                self.addCleanup(connection.close)
                connection.request("GET", "/metrics")
                return connection.getresponse().read().decode()
            finally:
                exporter.kill()

    @harness.needs_program("promtool")
    @harness.needs_program("prometheus-node-exporter")
    def test_node_exporter_serves_every_sample_of_several_commands(self):
        faults = [{"throttle": ["hw_thermal"], "ecc_corrected": 7}, {"cc": 70}]
        self.timer(*faults)
        self.gemmbench("burn", "--size", "64", "--duration", "0.2s", "--dtype", "f16", "--save",
                       "textfiles/burn.prom", sim={"gpus": faults}, code=1)
        self.hold_lock()
        self.timer({}, {})
        feeds = [path.read_text("utf-8") for path in (self.folder / "textfiles").iterdir()]
        self.assertEqual(len(feeds), 3)
        for feed in feeds:
            self.assertEqual(self.tool("promtool", "check", "metrics", input=feed), "")
        served = self.scrape()
        self.assertIn("\nnode_textfile_scrape_error 0\n", served)
        self.assertIn("\nnode_exporter_build_info{", served)
        self.assertCountEqual(
            [(name.partition("{")[0], float(value)) for name, value in samples_in(served)
             if name.startswith("gemmbench_")],
            [(name.partition("{")[0], float(value)) for name, value in samples_in("".join(feeds))])


def series(feed, minutes, *, after=0, hourly=False):
    """What Prometheus stores if it scrapes a feed each minute. The clock starts at 0, and a feed is
    written after `after` minutes, and again every hour if `hourly`."""
    for name, value in samples_in(feed):
        values = [value] * (minutes + 1)
        if "_timestamp_seconds" in name:
            values = [str(60 * (after + hourly * (i - i % 60))) for i in range(minutes + 1)]
        name = name.replace("{", '{instance="n1",') if "{" in name else name + '{instance="n1"}'
        yield {"series": name, "values": " ".join(["_"] * after + values)}


EXPORTER = "node_exporter_build_info 1"


@harness.needs_sim
@harness.needs_program("promtool")
class Alerts(Tools):
    def feed(self, *gpus):
        self.timer(*gpus)
        return self.published()

    def test_promtool_accepts_the_rules(self):
        said = self.tool("promtool", "check", "rules", RULES)
        self.assertIn(f"SUCCESS: {len(ALERTS)} rules", said)

    def test_each_alert_fires_when_it_should_and_at_no_other_time(self):
        good, wrong, slow = self.feed({}, {}), self.feed({}, WRONG), self.feed({}, SLOW)
        hot = self.feed({"throttle": ["sw_thermal"]}, {"throttle": ["sw_thermal"]})
        unmeasured, lacking = self.feed({}, {"out_of_memory": True}), self.feed({})
        self.hold_lock()
        self.timer({}, {})
        skipped, week = self.published("skipped"), 7 * 24 * 60
        # Only the time of a check matters to the long cases.
        started = re.search(r"(?m)^gemmbench_run_start.*", good)[0]
        cases = [  # the series, and the alerts that fire at each minute
            ([*series(good, 300, hourly=True), *series(EXPORTER, 300)], {0: "", 300: ""}),
            (series(slow, 1), {0: "NodeFailed Fault"}),
            (series(lacking, 1), {0: "NodeFailed"}),
            (series(wrong, 1), {0: "NodeFailed WrongResults", 60: "WrongResults"}),
            (series(unmeasured, 30), {10: "", 20: "Incomplete"}),
            (series(hot, 120, hourly=True), {60: "", 120: "Warning"}),
            (series(good, 200), {170: "", 200: "Stale"}),
            ([*series(started, 500), *series(skipped, 500, hourly=True)], {500: ""}),
            ([*series(started, 500), *series(skipped, 400, after=100)], {270: "", 300: "Stale"}),
            ([*series(started, week + 10), *series(skipped, week + 10, hourly=True)],
             {week - 10: "", week + 10: "Unchecked"}),
            (series(EXPORTER, 200), {170: "", 200: "Missing"}),
            (series(started, 10), {170: "", 200: "Missing"})]
        tests = [{"interval": "1m", "input_series": list(inputs), "promql_expr_test": [
            {"expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
             "eval_time": f"{minute}m",
             "exp_samples": [{"labels": f'{{alertname="Gemmbench{name}"}}', "value": 1}
                             for name in names.split()]}
            for minute, names in firing.items()]} for inputs, firing in cases]
        host = socket.gethostname()
        tests[3]["alert_rule_test"] = [{
            "eval_time": "0m", "alertname": "GemmbenchWrongResults", "exp_alerts": [{
                "exp_labels": {"instance": "n1", "host": host, "device": "cuda:1", "kind": "wrong",
                               "command": "check", "severity": "critical"},
                "exp_annotations": {"summary": f"{host} cuda:1 gave wrong results in the last day; "
                                               "drain the node"}}]}]
        # JSON is also YAML.
        (self.folder / "cases.yml").write_text(json.dumps(
            {"rule_files": [str(RULES)], "evaluation_interval": "10m", "tests": tests}))
        self.assertIn("SUCCESS", self.tool("promtool", "test", "rules", "cases.yml"))
        self.assertEqual({f"Gemmbench{name}" for _, firing in cases for names in firing.values()
                          for name in names.split()}, ALERTS)


if __name__ == "__main__":
    harness.main()
