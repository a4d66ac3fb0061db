# SPDX-License-Identifier: GPL-2.0
"""Prints what the live reader needs for a million requests a second: feed.py READER WORK."""

import importlib
import json
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

RATE = 1000 * 1000
SECONDS = 2
TIME_TO_WRITE_PAGES = 12
JOBS: list[list[str]] = [["stats"], ["stats", "--interval", "1s"], ["--slower-than", "10ms"],
                         ["explain"], []]


def feed(reader: Path, tracefs: Any, job: list[str]) -> bool:
    """The reader has no folder for temporary files."""
    requests = tracefs.schedule(SECONDS, TIME_TO_WRITE_PAGES)
    if time.monotonic() > tracefs.start - 1:
        sys.exit("this host took too long to write the pages")
    time.sleep(tracefs.start - 1 - time.monotonic())
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with subprocess.Popen(
            ["/usr/bin/time", "-f", "%M", reader, *job, "--group", "op", "--format", "json",
             "--duration", f"{SECONDS + 1.5}s"], env={**tracefs.env, "TMPDIR": "/dev/null"},
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        with subprocess.Popen(["tail", "-n", "1"], stdin=process.stdout,
                              stdout=subprocess.PIPE) as tail:
            errors = process.stderr.read() if process.stderr else ""
            if process.wait():
                sys.exit(errors)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            summary = json.loads(tail.communicate()[0])
    share = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / SECONDS
    complete = summary["requests"] - summary["partial"] - summary["unfinished"]
    met = share < 1 and complete == requests
    print(f"| `{' '.join(job) or 'timelines'}` | {complete:,} of {requests:,} "
          f"| {share:.0%} | {int(errors.split()[-1]) * 1024 / 1e6:.0f} MB "
          f"| {'yes' if met else 'MISSED'} |", flush=True)
    return bool(met)


def main() -> int:
    reader, work = map(Path, sys.argv[1:])
    sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/support"))
    tracefs = importlib.import_module("false_tracefs").FalseTracefs(work, RATE)
    print("\n| Live, as JSON | Requests complete | Of one CPU | Memory | Keeps up |\n"
          + "|---" * 5 + "|")
    met = [feed(reader, tracefs, job) for job in JOBS]
    shutil.rmtree(work)
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
