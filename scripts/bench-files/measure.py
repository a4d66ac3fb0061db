# SPDX-License-Identifier: GPL-2.0
"""Prints the table of scripts/bench: measure.py READER WORK DAT PERF SMALL."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tile import repeat

REPEATS = 5
MB = 1000 * 1000
TESTS = Path(__file__).resolve().parents[2] / "tests"


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run_once(command: list[str | Path], work: Path) -> Cost:
    """GNU time takes the peak, as a child of Python would count Python's own pages."""
    peak = work / "peak"
    process = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", peak, *command],
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return Cost(usage.ru_utime + usage.ru_stime, int(peak.read_text()) * 1024 / MB)


class Bench:
    def __init__(self, reader: Path, work: Path) -> None:
        self.reader, self.work, self.missed = reader, work, False
        print("| Job | Input | CPU | Memory | Against | Ratio | Target |\n" + "|---" * 7 + "|")

    def cost(self, *command: str | Path) -> Cost:
        """The least time of several runs, or of one if that is long; and the most memory."""
        runs = [run_once(list(command), self.work)]
        while len(runs) < REPEATS and sum(run.seconds for run in runs) < 8:
            runs.append(run_once(list(command), self.work))
        return Cost(min(run.seconds for run in runs), max(run.megabytes for run in runs))

    def timelines(self, capture: Path) -> Cost:
        return self.cost(self.reader, "--format", "json", capture)

    def describe(self, capture: Path) -> str:
        """Reading the summary also shows that the reader did the work."""
        lines = subprocess.run([self.reader, "--format", "json", "--xid", "0", capture],
                               check=True, capture_output=True).stdout.splitlines()
        summary = json.loads(lines[-1])
        if not summary["requests"]:
            sys.exit(f"{capture} has no requests")
        return f"{summary['events']:,} events, {summary['requests']:,} requests"

    def row(self, job: str, capture: Path, ours: Cost, max_mb: int,
            peer: tuple[str, Cost, float] | None = None) -> None:
        """peer is its name, its cost, and the least that its time over ours may be."""
        against, ratio, target, met = "", "", f"under {max_mb} MB", ours.megabytes < max_mb
        if peer:
            name, theirs, least = peer
            against = f"{name}: {theirs.seconds:.3f} s, {theirs.megabytes:.0f} MB"
            ratio, target = f"{theirs.seconds / ours.seconds:.2f}x", f"{least:g}x, {target}"
            met &= theirs.seconds / ours.seconds >= least
        self.missed |= not met
        print(f"| {job} | {self.describe(capture)} | {ours.seconds:.3f} s | {ours.megabytes:.0f} MB"
              f" | {against} | {ratio} | {target}{'' if met else ': MISSED'} |", flush=True)


def bench_containers(bench: Bench, dat: Path, perf: Path, small: Path) -> Cost:
    text = bench.work / "report.txt"
    ours = bench.timelines(dat)
    bench.row("trace.dat", dat, ours, 32,
              ("`trace-cmd report`", bench.cost("trace-cmd", "report", dat), 50))
    bench.row("perf.data", perf, bench.timelines(perf), 32,
              ("`perf script`", bench.cost("perf", "script", "-f", "-i", perf), 20))
    with open(text, "wb") as file:
        subprocess.run(["trace-cmd", "report", dat], check=True, stdout=file)
    bench.row("text", text, bench.timelines(text), 32,
              ("`awk '{n+=NF}'`", bench.cost("awk", "{n+=NF}", text), 1))
    text.unlink()
    bench.row("small trace.dat", small, bench.timelines(small), 32,
              ("`trace-cmd report`", bench.cost("trace-cmd", "report", small), 5))
    return ours


def bench_scale(bench: Bench, dat: Path, timelines: Cost) -> None:
    scratch = bench.work / "scratch.dat"
    repeat(dat, scratch, 10)
    tenfold = Cost(10 * timelines.seconds, timelines.megabytes)
    bench.row("ten times the size", scratch, bench.timelines(scratch), 32,
              ("ten times the first row", tenfold, 0.8))
    for shape, job, max_mb in (("cpus", "256 CPUs, zstd", 32),
                               ("flight", "100,000 in flight", 128)):
        subprocess.run([sys.executable, TESTS / "reader/synth_shapes.py", shape, scratch],
                       check=True)
        bench.row(job, scratch, bench.timelines(scratch), max_mb)
    scratch.unlink()


def main() -> int:
    reader, work, dat, perf, small = map(Path, sys.argv[1:])
    bench = Bench(reader, work)
    timelines = bench_containers(bench, dat, perf, small)
    for command in ("explain", "stats"):
        bench.row(f"`{command}`", dat, bench.cost(reader, command, dat), 64,
                  ("the first row", timelines, 0.5))
    bench_scale(bench, dat, timelines)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
