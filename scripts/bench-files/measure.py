# SPDX-License-Identifier: GPL-2.0
"""Prints the table of scripts/bench: measure.py READER WORK DAT PERF SMALL CLIENT SERVER [OLD]."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tile import repeat

ROUNDS = 5
MB = 1000 * 1000
TESTS = Path(__file__).resolve().parents[2] / "tests"

Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run_once(command: Command, work: Path) -> Cost:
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

    def timelines(self, capture: Path) -> Command:
        return [self.reader, "--format", "json", capture]

    def race(self, *commands: Command) -> list[Cost]:
        """Each one's least time and most memory. They take turns, to share the slow spells."""
        rounds = [[run_once(command, self.work) for command in commands] for _ in range(ROUNDS)]
        return [Cost(min(run.seconds for run in runs), max(run.megabytes for run in runs))
                for runs in zip(*rounds)]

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


def bench_containers(bench: Bench, dat: Path, perf: Path, small: Path) -> None:
    def against(job: str, capture: Path, name: str, peer: Command, least: float) -> None:
        ours, theirs = bench.race(bench.timelines(capture), [*peer, capture])
        bench.row(job, capture, ours, 32, (f"`{name}`", theirs, least))

    text = bench.work / "report.txt"
    against("trace.dat", dat, "trace-cmd report", ["trace-cmd", "report"], 50)
    against("perf.data", perf, "perf script", ["perf", "script", "-f", "-i"], 20)
    with open(text, "wb") as file:
        subprocess.run(["trace-cmd", "report", dat], check=True, stdout=file)
    against("text", text, "awk '{n+=NF}'", ["awk", "{n+=NF}"], 1)
    text.unlink()
    against("small trace.dat", small, "trace-cmd report", ["trace-cmd", "report"], 5)


def bench_printing(bench: Bench, dat: Path) -> None:
    events, verbose, theirs = bench.race([bench.reader, "events", dat], [bench.reader, "-v", dat],
                                         ["trace-cmd", "report", dat])
    for job, ours in ("`events`", events), ("`-v`", verbose):
        bench.row(job, dat, ours, 64, ("`trace-cmd report`", theirs, 10))


def bench_analyses(bench: Bench, dat: Path) -> None:
    for command in ("explain", "stats"):
        ours, timelines = bench.race([bench.reader, command, dat], bench.timelines(dat))
        bench.row(f"`{command}`", dat, ours, 64, ("timelines", timelines, 0.5))


def bench_join(bench: Bench, client: Path, server: Path) -> None:
    ours, *apart = bench.race([*bench.timelines(client), server], bench.timelines(client),
                              bench.timelines(server))
    both = Cost(sum(cost.seconds for cost in apart), max(cost.megabytes for cost in apart))
    bench.row("a join", client, ours, 64, ("its inputs read apart", both, 0.5))


def bench_old_reader(bench: Bench, dat: Path, old: Path) -> None:
    ours, theirs = bench.race(bench.timelines(dat), [old, *bench.timelines(dat)[1:]])
    bench.row("trace.dat", dat, ours, 32, ("the older reader", theirs, 1))


def bench_scale(bench: Bench, dat: Path) -> None:
    scratch = bench.work / "scratch.dat"
    repeat(dat, scratch, 10)
    ours, single = bench.race(bench.timelines(scratch), bench.timelines(dat))
    bench.row("ten times the size", scratch, ours, 32,
              ("ten times the original", Cost(10 * single.seconds, single.megabytes), 0.8))
    for shape, job, max_mb in (("cpus", "256 CPUs, zstd", 32),
                               ("flight", "100,000 in flight", 128)):
        subprocess.run([sys.executable, TESTS / "support/synth_shapes.py", shape, scratch],
                       check=True)
        bench.row(job, scratch, bench.race(bench.timelines(scratch))[0], max_mb)
    scratch.unlink()


def main() -> int:
    reader, work, dat, perf, small, client, server, *old = map(Path, sys.argv[1:])
    bench = Bench(reader, work)
    bench_containers(bench, dat, perf, small)
    if old:
        bench_old_reader(bench, dat, *old)
    bench_printing(bench, dat)
    bench_analyses(bench, dat)
    bench_join(bench, client, server)
    bench_scale(bench, dat)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
