"""A fault stands until the same device meets the same demands in a run that is credibly later."""
import copy
import json
import random
import time

import harness
from harness import QUICK, needs_sim
from judge.fleet.fleet_files import LATER, RATE, Fleet, healthy, node, spoil

LATEST = "2026-12-25T10:00:00Z"
VERDICTS = ["pass", "warn", "incomplete", "fail", "wrong"]


def days_ago(days):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - days * 86400))


def burn(record, duration):
    """Makes the run a burn of release 0.1.0, which saved its length only in its command line."""
    for result in record["results"]:
        result["benchmark"] = "burn"
    return {**record, "command": ["gemmbench", "burn", "--duration", duration]}


def on_cpu(host, started="2026-12-01T10:00:00Z", model="Made-up CPU", words=()):
    record = node(host, [100], started)
    record["devices"] = [{"id": "cpu", "name": model, "kind": "cpu", "uuid": None}]
    record["results"][0]["device"] = "cpu"
    record["command"] += words
    return record


class History(Fleet):
    def judge(self, *records, args=(), code=0):
        """Compares only these runs, each in a file of its own."""
        for number, record in enumerate(records):
            (self.folder / f"{number}.json").write_text(json.dumps(record))
        self.outcome = self.record("compare", *(f"{n}.json" for n in range(len(records))), *args,
                                   code=code)
        return [(f["verdict"], f["host"], f["device"], f.get("cause"))
                for f in self.outcome["findings"]]

    def listed(self, name):
        return self.outcome["details"][name]


