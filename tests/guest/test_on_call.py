# SPDX-License-Identifier: GPL-2.0
"""A WRITE hangs on a frozen export before any command starts, or while top is at rest."""

import pytest
from recordings import events_by_reader, events_by_trace_cmd, read

pytestmark = pytest.mark.kernels("6.12")

UPTIME_STEP = 0.01


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("on-call.sh", "--vers", "3")


def hung_xid(run):
    """From the kernel's own list of tasks."""
    (task,) = [line.split() for line in run.read("tasks").splitlines() if "WRITE" in line]
    return f"0x{int(task[4], 16):08x}"


def hung_write(run, name):
    (write,) = [r for r in run.records(f"{name}.out", "request") if r["side"] == "client"]
    assert (write["proc"], write["xid"], write["state"]) == ("WRITE", hung_xid(run), "unfinished")
    return write


def test_top_wakes_from_rest_and_names_the_hang(run):
    assert "at rest" in run.read("resting.screen")
    (line,) = [line for line in run.read("woken.screen").splitlines() if " WRITE " in line
               and " dd[" in line]
    assert "/data" in line
    assert "(not known)" not in run.read("woken.screen")
    assert hung_xid(run) in run.read("found.screen")


@pytest.mark.parametrize("name", ["module", "default"])
def test_the_module_gives_the_age_the_owner_and_the_file(run, name):
    before, sent, asked, answered = map(float, run.read("uptimes").split())
    write = hung_write(run, name)
    assert asked - sent - UPTIME_STEP <= write["age_ns"] / 1e9 <= answered - before + UPTIME_STEP
    assert (write["owner_pid"], write["path"]) == (int(run.read("writer")), ".../data")


def test_stock_events_give_the_request_without_an_age(run):
    assert hung_write(run, "stock")["age_ns"] is None


def test_explain_and_the_stall_trigger_see_it(run):
    assert "stuck" in [finding["kind"] for finding in run.records("explain.out", "finding")]
    assert run.outcome("stall")[0] == 3
    assert hung_xid(run) in run.read("stall.txt")


def test_group_all_without_the_module_joins_bpf_with_the_servers_stock_events(run):
    path = run.work / "bpf.dat"
    status, _, errors = run.outcome("bpf")
    assert status == 0 and errors[0].endswith("module is not loaded, so this uses BPF")
    (lookup,) = [r for r in read(path, kind="request")
                 if r["proc"] == "LOOKUP" and r["side"] == "client"]
    assert lookup["state"] == "complete" and lookup["xprt"] is not None
    assert lookup["server"]["comm"] == "nfsd"
    assert events_by_trace_cmd(path) == events_by_reader(path)
