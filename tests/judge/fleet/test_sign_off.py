"""The sign-off that `compare` writes: its counts, its rejected nodes, its criteria and its gaps."""
import html
import json
import re
import tempfile
import time
from pathlib import Path

import harness
from accept.nodes import H100
from judge.fleet import sixteen_nodes
from judge.fleet.fleet_files import LATER, RATE, Fleet, node, save, spoil
from report import browser

FORMATS = "table", "md", "html"
ACCEPTED = "passed", "warned", "unchecked"

HEAT_PROBE = """<script>
const texts = [...document.querySelectorAll('#heat svg text')].map(text => text.textContent);
document.body.textContent = 'SEEN' + JSON.stringify(texts) + 'SEEN';
</script>"""


def words_of(page):
    """What a reader sees of a page of any format, on one line."""
    page = re.sub(r"(?s)<(script|style|title)\b.*?</\1>|<[^>]*>", " ", page)
    return " ".join(html.unescape(re.sub(r"\\(.)|\*\*", r"\1", page)).split())


def checked(host, rates=(RATE, RATE), **more):
    """A made-up run of `check`."""
    record = node(host, list(rates), **more)
    record["command"] = ["gemmbench", "check"]
    record["details"] = {"subcommand": "check", "whole_host": True, "level": "standard"}
    for device in record["devices"]:
        device["serial"] = device["uuid"].replace("GPU", "SN")
    return record


def sound(count=5, **more):
    return [checked(f"n{index}", **more) for index in range(1, count + 1)]


class SignOff(Fleet):
    def sign_off(self, *records, args=(), code=0):
        """Returns the nodes that did not plainly pass, once the outputs are seen to agree."""
        self.compare(*records, args=(*args, "--save", "saved.json"), code=code)
        states = {row["host"]: row["state"] for row in self.outcome["details"]["nodes"]}
        rejected = [host for host, state in states.items() if state not in ACCEPTED]
        self.assertEqual(self.shown("hosts", code).strip(), ",".join(rejected))
        self.pages = [words_of(self.shown(form, code)) for form in FORMATS]
        self.assert_says(f"{len(states) - len(rejected)} of {len(states)} node")
        if code and not rejected:
            self.assert_says("This is provisional")
        return {host: state for host, state in states.items() if state != "passed"}

    def shown(self, form, code):
        return self.gemmbench("report", "saved.json", "--output", form, code=code).stdout

    def assert_says(self, *parts):
        for page in self.pages:
            for part in parts:
                self.assertIn(part, page)


@harness.needs_sim
class SixteenNodes(SignOff):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.runs = Path(folder.name)
        sixteen_nodes.write(cls.runs)

    def setUp(self):
        super().setUp()
        (self.folder / "runs").symlink_to(self.runs)
        self.args = "--expect-hosts", sixteen_nodes.HOSTS, "--title", "Rack 12"
        self.states = self.sign_off(args=self.args, code=3)

    def test_the_answer_comes_first(self):
        faulty = {f"node{number:02}": "faulty" for number in sixteen_nodes.FAULTS}
        self.assertEqual(self.states, {**faulty, "node16": "silent"})
        parts = ["rejected nodes", "criteria", "not checked", "accepted nodes", "spread slow case"]
        for page in self.pages:
            page = page.replace(" |", "")
            self.assertRegex(page, rf"^(# )?Rack 12:? {self.outcome['started'][:10]} "
                                   "9 of 16 nodes accepted; 6 faulty, 1 silent Simulated GPUs")
            self.assertEqual(sorted(parts, key=page.index), parts)
        direct = self.gemmbench("compare", "runs", *self.args, code=3).stdout
        self.assertNotIn("failing hosts", direct)
        self.assertEqual(direct.splitlines()[1:], self.shown("table", 3).splitlines()[1:])

    def test_each_bad_gpu_is_named_once_with_its_card_and_its_remedy(self):
        for page in self.pages:
            for number, (gpu, fault) in sixteen_nodes.FAULTS.items():
                card = (f"{sixteen_nodes.uuid(number, gpu)}, serial "
                        f"{sixteen_nodes.serial(number, gpu)}, PCI 0000:1{gpu}:00.0, "
                        f"module {gpu + 1}")
                self.assertEqual(page.count(card), 1 if fault else 0, card)
            for remedy in "check the fans", "reseat the card", "return it if this repeats":
                self.assertEqual(page.count(remedy), 1, remedy)
            self.assertNotRegex(page, r"\(PCI|save this comparison")
            self.assertRegex(page, r"computes wrong results \(bf16\)[ |]*bf16 gemm")
        self.assert_says("15 nodes ran check at the level quick, expecting 8 GPUs", "5.00 GFLOP/s",
                         "no long load was run", "no traffic was sent")

    def test_the_command_that_it_recommends_works_on_every_kind_of_file(self):
        for path in "runs/node05.json", "runs", "saved.json":
            for name in sixteen_nodes.uuid(5, 2), sixteen_nodes.serial(5, 2):
                page = words_of(self.gemmbench("report", path, "-b", name, code=1).stdout)
                self.assertIn(f"serial {sixteen_nodes.serial(5, 2)}", page)
                self.assertEqual(page.count("check the fans"), 1, page)
                self.assertIn("is 30% slow because of heat (bf16 gemm)", page)

    @browser.needs_chromium
    def test_the_heat_map_has_signs_for_failed_missing_and_silent_devices(self):
        dom = browser.dom_of(self.folder, self.shown("html", 3) + HEAT_PROBE)
        texts = json.loads(html.unescape(re.search("<body>SEEN(.*)SEEN", dom)[1]))
        self.assertEqual([text for text in texts if not re.match(r"node|cuda|.0\.0%", text)], [
            "× node03", "× wrong", "× node05", "× −30.0%", "× node07", "× fail", "× node09",
            "× −75.0%", "× node12", "× fail", "× node14", "missing", "× node16", "silent"])


