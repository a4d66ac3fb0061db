# SPDX-License-Identifier: GPL-2.0
"""Prints what tracing costs, from the files that trace-load left: cost.py READER WORK."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

PEER = "trace-cmd"
CLIENT_PEER = "trace-cmd-client"
ROWS = {
    "off": "tracing off",
    "idle": "module loaded and idle",
    "op": "`record --group op`",
    "bpf": "`record --source bpf`",
    "live-op": "live timelines as JSON, `--group op`",
    "live-bpf-slow": "the same, `--source bpf --slower-than 10ms`",
    PEER: "`trace-cmd record -e sunrpc -e rpcrdma`",
    CLIENT_PEER: "the same without the server's events",
}
LONG_RUNS = {"long-op": ROWS["op"], "long-bpf": ROWS["bpf"]}


@dataclass
class Tracer:
    requests: int = 0  # in each run, by mountstats
    rate: float = 0
    costs: list[float] = field(default_factory=list)  # busy nanoseconds a request, by run
    size: float | None = None  # bytes a request
    lost: int | None = 0
    seen: int | None = None


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def event_bytes(capture: Path) -> int:
    """The ring-buffer pages in a trace.dat, uncompressed, without formats and symbols."""
    plain = capture.with_suffix(".plain")
    output("trace-cmd", "convert", "--compression", "none", "-i", capture, "-o", plain)
    sizes = re.findall(r"(\d+)\s+\[id, data offset and size\]",
                       output("trace-cmd", "dump", "--flyrecord", plain))
    plain.unlink()
    if not sizes:
        sys.exit(f"{capture} has no events")
    return sum(map(int, sizes))


def read_results(tracer: Tracer, reader: Path, stem: Path) -> None:
    capture, lines = stem.with_suffix(".dat"), stem.with_suffix(".json")
    if capture.exists():
        tracer.size = event_bytes(capture) / tracer.requests
        text = output(reader, "--format", "json", "--proc", "READ", capture)
    elif lines.exists():
        text = lines.read_text()
    else:
        return
    records = [json.loads(line) for line in text.splitlines()]
    tracer.lost = records[-1]["lost"]
    tracer.seen = sum(record.get("proc") == "READ" and record["state"] == "complete"
                      and record["side"] == "client" for record in records)
    if not records[-1]["requests"]:
        sys.exit(f"{stem.name} saw no request")


def read_runs(reader: Path, work: Path) -> dict[str, Tracer]:
    tracers: dict[str, Tracer] = {}
    for line in (work / "runs").read_text().splitlines():
        name, *numbers = line.split()
        requests, busy_ns, elapsed_ns = map(int, numbers)
        tracer = tracers.setdefault(name, Tracer(requests, requests / elapsed_ns * 1e9))
        tracer.costs.append(busy_ns / requests)
    for name, tracer in tracers.items():
        read_results(tracer, reader, work / name)
    return tracers


def added(tracers: dict[str, Tracer], name: str) -> float:
    return mean(tracers[name].costs) - mean(tracers["off"].costs)


def print_costs(tracers: dict[str, Tracer]) -> None:
    base = mean(tracers["off"].costs)
    print("| Tracer | Bytes | Instructions | Added | Events lost |\n" + "|---" * 5 + "|")
    for name, label in ROWS.items():
        tracer, extra = tracers[name], added(tracers, name)
        size = "" if tracer.size is None else f"{tracer.size:,.0f}"
        more = "" if name == "off" else f"{extra:+,.0f} ({extra / base:+.1%})"
        lost = "" if tracer.seen is None else "some" if tracer.lost is None else f"{tracer.lost:,}"
        print(f"| {label} | {size} | {mean(tracer.costs):,.0f} | {more} | {lost} |")


def targets(tracers: dict[str, Tracer]) -> list[tuple[str, str, bool]]:
    """Each target, what was measured, and whether that meets it."""
    spread = max(max(costs) - min(costs) for costs in (tracers["off"].costs, tracers["idle"].costs))
    idle = added(tracers, "idle")
    rows = [("Idle adds no more than its runs, or those without it, differ",
             f"{idle:+,.0f}; they differ by {spread:,.0f}", idle <= spread)]

    sizes = [(tracers["op"].size or 0) / (tracers[peer].size or 1) for peer in (PEER, CLIENT_PEER)]
    costs = [added(tracers, "op") / added(tracers, peer) for peer in (PEER, CLIENT_PEER)]
    for what, ratios, most in (("a sixth of trace-cmd's bytes", sizes, 1 / 6),
                               ("half of its added CPU", costs, 1 / 2)):
        rows.append((f"`--group op` takes at most {what}",
                     f"{ratios[0]:.1%}; {ratios[1]:.1%} without the server's events",
                     ratios[0] <= most))

    for name, label in LONG_RUNS.items():
        run = tracers[name]
        rows.append((f"{label} loses nothing at the full rate",
                     f"{run.seen:,} of {run.requests:,} requests complete, at {run.rate:,.0f} a"
                     " second", run.lost == 0 and run.seen == run.requests))
    return rows


def main() -> int:
    tracers = read_runs(*map(Path, sys.argv[1:]))
    print("For each request, in an emulated guest that runs one instruction a nanosecond:\n")
    print_costs(tracers)
    print("\n| Target | Measured | Met |\n" + "|---" * 3 + "|")
    rows = targets(tracers)
    for target, measured, met in rows:
        print(f"| {target} | {measured} | {'yes' if met else 'MISSED'} |")
    return int(not all(met for _, _, met in rows))


if __name__ == "__main__":
    sys.exit(main())
