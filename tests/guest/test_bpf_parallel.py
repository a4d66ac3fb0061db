# SPDX-License-Identifier: GPL-2.0
"""--source bpf loses nothing on a kernel that preempts, judged by mountstats."""

import json
from collections import Counter, defaultdict

import pytest

# 5.10 has no BTF for modules, and 6.1 ignores nconnect over RDMA.
pytestmark = pytest.mark.kernels("6.12-rt", "newest", never=["5.10", "6.1"])

READERS = 16
every_transport = pytest.mark.parametrize("transport", ["rdma", "tcp"])


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("bpf-parallel.sh", "--pair", "--no-module", "--vers", "3",
                    "--kernel-args", "preempt=full", needs=["DEBUG_INFO_BTF_MODULES"])


@pytest.mark.parametrize("name", ["rdma", "tcp", "reconnect"])
def test_nothing_is_lost(run, name):
    status, _, errors = run.outcome(name)
    assert (status, errors[1:], run.records(f"{name}.out")[-1]["lost"]) == (0, [], 0)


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
    assert expected["READ"]["ops"] == READERS * 64
    assert found == expected


def test_every_attempt_to_connect_has_its_result(run):
    """More of them are open at once than the ten that a return probe can follow."""
    open_now, most, succeeded = set(), 0, set()
    for event in run.records("reconnect.out", "event"):
        fields = event["fields"]
        if fields.get("transport") != "rdma":
            continue
        attempt = fields["xprt_id"], fields["generation"]
        if event["name"] == "xprt_conn_start":
            open_now.add(attempt)
        elif event["name"] == "xprt_conn_done":
            open_now.remove(attempt)
            succeeded.update([fields["xprt_id"]] if fields["status"] == 0 else [])
        most = max(most, len(open_now))
    assert not open_now and 10 < most <= len(succeeded)
