"""Seeded trials of `trend` on made-up histories. docs/trend.md quotes some of them.

    GEMMBENCH_BUILD=build PYTHONPATH=tests python3 tests/judge/trend/trials.py

The noise is normal, and half its variance is common to a run's cases. Where a row gives no noise,
each GPU has its own, from 0.5% to 2%. Noise that wanders has a correlation of 0.5 from one run to
the next. Temperatures have 1.5 C of noise. One GPU is given the loss. The last three columns count
the trials that named that GPU, that named a healthy one, and that reported a shared loss.

    History                                      GPUs   Runs  Cases Trials  Named Healthy Shared
    healthy, 2% noise                               1      4      1    100      -       2      0
    healthy, 2% noise                               1     10      4    100      -       2      0
    healthy, 2% noise                               1  2,000      1     20      -       0      0
    healthy, 2% noise that wanders                  1    100      1    100      -       5      0
    healthy, one bad day each                       8      6      4    100      -       2      0
    healthy, room 10 C warmer                      64      8      4    100      -       1      0
    healthy, one in ten has a bad day           1,024      8      1     20      -       0      0
    1% a week, 0.5% noise                           1      6      1    100     95       0      0
    1% a week, 1% noise                             1      6      1    100     68       0      0
    1% a week, 1% noise                             1     10      1    100    100       0      0
    1% a week, 2% noise                             1     10      4    100    100       0      0
    1% a week, 0.5% noise                          64      6      4    100    100       0      0
    1% a week, 1% noise                            64      8      4    100     97       0      0
    1% a week, 1% noise                         1,024     10      1     20     19       0      0
    5% a run, 0.5% noise                            1      3      1    100    100       0      0
    5% a run, 1% noise                              8      3      4    100     98       0      0
    10% step for the last 2 runs, 1% noise          8      4      1    100    100       0      0
    10% step for the last 3 runs, 1% noise          1  2,000      1     20     20       0      0
    10% gain, later lost for 4 runs, 1% noise       1     40      1    100    100       0      0
    3% step half way, 2% noise                      1    200      1    100     99       0      0
    2 C a week, 1% noise                           64      8      1    100     96       0      0
    all lose 5% half way                           64      8      4    100      -       1    100
"""
import json
import random
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import harness
from judge.fleet.fleet_files import node

RATE = 700000
DAY = 86400
START = 1704103200  # 2024-01-01T10:00:00Z
TYPES = ("bf16", "f32", "f16", "fp8")


def date(days):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(START + round(days * DAY)))


def run_of(host, days, shares, degrees=None, uuids=None):
    """`shares` has, for each GPU, the share of RATE that it reached in each of its cases."""
    record = node(host, [RATE] * len(shares), date(days), uuids=uuids)
    record["results"] = [
        {**first, "params": {**first["params"], "dtype": dtype},
         "rate": dict.fromkeys(("median", "best", "worst"), RATE * share),
         "sensors": {"temperature_c": degrees[gpu], "power_w": 690} if degrees else {}}
        for gpu, first in enumerate(record["results"]) for dtype, share in zip(TYPES, shares[gpu])]
    return record


def save(path, runs):
    path.write_text(json.dumps({"schema": 1, "tool": runs[0]["tool"], "runs": runs}))


