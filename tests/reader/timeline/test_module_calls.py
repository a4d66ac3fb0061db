# SPDX-License-Identifier: GPL-2.0
"""Calls and owners from the module's events, and requests that were open before the trace."""

import pytest

from synth import MS, S, US, Trace
from synth_rpc import Rpc

FILE = "u64 fileid, u32 dev, string mount, string path"
OWNER = "s32 tgid, u32 uid, char comm[16], string cgroup"
FORMATS = {
    "begin": f"u64 call_id, s64 age_ns, u32 op, {FILE}, {OWNER}",
    "file": f"u64 call_id, {FILE}",
    "wait": "u64 call_id, s64 ns, u32 kind, s32 holder_pid, char holder_comm[16]",
    "end": "u64 call_id, int status",
    "request": f"s32 client_id, u32 task_id, u64 call_id, u64 offset, u32 fhandle, s32 count, "
               f"{FILE}, {OWNER}",
    "open": "s32 xprt_id, s32 client_id, u32 task_id, u32 xid, s64 age_ns, string program, "
            f"string proc, u32 version, u32 flags, string queue, {FILE}, {OWNER}",
}
READ, FSYNC, LOCK = 0, 2, 8
WAITS = {"backoff": 0, "lock": 1, "recovery": 2, "throttle": 3, "writeback": 4, "upcall": 5}
TRAIN = {"tgid": 90, "uid": 1234, "comm": "train", "cgroup": "/job_42"}
DATA = {"fileid": 7, "dev": 47, "mount": "/mnt", "path": "/mnt/data"}
NOBODY = {"tgid": -1, "uid": -1}
SENT = 0x800


@pytest.fixture
def trace():
    trace = Trace()
    for name, fields in FORMATS.items():
        trace.define("xprt_app", f"xprt_app_{name}", fields)
    return trace


def begin(trace, ts, call=1, op=FSYNC, age=0, pid=100):
    trace.add(ts, "xprt_app_begin", pid=pid, call_id=call, op=op, age_ns=age, **TRAIN, **DATA)


def wait(trace, ts, kind, ns, call=1, **holder):
    trace.add(ts, "xprt_app_wait", pid=3, call_id=call, kind=WAITS[kind], ns=ns,
              **{"holder_pid": -1, **holder})


def request(trace, ts, rtt, task, call=1, pid=100, events="module", **own):
    rpc = Rpc(trace, ts, task=task, xid=task, events=events, pid=pid, tick=0).call(rtt=rtt)
    trace.add(ts, "xprt_app_request", pid=pid, task_id=task, call_id=call,
              **{"count": -1, **NOBODY, **own})
    trace.records.insert(next(i for i, r in enumerate(trace.records)
                              if r.name == "xprt_op_begin" and r.fields["task_id"] == task) + 1,
                         trace.records.pop())
    return rpc


@pytest.mark.parametrize("events", ["module", "both"])
def test_the_phases_of_a_call(reader, save, trace, events):
    begin(trace, S + MS, age=MS)
    request(trace, S + 2 * MS, 10 * MS, 1, events=events)
    request(trace, S + 5 * MS, 10 * MS, 2, events=events)
    wait(trace, S + 20 * MS, "writeback", 17 * MS)
    wait(trace, S + 50 * MS, "throttle", 25 * MS)
    trace.add(S + 51 * MS, "xprt_app_end", pid=4, call_id=1, status=-28)
    result = reader.json(save(trace))
    (call,) = result.of("call")
    assert call["phases"] == {"client": 8 * MS, "rpc": 13 * MS, "writeback": 5 * MS,
                              "throttle": 25 * MS}
    assert (call["op"], call["status"], call["requests"], call["pid"]) == ("fsync", -28, 2, 90)
    assert [(r["call"], r["owner_pid"], r["uid"], r["cgroup"], r["path"])
            for r in result.requests] == [(call["id"], 90, 1234, "/job_42", "/mnt/data")] * 2


def test_writeback_has_its_writer_and_no_call(reader, save, trace):
    request(trace, S, MS, 1, call=0, pid=7, count=4096, offset=8192, **TRAIN, **DATA)
    (found,) = reader.json(save(trace)).requests
    assert [found[name] for name in ("call", "pid", "owner_comm", "mount", "offset")] == [
        None, 7, "train", "/mnt", 8192]


