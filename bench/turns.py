"""Runs gemmbench and its peers in turn, and prints the ratios as a Markdown table."""
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, TypeVar

BINARY = Path(__file__).resolve().parent.parent / "build/gemmbench"
# Two ranks of Open MPI, which uses only this machine.
MPIRUN = ["mpirun", "-n", "2", "--allow-run-as-root", "--mca", "plm", "isolated", "--mca", "pml",
          "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]

Contestant = Callable[[], float]
Rate = TypeVar("Rate")


def output_of(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{words[0]} exited with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def mean_gbs(result: dict[str, Any]) -> float:
    """Returns total bytes over total time, which the other tools report, and not the median."""
    return float(result["work"] / result["seconds"]["mean"] / 1e9)


def free_openblas() -> None:
    """Unsets, for this process only, the variables that keep OpenBLAS from its best kernel."""
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)


def print_heading(peer: str, unit: str = "GB/s") -> None:
    print(f"| Case | gemmbench {unit} | {peer} {unit} | Ratio | Range |\n|---|---|---|---|---|")


def alternate(contestants: list[Callable[[], Rate]], rounds: int) -> list[list[Rate]]:
    """Returns the rates of each contestant. They run in an order that reverses every round."""
    rates: dict[Callable[[], Rate], list[Rate]] = {each: [] for each in contestants}
    for turn in range(rounds):
        for each in contestants[::-1 if turn % 2 else 1]:
            rates[each].append(each())
    return list(rates.values())


def print_row(title: str, ours: list[float], theirs: list[float]) -> float:
    """Prints a row of the table, and returns the median of the rounds' ratios."""
    ratios = [mine / other for mine, other in zip(ours, theirs)]
    print(f"| {title} | {statistics.median(ours):.3f} | {statistics.median(theirs):.3f} "
          f"| {statistics.median(ratios):.3f} | {min(ratios):.2f}-{max(ratios):.2f} |", flush=True)
    return statistics.median(ratios)


def compare(title: str, ours: Contestant, peers: list[Contestant], rounds: int) -> float:
    """Prints a row against the fastest peer, and gives its ratio."""
    mine, *theirs = alternate([ours, *peers], rounds)
    return print_row(title, mine, max(theirs, key=statistics.median))
