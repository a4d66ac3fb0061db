# SPDX-License-Identifier: GPL-2.0
"""Lost events neither hide a stall from the flight recorder nor make one up."""

import re

import pytest
from recordings import read


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("record-flight-loss.sh", "--vers", "3")


def fired_for(run, name):
    """The XIDs of the requests that the report gives as its triggers."""
    return re.findall(r"nfsv3  xid (\w+)", run.read(f"{name}.txt").split("Trigger:")[0])


def hung_write(run, name):
    (hung,) = [r for r in read(run.work / f"{name}.dat", kind="request")
               if r["state"] == "unfinished" and r["proc"] == "WRITE"]
    return hung


@pytest.mark.parametrize("name", ["hung", "ended"])
def test_loss_is_reported_before_the_recorder_ends(run, name):
    status, _, errors = run.outcome(name)
    assert status == 3
    assert "events are being lost" in errors[1] and "wrote" in errors[2]


def test_request_that_hangs_across_a_loss_fires(run):
    assert fired_for(run, "hung") == [hung_write(run, "hung")["xid"]]
    assert "not certain" not in run.read("hung.txt")


def test_request_that_ended_within_a_loss_does_not(run):
    later = hung_write(run, "ended")
    assert later["bytes_sent"] > 8192
    assert fired_for(run, "ended") == [later["xid"]]
