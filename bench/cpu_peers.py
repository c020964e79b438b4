#!/usr/bin/env python3
"""Compares the built-in CPU engine with OpenBLAS, MKL and oneDNN, and prints a Markdown table.

Each contestant waits in a process of its own. They take turns, in an order that reverses every
round, and a ratio is the median of the rounds' ratios. Two yardsticks take turns with them: a loop
that does the product's operations in registers, and one that only reads its operands. Exits with 1
if a row is short of its goal, and with 2 if it could not measure.
"""
import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from turns import alternate, free_openblas

ROOT = Path(__file__).resolve().parent.parent
UNSUPPORTED = 3
ENOUGH_OF_LIMIT = 0.93
OWN_INSTRUCTION_GOAL = 1.35  # for bf16 and i8, on a CPU that has instructions for them
SETTLE_SECONDS = 0.25  # for the last contestant's threads to stop spinning
HOPELESS = 0.25  # a peer below this share of the fastest in a first turn takes no more turns


class Case(NamedTuple):
    shape: str
    dtype: str
    layout: str = "nn"
    batch: int = 1

    def name(self) -> str:
        return f"{self.shape}:{self.dtype}:{self.layout}:{self.batch}"


def cube(side: int) -> str:
    return f"{side}x{side}x{side}"


GOALS = {
    **{Case(cube(4096), dtype): OWN_INSTRUCTION_GOAL for dtype in ("bf16", "i8")},
    Case(cube(4096), "f32"): 1.05,
    Case(cube(2048), "f64"): 1.05,
    **{Case(shape, dtype, layout): 1.10
       for shape in ("1x4096x14336", "16x4096x14336", "4096x1x4096")
       for dtype in ("f32", "bf16", "i8") for layout in ("nn", "nt")},
    **{Case(cube(side), dtype, "nn", batch): 1.0
       for side in (32, 64, 128, 256) for dtype in ("f32", "bf16") for batch in (1, 64)},
}


class Contestant:
    """A process that runs cpu_peers.c. If it cannot compute the product, `library` is empty."""

    def __init__(self, stack: ExitStack, words: list[str], env: dict[str, str]):
        self.process = stack.enter_context(subprocess.Popen(
            words, env={**os.environ, **env}, text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.rates: list[float] = []
        self.library = self.read()
        self.labels = self.read()
        self.wrong = bool(self.library and int(self.read()))
        if not self.library:
            complaint = self.process.communicate()[1].strip()
            if self.process.returncode != UNSUPPORTED:
                raise ValueError(f"{' '.join(words[1:])} failed: {complaint}")

    def read(self) -> str:
        assert self.process.stdout
        return str(self.process.stdout.readline()).strip()

    def turn(self) -> float:
        time.sleep(SETTLE_SECONDS)
        print(file=self.process.stdin, flush=True)
        return float(self.read())

    def title(self) -> str:
        name = self.library.split(" through ")[0]
        return f"{name} ({self.labels})" if self.labels else name

    def rate(self) -> float:
        return statistics.median(self.rates)


def build(folder: Path, core: Path) -> Path:
    linked = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "hwloc", "jansson", "liburing", "libmagic", "zlib"],
        text=True).split() + ["-lcsv", "-lunistring"]
    program = folder / "cpu_peers"
    subprocess.run([os.environ.get("CC", "cc"), "-O2", "-D_GNU_SOURCE", f"-I{ROOT}",
                    f"-I{ROOT}/src", str(ROOT / "bench/cpu_peers.c"), str(core), *linked,
                    "-pthread", "-ldl", "-lm", "-o", str(program)], check=True)
    return program


def start_peers(stack: ExitStack, program: Path, words: list[str],
                prefix: Path | None) -> list[Contestant]:
    """Starts the libraries in `prefix`, or else the system's OpenBLAS."""
    if not prefix:
        return [Contestant(stack, [str(program), "blas", *words], {})]
    folder = prefix.resolve() / "lib"
    env = {"LD_LIBRARY_PATH": str(folder), "OMP_PROC_BIND": "spread", "OMP_PLACES": "cores"}
    env["GEMMBENCH_ONEDNN"] = str(folder / "libdnnl.so.3")
    choices = [["blas", *words, str(folder / "libopenblas.so.0")],
               ["blas", *words, str(folder / "libmkl_rt.so")], ["onednn", *words]]
    return [Contestant(stack, [str(program), *each], env) for each in choices]


