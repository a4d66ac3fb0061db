# SPDX-License-Identifier: GPL-2.0
"""--source bpf while more RDMA transports connect at once than a return probe can follow."""

import pytest

# 5.10 has no BTF for modules, and 6.1 ignores nconnect over RDMA.
pytestmark = pytest.mark.kernels(never=["5.10", "6.1"])

TRANSPORTS = 16
RDMA = 1


def test_every_attempt_has_its_result(scenario):
    run = scenario("bpf-parallel.sh", "--pair", "--no-module", "--vers", "3", "--kernel-args",
                   "preempt=full", args=["connect"], needs=["DEBUG_INFO_BTF_MODULES"])
    under_way, most, connected = set(), 0, set()
    for event in run.records("reconnect.out", "event"):
        fields = event["fields"]
        if fields.get("transport") != RDMA:
            continue
        attempt = fields["xprt_id"], fields["generation"]
        if event["name"] == "xprt_conn_start":
            under_way.add(attempt)
        elif event["name"] == "xprt_conn_done":
            under_way.remove(attempt)
            connected.update([attempt] if fields["status"] == 0 else [])
        most = max(most, len(under_way))
    assert most > 10
    assert (under_way, len(connected)) == (set(), TRANSPORTS)
    assert run.records("reconnect.out")[-1]["lost"] == 0