class Counts(SignOff):
    def test_a_sound_fleet_passes_plainly_and_says_what_it_was_not_given(self):
        self.assertEqual(self.sign_off(*sound()), {})
        self.assert_says("Fleet sign-off", "--expect-hosts was not given", "no memory test was run")
        for page in self.pages:
            self.assertNotRegex(page, "Of those|provisional|rejected nodes|Simulated")

    def test_each_way_to_be_rejected_is_counted_apart(self):
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        old = "2020-01-01T00:00:00Z"
        states = self.sign_off(
            *sound(started=now), checked("slow", [RATE, RATE / 2], started=now),
            checked("old", started=old), spoil(checked("hung", started=now), "error"),
            spoil(checked("both", started=old), "wrong"),
            args=("--max-age", "7d", "--expect-hosts", "n[1-6],slow,old,hung"), code=3)
        self.assertEqual(states, {"slow": "faulty", "both": "faulty", "old": "stale",
                                  "hung": "incomplete", "n6": "silent"})
        self.assert_says("5 of 10 nodes accepted; 2 faulty, 1 stale, 1 incomplete, 1 silent",
                         "from the last 7d", "not on that list, but judged too: both")

    def test_a_node_with_a_gap_is_not_plainly_accepted(self):
        unjudged, unread, part = checked("unjudged"), checked("unread"), checked("part")
        unjudged["results"][0]["details"] = {"unjudged": True}
        unread["findings"] = [{"severity": "warn", "kind": "config", "host": "unread",
                               "device": None, "message": "no NVML", "cause": "health_unread"}]
        part["details"]["whole_host"] = False
        skipped = checked("skipped")
        skipped["results"].append(spoil(checked("skipped"), "skipped")["results"][0])
        states = self.sign_off(*sound(), unjudged, unread, part, skipped,
                               node("gemm", [RATE] * 2), checked("warned", [RATE, RATE * 0.93]),
                               checked("old", started="2020-01-01T00:00:00Z"))
        self.assertEqual(states.pop("warned"), "warned")
        self.assertEqual(set(states.values()), {"unchecked"})
        gaps = {row["host"]: set(row["unchecked"]) - {"memory", "links"}
                for row in self.outcome["details"]["nodes"] if row["host"] in states}
        self.assertEqual(gaps, {"unjudged": {"speed"}, "unread": {"sensors"},
                                "part": {"devices", "health", "sustained"},
                                "skipped": {"skipped"}, "gemm": {"health"}, "old": {"date"}})
        self.assert_says("12 of 12 nodes accepted. Of those accepted, 1 has warnings and 6 were "
                         "not fully checked.", "no NVML")

    def test_a_baseline_judges_only_the_devices_that_it_has(self):
        records = sound()
        for record in records:
            record["results"][0]["details"] = {"unjudged": True}
        save(self.folder / "before", *sound(4), checked("gone"))
        states = self.sign_off(*records, args=("--baseline", "before"))
        self.assertEqual(states, {"n5": "unchecked"})
        self.assert_says("5 of 5 nodes", "in 5 earlier runs", "gone is in the baseline")

    def test_a_later_run_closes_a_gap(self):
        self.assertEqual(self.sign_off(*sound(), node("n9", [RATE] * 2),
                                       checked("n9", started=LATER)), {})

    def test_a_check_of_some_gpus_closes_no_gap_of_the_others(self):
        measured = node("n9", [RATE] * 2)
        measured["results"][0]["params"]["regime"] = "burst"
        del measured["results"][1]
        for was_asked_for_all in False, True:  # A job may be shown only some of the GPUs.
            partial = checked("n9", [RATE], started=LATER)
            partial["details"]["whole_host"] = was_asked_for_all
            self.assertEqual(self.sign_off(*sound(), measured, partial), {"n9": "unchecked"})
            self.assertLessEqual({"health", "sustained"},
                                 set(self.outcome["details"]["nodes"][-1]["unchecked"]))

    def test_a_later_and_weaker_check_does_not_open_a_gap(self):
        again = checked("n1", [RATE], started=LATER)
        again["details"].update(whole_host=False, level="quick")
        again["results"][0]["params"]["regime"] = "burst"
        self.sign_off(*sound(), again)
        self.assertLessEqual(set(self.outcome["details"]["nodes"][0]["unchecked"]),
                             {"memory", "links", "comparison"})
        self.assert_says("5 nodes ran check at the level standard",
                         "1 node ran check at the level quick")

    def test_an_unreadable_file_makes_every_acceptance_provisional(self):
        save(self.folder / "runs", *sound())
        (self.folder / "runs/n1-later.json").write_text(json.dumps(checked("n1"))[:200])
        self.sign_off(code=4)
        self.assert_says("5 of 5 nodes accepted. This is provisional, because 1 file or record "
                         "cannot be read.", "runs/n1-later.json")

    def test_a_fault_of_a_link_rejects_neither_end_but_is_not_hidden(self):
        records = sound()
        records[0]["verdict"] = "fail"
        records[0]["findings"] = [{"severity": "fail", "kind": "slow", "host": "n1", "peer": "n2",
                                   "device": None, "message": "the link is slow"}]
        self.assertEqual(self.sign_off(*records, code=1), {"n1": "unchecked", "n2": "unchecked"})
        self.assert_says("1 problem is not traced to a node", "n1 to n2", "the link is slow")

    def test_the_hosts_of_a_wrong_job_are_not_plainly_accepted(self):
        job = spoil(checked("n1"), "wrong")
        job["details"].update(subcommand="collective", job_hosts=["n1", "n3"])
        self.assertEqual(self.sign_off(*sound(), job, code=3),
                         {"n1": "unchecked", "n3": "unchecked"})

    def test_two_spellings_of_a_host_are_one_node(self):
        wrong = spoil(checked("N1.example.org"), "wrong")
        states = self.sign_off(*sound(), wrong, args=("--expect-hosts", "n[1-5]"), code=3)
        self.assertEqual(states, {"n1": "faulty"})
        self.assert_says("4 of 5 nodes", "serial SN-N1.example.org-0")

    def test_a_case_that_no_other_node_ran_is_named(self):
        self.assertEqual(self.sign_off(checked("n1")), {})
        self.assert_says("1 of 1 node accepted", "no other node ran sustained bf16 gemm")

    def test_limits_that_differ_are_shown_with_their_range(self):
        records = sound()
        for record, floor in zip(records, (500000, 600000)):
            record["results"][0]["details"] = {"judged": {"limit": {"fail_below": floor}}}
        self.sign_off(*records, args=("--fail-below", "8"))
        self.assert_says("500 TFLOP/s to 600 TFLOP/s, for 2 of 10", "644 TFLOP/s")


