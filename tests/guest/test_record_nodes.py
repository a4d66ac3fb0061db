# SPDX-License-Identifier: GPL-2.0
"""scripts/record-nodes between two guests, around an export that is frozen for two seconds."""

from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent

# The script does not depend on the kernel, so it runs on one.
pytestmark = pytest.mark.xdist_group("record-nodes")


@pytest.fixture(scope="module")
def run(guest):
    result = guest("--pair", "--vers", "3", "--timeout", "900", "--program", HERE / "scenarios",
                   "--program", HERE.parents[1] / "scripts" / "record-nodes", "record-nodes.sh")
    assert result.status == 0, result.stderr
    return result


def test_host_that_fails_is_named_with_its_cause(run):
    status, _, errors = run.outcome("nodes")
    assert status == 1
    assert errors[0] == "record-nodes: broken: it could not start to record"
    assert "Connection refused" in errors[1]
    assert "record-nodes: recording on 2 of 3 hosts" in errors


def test_captures_are_joined_and_blame_the_server(run):
    (join,) = run.records("nodes.out", "join")
    assert join["matched"] == join["requests"] >= 31
    assert "slow_server" in [finding["kind"] for finding in run.records("nodes.out", "finding")]


def test_captures_are_private_and_leave_nothing_on_the_hosts(run):
    assert run.read("nodes.modes").splitlines() == \
        ["700 nodes", "600 nodes/client.dat", "600 nodes/server.dat"]
    assert run.read("leftovers") == ""
