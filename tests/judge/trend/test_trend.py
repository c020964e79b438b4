"""trend, on made-up histories."""
import csv
import io
import json
import random
import re

import harness
from judge.trend import trials
from judge.trend.trials import RATE, date, run_of
from report import browser, records

FIRST = ("n1", "cuda:0")


def weeks(*shares, host="n1", healthy=0):
    """One run a week, in which the first GPU has these shares, beside some healthy GPUs."""
    return [run_of(host, 7 * week, [[share]] + [[1]] * healthy)
            for week, share in enumerate(shares)]


def counting(counter, *counts):
    runs = weeks(*[1] * len(counts))
    for run, count in zip(runs, counts):
        run["details"] = {"health": {"cuda:0": {"before": {counter: count},
                                                "after": {counter: count}}}}
    return runs


def heating(*degrees):
    return [run_of("n1", 7 * week, [[1]], [each]) for week, each in enumerate(degrees)]


def spoil(run, status):
    run["results"][0].update(status=status, reason="spoilt", rate=None, verified=False)


class Trend(harness.Case):
    def follow(self, runs, *args, code=0):
        """Returns the host and device of each finding that has a device."""
        trials.save(self.folder / "runs.json", runs)
        self.outcome = self.record("trend", "runs.json", *args, code=code)
        self.findings, self.rows = self.outcome["findings"], self.outcome["tables"]["trend"]
        return [(each["host"], each["device"]) for each in self.findings if each["device"]]

    def causes(self):
        return [each["cause"] for each in self.findings]

    def assert_passes(self, runs):
        self.follow(runs)
        self.assertEqual((self.outcome["verdict"], self.findings), ("pass", []))


class Rates(Trend):
    def test_a_decline_and_a_step_are_named_with_their_dates(self):
        for shares, course, since, percent in (([1, .99, .98, .97, .96, .95], "steady", 0, 5),
                                               ([1, .95, .9], "steady", 0, 10),
                                               ([1, 1, .9, .9], "step", 14, 10)):
            self.assertEqual(self.follow(weeks(*shares)), [FIRST])
            found, = self.findings
            self.assertEqual((found["kind"], found["identity"], found["course"], found["since"]),
                             ("drift", "GPU-n1-0", course, date(since)))
            self.assertAlmostEqual(found["shortfall_percent"], percent, delta=0.1)
            self.assertEqual((self.outcome["verdict"], self.outcome["summary"]),
                             ("warn", "getting worse: n1 cuda:0"))

    def test_a_bad_day_a_repair_and_a_gain_are_no_loss(self):
        for shares in ([1, 1, .7, 1, 1], [1, .7, 1], [.7, 1, 1, 1], [1, 1.05, 1.1, 1.15],
                       [1] * 20 + [.9] * 15 + [1] * 2):
            self.assert_passes(weeks(*shares))

    def test_a_slow_last_run_is_mentioned_but_is_no_trend(self):
        runs = weeks(1, 1, 1, 1, .7)
        self.assert_passes(runs + [run_of("n1", 28 + n / 100, [[.7]]) for n in (1, 2)])
        self.assertIn("last run was slow on n1 cuda:0", self.outcome["summary"])

    def test_a_bad_day_does_not_hide_a_decline(self):
        for bad in range(1, 9):
            shares = [0.6 if week == bad else 1 - week / 100 for week in range(9)]
            self.assertEqual(self.follow(weeks(*shares)), [FIRST], bad)

    def test_a_loss_in_one_case_is_found_and_unlike_cases_are_kept_apart(self):
        self.follow([run_of("n1", week, [[1, 1 - week / 50, 1]]) for week in range(6)])
        self.assertEqual([each["case"] for each in self.findings], ["sustained f32 gemm"])
        runs = weeks(1, 1, 1, .5, .5, .5)
        for run in runs[3:]:
            run["results"][0]["params"]["m"] = 64
        self.assert_passes(runs)
        self.assertEqual(len({row["case"] for row in self.rows}), 2)

    def test_a_loss_is_not_hidden_by_what_the_fault_changes(self):
        for change in ("units", "path", "name"):
            with self.subTest(change):
                runs = weeks(1, 1, 1, 1, 0.8, 0.8, healthy=1)
                for week, run in enumerate(runs):
                    gpu, is_late = run["devices"][0], week >= 4
                    if change == "units":
                        gpu["units"] = 108 if is_late else 132
                    elif change == "path":
                        run["results"][0]["details"] = {"path": "host" if is_late else "direct"}
                    elif is_late:
                        gpu["name"] = "NVIDIA " + gpu["name"]
                self.assertEqual(self.follow(runs), [FIRST])
                rows = self.rows
                self.follow(runs[::-1])
                self.assertEqual(self.rows, rows)

    def test_a_rise_without_noise_is_named_whatever_its_length(self):
        for count in range(5, 13):
            with self.subTest(count):
                self.assertEqual(self.follow(heating(*range(60, 60 + 2 * count, 2))), [FIRST])

    def test_the_csv_of_several_saved_trends_has_all_their_rows(self):
        for host in ("n1", "n2"):
            self.follow(weeks(1, 1, 1, host=host))
            (self.folder / f"{host}.json").write_text(json.dumps(self.outcome))
        text = self.gemmbench("report", "n1.json", "n2.json", "--output", "csv").stdout
        self.assertEqual([(row["host"], row["rate"]) for row in csv.DictReader(io.StringIO(text))],
                         [("n1", str(RATE))] * 3 + [("n2", str(RATE))] * 3)

    def test_the_page_names_the_files_that_were_passed_over(self):
        trials.save(self.folder / "runs.json", weeks(1, 1, 1))
        (self.folder / "notes.txt").write_text("rack 4")
        for command in (["trend", "."], ["versus", ".", "runs.json"]):
            self.assertIn("notes.txt", self.gemmbench(*command, "--output", "md").stdout)

    def test_what_changed_with_the_loss_is_said(self):
        runs = weeks(1, 1, 1, .8, .8)
        for run in runs[3:]:
            run["devices"][0].update(driver="590.2", power_limit_w=400, default_power_limit_w=700)
            run["results"][0]["sensors"] = {"samples": 9, "power_w": 400,
                                            "throttle_samples": {"power_cap": 9}}
        self.follow(runs)
        self.assertEqual(self.causes(), ["power_limit"])
        self.assertIn("from 580.1 to 590.2", self.findings[0]["message"])

    def test_too_few_runs_are_no_plain_pass(self):
        self.assertEqual(self.follow(weeks(1, .5)), [])
        self.assertEqual((self.outcome["verdict"], self.causes()), ("warn", ["too_few_runs"]))
        self.assertEqual([row["rate"] for row in self.rows], [RATE, RATE / 2])


