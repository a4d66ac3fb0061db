# SPDX-License-Identifier: GPL-2.0
"""Stored captures of both ends, with --group all, while each fault was injected."""

import json

import pytest

from faults import CAUSES, check_cause, check_evidence, explain
from running import FIXTURES

FOLDER = FIXTURES / "faults"


@pytest.mark.parametrize("fault", CAUSES)
def test_the_cause_is_named_and_no_other(reader, fault):
    found = explain(reader.path, FOLDER, "all", fault)
    check_cause(found, fault)
    check_evidence(found, FOLDER, fault)


def test_healthy_work_has_no_fault(reader):
    found = explain(reader.path, FOLDER, "all", "healthy")
    assert [kind for kind in found if found[kind]["severity"] == "fault"] == []


@pytest.mark.parametrize("fault", ["disk_ext4", "freeze", "file_lock", "delegation", "id_mapper",
                                   "grace"])
def test_the_calls_take_as_long_as_the_application_measured(reader, fault):
    victim = json.loads((FOLDER / fault / "victim").read_text())
    calls = reader.json("--where", f"owner_pid={victim['pid']}",
                        FOLDER / "all-client.dat").of("call")
    assert sum(call["total_ns"] for call in calls) == pytest.approx(victim["ns"], rel=0.05)
