#!/usr/bin/env python3
"""Compares the built-in CPU engine with OpenBLAS and oneDNN, and prints a Markdown table.

Each contestant waits in a process of its own. They take turns, in an order that reverses every
round, and a ratio is the median of the rounds' ratios. The ceiling is the highest peak rate of
the CPU that was measured in those rounds. Exits with 1 if a row is short of its goal, and with 2
if it could not measure.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
UNSUPPORTED = 3
ENOUGH_OF_CEILING = 0.93
SETTLE_SECONDS = 0.15  # for the last contestant's threads to stop spinning

Entry = tuple[str, str]  # the library and the data type


class Goal(NamedTuple):
    dtype: str
    peers: list[Entry]  # the ratio is taken against the fastest of these
    ratio: float
    of_ceiling: float = 0


SGEMM = ("blas", "f32")
LARGE = [Goal("bf16", [("onednn", "bf16")], 1.25, 0.90), Goal("i8", [("onednn", "i8")], 1.10),
         Goal("f32", [SGEMM], 1.05), Goal("f16", [SGEMM], 1.05)]
SMALL = [Goal("bf16", [("onednn", "bf16"), SGEMM, ("onednn", "f32")], 1.0),
         Goal("f32", [SGEMM, ("onednn", "f32")], 1.0)]
GOALS = {"4096x4096x4096": LARGE, "512x512x512": SMALL, "1000x1000x1000": SMALL,
         "4096x4096x256": SMALL}


class Contestant:
    """A process that runs cpu_peers.c.

    If its library cannot compute the product, `library` is empty and `note` says why.
    """

    def __init__(self, stack: ExitStack, program: Path, entry: Entry, shape: str, threads: int):
        # Either variable would hold OpenBLAS to a kernel other than its best.
        env = {name: value for name, value in os.environ.items()
               if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
        if entry[0] == "onednn":
            env.update(OMP_NUM_THREADS=str(threads), OMP_PROC_BIND="spread", OMP_PLACES="cores")
        self.process = stack.enter_context(subprocess.Popen(
            [str(program), *entry, *shape.split("x"), str(threads)], env=env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.rates: list[float] = []
        self.peak = 0.0
        self.library = self.read()
        self.note = ""
        if not self.library:
            self.note = self.process.communicate()[1].strip()
            if self.process.returncode != UNSUPPORTED:
                raise ValueError(f"{' '.join(entry)} at {shape} failed: {self.note}")
        elif wrong := int(self.read()):
            if entry[0] == "native":
                raise ValueError(f"{self.library} is wrong at {shape}")
            self.note = f"wrong in {wrong} of 1024 sampled elements"

    def read(self) -> str:
        assert self.process.stdout
        return str(self.process.stdout.readline()).strip()

    def ask(self, question: str) -> float:
        print(question, file=self.process.stdin, flush=True)
        return float(self.read())


def build(folder: Path, core: Path, onednn: Path | None) -> Path:
    linked = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "hwloc", "jansson", "liburing", "libmagic"],
        text=True).split() + ["-lcsv", "-lunistring"]
    if onednn:
        prefix = onednn.resolve()
        linked += ["-DWITH_ONEDNN", f"-I{prefix}/include", f"{prefix}/lib/libdnnl.so",
                   f"-Wl,-rpath,{prefix}/lib"]
    program = folder / "cpu_peers"
    subprocess.run([os.environ.get("CC", "cc"), "-O2", "-D_GNU_SOURCE", f"-I{ROOT}",
                    f"-I{ROOT}/src", str(ROOT / "bench/cpu_peers.c"), str(core), *linked,
                    "-pthread", "-ldl", "-lm", "-o", str(program)], check=True)
    return program


def race(field: dict[Entry, Contestant], rounds: int) -> None:
    order = [(who, each) for (who, _), each in field.items() if each.library]
    for _ in range(rounds):
        for who, each in order:
            time.sleep(SETTLE_SECONDS)
            if who == "native":
                each.peak = max(each.peak, each.ask("peak"))
            each.rates.append(each.ask("turn"))
        order.reverse()


def report(shape: str, goal: Goal, field: dict[Entry, Contestant]) -> bool:
    """Prints one row, and returns whether it is short of its goal."""
    ours = field["native", goal.dtype]
    rate = statistics.median(ours.rates)
    share = rate / ours.peak
    peers = [field[entry] for entry in goal.peers if field[entry].rates]
    holds = share >= ENOUGH_OF_CEILING
    versus = [field[goal.peers[0]].note, "-", "-"]
    if peers:
        peer = max(peers, key=lambda each: statistics.median(each.rates))
        ratios = [mine / theirs for mine, theirs in zip(ours.rates, peer.rates)]
        ratio = statistics.median(ratios)
        holds = holds or (ratio >= goal.ratio and share >= goal.of_ceiling)
        versus = [peer.library + (f" ({peer.note})" if peer.note else ""),
                  f"{statistics.median(peer.rates):.1f}",
                  f"{ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f})"]
    verdict = "holds" if holds else "short" if peers else "no peer"
    cells = [shape, goal.dtype, ours.library, f"{rate:.1f}", f"{share:.0%} of {ours.peak:.1f}",
             *versus, f"{goal.ratio:.2f}", verdict]
    print("|", " | ".join(cells), "|", flush=True)
    return verdict == "short"


def compare(program: Path, shape: str, goals: list[Goal], threads: int, rounds: int) -> bool:
    # Each peer comes right after the first row that it is compared with.
    entries = dict.fromkeys(e for goal in goals for e in [("native", goal.dtype), *goal.peers])
    with ExitStack() as stack:
        field = {entry: Contestant(stack, program, entry, shape, threads) for entry in entries}
        race(field, rounds)
    return any([report(shape, goal, field) for goal in goals])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a finished build")
    parser.add_argument("--onednn", type=Path, help="the prefix that oneDNN 3 is installed in")
    parser.add_argument("--threads", type=int, help="default: every core")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--shape", action="append", help="MxNxK, repeatable; default: all four")
    parser.add_argument("--dtype", action="append", choices=[goal.dtype for goal in LARGE])
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    short = False
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder), options.build / "libcore.a", options.onednn)
        threads = options.threads or int(subprocess.check_output([program]))
        print(f"G(FL)OP/s on {threads} threads, medians of {options.rounds} rounds\n")
        print("| Shape | Type | Kernel | Rate | Ceiling | Peer | Its rate | Ratio | Goal | |")
        print("|---" * 10 + "|")
        for shape in options.shape or GOALS:
            goals = [goal for goal in GOALS.get(shape, LARGE)
                     if not options.dtype or goal.dtype in options.dtype]
            short |= compare(program, shape, goals, threads, options.rounds)
    return int(short)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"cpu_peers: {error}", file=sys.stderr)
        sys.exit(2)