def failed(host, *findings, **more):
    """A check of three GPUs with these findings, each given as its GPU, kind, message and facts."""
    record = checked(host, [RATE] * 3, **more)
    record["verdict"] = "fail"
    record["findings"] = [{"severity": "fail", "kind": kind, "host": host, "device": f"cuda:{gpu}",
                           "message": message, **facts} for gpu, kind, message, facts in findings]
    return record


class Faults(SignOff):
    LOST = 0, "health", "it is lost", {"cause": "lost"}

    def assert_lacks(self, pattern):
        for page in self.pages:
            self.assertNotRegex(page, pattern)

    def test_the_errors_of_a_lost_gpu_are_not_listed(self):
        self.sign_off(spoil(failed("n1", self.LOST), "error", "error 719"), code=1)
        self.assert_says("it is lost")
        self.assert_lacks("error 719")

    def test_an_error_of_a_later_run_is_listed(self):
        later = spoil(checked("n1", [RATE] * 3, started=LATER), "error", "error 719")
        self.sign_off(failed("n1", self.LOST), later, code=1)
        self.assert_says("it is lost", "error 719")

    def test_a_dead_nvlink_does_not_make_its_neighbours_bad(self):
        slow = {"cause": "nvlink_down", "case": "peer copy", "shortfall_percent": 50}
        self.sign_off(failed("n1", (2, "health", "link 4 is down", {"cause": "nvlink_down"}),
                             *((gpu, "slow", "slow copy", slow) for gpu in range(3))), code=1)
        self.assert_says("link 4 is down. It lowers the rate of peer copy by 50%", "SN-n1-2")
        self.assert_lacks("SN-n1-[01]|slow copy")

    def test_a_gpu_that_could_not_be_tested_is_not_called_faulty(self):
        record = failed("n1", (1, "health", "too hot", {"cause": "heat"}))
        self.sign_off(spoil(record, "error", "error 46"), code=1)
        self.assertRegex(self.pages[0], "n1 cuda:0 incomplete")
        self.assertRegex(self.pages[0], "n1 cuda:1 faulty")
        self.assertRegex(self.pages[2], "n1 incomplete cuda:0")

    def test_no_return_is_offered_for_a_fault_outside_the_card(self):
        self.sign_off(failed("n1", (0, "health", "no fabric", {"cause": "fabric"})), code=1)
        self.assert_lacks("To return a GPU")

    @harness.needs_sim
    def test_a_slow_sharded_product_follows_from_a_slow_gpu_and_blames_no_link(self):
        def check(*gpus):
            return self.record("check", "--size", 256, "--level", "standard", "--dtype", "bf16",
                               "--fill", 0, *harness.QUICK, code=None,
                               sim={"every": H100, "gpus": gpus})

        def renamed(record, number):
            text = json.dumps({**record, "host": {"name": f"n{number}"}})
            return json.loads(text.replace("GPU-51510000", f"GPU-5151000{number}"))
        healthy = check({}, {}, {})
        fleet = [renamed(healthy, number) for number in range(1, 5)]
        slow = renamed(check({"speed": 0.5}, {}, {}), 5)
        self.assertEqual(self.sign_off(*fleet, slow, code=1)["n5"], "faulty")
        self.assert_says("It lowers the rate of bf16 shard by")
        self.assert_lacks("the GPUs together|because of the links")
        # Without the GPU's own result, nothing tells a slow GPU from a slow link.
        slow.update(findings=[], verdict="pass",
                    results=[each for each in slow["results"] if each["benchmark"] == "shard"])
        self.sign_off(slow, code=1)
        self.assert_says("the GPUs together", "because of a device or a link")

    def test_a_gpu_that_is_wrong_in_two_types_has_one_fault(self):
        wrong = [(0, "wrong", f"a bad {case} sum",
                  {"verdict": "wrong", "case": case, "remedy": "Return it"})
                 for case in ("bf16", "f32")]
        self.sign_off({**failed("n1", *wrong), "verdict": "wrong"}, code=3)
        self.assert_says("gave wrong results", "a bad bf16 sum. Return it. It also shows in f32")

    def test_the_comparison_says_its_own_findings_as_whole_thoughts(self):
        save(self.folder / "before", *sound(), checked("slow"))
        self.sign_off(*sound(), checked("slow", [RATE, RATE / 2]), args=("--baseline", "before"),
                      code=1)
        self.assert_says("is 50% slow for no known reason (sustained bf16 gemm)",
                         "has become 50% slower for no known reason (sustained bf16 gemm)")

    def test_it_says_how_to_get_evidence_of_a_fault_that_only_it_found(self):
        self.sign_off(*sound(), checked("slow", [RATE / 2] * 2), code=1)
        self.assert_says("save this comparison as JSON and give that file too")
        done = self.gemmbench("report", "runs", "saved.json", "-b", "SN-slow-0", code=1)
        self.assertRegex(done.stdout, "(?s)is too slow.*gemmbench check -b GPU-slow-0")

    def test_a_node_is_not_cleared_by_its_gpu_passing_in_another(self):
        hot = failed("hot", (0, "health", "too hot", {"cause": "heat"}))
        spare = checked("spare", [RATE] * 3, started=LATER, uuids=["GPU-hot-0", "GPU-a", "GPU-b"])
        self.assertEqual(self.sign_off(hot, spare), {"hot": "unchecked"})
        self.assert_says("the node may be at fault")
        again = checked("hot", [RATE] * 3, started=LATER, uuids=["GPU-c", "GPU-hot-1", "GPU-hot-2"])
        self.assertEqual(self.sign_off(again), {})


