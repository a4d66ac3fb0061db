# SPDX-License-Identifier: GPL-2.0
"""Requests from synthetic traces, whose every nanosecond the test chose."""

import pytest

from running import check_phases
from synth import MS, S, US, Trace
from synth_rpc import CALL_BYTES, REPLY_BYTES, Rpc

EVENTS = ["stock", "module", "both"]


def keep(trace, *names):
    trace.records = [record for record in trace.records if record.name in names]


def drop(trace, *names):
    trace.records = [record for record in trace.records if record.name not in names]


@pytest.mark.parametrize("events", ["stock", "both"])
def test_each_wait_has_its_phase(reader, save, events):
    trace = Trace()
    rpc = Rpc(trace, S, events=events).call(rtt=7 * MS, session=1 * MS, backlog=2 * MS,
                                            connect=3 * MS, credit=5 * MS, ack=300 * US)
    (request,) = reader.json(save(trace)).requests
    assert request["phases"] == rpc.spent
    assert (request["total_ns"], request["send_ack_ns"]) == (rpc.total, 300 * US)
    assert (request["bytes_sent"], request["bytes_received"]) == (CALL_BYTES, REPLY_BYTES)
    assert (request["attempts"], request["restarts"], request["comm"]) == (1, 0, "dd")


def test_the_module_alone_says_queue_where_it_cannot_say_more(reader, save):
    trace = Trace()
    rpc = Rpc(trace, S, events="module").call(rtt=7 * MS, session=MS, backlog=2 * MS, credit=5 * MS)
    (request,) = reader.json(save(trace)).requests
    assert [step["phase"] for step in request["steps"]] == ["queue", "credit", "rtt", "reply"]
    assert (request["phases"]["rtt"], request["total_ns"]) == (7 * MS, rpc.total)
    assert request["phases"]["credit"] == pytest.approx(5 * MS, abs=3 * rpc.tick)


@pytest.mark.parametrize("events", EVENTS)
def test_the_callback_after_the_end_is_not_part_of_the_request(reader, save, events):
    trace = Trace()
    rpc = Rpc(trace, S, events=events).begin().prepare().send().reply(MS).end(callback=9 * MS)
    (request,) = reader.json(save(trace)).requests
    assert request["total_ns"] == rpc.total - 9 * MS


def test_those_behind_the_starved_head_wait_for_credits_too(reader, save):
    trace = Trace()
    Rpc(trace, S, task=1, xid=1).call(rtt=MS)
    Rpc(trace, 2 * S, task=2, xid=2).call(rtt=MS, credit=9 * MS)
    behind = Rpc(trace, 2 * S + MS, task=3, xid=3).call(rtt=MS, credit=9 * MS)
    Rpc(trace, 3 * S, task=4, xid=4).call(rtt=MS, credit=2 * MS)
    trace.records = [r for r in trace.records
                     if not (r.fields.get("status") == -57 and r.fields["task_id"] > 2)]
    requests = reader.json(save(trace)).requests
    assert requests[2]["phases"] == behind.spent

    # With credits to spare, the same queue means the send lock.
    assert "credit" not in requests[3]["phases"]
    assert requests[3]["phases"]["send"] >= 2 * MS


@pytest.mark.parametrize("events", EVENTS)
@pytest.mark.parametrize("marker", [True, False])
def test_a_reply_that_overtakes_the_transmit_event(reader, save, events, marker):
    trace = Trace()
    Rpc(trace, S, events=events).call(rtt=50 * US)
    late = 50 * US + 15 * US
    for i, record in enumerate(trace.records):
        if record.name in ("xprt_transmit", "xprt_op_send"):
            fields = {**record.fields, "send_ns": late} if "op" in record.name else record.fields
            trace.records[i] = record._replace(ts=record.ts + late, fields=fields, cpu=1)
    if not marker:
        drop(trace, "xprtrdma_post_send")
    (request,) = reader.json(save(trace)).requests
    check_phases(request)
    assert (request["phases"]["rtt"], request["attempts"]) == (50 * US, 1)
    assert "retry" not in request["phases"]


