# SPDX-License-Identifier: GPL-2.0
"""Transport ids, missed calls, and the rarer reasons for a close, on old and new kernels."""

import pytest

from module_trace import load, status

pytestmark = pytest.mark.kernels("5.10", "6.12", "newest")

CM_ADDR_CHANGE = 14
NESTED_CALLS = 3
NCONNECT = 3
WITHOUT_TLS = ["5.10", "6.1", "debug"]


@pytest.fixture(scope="module")
def run(scenario, kernel):
    return scenario("module-faults.sh", "--no-mount", args=["tls"] * (kernel not in WITHOUT_TLS))


def writers(run, name, transport):
    frees = load(run, name).select("xprt_op_free", proc="WRITE", transport=transport)
    return {event.xprt_id for event in frees}


@pytest.mark.parametrize("name", ["ids-first", "ids-second"])
def test_each_transport_has_an_id_of_its_own(run, name):
    tcp, rdma = writers(run, name, "tcp"), writers(run, name, "rdma")
    assert (len(tcp), len(rdma), len(tcp | rdma)) == (NCONNECT, 1, NCONNECT + 1)
    assert min(tcp | rdma) >= 0
    for xprt in tcp:
        assert set(load(run, name).select("xprt_conn_state", xprt_id=xprt).values("peer")) == \
            {("192.0.2.1:2049",)}


def test_an_id_lasts_while_no_event_is_enabled(run):
    assert writers(run, "ids-first", "rdma") == writers(run, "ids-second", "rdma")


def test_an_id_is_freed_while_no_event_is_enabled(run):
    assert writers(run, "ids-first", "tcp") & writers(run, "ids-second", "tcp")


def test_a_healthy_module_reports_no_loss(run):
    assert status(run, "before") == \
        {"sunrpc": "ok", "rpcrdma": "ok", "nfs": "ok", "nfsd": "ok", "missed_calls": "0"}
    assert not load(run, "ids-first").select("xprt_probe_loss")


def test_calls_inside_another_kprobe_are_reported(run):
    losses = load(run, "nested").select("xprt_probe_loss")
    assert set(losses.values("module probe")) == {("sunrpc", "xprt_wake_pending_tasks")}
    assert sum(event.missed for event in losses) == NESTED_CALLS
    assert status(run, "nested")["missed_calls"] == str(NESTED_CALLS)


def test_the_reader_counts_missed_calls_as_lost(run):
    assert sum(loss["count"] for loss in run.records("nested.json", "loss")) == NESTED_CALLS


def test_kprobes_that_are_switched_off_are_noticed(run):
    trace = load(run, "disarmed")
    losses = trace.select("xprt_probe_loss", probe="xprt_release")
    assert 0 < sum(event.missed for event in losses) <= len(trace.select("xprt_op_begin"))


def test_address_change(run):
    trace = load(run, "address_change")
    assert trace.select("xprt_conn_qp_event")[0].values("kind code") == ("cm", CM_ADDR_CHANGE)
    assert trace.one("xprt_op_close", transport="rdma", connected=1).cause == "address_change"
    assert not trace.select("xprt_conn_(remove|reinsert)")


@pytest.mark.kernels("6.12", "newest", never=WITHOUT_TLS)
def test_a_refused_handshake_is_a_failed_attempt(run):
    trace = load(run, "tls")
    handshakes = len(trace.select("rpc_tls_not_started"))
    results = trace.select("xprt_conn_done", transport="tcp")
    assert len(results) == len(trace.select("xprt_conn_start", transport="tcp")) == handshakes > 0
    assert all(event.status < 0 for event in results)
    assert not trace.select(transport="tcp", connected=1)
    assert [record["close_cause"] for record in run.records("tls.json", "connection")
            if record["transport"] == "tcp"] == ["connect_failed"] * handshakes