class Fleets(Trend):
    def fleet(self, share_of):
        """Hosts run on different days, and the first misses a week."""
        return [run_of(f"n{host}", 7 * week + host / 2, [[share_of(host, week)]] * 2)
                for host in range(8) for week in range(8) if (host, week) != (0, 2)]

    def test_a_shared_loss_is_said_once(self):
        self.assertEqual(self.follow(self.fleet(lambda host, week: 1 - week / 100)), [])
        self.assertEqual((self.causes(), self.findings[0]["host"]), (["shared"], None))

    def test_a_loss_that_reaches_hosts_in_different_weeks_is_still_shared(self):
        self.assertEqual(self.follow(self.fleet(
            lambda host, week: .9 if week >= 2 + host % 3 else 1)), [])
        self.assertEqual(self.causes(), ["shared"])

    def test_a_device_that_loses_more_than_its_fleet_is_named_too(self):
        named = self.follow(self.fleet(lambda host, week: 1 - week * (.03 if host == 3 else .01)))
        self.assertEqual(named, [("n3", "cuda:0"), ("n3", "cuda:1")])
        self.assertIn("shared", self.causes())

    def test_a_majority_does_not_hide_behind_itself(self):
        named = self.follow(self.fleet(lambda host, week: 1 - week / 50 * (host < 5)))
        self.assertEqual(({host for host, _ in named}, len(self.findings)),
                         ({f"n{host}" for host in range(5)}, 10))

    def test_a_device_is_not_worse_because_the_others_have_gained(self):
        self.assert_passes(self.fleet(lambda host, week: 1.1 if host and week > 3 else 1))

    def test_seeded_trials(self):
        for scenario in trials.SCENARIOS:
            if scenario.gpus * scenario.runs * scenario.cases > 2048:
                continue
            count = 5 if scenario.gpus * scenario.runs < 100 else 1
            with self.subTest(scenario.title, gpus=scenario.gpus, runs=scenario.runs):
                found, false, shared = scenario.tally(count)
                self.assertEqual(false, 0)
                self.assertEqual(shared, count * (scenario.everyone(scenario.runs) < 1))
                if scenario.course or scenario.heat:
                    self.assertGreater(found, 0)