class Machines(History):
    def test_two_machines_of_one_name(self):
        for name in "localhost", "n1":
            for rates in [RATE], [RATE] * 8:
                other = node(name, rates, LATER, uuids=[f"other{i}" for i in range(len(rates))])
                self.assertEqual(self.judge(spoil(node(name, rates), "wrong"), other, code=3), [
                    ("warn", name, None, "shared_name"), ("wrong", name, "cuda:0", None)])
                self.assertIn("another machine of the same name", self.messages())
                self.assertIn(f"spoilt (GPU-{name}-0 in 0.json)", self.messages())

    def test_a_finding_under_a_shared_name_says_which_machine(self):
        def machine(index, rate, started=LATER):
            record = node("localhost", [rate], started, uuids=[f"GPU-{index}"])
            record["results"][0]["details"] = {"digest": f"{rate:016x}", "seed": 1}
            return record

        (self.folder / "old.json").write_text(
            json.dumps([machine(index, RATE, "2026-12-01T10:00:00Z") for index in range(8)]))
        self.judge(*(machine(index, RATE if index > 1 else RATE // 2) for index in range(8)),
                   args=["--baseline", "old.json"], code=1)
        for index in 0, 1:
            self.assertEqual([each["kind"] for each in self.outcome["findings"]
                              if f"(GPU-{index} in {index}.json)" in each["message"]],
                             ["drift", "health", "slow"])

    def test_one_card_that_moved_does_not_make_two_machines_one(self):
        self.judge(spoil(node("n", [RATE] * 4, uuids="abcd"), "wrong"),
                   node("n", [RATE] * 4, LATER, uuids="wxyd"), code=3)

    def test_a_name_alone_clears_a_fault_only_if_it_is_one_machines(self):
        wrong = spoil(on_cpu("n"), "wrong")
        self.judge(wrong, on_cpu("n", LATER))
        self.judge(wrong, on_cpu("n", LATER, model="Another CPU"), code=3)
        self.judge(spoil(on_cpu("localhost"), "wrong"), on_cpu("localhost", LATER), code=3)
        broken = {**node("n", []), "verdict": "incomplete"}
        self.judge(broken, node("n", [RATE], LATER, uuids="a"))
        self.judge(broken, node("n", [RATE], LATER, uuids="a"), node("n", [RATE], uuids="b"),
                   code=4)

    def test_jobs_that_each_saw_one_gpu_are_not_two_machines(self):
        second = node("n", [RATE], LATER, uuids="b")
        second["devices"][0]["pci"] = "0000:77:00.0"
        self.assertEqual(self.judge(node("n", [RATE], uuids="a"), second), [])

    def test_a_replaced_card_is_listed_with_its_fault(self):
        old = spoil(node("n", [RATE] * 2, uuids=["GPU-bad", "GPU-kept"]), "wrong")
        new = node("n", [RATE] * 2, LATER, uuids=["GPU-new", "GPU-kept"])
        self.assertEqual(self.judge(old, new), [])
        self.assertEqual([(row["uuid"], row["replaced_by"]) for row in self.listed("replaced")],
                         [("GPU-bad", "GPU-new")])
        self.assertEqual([(row["was"], row["fault"], row["identity"], row["since"])
                          for row in self.listed("cleared")],
                         [("wrong", "gemm: spoilt", "GPU-bad", "a new card passed on 2026-12-20")])
        self.assertIn("GPU-bad", self.gemmbench("compare", "0.json", "1.json").stdout)

    def test_the_new_card_must_meet_the_demands_since_the_slot_may_be_at_fault(self):
        old = burn(spoil(node("n", [RATE] * 2, uuids="ab"), "wrong"), "1h")
        self.judge(old, node("n", [RATE] * 2, LATER, uuids="xb"), code=3)
        self.judge(old, node("n", [RATE] * 2, LATER, uuids="xb"),
                   burn(node("n", [RATE], LATEST, uuids="x"), "1h"))

    def test_a_fault_goes_with_its_card(self):
        old = burn(spoil(node("n", [RATE] * 2, uuids="ab"), "wrong"), "1h")
        moved = node("m", [RATE] * 2, LATEST, uuids="ca")
        self.assertEqual(self.judge(old, moved, code=3)[:2],
                         [("wrong", "m", "cuda:1", None), ("wrong", "n", "cuda:0", None)])
        mended = burn(node("n", [RATE] * 2, LATER, uuids="xb"), "1h")
        self.assertEqual(self.judge(old, mended, moved, code=3), [("wrong", "m", "cuda:1", None)])
        self.judge(old, burn(moved, "1h"))

    def test_a_card_that_moved_may_copy_to_another_peer_unless_that_copy_failed(self):
        def copies(record):
            for result, peer in zip(record["results"], ["cuda:1", "cuda:0"]):
                result.update(benchmark="copy", params={"src": result["device"], "dst": peer})
            return record

        old, swapped = copies(node("n", [9] * 2, uuids="ab")), node("m", [9] * 2, LATER, uuids="ba")
        sick = {**old, "findings": [{"severity": "fail", "kind": "health", "device": "cuda:0",
                                     "host": "n", "message": "Xid 74"}]}
        self.judge(sick, swapped, code=1)
        self.judge(sick, copies(swapped))
        self.judge(spoil(old, "wrong"), swapped, code=3)

    def test_a_card_that_was_put_back_is_not_replaced(self):
        self.judge(burn(spoil(node("n", [RATE] * 2, uuids="ab"), "wrong"), "1h"),
                   burn(node("n", [RATE] * 2, LATER, uuids="xb"), "1h"),
                   node("n", [RATE] * 2, LATEST, uuids="ab"), code=3)


class Dates(History):
    def test_a_date_that_cannot_be_believed_is_named_and_neither_clears_nor_is_cleared(self):
        for date, cause in (("2137-01-01T00:00:00Z", "future_date"), (days_ago(-1), "future_date"),
                            ("1970-01-01T00:02:00Z", "no_date"), ("noon", "no_date")):
            named = ("warn", "n", None, cause)
            self.assertEqual(self.judge(node("n", [RATE], date)), [named])
            for wrong, good in (date, LATER), (LATER, date):
                self.assertEqual(self.judge(spoil(node("n", [RATE], wrong), "wrong"),
                                            node("n", [RATE], good), code=3),
                                 [named, ("wrong", "n", "cuda:0", None)])
            self.judge(*healthy(), node("n", [RATE / 2]), node("n", [RATE], date), code=1)

    def test_a_run_that_began_before_the_other_had_ended_is_not_later(self):
        wrong = spoil(node("n", [RATE]), "wrong")
        self.judge({**wrong, "finished": LATEST}, node("n", [RATE], LATER), code=3)
        self.judge({**wrong, "finished": LATER}, node("n", [RATE], LATER))
        found = self.judge({**wrong, "finished": days_ago(-9)}, node("n", [RATE], LATER), code=3)
        self.assertIn(("warn", "n", None, "future_date"), found)

    def test_a_host_whose_newest_run_is_far_older_than_the_rest(self):
        fresh = [node(host, [RATE] * 2, days_ago(2)) for host in "abc"]
        old = node("z", [RATE] * 2, days_ago(90))
        self.assertEqual(self.judge(*fresh, old), [("warn", "z", None, "old_run")])
        self.assertIn("3.json, is 90 days old", self.messages())
        self.assertEqual(self.judge(*fresh, old, node("z", [RATE], days_ago(3))),
                         [("warn", "z", "cuda:1", "old_run")])
        self.assertEqual(self.judge(*fresh, old, node("z", [RATE] * 2, days_ago(3))), [])
        self.assertEqual(self.judge(old), [])

    def test_max_age(self):
        runs = node("a", [RATE], days_ago(1)), node("z", [RATE], days_ago(9))
        self.assertEqual(self.judge(*runs, args=["--max-age", "10d"]), [])
        self.assertEqual(self.judge(*runs, args=["--max-age", "7d"], code=1),
                         [("fail", "z", None, "old_run")])
        self.assertEqual(self.outcome["tables"]["failing hosts"][0]["host"], "z")
        self.judge(*runs, node("z", [RATE], days_ago(-9)), args=["--max-age", "7d"], code=1)
        self.judge(node("z", [RATE], days_ago(-9)), args=["--max-age", "7d"], code=1)


class Demands(History):
    def test_a_shorter_burn_clears_nothing(self):
        wrong = burn(spoil(node("n", [RATE]), "wrong"), "12h")
        self.judge(wrong, burn(node("n", [RATE], LATER), "1ms"), code=3)
        self.assertIn("does not clear this, because it was shorter", self.messages())
        for duration in "720m", "1d":
            self.assertEqual(self.judge(wrong, burn(node("n", [RATE], LATER), duration)), [])
            self.assertEqual(self.listed("cleared")[0]["cleared_in"], "1.json")

    def test_a_low_rate_stands_like_a_fault_and_is_listed_once_cleared(self):
        fleet = [burn(each, "1h") for each in (*healthy(), node("n", [RATE / 2]))]
        self.judge(*fleet, burn(node("n", [RATE], LATER), "1s"), code=1)
        self.judge(*fleet, burn(node("n", [RATE], LATER), "1h"))
        self.assertIn("50% under its present rate", self.listed("cleared")[0]["fault"])

    def test_a_wrong_answer_of_many_runs_is_one_finding(self):
        runs = [spoil(node("n", [RATE], f"2026-11-{day}T10:00:00Z"), "wrong", f"off by {day}")
                for day in range(10, 20)]
        self.assertEqual(self.judge(*runs, code=3), [("wrong", "n", "cuda:0", None)])
        self.assertIn("off by 19 (and 9 more like it)", self.messages())

    def test_a_run_that_failed_in_another_way_clears_nothing(self):
        wrong = spoil(node("n", [RATE]), "wrong")
        self.judge(wrong, spoil(node("n", [RATE], LATER), "error"), code=3)
        self.judge(wrong, {**node("n", [RATE], LATER), "verdict": "incomplete"}, code=3)

    def test_another_engine_or_fewer_threads_clear_nothing(self):
        def cpu(started, engine, threads):
            record = on_cpu("n", started)
            record["results"][0]["engine"] = engine
            record["results"][0]["params"]["threads"] = threads
            return record

        wrong = spoil(cpu(LATER, "blas", 8), "wrong")
        for engine, threads, code in ("native", 8, 3), ("blas", 4, 3), ("blas", 16, 0):
            self.judge(wrong, cpu(LATEST, engine, threads), code=code)

    def test_a_host_that_died_in_a_long_run_must_finish_one(self):
        died = burn({**node("n", []), "verdict": "incomplete"}, "12h")
        self.judge(died, burn(node("n", [RATE], LATER), "1s"), code=4)
        self.judge(died, burn(node("n", [RATE], LATER), "12h"))

    def test_the_draft_of_a_killed_check_demands_its_level(self):
        def check(record, level):
            return {**record, "command": ["gemmbench", "check", "--level", level]}

        draft = check(spoil(node("n", [RATE]), "error", "unfinished"), "standard")
        self.judge(draft, check(node("n", [RATE], LATER), "quick"), code=4)
        self.assertIn("was less thorough", self.messages())
        self.judge(draft, check(node("n", [RATE], LATER), "standard"))
        self.judge({**draft, "finished": draft["started"]},
                   check(node("n", [RATE], LATER), "quick"))

    def test_a_check_that_ended_before_it_counted_still_demands_the_expected_gpus(self):
        def check(record, *words):
            return {**record, "command": ["gemmbench", "check", *words]}

        for verdict, code in ("incomplete", 4), ("fail", 1):
            stopped = check({**node("n", []), "verdict": verdict}, "--expect-gpus", "2")
            self.judge(stopped, check(node("n", [RATE], LATER)), code=code)
            self.assertIn("found too few GPUs", self.messages())
            self.judge(stopped, check(node("n", [RATE] * 2, LATER)))

    def test_a_host_that_found_no_gpu(self):
        lost = ("fail", "z", None, "no_gpu")
        self.assertEqual(self.judge(*healthy(), on_cpu("z"), code=1), [lost])
        self.assertEqual(self.judge(node("z", [RATE]), on_cpu("z", LATER), code=1), [lost])
        self.assertEqual(self.judge(*healthy(), on_cpu("z"), node("z", [RATE], LATER)), [])
        self.assertEqual(self.judge(*healthy(), on_cpu("z", words=["-b", "cpu"])), [])
        self.assertEqual(self.judge(on_cpu("x"), on_cpu("y"), node("z", [RATE])), [])


@needs_sim
class RealRuns(History):
    CHECK = "check", "--size", 64, "--dtype", "f32", *QUICK

    def run_on(self, date, *args, gpus=({}, {})):
        sim = {"every": {"name": "H100 80GB HBM3", "memory_mib": 48}, "gpus": list(gpus)}
        return {**self.record(*args, sim=sim, code=None), "started": date, "finished": date}

    def pair(self, first, second, code, **faulty):
        earlier = self.run_on(LATER, *first, **faulty)
        self.assertIn(earlier["verdict"], ["fail", "wrong"])
        self.judge(earlier, self.run_on(LATEST, *second), code=code)

    def test_a_burn(self):
        def words(duration, fill):
            return "burn", "--size", 64, "--duration", duration, "--fill", fill

        bad = {"gpus": [{"corrupt": "element"}, {}]}
        self.pair(words("300ms", 10), words("1ms", 10), 3, **bad)
        self.pair(words("300ms", 10), words("400ms", 10), 0, **bad)
        self.judge(spoil(self.run_on(LATER, *words("1ms", 10)), "wrong"),
                   self.run_on(LATEST, *words("1ms", 1)), code=3)
        self.assertIn("used less memory", self.messages())

    def test_a_run_on_the_cpu_does_not_clear_a_broken_driver(self):
        words = "gemm", "--size", 64, "--dtype", "f32", *QUICK
        for first, second in ((), ()), (("-b", "cuda:0"), ("-b", "cpu")):
            broken = self.record(*words, *first, sim={"gpus": [{}], "init_error": 802}, code=4)
            broken.update(started=LATER, finished=LATER)
            self.judge(broken, self.run_on(LATEST, *words, *second, gpus=[]), code=4)
            self.assertIn("found too few GPUs", self.messages())
            self.judge(broken, self.run_on(LATEST, *words, *first))

    def test_a_gpu_alone_does_not_clear_what_a_sustained_load_on_all_found(self):
        def sustained(date, *words):
            record = self.run_on(date, "burn", "--size", 64, "--duration", "1ms", *words)
            for result in record["results"]:
                result["params"]["regime"] = "sustained"
            return record

        wrong = spoil(sustained(LATER), "wrong")
        for words in ["--alone"], ["-b", "cuda:0"]:
            self.judge(wrong, sustained(LATEST, *words), code=3)
            self.assertIn("loaded fewer devices at once", self.messages())
        self.judge(wrong, sustained(LATEST))

    def test_expect_gpus(self):
        self.pair((*self.CHECK, "--expect-gpus", 3), self.CHECK, 1)
        self.assertIn("found too few GPUs", self.messages())
        self.pair((*self.CHECK, "--expect-gpus", 2), self.CHECK, 0, gpus=[{}])

    def test_a_limit_stands_until_the_rate_reaches_it(self):
        self.pair((*self.CHECK, "--min-gflops", 1e6), self.CHECK, 1)
        self.assertIn("did not reach the rate", self.messages())
        self.pair((*self.CHECK, "--min-gflops", 5), self.CHECK, 0, gpus=[{"speed": 0.3}, {}])

    def test_a_gpu_that_was_slower_than_its_sibling_does_not_pass_by_running_alone(self):
        slow = [{"speed": 0.5}, {}]
        words = "check", "--size", 256, "--dtype", "f32", "--ignore", "model", *QUICK
        self.judge(self.run_on(LATER, *words, gpus=slow),
                   self.run_on(LATEST, *words, "-b", "cuda:0", gpus=slow), code=1)
        self.assertIn("did not reach the rate", self.messages())

    def test_a_health_fault_needs_a_run_that_reads_the_health(self):
        earlier, later = self.run_on(LATER, *self.CHECK), self.run_on(LATEST, *self.CHECK)
        earlier["findings"] = [{"severity": "fail", "kind": "health", "device": "cuda:0",
                                "host": earlier["host"]["name"], "message": "Xid 48"}]
        self.judge(earlier, later)
        later["details"]["health"]["cuda:0"]["unavailable"] = "no NVML"
        self.judge(earlier, later, code=1)

    def test_nodes_that_all_said_unjudged(self):
        record = self.run_on(LATER, *self.CHECK)
        self.assertIn(("warn", None, None, "unjudged"), self.judge(record))
        self.assertIn("unjudged", self.messages())
        self.assertEqual(self.judge(record, args=["--baseline", "0.json"]), [])
        unlisted = self.run_on(LATER, "check", "--size", 256, "--dtype", "bf16", *QUICK,
                               gpus=[{"name": "Unheard-of GPU"}])
        unlisted["results"] = unlisted["results"][:1]
        self.assertEqual(self.judge(unlisted), [("warn", None, None, "unjudged")])


class Properties(History):
    """Each fleet has a few machines, some of one name, with faults of every kind in their runs."""

    def make_run(self, draw, machine, day, fault):
        name, cards = machine
        record = node(name, [RATE] * len(cards), f"2026-11-{day:02}T10:00:00Z", uuids=cards)
        record["details"] = {"subcommand": "burn", "whole_host": True, "asked_seconds": 100}
        for result in record["results"]:
            result["details"] = {"asked_seconds": draw.choice([100, 200]),
                                 "filled_bytes": draw.choice([1000, 2000])}
        if fault in ("wrong", "error"):
            spoil(record, fault)
        elif fault == "slow":
            record["results"][-1]["rate"] = dict.fromkeys(("median", "best", "worst"), RATE / 2)
        elif fault:
            record["findings"] = [{"severity": "fail", "kind": "health", "host": name,
                                   "device": None if fault == "host" else "cuda:0",
                                   "message": f"fault of day {day}"}]
        return record

    def make_fleet(self, draw):
        machines = [(draw.choice(["localhost", "n1", "n2", f"m{index}"]),
                     [f"GPU-{index}-{slot}" for slot in range(3)]) for index in range(5)]
        faults = [None] * 6 + ["wrong", "error", "slow", "device", "host"]
        return machines, [self.make_run(draw, machine, draw.randint(1, 9), draw.choice(faults))
                          for machine in machines for _ in range(draw.randint(1, 3))]

    def verdicts(self, runs):
        """Returns the rank of the fleet's verdict, and of each failing host's."""
        self.judge(*runs, code=None)
        rows = [{**self.outcome, "host": None}, *self.outcome["tables"]["failing hosts"]]
        return {row["host"]: VERDICTS.index(row["verdict"]) for row in rows}

    def weaken(self, draw, record):
        way = draw.choice(["asked_seconds", "filled_bytes", "regime", "dtype", "future", "early"])
        for result in record["results"]:
            if way in result["details"]:
                result["details"][way] = 50
            elif way in result["params"]:
                result["params"][way] = {"regime": "burst", "dtype": "f32"}[way]
        record["started"] = {"future": "2137-01-01T00:00:00Z",
                             "early": "2026-10-31T10:00:00Z"}.get(way, record["started"])
        return record

    def test_a_weaker_pass_or_another_machines_improves_nothing_but_a_harder_one_does(self):
        improved = 0
        for seed in range(30):
            draw = random.Random(seed)
            machines, runs = self.make_fleet(draw)
            before = self.verdicts(runs)
            passes = [self.make_run(draw, machine, 20, None) for machine in machines]
            for result in (result for each in passes for result in each["results"]):
                result["details"] = {"asked_seconds": 200, "filled_bytes": 2000}
            weaker = [self.weaken(draw, copy.deepcopy(each)) for each in passes]
            strangers = json.loads(json.dumps(passes).replace("GPU-", "GPU-other-"))
            for added in weaker, strangers:
                after = self.verdicts(runs + added)
                self.assertEqual([host for host in before if after.get(host, 0) < before[host]],
                                 [], seed)
            self.assertLessEqual(max(self.verdicts(runs + passes).values()), 1, seed)
            improved += before[None] > 1
        self.assertGreater(improved, 20)

    def test_the_order_of_the_files_never_matters(self):
        for seed in range(20):
            draw = random.Random(seed)
            machines, runs = self.make_fleet(draw)
            for name, cards in draw.sample(machines, 2):  # Two of them get a new card.
                runs.append(self.make_run(draw, (name, [cards[0] + "b", *cards[1:]]),
                                          draw.randint(1, 12), None))
            self.judge(*runs, code=None)
            names = [f"{number}.json" for number in range(len(runs))]
            for _ in range(3):
                draw.shuffle(names)
                again = self.record("compare", *names, code=None)
                for key in "verdict", "summary", "findings", "tables", "details":
                    self.assertEqual(again[key], self.outcome[key], seed)


if __name__ == "__main__":
    harness.main()
