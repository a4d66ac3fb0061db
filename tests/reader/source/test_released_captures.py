# SPDX-License-Identifier: GPL-2.0
"""Captures that a release wrote open, whole, in every later one.  These are never recorded again.

The counts of events are trace-cmd report's.
"""

import json

import pytest
from running import FIXTURES, check_phases

STORED = FIXTURES / "recorded-0.1.0"


@pytest.mark.parametrize("name, events", [("finished", 116), ("killed", 50045)])
def test_every_event_is_read(reader, name, events):
    result = reader.json(STORED / f"{name}.dat")
    assert (result.summary["events"], result.summary["lost"], result.stderr) == (events, 0, "")
    for request in result.requests:
        check_phases(request)
        assert request["peer"] == "192.0.2.1:20049"


def test_finished_capture_has_what_mountstats_counted(reader):
    requests = reader.json(STORED / "finished.dat").requests
    for proc, counts in json.loads((STORED / "finished.json").read_text()).items():
        own = [r for r in requests if r["proc"] == proc and r["state"] == "complete"]
        assert len(own) == counts["ops"]
        for key in ("bytes_sent", "bytes_received"):
            assert sum(request[key] for request in own) == counts[key]


def test_killed_capture_ends_with_the_write_to_a_frozen_export(reader):
    requests = reader.json(STORED / "killed.dat").requests
    assert [r["state"] for r in requests] == ["complete"] * 4 + ["unfinished"]
    findings = reader.json("explain", STORED / "killed.dat").of("finding")
    assert [(f["kind"], f["examples"]) for f in findings] == [("stuck", ["0x7958ec63"])]