def ratios_of(ours: Contestant, other: Contestant | None) -> list[float]:
    return [mine / theirs for mine, theirs in zip(ours.rates, other.rates)] if other else []


def ratio_text(ratios: list[float]) -> str:
    if not ratios:
        return ""
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})"


def decide(demands: list[tuple[list[float], float]]) -> str:
    """Says whether some list of ratios meets its goal. The middle half of its rounds must agree."""
    middles = [(statistics.quantiles(ratios, n=4), goal) for ratios, goal in demands if ratios]
    if any(middle[0] >= goal for middle, goal in middles):
        return "holds"
    return "short" if all(middle[-1] < goal for middle, goal in middles) else "undecided"


def report(case: Case, ours: Contestant, peers: list[Contestant], limit: Contestant) -> bool:
    """Prints one row, and returns whether it is short of its goal."""
    goal = GOALS.get(case, 1.0)
    fastest = max((peer for peer in peers if not peer.wrong), key=Contestant.rate, default=None)
    shares, ratios = ratios_of(ours, limit), ratios_of(ours, fastest)
    verdict = decide([(ratios, goal), (shares, ENOUGH_OF_LIMIT)])
    if goal == OWN_INSTRUCTION_GOAL and "widened" in ours.labels:
        verdict = "unmeasured: the CPU lacks the instruction"
    elif not fastest and verdict != "holds":
        verdict = "no peer"
    wrong = [f"{peer.title()} is wrong" for peer in peers if peer.wrong]
    cells = [case.name(), ours.title(), f"{ours.rate():.1f}",
             f"{ratio_text(shares)} of {limit.library}",
             f"{fastest.title()} {fastest.rate():.1f}" if fastest else "", ratio_text(ratios),
             f"{goal:.2f}", "; ".join([verdict, *wrong])]
    print("|", " | ".join(cells), "|", flush=True)
    return verdict == "short"


def worthy(peers: list[Contestant]) -> list[Contestant]:
    first = {peer: peer.turn() for peer in peers if peer.library}
    best = max((rate for peer, rate in first.items() if not peer.wrong), default=0)
    return [peer for peer, rate in first.items() if rate >= HOPELESS * best]


def compare(program: Path, case: Case, options: argparse.Namespace) -> bool:
    words = [case.dtype, case.layout, *case.shape.split("x"), str(case.batch), str(options.threads)]
    with ExitStack() as stack:
        ours, *limits = [Contestant(stack, [str(program), who, *words], {})
                         for who in ("native", "ceiling", "memory")]
        if ours.wrong:
            raise ValueError(f"{ours.library} is wrong at {case.name()}")
        peers = worthy(start_peers(stack, program, words, options.peers))
        # The lower yardstick is the one that limits the product.
        limit = min((each for each in limits if each.library), key=Contestant.turn)
        field = [limit, ours, *peers]
        for each, rates in zip(field, alternate([each.turn for each in field], options.rounds)):
            each.rates = rates
    return report(case, ours, peers, limit)


def case_read(text: str) -> Case:
    if not re.fullmatch(r"\d+x\d+x\d+:\w+:[nt]{2}:\d+", text):
        raise argparse.ArgumentTypeError(f"{text} is not of the form 64x64x64:f32:nn:1")
    shape, dtype, layout, batch = text.split(":")
    return Case(shape, dtype, layout, int(batch))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a finished build")
    parser.add_argument("--peers", type=Path, help="the prefix that holds OpenBLAS, MKL and oneDNN")
    parser.add_argument("--threads", type=int, help="default: every core")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", default="", metavar="REGEX", help="the goals whose names match")
    parser.add_argument("cases", nargs="*", type=case_read, metavar="MxNxK:TYPE:LAYOUT:BATCH",
                        help="products to measure in place of the goals")
    options = parser.parse_args()
    if options.rounds < 3:
        parser.error("--rounds must be 3 or more")
    cases = options.cases or [case for case in GOALS if re.search(options.only, case.name())]
    if not cases:
        parser.error(f"no goal matches {options.only}")
    free_openblas()
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder), options.build / "libcore.a")
        options.threads = options.threads or int(subprocess.check_output([program]))
        print(f"G(FL)OP/s on {options.threads} threads, medians of {options.rounds} rounds\n")
        print("| Case | Kernel | Rate | Share of its limit | Fastest peer | Ratio | Goal | |")
        print("|---" * 8 + "|")
        return int(any([compare(program, case, options) for case in cases]))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"cpu_peers: {error}", file=sys.stderr)
        sys.exit(2)
