# SPDX-License-Identifier: GPL-2.0
"""Runs trace-reader: the sanitized build, or the one that TRACE_READER names."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"

# No status of the reader's own, so that a sanitizer's report cannot pass for an expected failure.
SANITIZER_STATUS = 99


class Result:
    def __init__(self, process):
        self.status = process.returncode
        self.raw = process.stdout
        self.stderr = process.stderr.decode()

    @property
    def stdout(self):
        return self.raw.decode()

    def of(self, kind):
        """The JSON records of one type."""
        records = map(json.loads, self.raw.splitlines())
        return [record for record in records if record["type"] == kind]

    @property
    def requests(self):
        return self.of("request")

    @property
    def connections(self):
        return self.of("connection")

    @property
    def header(self):
        (header,) = self.of("header")
        return header

    @property
    def summary(self):
        (summary,) = self.of("summary")
        return summary


class Reader:
    def __init__(self):
        self.path = Path(os.environ.get("TRACE_READER", ROOT / "build/sanitized/trace-reader"))
        assert self.path.exists(), f"{self.path} is missing; run: make sanitized"
        self.env = {
            "PATH": os.environ["PATH"],
            "LC_ALL": "C.UTF-8",
            "TERM": "xterm",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        }

    def run(self, *args, status=0, stdin=b"", env=None, **popen):
        """Run it and check its exit status. None accepts any of the reader's own."""
        result = Result(subprocess.run(
            [self.path, *map(str, args)], input=stdin, capture_output=True, timeout=120,
            env={**self.env, **(env or {})}, **popen))
        assert result.status in ((0, 1, 2) if status is None else (status,)), result.stderr
        return result

    def json(self, *args, **options):
        return self.run(*args, "--format", "json", **options)


def truth_of(name):
    """What the kernel and the workload say of a fixture."""
    return json.loads((FIXTURES / f"{name}.json").read_text())


CONNECTION_PHASES = {"scheduled", "connecting", "connected", "closing"}
WIRE_PHASES = {"rtt", "wire"}


def check_phases(operation):
    """The steps add up, and each is one that this kind of operation can have had."""
    phases = set(operation["phases"]) - {"unknown"}
    if operation["type"] == "connection":
        assert phases <= CONNECTION_PHASES
    else:
        assert not phases & CONNECTION_PHASES
        never_sent = operation["state"] == "complete" and operation["attempts"] == 0
        assert not (never_sent and phases & WIRE_PHASES)
    length = operation["total_ns"]
    if length is None:
        assert operation["state"] != "complete"
        length = operation["seen_ns"]
    steps = operation["steps"]
    assert all(step["ns"] >= 0 for step in steps)
    assert sum(step["ns"] for step in steps) == length
    assert operation["phases"] == {
        phase: sum(step["ns"] for step in steps if step["phase"] == phase)
        for phase in {step["phase"] for step in steps}}