@pytest.mark.parametrize("name, age", [("xprt_op_send", "send_ns"), ("xprt_op_reply", "reply_ns")])
def test_a_cpu_that_pauses_inside_an_event_does_not_bend_the_round_trip(reader, save, name, age):
    trace = Trace()
    Rpc(trace, S, events="module", tick=3 * MS).call(rtt=7 * MS)
    (record,) = [record for record in trace.records if record.name == name]
    record.fields[age] += 5 * MS
    (request,) = reader.json(save(trace)).requests
    assert request["phases"]["rtt"] == 7 * MS


@pytest.mark.parametrize("events", EVENTS)
def test_retransmissions(reader, save, events):
    trace = Trace()
    rpc = Rpc(trace, S, events=events).begin().prepare()
    rpc.send().give_up(S).send().give_up(2 * S).send().reply(3 * MS).end()
    (request,) = reader.json(save(trace)).requests
    assert (request["attempts"], request["restarts"]) == (3, 0)
    assert (request["bytes_sent"], request["total_ns"]) == (3 * CALL_BYTES, rpc.total)
    assert request["phases"]["rtt"] == 3 * MS
    assert request["phases"]["retry"] == pytest.approx(3 * S, abs=MS)


@pytest.mark.parametrize("events", EVENTS)
def test_restarts(reader, save, events):
    trace = Trace()
    rpc = Rpc(trace, S, xid=1, events=events).begin()
    for xid in (2, 3):
        rpc.prepare().send().reply(MS, "retry").end(-10008, restart_as=xid).wait("retry", 100 * MS)
    rpc.prepare().send().reply(2 * MS).end()
    (request,) = reader.json(save(trace)).requests
    assert (request["xid"], request["status"], request["state"]) == ("0x00000003", 0, "complete")
    assert (request["attempts"], request["restarts"], request["total_ns"]) == (3, 2, rpc.total)
    assert (request["bytes_sent"], request["bytes_received"]) == (3 * CALL_BYTES, 3 * REPLY_BYTES)
    assert request["phases"]["rtt"] == 2 * MS
    assert request["phases"]["retry"] == pytest.approx(202 * MS, abs=MS)


@pytest.mark.parametrize("events", EVENTS)
def test_a_request_that_loops_keeps_a_bounded_number_of_steps(reader, save, events):
    trace = Trace()
    rpc = Rpc(trace, S, events=events).begin().prepare()
    for _ in range(500):
        rpc.send().give_up(MS, -107).wait("credit", MS)
    rpc.send().reply(7 * MS).end()
    (request,) = reader.json(save(trace)).requests
    check_phases(request)
    assert (request["attempts"], request["phases"]["rtt"]) == (501, 7 * MS)
    assert request["phases"]["retry"] == pytest.approx(500 * MS, rel=0.03)
    assert len(request["steps"]) <= 64 and request["steps_folded"]
    assert "501 attempts" in reader.run(save(trace)).stdout


@pytest.mark.parametrize("events", EVENTS)
@pytest.mark.parametrize("overlap", ["inside", "across"])
def test_a_task_id_that_wraps_while_its_holder_hangs(reader, save, events, overlap):
    trace = Trace()
    hung = Rpc(trace, S, task=7, xid=1, proc="WRITE", events=events, worker=1).call(rtt=5 * S)
    rpcs = [Rpc(trace, 2 * S, task=7, xid=2, events=events, worker=2).call(rtt=MS),
            Rpc(trace, 3 * S, task=7, xid=3, events=events, worker=2)
            .call(rtt=MS if overlap == "inside" else 9 * S), hung]
    requests = {r["xid"]: r for r in reader.json(save(trace)).requests}
    assert len(requests) == 3
    for rpc in rpcs:
        request = requests[f"0x{rpc.xid:08x}"]
        assert (request["state"], request["proc"]) == ("complete", rpc.proc)
        assert (request["total_ns"], request["phases"]["rtt"]) == (rpc.total, rpc.rtt)


