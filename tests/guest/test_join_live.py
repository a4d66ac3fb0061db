# SPDX-License-Identifier: GPL-2.0
"""--group server on a running kernel, whose export is frozen for a second under one WRITE."""

import pytest

HALF_A_SECOND = 500_000_000


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("join-live.sh", "--vers", "3")


@pytest.mark.parametrize("name, side", [("server", "server"), ("both", "client")])
def test_the_frozen_write_is_in_nfsd(run, name, side):
    assert run.outcome(name)[0] == 0
    requests = [request for request in run.records(f"{name}.out", "request")
                if request["proc"] in ("READ", "WRITE")]
    assert [(r["proc"], r["side"], r["state"]) for r in requests] == \
        [("READ", side, "complete")] * 3 + [("WRITE", side, "complete")]
    assert requests[-1]["phases"]["server"] > HALF_A_SECOND
    assert {str(r["server"]["pid"]) for r in requests} <= set(run.read("nfsd.pids").split())
