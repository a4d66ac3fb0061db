# SPDX-License-Identifier: GPL-2.0
"""Prints what tracing costs, from the files that trace-load left: cost.py READER WORK."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

# How fast the guests exchange requests depends on the host's load.  So what a tracer
# costs at rest is taken out of a run, and put back as it would be at this rate.
REQUESTS_A_SECOND = 5000

PEER = "`trace-cmd record -e sunrpc -e rpcrdma`"

# Each tracer's label, and the share of the peer's instructions that it may add.
Tracers = dict[str, tuple[str, float | None]]
CLIENT: Tracers = {
    "off": ("tracing off", None),
    "idle": ("module loaded and idle", None),
    "light": ("`stats --light`", 0.10),
    "top": ("`top --light`", 0.10),
    "flight": ("flight recorder, `--trigger stall=30s,disconnect`", 0.25),
    "op": ("`record --group op`", 0.35),
    "all": ("`record --group all`", 0.75),
    "live-op": ("live timelines as JSON, `--group op`", None),
    "bpf-light": ("`stats --light --source bpf`", None),
    "bpf": ("`record --source bpf`", None),
    "bpf-all": ("`record --source bpf --group all`", None),
    "live-bpf-slow": ("live timelines, `--source bpf --slower-than 10ms`", None),
    "trace-cmd": (PEER, None),
}
SERVER: Tracers = {
    "server-off": ("tracing off", None),
    "server-group": ("`record --group server`", None),
    "server-all": ("`record --group all`", None),
    "server-trace-cmd": (PEER, None),
}
MOST_FOR_A_CACHED_READ = 150
MEASURABLE = 10

Target = tuple[str, str, bool]


@dataclass
class Run:
    count: int
    busy: int  # instructions
    elapsed: int  # nanoseconds


class Results:
    def __init__(self, reader: Path, work: Path) -> None:
        self.reader, self.work = reader, work
        self.runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for line in (work / "runs").read_text().splitlines():
            name, kind, *numbers = line.split()
            self.runs[name][kind].append(Run(*map(int, numbers)))

    def has(self, *names: str) -> bool:
        return all(name in self.runs for name in names)

    def at_rest(self, name: str) -> float:
        """Instructions a second, with no request."""
        runs = self.runs[name]
        return max(0, median((rest.busy - nothing.busy) / (rest.elapsed - nothing.elapsed) * 1e9
                             for nothing, rest in zip(runs["nothing"], runs["rest"])))

    def costs(self, name: str, kind: str = "requests") -> list[float]:
        """Instructions for each request or read, by run."""
        runs, rest = self.runs[name], self.at_rest(name)
        paced = rest / REQUESTS_A_SECOND if kind == "requests" else 0
        return [(run.busy - nothing.busy - rest * (run.elapsed - nothing.elapsed) / 1e9)
                / run.count + paced for nothing, run in zip(runs["nothing"], runs[kind])]

    def added(self, name: str, kind: str = "requests") -> float:
        return median(self.costs(name, kind)) - median(self.costs(same_host(name, "off"), kind))

    def share(self, name: str) -> float:
        return self.added(name) / self.added(same_host(name, "trace-cmd"))

    def complete_reads(self, name: str) -> tuple[int, int | None]:
        """The READs that a capture holds whole, and the events that it lost."""
        text = output(self.reader, "--format", "json", "--proc", "READ,READ_PLUS,COMPOUND",
                      self.work / f"{name}.dat")
        records = [json.loads(line) for line in text.splitlines()]
        return (sum(record["type"] == "request" and record["state"] == "complete"
                    for record in records), records[-1]["lost"])

    def size(self, name: str) -> float | None:
        """Bytes for each request, if the tracer wrote a capture."""
        capture, lines = self.work / f"{name}.dat", self.work / f"{name}.json"
        if lines.exists() and not json.loads(lines.read_text().splitlines()[-1])["requests"]:
            sys.exit(f"{lines} has no request")
        if not capture.exists():
            return None
        reads, _ = self.complete_reads(name)
        if not reads:
            sys.exit(f"{capture} has no request")
        return event_bytes(capture) / reads


def same_host(name: str, other: str) -> str:
    return f"server-{other}" if name.startswith("server-") else other


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def event_bytes(capture: Path) -> int:
    """The ring-buffer pages in a trace.dat, uncompressed, without formats and symbols."""
    plain = capture.with_suffix(".plain")
    output("trace-cmd", "convert", "--compression", "none", "-i", capture, "-o", plain)
    sizes = re.findall(r"(\d+)\s+\[id, data offset and size\]",
                       output("trace-cmd", "dump", "--flyrecord", plain))
    plain.unlink()
    return sum(map(int, sizes))


def print_table(*rows: tuple[str, ...]) -> None:
    print()
    for row in rows[0], ("---",) * len(rows[0]), *rows[1:]:
        print("| " + " | ".join(row) + " |")


def cost_row(results: Results, name: str, label: str) -> tuple[str, ...]:
    size, is_off = results.size(name), name == same_host(name, "off")
    return (label, "" if size is None else f"{size:,.0f}", f"{median(results.costs(name)):,.0f}",
            "" if is_off else f"{results.added(name):+,.0f}",
            "" if is_off else f"{results.share(name):.0%}", f"{results.at_rest(name):,.0f}")


def cost_targets(results: Results) -> list[Target]:
    rows = [(f"{label} adds at most {most:.0%} of what trace-cmd adds",
             f"{results.share(name):.1%}", results.share(name) <= most)
            for name, (label, most) in CLIENT.items() if most and results.has(name)]
    if results.has("idle"):
        spread = max(results.costs("off")) - min(results.costs("off"))
        rows.append(("The idle module adds no more than the runs without it differ",
                     f"{results.added('idle'):+,.0f}", results.added("idle") <= spread))
    if results.has("op"):
        ratio = (results.size("op") or 0) / (results.size("trace-cmd") or 1)
        rows.append(("`record --group op` writes at most a sixth of trace-cmd's bytes",
                     f"{ratio:.1%}", ratio <= 1 / 6))
    return rows


def cached_read_targets(results: Results) -> list[Target]:
    reads = [("cached", "a cached NFS read", MOST_FOR_A_CACHED_READ),
             ("local", "a read on another filesystem", MEASURABLE)]
    return [(f"{CLIENT[name][0]} adds at most {most} instructions to {what}",
             f"{results.added(name, kind):+,.0f}", results.added(name, kind) <= most)
            for name in ("all", "bpf-all") if results.has(name) for kind, what, most in reads]


def loss_targets(results: Results) -> list[Target]:
    rows = []
    for name in filter(results.has, ("long-op", "long-bpf")):
        (run,) = results.runs[name]["requests"]
        seen, lost = results.complete_reads(name)
        rows.append((f"{CLIENT[name.removeprefix('long-')][0]} loses nothing in a long run",
                     f"{seen:,} complete; {run.count:,} were timed",
                     lost == 0 and seen >= run.count))
    return rows


def main() -> int:
    results = Results(*map(Path, sys.argv[1:]))
    print(f"Instructions and bytes for each request, at {REQUESTS_A_SECOND:,} requests a second:")
    for host, tracers in ("client", CLIENT), ("server", SERVER):
        rows = [cost_row(results, name, label)
                for name, (label, _) in tracers.items() if results.has(name)]
        if rows:
            print_table((f"On the {host}", "Bytes", "Instructions", "Added", "Of trace-cmd's",
                         "At rest, a second"), *rows)
    print("\nThe client's runs without a tracer took",
          ", ".join(f"{cost:,.0f}" for cost in results.costs("off")), "instructions.")

    targets = cost_targets(results) + cached_read_targets(results) + loss_targets(results)
    print_table(("Target", "Measured", "Met"), *(
        (target, measured, "yes" if met else "MISSED") for target, measured, met in targets))
    return int(not all(met for _, _, met in targets))


if __name__ == "__main__":
    sys.exit(main())