@pytest.mark.parametrize("announced", [True, False])
def test_a_reused_client_id_does_not_keep_its_old_peer(reader, save, announced):
    trace = Trace()
    for task in (1, 2):
        Rpc(trace, task * S, task=task, xid=task, peer=("192.0.2.1", "111")).call(rtt=MS)
    if announced:
        trace.add(3 * S, "rpc_clnt_new", client_id=0, addr="2001:db8::1", port="2049")
    Rpc(trace, 4 * S, task=1, xid=9).begin().prepare().send()
    assert [r["peer"] for r in reader.json(save(trace)).requests] == [
        "192.0.2.1:111", "192.0.2.1:111", "[2001:db8::1]:2049" if announced else None]


def test_one_xid_on_two_transports(reader, save):
    trace = Trace()
    rpcs = [Rpc(trace, S, client=0, xid=5, worker=1).call(rtt=9 * MS),
            Rpc(trace, S + MS, client=1, xid=5, worker=2).call(rtt=3 * MS)]
    found = {r["client"]: r["phases"]["rtt"] for r in reader.json(save(trace)).requests}
    assert found == {rpc.client: pytest.approx(rpc.rtt, abs=US) for rpc in rpcs}


@pytest.mark.parametrize("events", EVENTS)
def test_an_open_request_has_no_total(reader, save, events):
    trace = Trace()
    stuck = Rpc(trace, S, task=1, xid=1, events=events).begin().prepare().send()
    other = Rpc(trace, 3 * S, task=2, xid=2, events=events).call(rtt=MS)
    result = reader.json(save(trace))
    request = result.requests[-1]
    assert (request["state"], request["missing"]) == ("unfinished", ["end"])
    assert (request["total_ns"], request["status"], request["bytes_received"]) == (None,) * 3
    assert request["seen_ns"] == other.now - stuck.start
    assert (request["steps"][-1]["phase"], result.summary["unfinished"]) == ("rtt", 1)


@pytest.mark.parametrize("events", EVENTS)
def test_a_request_from_before_the_trace_has_no_start(reader, save, events):
    trace = Trace()
    rpc = Rpc(trace, S, events=events).call(rtt=9 * MS, backlog=4 * MS)
    trace.records = [record for record in trace.records if record.ts > S + 6 * MS]
    (request,) = reader.json(save(trace)).requests
    assert (request["state"], request["missing"]) == ("partial", ["start"])
    assert (request["start_ns"], request["total_ns"], request["pid"]) == (None,) * 3

    # The kernel's stamps still cover its last pass.
    assert (request["proc"], request["phases"]["rtt"]) == ("READ", 9 * MS)
    assert request["seen_ns"] == pytest.approx(rpc.total, abs=US)


def test_stamps_that_come_before_the_reply_of_a_request_without_a_start(reader, save):
    trace = Trace()
    rpc = Rpc(trace, S, events="both").call(rtt=9 * MS)
    keep(trace, "rpc_stats_latency", "xprt_op_reply", "xprt_op_free")
    reply, stamps, free = trace.records
    trace.records = [stamps, reply._replace(ts=stamps.ts), free]
    (request,) = reader.json(save(trace)).requests
    check_phases(request)
    assert request["seen_ns"] == pytest.approx(rpc.total, abs=US)


def test_a_filtered_xprt_op_free_is_enough(reader, save):
    trace = Trace()
    rpc = Rpc(trace, S, events="module").call(rtt=9 * MS, backlog=4 * MS)
    keep(trace, "xprt_op_free")
    (request,) = reader.json(save(trace)).requests
    assert (request["state"], request["seen_ns"]) == ("partial", rpc.total)
    assert [(s["phase"], s["ns"]) for s in request["steps"]][:2] == [
        ("queue", rpc.sent_at - rpc.start), ("rtt", 9 * MS)]


def test_without_sleep_events_a_wait_is_not_called_running(reader, save):
    trace = Trace()
    Rpc(trace, S).call(rtt=9 * MS, backlog=4 * MS)
    drop(trace, "rpc_task_sleep", "rpc_task_wakeup")
    (request,) = reader.json(save(trace)).requests
    assert request["phases"].keys() == {"queue", "send", "rtt", "reply"}
    assert request["phases"]["queue"] > 4 * MS