class Health(Trend):
    def test_temperature_is_compared_only_under_like_load(self):
        runs = heating(60, 61, 60, 72, 73, 72)
        self.assertEqual(self.follow(runs), [FIRST])
        self.assertEqual((self.findings[0]["kind"], self.causes()), ("health", ["heat"]))
        for run in runs[:3]:
            run["results"][0]["sensors"]["power_w"] = 400
        self.assert_passes(runs)

    def test_a_warmer_room_is_only_noted(self):
        self.assert_passes([run_of(f"n{host}", week, [[1]] * 2, [60 + 3 * week] * 2)
                            for host in range(3) for week in range(6)])
        self.assertIn("warmer", self.outcome["details"]["trend"]["notes"][0])

    def test_growth_counts_and_an_old_count_does_not(self):
        for counter, counts, growth in (
                ("ecc_corrected", (0, 5, 40, 0, 300), 340), ("ecc_corrected", (900, 900, 0, 0), 0),
                ("ecc_corrected", (0, 0, 1, 1, 2), 0), ("ecc_corrected", (0, 0, 500), 500),
                ("ecc_corrected", (0, 0, 50), 0),
                ("remapped_corrected", (2, 2, 3), 1), ("remapped_uncorrected", (0, 1, 4), 4),
                ("remapped_corrected", (5, None, 0, 5), 0), ("retired_pages", (1, 1, 2), 1),
                ("remapped_corrected", (0, *[1] * 20), 0), ("ecc_uncorrected", (0, 1, 0), 1)):
            self.follow(counting(counter, *counts))
            self.assertEqual([each["growth"] for each in self.findings],
                             [growth] if growth else [], (counter, counts))


class Histories(Trend):
    def test_a_gpu_is_followed_across_hosts_and_a_new_card_starts_afresh(self):
        moved = [run_of("n1" if week < 3 else "n2", 7 * week, [[1 - week / 50]], uuids=["GPU-a"])
                 for week in range(6)]
        self.assertEqual(self.follow(moved), [("n2", "cuda:0")])
        self.assert_passes([run_of("n1", 7 * week, [[1 if week < 3 else .8]],
                                   uuids=[f"GPU-{week // 3}"]) for week in range(6)])

    def test_a_copy_counts_once(self):
        runs = weeks(1, 1, .8)
        self.assert_passes(runs + runs[-1:] * 3)
        self.assertEqual((len(self.rows), self.outcome["details"]["trend"]["run_count"]), (3, 3))

    def test_a_run_without_a_credible_date_is_named(self):
        for started in "2099-01-01T00:00:00Z", "1970-01-01T00:00:09Z", None:
            odd = {**weeks(.5)[0], "started": started}
            spoil(odd, "wrong")
            self.follow(weeks(1, 1, 1) + [odd])
            self.assertEqual((self.causes(), len(self.rows)), (["no_credible_date"], 3))
            self.assertRegex(self.findings[0]["message"], "runs.json .* wrong")
        self.follow([odd], code=4)

    def test_a_bad_run_is_never_hidden(self):
        for status, verdict in ("wrong", "wrong"), ("error", "incomplete"):
            runs = weeks(1, 1, 1, 1)
            spoil(runs[1], status)
            self.assertEqual(self.follow(runs), [FIRST])
            self.assertEqual(self.findings[0]["run_verdict"], verdict)
            self.assertEqual([row["fault"] for row in self.rows], [None, verdict, None, None])
        runs = weeks(1, 1, 1, 1)
        runs[2].update(verdict="fail", results=[], devices=[])
        self.follow(runs)
        self.assertEqual([(each["host"], each["run_verdict"]) for each in self.findings],
                         [("n1", "fail")])

    def test_an_unreadable_file_makes_it_incomplete(self):
        (self.folder / "cut.json").write_text('{"schema": 1, ')
        self.assertEqual(self.follow(weeks(1, .95, .9), "cut.json", code=4), [FIRST])

    def test_the_order_of_the_files_does_not_matter(self):
        runs = trials.Scenario("order", 16, 6, cases=2, course=trials.step(0.1, 3)).make(0)
        runs += [runs[3], {**runs[4], "started": runs[5]["started"]}]
        names = [records.save(self.folder / f"{n}.json", run) for n, run in enumerate(runs)]
        seen = set()
        for seed in range(4):
            random.Random(seed).shuffle(names)
            outcome = self.record("trend", *names)
            seen.add(json.dumps([outcome["findings"], outcome["tables"], outcome["summary"]]))
        self.assertEqual(len(seen), 1)

    def test_only_chooses_a_host_a_uuid_or_a_serial(self):
        runs = weeks(1, .95, .9, healthy=1) + weeks(1, 1, 1, host="n2")
        runs[0]["devices"][1]["serial"] = "1234"
        for name, shown in ("N2", {"GPU-n2-0"}), ("GPU-n1-0,1234", {"GPU-n1-0", "GPU-n1-1"}):
            self.follow(runs, "-b", name)
            self.assertEqual({row["identity"] for row in self.rows}, shown)
        self.refused("trend", "runs.json", "-b", "n3", saying=["n3"])

    @harness.needs_sim
    def test_the_files_of_real_runs(self):
        for week in range(3):
            run = self.record("gemm", "--size", "64", *harness.QUICK, sim={"gpus": [{}]})
            records.save(self.folder / f"runs/{week}.json", {**run, "started": date(7 * week)})
        rows = self.record("trend", "runs")["tables"]["trend"]
        self.assertEqual(len(rows), 3 * len(run["results"]))
        self.assertTrue(all(row["rate"] > 0 for row in rows))


