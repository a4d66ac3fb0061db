# SPDX-License-Identifier: GPL-2.0
"""Neither a busy host nor lost events hide a stall from the flight recorder, or make one up."""

import re

import pytest
from recordings import events_by_reader, events_by_trace_cmd, read

pytestmark = pytest.mark.kernels("6.12")


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("record-flight-busy.sh", "--vers", "3")


def fired_for(run, name):
    """The XIDs of the requests that the report gives as its triggers."""
    head = run.read(f"{name}.txt").split("Trigger:")[0]
    return [int(xid, 16) for xid in re.findall(r"nfsv3  xid (\w+)", head)]


def hung_xid(run, name):
    """From the kernel's own list of tasks."""
    (task,) = [line.split() for line in run.read(f"{name}.tasks").splitlines() if "WRITE" in line]
    return int(task[4], 16)


@pytest.mark.parametrize("name", ["hung", "ended"])
def test_loss_is_reported_before_the_recorder_ends(run, name):
    status, _, errors = run.outcome(name)
    assert status == 3
    assert "events are being lost" in errors[1] and "wrote" in errors[2]


def test_request_that_hangs_across_a_loss_fires(run):
    assert fired_for(run, "hung") == [hung_xid(run, "hung")]
    assert "not certain" not in run.read("hung.txt")


def test_request_that_ended_within_a_loss_does_not(run):
    assert fired_for(run, "ended") == [hung_xid(run, "ended")]


@pytest.mark.parametrize("name, state", [("stall", "unfinished"), ("stock", "unfinished"),
                                         ("slow", "complete"), ("bpf", "complete")])
def test_snapshot_has_the_whole_story_after_the_ring_has_wrapped(run, name, state):
    path = run.work / f"{name}.dat"
    requests = read(path, kind="request")
    (write,) = [r for r in requests if r["proc"] == "WRITE"]
    assert (int(write["xid"], 16), write["state"]) == (hung_xid(run, "busy"), state)
    assert write["comm"] == "dd" and write["attempts"] >= 1
    assert write["peer"] == "192.0.2.1:20049" or name == "stock"
    assert 0 < sum(r["proc"] == "READ" for r in requests) < 100
    assert not [r for r in requests if r["state"] == "partial"]
    assert events_by_trace_cmd(path) == events_by_reader(path)


def test_kernel_buffers_stay_within_their_half_of_the_ring(run):
    before, after = map(int, run.read("sized.kb").split())
    assert before < after <= 128 * 1.1