def test_readahead_outlives_its_call(reader, save, trace):
    begin(trace, S, op=READ)
    request(trace, S + MS, 50 * MS, 1)
    trace.add(S + 3 * MS, "xprt_app_end", call_id=1)
    (call,) = reader.json(save(trace)).of("call")
    assert (call["phases"], call["requests"]) == ({"client": MS, "rpc": 2 * MS}, 1)


def test_a_thousand_requests_in_one_call(reader, save, trace):
    begin(trace, S)
    for i in range(1000):
        Rpc(trace, S + i * MS, task=i + 1, xid=i + 1, events="module", tick=US).call(rtt=695 * US)
        trace.add(S + i * MS + 1, "xprt_app_request", task_id=i + 1, call_id=1, count=-1, **NOBODY)
    trace.add(2 * S, "xprt_app_end", call_id=1)
    result = reader.json(save(trace))
    (call,) = result.of("call")
    assert call["phases"]["rpc"] == sum(r["total_ns"] for r in result.requests)


def test_a_wait_that_never_ends_names_its_holder(reader, save, trace):
    begin(trace, S, op=LOCK)
    wait(trace, S + MS, "lock", -1, holder_pid=55, holder_comm="tar")
    begin(trace, 8 * S, call=2, pid=101)
    trace.add(9 * S + MS, "xprt_app_end", call_id=2)
    call = reader.json(save(trace)).of("call")[-1]
    assert (call["state"], call["phases"]["lock"], call["holder_comm"]) == (
        "unfinished", 8 * S, "tar")


def test_a_call_across_a_loss_is_partial_and_no_hang(reader, save, trace):
    begin(trace, S)
    trace.add(2 * S, "xprt_app_end", call_id=1)
    trace.lose(0, S + MS, 3 * S)
    begin(trace, 4 * S, call=2, pid=101)
    begin(trace, 5 * S, call=3, pid=102)
    trace.add(9 * S, "xprt_app_end", call_id=3)
    assert sorted((c["thread"], c["state"]) for c in reader.json(save(trace)).of("call")) == [
        (100, "partial"), (101, "unfinished"), (102, "complete")]


def already_open(trace, queue, flags, age):
    trace.add(100 * S, "xprt_app_open", task_id=5, xid=9, age_ns=age, program="nfs", proc="WRITE",
              version=3, queue=queue, flags=flags, **TRAIN, **DATA)


@pytest.mark.parametrize("queue, flags, phase", [
    ("xprt_pending", SENT, "rtt"), ("xprt_pending", 0, "connect"), ("xprt_backlog", 0, "backlog")])
@pytest.mark.parametrize("age", [60 * S, -1])
def test_a_request_that_was_already_open(reader, save, trace, queue, flags, phase, age):
    already_open(trace, queue, flags, age)
    trace.add(102 * S, "xprt_conn_state", xprt_id=3, connected=1)
    (found,) = reader.json(save(trace)).requests
    assert (found["state"], found["proc"], found["path"]) == ("unfinished", "WRITE", "/mnt/data")
    assert (found["age_ns"], found["phases"][phase]) == (62 * S if age > 0 else None, 2 * S)


def test_a_request_that_was_already_open_can_end(reader, save, trace):
    already_open(trace, "xprt_pending", SENT, 60 * S)
    rpc = Rpc(trace, 40 * S, task=5, xid=9, proc="WRITE", events="module").call(rtt=65 * S)
    trace.records = [record for record in trace.records if record.ts >= 100 * S]
    (found,) = reader.json(save(trace)).requests
    assert (found["state"], found["total_ns"], found["phases"]["rtt"]) == (
        "complete", rpc.total, 65 * S)


@pytest.mark.parametrize("waits", [{"session": 4 * MS, "backlog": 2 * MS},
                                   {"connect": 3 * MS, "credit": 5 * MS}])
def test_the_few_stock_events_beside_the_module_name_every_wait(reader, save, waits):
    trace = Trace()
    Rpc(trace, S, events="both").call(rtt=MS)
    Rpc(trace, 2 * S, task=2, xid=2, events="both").call(rtt=7 * MS, ack=300 * US, **waits)
    kept = ("xprt_op_", "rpc_task_sleep", "rpc_task_wakeup", "rpc_xdr_recvfrom",
            "xprtrdma_post_send", "xprtrdma_wc_send")
    trace.records = [record for record in trace.records if record.name.startswith(kept)]
    found = reader.json(save(trace)).requests[1]
    assert (found["state"], found["send_ack_ns"]) == ("complete", 300 * US)
    assert {phase: found["phases"][phase] for phase in [*waits, "rtt"]} == {**waits, "rtt": 7 * MS}
