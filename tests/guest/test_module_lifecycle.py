# SPDX-License-Identifier: GPL-2.0
"""Loading, enabling and unloading, in any order.  A kernel warning fails the scenario."""

import re

import pytest

from module_trace import load

RETRY_EXCEEDED = 12


@pytest.fixture(scope="module")
def rounds(kernel, pytestconfig):
    """A round takes two seconds under emulation.  28 have each variation."""
    if kernel == "debug":
        return 8
    return 100 if pytestconfig.getoption("all_kernels") and kernel == "6.12" else 28


@pytest.fixture(scope="module")
def run(scenario, rounds):
    return scenario("module-lifecycle.sh", "--pair", "--no-mount", "--unloaded",
                    "--timeout", "600", args=[str(rounds)])


def test_loads_and_enables_without_sunrpc(run):
    assert run.read("without_sunrpc.kprobes") == ""
    assert "No such device" in run.read("without_sunrpc.error")


@pytest.mark.parametrize("proto", ["rdma", "tcp"])
@pytest.mark.parametrize("order", ["first", "reloaded", "last"])
def test_any_load_order_records_everything(run, order, proto):
    trace = load(run, f"{order}-{proto}")
    assert [event.name for event in trace.select("xprt_op_(begin|allocate|free)")] == \
        ["xprt_op_begin", "xprt_op_allocate", "xprt_op_free"]
    assert trace.one("xprt_op_send", status=0).xid == trace.one("xprt_op_reply").xid
    assert [step for step, _ in trace.story(transport=proto) if step != "close"] == \
        ["create", "connect", "start", "done", "destroy"]


def test_no_control_file_without_allow_inject(run):
    entries = run.read("debugfs.list").split()
    assert "kprobes" in entries and "xprt_trace" not in entries


def test_transport_beyond_the_table_keeps_its_request_events(run):
    trace = load(run, "small_table")
    beyond = [event for event in trace.select() if event.xprt_id > 0]
    assert {event.name for event in beyond} == \
        {f"xprt_op_{step}" for step in ("begin", "allocate", "send", "reply", "free")}
    assert run.read("small_table.log").count("raise max_transports") == 1


def test_completion_error(run):
    trace = load(run, "completion_error")
    assert any("RETRY_EXC_ERR" in event.text for event in trace.select(r"xprtrdma_wc_\w+"))
    assert trace.one("xprt_conn_qp_event", kind="completion").code == RETRY_EXCEEDED
    assert trace.one("xprt_op_close", connected=1).values("cause detail") == \
        ("completion_error", RETRY_EXCEEDED)


def test_every_round_records_under_io(run, rounds):
    records = run.read("first_records").splitlines()
    assert len(records) == rounds
    assert all(re.search(r": xprt_(op|conn)_\w+: xprt_id=", record) for record in records)
    assert set(run.read("writes").split()) == {"/mnt", "/tcp"}
    assert set(run.read("reloads.log").split()) == {"unloaded", "loaded", "enabled", "disabled"}


def test_rounds_leave_nothing_behind(run):
    assert run.read("after_churn.kprobes") == ""
    assert "cannot attach" not in run.read("churn.log")