class Cards(SignOff):
    def test_machines_of_one_name_are_told_apart(self):
        for folder, rate in ("runs", RATE / 2), ("before", RATE):
            save(self.folder / folder, *sound())
            for name, own in ("a", RATE), ("b", rate), ("c", RATE):
                record = checked("localhost", [own, RATE], uuids=[f"GPU-{name}0", f"GPU-{name}1"])
                (self.folder / folder / f"{name}.json").write_text(json.dumps(record))
        self.sign_off(args=("--baseline", "before"), code=1)
        self.assert_says("GPU-b0, serial SN-b0")
        for table in "slowest", "drift":
            self.assertEqual(self.outcome["tables"][table][0]["file"], "runs/b.json")

    def test_a_fault_names_the_card_that_had_it_and_not_its_replacement(self):
        old = spoil(checked("n1", [RATE] * 3), "wrong")
        new = checked("n1", [RATE] * 3, started=LATER, uuids=["GPU-new", "GPU-n1-1", "GPU-n1-2"])
        new["results"][0]["params"]["dtype"] = "f16"
        self.sign_off(old, new, code=3)
        self.assert_says("GPU-n1-0, serial SN-n1-0")


class Pages(SignOff):
    def test_a_title_stays_text(self):
        title = "</title><img src=x> **A|B** \x1b[31m"
        self.sign_off(*sound(), args=("--title", title))
        self.assertEqual(self.outcome["details"]["title"], title)
        self.assertNotRegex(self.shown("html", 0), "<img|\x1b")
        self.assertIn(r"&lt;img src=x> \*\*A\|B\*\* ?", self.shown("md", 0))
        self.assertIn(title.replace("\x1b", "?"), self.shown("table", 0))

    def test_a_terminal_gets_a_few_screens_of_a_thousand_nodes_and_markdown_gets_all(self):
        rates = {0: RATE / 2, 1: RATE * 0.93}
        records = [checked(f"n{index}", [RATE, rates.get(index % 20, RATE) - index])
                   for index in range(1000)]
        self.sign_off(*records, args=("--expect-hosts", "n[0-1099]"), code=1)
        self.assert_says("950 of 1100 nodes accepted; 50 faulty, 100 silent")
        self.assertLess(len(self.shown("table", 1).splitlines()), 300)
        self.assertEqual(len(set(re.findall(r"\bn\d+\b", self.pages[1]))), 1100)

    def test_a_saved_sign_off_with_few_keys_still_shows(self):
        self.sign_off(*sound())
        self.outcome["details"].update(nodes=[{}, 7, {"host": "n1", "state": "passed"}],
                                       criteria={"checks": [0], "floors": [{"by_model": {}}]})
        (self.folder / "saved.json").write_text(json.dumps(self.outcome))
        for form in FORMATS:
            self.assertIn("1 of 3 nodes accepted; 2 incomplete", self.shown(form, 0))


if __name__ == "__main__":
    harness.main()