@dataclass
class Scenario:
    """The first GPU of host n0 follows `course`, which gives its share of the rate by run."""
    title: str
    gpus: int
    runs: int
    noise: tuple = (0.01, 0.01)  # Each GPU's deviation is drawn from this range.
    cases: int = 1
    course: Callable = None
    heat: Callable = None  # the degrees that the first GPU gains, by run
    everyone: Callable = lambda run: 1
    room: float = 0  # the degrees that every GPU gains from the first run to the last
    bad_days: float = 0  # the share of GPUs that have one run 5% to 30% slow
    wander: float = 0  # the correlation of one run's noise with the next one's
    days: float = 7

    def make(self, seed):
        draw, runs = random.Random(f"{self.title} {seed}"), []
        for host in range(-(-self.gpus // 8)):
            gpus = [self.gpu(draw, host == gpu == 0) for gpu in range(min(self.gpus, 8))]
            runs += [run_of(f"n{host}", self.days * (run + draw.random() / 20),
                            [gpu[run][0] for gpu in gpus], [gpu[run][1] for gpu in gpus])
                     for run in range(self.runs)]
        return runs

    def gpu(self, draw, is_first):
        """Half of a figure's variance is common to the cases of its run."""
        level, part = draw.gauss(1, 0.01), draw.uniform(*self.noise) / 2**0.5
        bad = draw.randrange(self.runs) if draw.random() < self.bad_days else None
        noises, history = [draw.gauss(0, part) for _ in range(self.cases + 1)], []
        for run in range(self.runs):
            noises = [self.wander * old + (1 - self.wander**2)**0.5 * draw.gauss(0, part)
                      for old in noises]
            share = level * self.everyone(run) * (draw.uniform(0.7, 0.95) if run == bad else 1)
            degrees = draw.gauss(60, 1.5) + self.room * run / (self.runs - 1)
            if is_first:
                share *= self.course(run) if self.course else 1
                degrees += self.heat(run) if self.heat else 0
            history.append(([share * (1 + noises[0] + own) for own in noises[1:]], round(degrees)))
        return history

    def tally(self, trials):
        """Counts the trials that named the first GPU rightly, a healthy one, and a shared loss."""
        found = false = shared = 0
        with tempfile.TemporaryDirectory() as folder:
            for seed in range(trials):
                save(Path(folder, "runs.json"), self.make(seed))
                done = subprocess.run(harness.command("trend", folder, "--output", "json"),
                                      capture_output=True, check=True)
                findings = json.loads(done.stdout)["findings"]
                named = {(each["host"], each["device"]) for each in findings if each["device"]}
                ailing = {("n0", "cuda:0")} if self.course or self.heat else set()
                found += bool(named & ailing)
                false += bool(named - ailing)
                shared += any(each["cause"] == "shared" for each in findings)
        return found, false, shared


def weekly(run):
    return 1 - 0.01 * run


def step(loss, first):
    return lambda run: 1 - loss * (run >= first)


LOW, HIGH, MIXED = (0.005, 0.005), (0.02, 0.02), (0.005, 0.02)
SCENARIOS = [
    Scenario("healthy, 2% noise", 1, 4, HIGH),
    Scenario("healthy, 2% noise", 1, 10, HIGH, 4),
    Scenario("healthy, 2% noise", 1, 2000, HIGH, days=0.25),
    Scenario("healthy, 2% noise that wanders", 1, 100, HIGH, wander=0.5),
    Scenario("healthy, one bad day each", 8, 6, MIXED, 4, bad_days=1),
    Scenario("healthy, room 10 C warmer", 64, 8, MIXED, 4, room=10),
    Scenario("healthy, one in ten has a bad day", 1024, 8, MIXED, bad_days=0.1),
    Scenario("1% a week, 0.5% noise", 1, 6, LOW, course=weekly),
    Scenario("1% a week, 1% noise", 1, 6, course=weekly),
    Scenario("1% a week, 1% noise", 1, 10, course=weekly),
    Scenario("1% a week, 2% noise", 1, 10, HIGH, 4, course=weekly),
    Scenario("1% a week, 0.5% noise", 64, 6, LOW, 4, course=weekly),
    Scenario("1% a week, 1% noise", 64, 8, cases=4, course=weekly),
    Scenario("1% a week, 1% noise", 1024, 10, course=weekly),
    Scenario("5% a run, 0.5% noise", 1, 3, LOW, course=lambda run: 1 - 0.05 * run),
    Scenario("5% a run, 1% noise", 8, 3, cases=4, course=lambda run: 1 - 0.05 * run),
    Scenario("10% step for the last 2 runs, 1% noise", 8, 4, course=step(0.1, 2)),
    Scenario("10% step for the last 3 runs, 1% noise", 1, 2000, course=step(0.1, 1997), days=0.25),
    Scenario("10% gain, later lost for 4 runs, 1% noise", 1, 40,
             course=lambda run: 1.1 if 15 <= run < 36 else 1),
    Scenario("3% step half way, 2% noise", 1, 200, HIGH, course=step(0.03, 100), days=1),
    Scenario("2 C a week, 1% noise", 64, 8, heat=lambda run: 2 * run),
    Scenario("all lose 5% half way", 64, 8, MIXED, 4, everyone=step(0.05, 4)),
]

if __name__ == "__main__":
    for each in SCENARIOS:
        count = 100 if each.gpus * each.runs < 1000 else 20
        found, false, shared = each.tally(count)
        print(f"| {each.title} | {each.gpus:,} | {each.runs:,} | {each.cases} | {count} "
              f"| {found if each.course or each.heat else '-'} | {false} | {shared} |", flush=True)