class Outputs(Trend):
    def test_a_saved_trend_shows_the_same_and_is_not_read_as_a_run(self):
        trials.save(self.folder / "runs.json", weeks(1, .95, .9, healthy=1))
        for form in "table", "md", "csv":
            shown = self.gemmbench("trend", ".", "--output", form, "--save", "trend.json").stdout
            self.assertEqual(self.gemmbench("report", "trend.json", "--output", form).stdout, shown)
            self.assertRegex(shown, ",665000," if form == "csv" else r" 665\s")
        rows = list(csv.DictReader(io.StringIO(shown)))
        self.assertEqual([(row["device"], row["state"], row["date"]) for row in rows[2:4]],
                         [("cuda:0", "worse", date(14)), ("cuda:1", "steady", date(0))])

    def test_the_terminal_is_bounded_and_has_the_worst_first(self):
        runs = [run for host in range(60)
                for run in weeks(1, 1, *[.9 - host / 500] * 2, host=f"n{host}", healthy=3)]
        self.assertEqual(len(self.follow(runs)), 60)
        self.assertLessEqual(len(self.outcome["summary"]), 80)
        lines = self.gemmbench("trend", "runs.json").stdout.splitlines()
        self.assertIn("getting worse: n59 cuda:0", lines[3])
        self.assertLess(len(lines), 200)
        self.assertLessEqual(max(map(len, lines)), 100)

    def test_a_long_history_is_thinned_but_keeps_its_fault_and_its_latest_runs(self):
        runs = [run_of("n1", run / 4, [[1] * 4] * 8) for run in range(1600)]
        spoil(runs[701], "wrong")
        trials.save(self.folder / "runs.json", runs)
        said = self.gemmbench("trend", "runs.json", "--save", "trend.json").stdout
        self.assertIn("of 51199 rows", said)
        shown = self.gemmbench("report", "trend.json", "--output", "csv").stdout
        rows = list(csv.DictReader(io.StringIO(shown)))
        self.assertLessEqual(len(rows), 50000)
        self.assertEqual({row["date"] for row in rows if row["fault"]}, {date(701 / 4)})
        self.assertEqual(sum(row["date"] >= date(1580 / 4) for row in rows), 20 * 32)

    def test_users_text_stays_text(self):
        runs = weeks(1, .95, .9, host="=</script>\x1b[2J")
        trials.save(self.folder / "runs.json", runs)
        for form, raw in ("table", "\x1b"), ("csv", "\n="), ("html", "=</script>"):
            self.assertNotIn(raw, self.gemmbench("trend", "runs.json", "--output", form).stdout)

    @browser.needs_chromium
    def test_the_page_plots_each_quantity_with_the_worst_device_first(self):
        runs = [run_of("n1", 7 * week, [[1], [1 - week / 20]], [60, 60]) for week in range(4)]
        for run in runs:
            run["details"] = {"health": {"cuda:1": {
                "after": {"ecc_corrected": 0, "remapped_corrected": 1}}}}
        trials.save(self.folder / "runs.json", runs)
        probe = """<script>document.body.textContent = 'SEEN' + JSON.stringify(
            [...document.querySelectorAll('#trends figure')].map(figure => [
                figure.firstChild.textContent, figure.querySelectorAll('svg').length,
                figure.querySelectorAll('circle').length, figure.innerHTML.includes('NaN')])) +
            'SEEN';</script>"""
        page = self.gemmbench("trend", "runs.json", "--output", "html").stdout
        seen = re.search("<body>SEEN(.*)SEEN", browser.dom_of(self.folder, page + probe))[1]
        self.assertEqual(json.loads(seen), [["n1 cuda:1: worse", 4, 16, False],
                                            ["n1 cuda:0: steady", 2, 8, False]])


if __name__ == "__main__":
    harness.main()
