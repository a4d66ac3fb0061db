# SPDX-License-Identifier: GPL-2.0
"""--source bpf loses nothing on a kernel that preempts, judged by mountstats."""

import json
from collections import Counter, defaultdict

import pytest

# 5.10 has no BTF for modules.
pytestmark = pytest.mark.kernels("6.12-rt", "newest", never=["5.10"])

READERS, BLOCKS = 16, 32
every_transport = pytest.mark.parametrize("transport", ["rdma", "tcp"])


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("bpf-parallel.sh", "--no-module", "--vers", "3", "--kernel-args",
                    "preempt=full", args=["read"], needs=["DEBUG_INFO_BTF_MODULES"])


@every_transport
def test_nothing_is_lost(run, transport):
    status, _, errors = run.outcome(transport)
    assert (status, errors[1:], run.records(f"{transport}.out")[-1]["lost"]) == (0, [], 0)


@every_transport
def test_every_request_is_complete(run, transport):
    assert {request["state"] for request in run.records(f"{transport}.out", "request")} == {
        "complete"}


@every_transport
def test_counts_and_bytes_equal_mountstats(run, transport):
    found = defaultdict(Counter)
    for request in run.records(f"{transport}.out", "request"):
        if request["program"] == "nfs":
            found[request["proc"]].update(
                ops=1 + request["restarts"], transmissions=request["attempts"],
                bytes_sent=request["bytes_sent"], bytes_received=request["bytes_received"])
    expected = {proc: {key: counts[key] for key in found["READ"]}
                for proc, counts in json.loads(run.read(f"{transport}.counts")).items()}
    assert expected["READ"]["ops"] == READERS * BLOCKS
    assert found == expected