@pytest.mark.parametrize("events", EVENTS)
def test_a_task_that_makes_no_call_is_no_request(reader, save, events):
    trace = Trace()
    Rpc(trace, S, task=1, xid=1, events=events).call(rtt=MS)
    idle = Rpc(trace, 2 * S, task=2, proc="OPEN", events=events).begin()
    idle.module("free", xid=0, final=1, proc="OPEN", queue_ns=-1, rtt_ns=-1)
    Rpc(trace, 3 * S, task=3, xid=3, events=events).call(rtt=MS)
    assert [request["task"] for request in reader.json(save(trace)).requests] == [1, 3]


@pytest.mark.parametrize("counted", [True, False])
def test_a_gap_is_unknown_time(reader, save, counted):
    trace = Trace()
    before = Rpc(trace, S, task=1, xid=1).call(rtt=MS)
    Rpc(trace, 2 * S, task=2, xid=2, cpus=lambda: 1).call(rtt=3 * S)
    other = Rpc(trace, 2 * S + MS, task=3, xid=3).call(rtt=MS)
    Rpc(trace, 3 * S, task=4, xid=4).call(rtt=MS)
    Rpc(trace, 4 * S, task=5, xid=5).call(rtt=MS)
    lost = sum(3 * S <= record.ts < 4 * S for record in trace.records)
    trace.lose(0, 3 * S, 4 * S, counted)
    result = reader.json(save(trace))
    (loss,) = result.of("loss")
    assert (loss["cpu"], loss["count"]) == (0, lost if counted else None)
    assert (loss["from_ns"], loss["until_ns"]) == (other.now - before.start, 3 * S)
    assert result.summary["lost"] == loss["count"]
    requests = {request["task"]: request for request in result.requests}
    assert {task: r["state"] for task, r in requests.items()} == {
        1: "complete", 2: "partial", 3: "complete", 5: "complete"}
    assert requests[2]["phases"]["unknown"] >= 4 * S - other.now


def test_a_request_whose_end_was_lost_is_not_unfinished(reader, save):
    trace = Trace()
    Rpc(trace, S, task=1, xid=1).call(rtt=5 * MS)
    later = Rpc(trace, 9 * S, task=1, xid=2).call(rtt=MS)
    trace.lose(0, S + MS, 2 * S)
    first, second = reader.json(save(trace)).requests
    assert (first["state"], first["total_ns"], first["missing"]) == (
        "partial", None, ["end", "events"])
    assert first["seen_ns"] < MS
    assert (second["state"], second["total_ns"]) == ("complete", later.total)


@pytest.mark.parametrize("events", ["module", "both"])
@pytest.mark.parametrize("late", ["send", "reply"])
def test_work_that_another_thread_finishes_after_a_kill_is_no_new_request(reader, save, events,
                                                                          late):
    trace = Trace()
    rpc = Rpc(trace, S, events=events).begin().prepare()
    if late == "reply":
        rpc.send()
    rpc.end(status=-512).spend("client")
    if late == "send":
        rpc.stock("rpc_xdr_sendto", pid=50, msg_len=CALL_BYTES)
        rpc.stock("xprt_transmit", pid=50, xid=rpc.xid)
        rpc.module("send", pid=50, bytes=CALL_BYTES, send_ns=0, attempt=1)
    else:
        rpc.stock("xprtrdma_reply", pid=50, xid=rpc.xid, credits=64)
        rpc.module("reply", pid=50, bytes=REPLY_BYTES, rtt_ns=US, reply_ns=0)

    # Its key comes again, and this time the start is missing.
    other = Rpc(trace, 2 * S, xid=0x2000, events=events)
    other.send().reply(MS).end()
    assert [(request["xid"], request["state"], request["status"], request["attempts"])
            for request in reader.json(save(trace)).requests] == [
                ("0x00001000", "complete", -512, int(late == "reply")),
                ("0x00002000", "partial", 0, 1)]
