# SPDX-License-Identifier: GPL-2.0
"""A vendor's sunrpc or rpcrdma is probed only if that is safe, and the user is told if not."""

import re
import subprocess
from pathlib import Path

import pytest

from module_trace import load, status

# The replacements are built from the source of this one kernel.
pytestmark = pytest.mark.kernels("6.12", never=["5.10", "6.1", "6.12-rt", "newest", "debug"])

ENABLED, REFUSED = "enabled", "Operation not supported"
UNCOUNTED = -1


@pytest.fixture(scope="module")
def run(scenario):
    build = Path(__file__).with_name("build-module-replacements")
    modules = subprocess.check_output(build, text=True).strip()
    return scenario("module-replaced.sh", "--no-mount", "--unloaded", "--program", modules)


def enabling(run, name):
    """What came of enabling a request event, and a connection event."""
    return [line.rpartition(": ")[2] for line in run.read(f"{name}.enabling").splitlines()]


def probed(run, name, module):
    return set(re.findall(rf"(\w+)\+0x\w+ +{module}\b", run.read(f"{name}.kprobes")))


@pytest.mark.parametrize("name", ["shifted-sunrpc", "disguised"])
def test_a_shifted_sunrpc_is_refused(run, name):
    assert re.fullmatch("refused: .*structures.*", status(run, name)["sunrpc"])
    assert enabling(run, name) == [REFUSED, REFUSED]
    assert run.read(f"{name}.kprobes") == ""


def test_a_refusal_after_enabling_is_repeated_in_the_trace(run):
    trace = load(run, "disguised")
    assert trace.select("rpc_task_end") and not trace.select()
    assert trace.select("xprt_probe_loss").values("module probe missed")[:2] == \
        [("sunrpc", "all", UNCOUNTED)] * 2


def test_the_reader_says_why_and_uses_stock_events(run):
    reason = status(run, "shifted-sunrpc")["sunrpc"].removeprefix("refused: ")
    assert reason in run.read("shifted-sunrpc.err")
    assert reason in run.read("doctor.out")
    assert "PING" in [request["proc"] for request in run.records("shifted-sunrpc.json", "request")]


def test_an_rpcrdma_without_tracepoints_gets_kprobes(run):
    assert status(run, "untraced")["rpcrdma"].startswith("ok: it has no tracepoints")
    assert enabling(run, "untraced") == [ENABLED, ENABLED]
    assert probed(run, "untraced", "rpcrdma") >= {
        "rpcrdma_xprt_connect", "rpcrdma_xprt_disconnect", "rpcrdma_cm_event_handler",
        "xprt_rdma_timer", "rpcrdma_wc_send", "rpcrdma_wc_receive"}


@pytest.mark.parametrize("loaded", ["before", "after"])
def test_its_connections_are_recorded(run, loaded):
    trace = load(run, f"untraced-{loaded}")
    assert [step for step, _ in trace.story(transport="rdma")] == \
        ["create", "connect", "start", "done", "destroy"]
    assert not trace.select("xprt_probe_loss")


def test_its_closes_have_their_cause(run):
    closes = load(run, "untraced-restart").select("xprt_op_close", transport="rdma", connected=1)
    assert closes[0].cause == "peer"


def test_a_stub_is_named_and_stops_nothing(run):
    assert status(run, "stub")["rpcrdma"].startswith("stub: ")
    assert enabling(run, "stub") == [ENABLED, ENABLED]
    trace = load(run, "stub")
    assert trace.one("xprt_conn_done", transport="tcp").status == 0
    assert not trace.select("xprt_probe_loss")


def test_a_missing_function_fails_the_events_that_need_it(run):
    assert status(run, "renamed")["rpcrdma"] == \
        "failed: cannot attach to xprt_rdma_timer (error -2)"
    assert enabling(run, "renamed") == [ENABLED, REFUSED]
    assert set(load(run, "renamed").select("xprt_probe_loss").values("module probe missed")) == \
        {("rpcrdma", "xprt_rdma_timer", UNCOUNTED)}
    assert "xprt_rdma_timer" in run.read("renamed.err")
    assert "PING" in [request["proc"] for request in run.records("renamed.json", "request")]


def test_a_shifted_rpcrdma_is_refused_before_its_first_close(run):
    name = "shifted-rpcrdma"
    trace = load(run, name)
    loss = trace.select("xprt_probe_loss", module="rpcrdma", probe="all")[0]
    assert loss.time < trace.one("xprt_op_destroy", transport="rdma").time
    assert re.fullmatch("refused: .*layout", status(run, name)["rpcrdma"])
    assert enabling(run, name) == [ENABLED, REFUSED]
    assert probed(run, name, "sunrpc") and not probed(run, name, "rpcrdma")


def test_the_kernels_own_rpcrdma_ends_the_refusal(run):
    assert status(run, "restored")["rpcrdma"] == "ok"
    assert enabling(run, "restored") == [ENABLED, ENABLED]
