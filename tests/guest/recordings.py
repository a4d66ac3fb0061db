# SPDX-License-Identifier: GPL-2.0
"""Reads on the host what trace-reader record wrote in a guest."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

READER = Path(__file__).resolve().parents[2] / "build" / "trace-reader"
EVENT_LINE = re.compile(r"\[(\d+)\] +(\d+\.\d{9}): (\w+):")


def read(path, *arguments, kind=None):
    """The reader's JSON records for a capture, which must open without a complaint."""
    done = subprocess.run([READER, *arguments, "--format", "json", path],
                          capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    records = map(json.loads, done.stdout.splitlines())
    return [record for record in records if kind in (None, record["type"])]


def report(path):
    """What trace-cmd prints for it."""
    done = subprocess.run(["trace-cmd", "report", "-t", path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def events_by_trace_cmd(path):
    return sorted((int(time.replace(".", "")), int(cpu), name)
                  for cpu, time, name in EVENT_LINE.findall(report(path)))


def events_by_reader(path):
    header, *records = read(path, "events")
    return sorted((int(header["base_ns"]) + r["ts_ns"], r["cpu"], r["name"])
                  for r in records if r["type"] == "event")


def counted(run, name):
    """Operations and bytes per procedure, from print_counts."""
    return {proc: Counter({key: row[key] for key in ("ops", "bytes_sent", "bytes_received")})
            for proc, row in json.loads(run.read(name)).items()}


def count(requests):
    """The same, from requests."""
    totals = {}
    for request in requests:
        totals.setdefault(request["proc"], Counter()).update(
            ops=1, bytes_sent=request["bytes_sent"], bytes_received=request["bytes_received"])
    return totals
