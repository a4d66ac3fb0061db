# SPDX-License-Identifier: GPL-2.0
"""What debugfs, /proc and nfsd list of a hang that began before the trace."""

import pytest

pytestmark = pytest.mark.kernels("6.12")


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("listed.sh", "--no-module", "--vers", "3")


def listed(run, kind, name="hung.json"):
    return [event for event in run.records(name, "event") if event["name"] == f"xprt_listed_{kind}"]


def xid_of_the_write(run):
    (line,) = [line for line in run.read("tasks.txt").splitlines() if " WRITE " in line]
    return int(line.split()[4], 16)


def test_the_write_is_listed_with_its_server(run):
    (task,) = [event["fields"] for event in listed(run, "task")
               if event["fields"]["procname"] == "WRITE"]
    assert [task[key] for key in ("xid", "q_name", "netid", "addr", "port")] == [
        xid_of_the_write(run), "xprt_pending", "rdma", "192.0.2.1", "20049"]


def test_each_sleeping_thread_says_what_it_waits_for(run):
    writer, locker = map(int, run.read("pids").split())
    threads = {event["pid"]: event["fields"] for event in listed(run, "thread")}
    assert [threads[writer][key] for key in ("comm", "op", "wait")] == ["dd", "write", "rpc"]
    assert [threads[locker][key] for key in ("comm", "op", "wait")] == ["flock", "lock", "lock"]
    assert sorted(fields["op"] for fields in threads.values()) == ["lock", "serve", "write"]
    assert listed(run, "wake") == []


def test_nfsd_lists_the_call_that_it_holds(run, kernel):
    if kernel in ("5.10", "6.1"):
        pytest.skip("rpc_status came with Linux 6.7")
    (call,) = [event["fields"] for event in listed(run, "call")]
    assert [call[key] for key in ("xid", "prog", "version", "proc", "addr")] == [
        xid_of_the_write(run), 100003, 3, 7, "192.0.2.1"]
    assert 0 < call["age_ns"] < 300e9


def test_a_thread_that_wakes_is_reported(run):
    writer, locker = map(int, run.read("pids").split())
    woken = {event["pid"] for event in listed(run, "wake", "thawed.json")}
    assert writer in woken and locker not in woken
