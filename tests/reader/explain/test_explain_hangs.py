# SPDX-License-Identifier: GPL-2.0
"""explain on outages, hangs, loops, errors and lost events."""

import errno

import pytest

from explain_support import CAUSES, Client, Report, speeds, xid_of
from synth import MS, S, US

NFS4ERR_DELAY = 10008
NFS4ERR_BADSESSION = 10052
CONNECTED, CLOSE_WAIT, BOUND = 2, 8, 16
ADDRESS = {"addr": "192.0.2.1", "port": "20049"}


@pytest.fixture
def explain(reader, save):
    return lambda client, *args: Report(reader, save(client.trace), *args)


def outage(client, cause, refusals=0, detail=0):
    client.close(cause, detail)
    waiter = client.waiter()
    for _ in range(refusals):
        client.connect(-errno.ECONNREFUSED)
        client.now += 3 * S
    client.connect()
    client.release(waiter)
    return waiter


@speeds
@pytest.mark.parametrize("cause, kind", [
    ("peer", "reconnect"), ("timeout", "reconnect"), ("injected", "reconnect"),
    ("device_removal", "device_removal"), ("completion_error", "completion_error")])
def test_an_outage_is_one_finding(explain, usual, cause, kind):
    client = Client(usual, "module").calm()
    waiter = outage(client, cause, refusals=2, detail=12 * (cause == "completion_error"))
    report = explain(client.calm())
    assert report.story == [kind]
    finding = report[kind]
    assert (finding["close_cause"], finding["failed_connects"]) == (cause, 2)
    assert finding["backoff_ns"] == 6 * S
    assert finding["examples"] == [xid_of(waiter)]
    assert finding["time_ns"] == pytest.approx(waiter.spent["connect"], rel=0.001)


@pytest.mark.parametrize("cause", ["idle", "peer"])
def test_an_idle_close_is_no_fault(explain, cause):
    client = Client(MS, "module")
    for _ in range(4):
        client.calm().now += 300 * S
        client.close(cause)
        client.now += 60 * S
        waiter = client.waiter()
        client.connect()
        client.release(waiter)
    assert explain(client).story == []


def test_outages_far_apart_are_told_apart(explain):
    client = Client(MS, "module").calm()
    outage(client, "peer", refusals=1)
    outage(client.calm(pause=S), "device_removal", refusals=3)
    assert explain(client).story == ["device_removal", "reconnect"]


def test_transports_that_close_together_are_no_storm(explain):
    client = Client(MS, "module").calm()
    for xprt in range(8):
        client.close("timeout", xprt=xprt)
    for xprt in range(8):
        client.connect(xprt=xprt)
    report = explain(client.calm())
    assert report.story == ["reconnect"]
    assert report["reconnect"]["closes"] == 8


@speeds
@pytest.mark.parametrize("cause, story", [
    ("peer", ["reconnect_storm"]),
    ("completion_error", ["completion_error", "completion_error > reconnect_storm"])])
def test_a_storm(explain, usual, cause, story):
    client = Client(usual, "module").calm()
    for _ in range(20):
        outage(client.calm(2), cause, detail=10 * (cause == "completion_error"))
    report = explain(client)
    assert report.story == story
    assert report["reconnect_storm"]["closes"] == report["reconnect_storm"]["requests"] == 20


@pytest.mark.parametrize("status, turns, story", [
    (0, 3, []),
    (0, 30, ["reconnect_storm"]),
    (-errno.ECONNREFUSED, 30, ["connect_failed", "connect_failed > reconnect_storm"])])
def test_a_new_transport_at_every_turn(explain, status, turns, story):
    client = Client(MS, "module").calm()
    for _ in range(turns):
        client.conn("xprt_conn_create", xprt=1)
        client.connect(status, xprt=1)
        client.now += 5 * MS
        client.conn("xprt_op_destroy", xprt=1, cause=CAUSES["unmount"], connected=status == 0)
        client.now += 200 * MS
    report = explain(client)
    assert report.story == story
    assert not story or report["reconnect_storm"]["transports"] == turns


def test_a_connect_that_fails_on_the_client(explain):
    client = Client(MS, "module")
    client.close("idle")
    waiter = client.waiter()
    for _ in range(5):
        client.now += 3 * S
        client.connect(-errno.EADDRNOTAVAIL)
    report = explain(client)
    assert report.story == ["connect_failed", "connect_failed > stuck"]
    finding = report["connect_failed"]
    assert (finding["failed_connects"], finding["failed_at"]) == (5, "client")
    assert "EADDRNOTAVAIL" in finding["summary"] and "nothing was sent" in finding["summary"]
    assert report["stuck"]["last_phase"] == "connect"
    assert report["stuck"]["examples"] == [xid_of(waiter)]


def test_a_server_that_does_not_come_back(explain):
    client = Client(MS, "module").calm()
    client.close("peer")
    client.waiter()
    for _ in range(4):
        client.connect(-errno.ECONNREFUSED)
        client.now += 3 * S
    report = explain(client)
    assert report.story == ["reconnect", "reconnect > connect_failed",
                            "reconnect > connect_failed > stuck"]
    assert report["reconnect"]["reconnected_ns"] is None


def test_a_failed_receive_before_a_run_of_flushes(explain):
    client = Client(20 * US).calm()
    add = client.trace.add
    add(client.now, "xprtrdma_wc_receive", pid=50, status=1, vendor_err=0xd7)
    add(client.now + 1, "xprt_disconnect_force", pid=50, state=CONNECTED | BOUND, **ADDRESS)
    for i in range(100):
        add(client.now + 10 + i, "xprtrdma_wc_receive", pid=50, status=5, vendor_err=0xf9)
    for name in "xprt_disconnect_auto", "xprt_disconnect_done":
        add(client.now + MS, name, pid=60, state=CONNECTED | CLOSE_WAIT | BOUND, **ADDRESS)
    report = explain(client)
    assert report.story == ["completion_error"]
    finding = report["completion_error"]
    assert (finding["completion"], finding["vendor_err"]) == ("LOC_LEN_ERR", 0xd7)
    assert "0xd7" in finding["summary"]


@speeds
@pytest.mark.parametrize("events", ["stock", "module"])
def test_a_stuck_request(explain, usual, events):
    client = Client(usual, events).calm()
    hung = client.rpc(proc="WRITE").begin().prepare().send()
    client.now += usual
    report = explain(client.calm(25, pause=15 * usual))
    assert report.story == ["stuck"]
    finding = report["stuck"]
    assert finding["examples"] == [xid_of(hung)]
    assert (finding["last_phase"], finding["overtaken_by"]) == ("rtt", 25)
    assert 24 * 16 * usual <= finding["min_age_ns"] <= client.now - hung.start


@speeds
def test_young_requests_at_the_end_are_not_stuck(explain, usual):
    client = Client(usual).calm()
    for _ in range(5):
        client.rpc().begin().prepare().send()
    report = explain(client.calm(20))
    assert (report.story, report.summary["unfinished"]) == ([], 5)


def test_those_behind_a_stuck_request_follow_from_it(explain):
    client = Client(MS, version=4).calm()
    for _ in range(4):
        client.rpc().begin().prepare().send()
    client.now += MS
    for _ in range(20):
        client.rpc().begin().stock("rpc_task_sleep", q_name="ForeChannel Slot table")
    client.now += 5 * S
    client.call(client=1, peer=("192.0.2.9", "2049"))
    report = explain(client)
    assert report.story == ["stuck", "stuck > session_slots", "stuck > session_slots > stuck"]
    assert report["session_slots"]["limit"] == 4


@pytest.mark.parametrize("events", ["stock", "module"])
def test_a_lost_reply_is_not_a_stuck_request(explain, events):
    client = Client(MS, events).calm()
    start = client.now
    client.call(10 * MS)
    client.trace.lose(0, start + 5 * MS, client.now)
    report = explain(client.calm(pause=100 * MS))
    assert report.story == ["lost_events"]
    assert report["lost_events"]["lost"] == sum(
        start + 5 * MS <= record.ts < client.trace.gaps[0].end for record in client.trace.records)
    assert report["lost_events"]["time_ns"] is None
    assert report.summary["unjudged"] >= 1


def test_a_gap_is_not_a_slow_round_trip(explain):
    client = Client(MS).calm()
    start = client.now
    client.call(3 * S)
    client.trace.add(start + S, "xs_stream_read_request", **ADDRESS)
    client.trace.lose(0, start + MS, start + 2 * S, counted=False)
    report = explain(client.calm())
    assert report.story == ["lost_events"]
    assert report["lost_events"]["lost"] is None


@speeds
@pytest.mark.parametrize("events", ["stock", "module"])
def test_sent_without_end_under_one_xid(explain, usual, events):
    client = Client(usual, events).calm()
    rpc = client.rpc(proc="WRITE").begin().prepare().send()
    for _ in range(40):
        rpc.give_up(100 * usual).send()
    report = explain(client)
    assert report.story == ["retry_loop", "retry_loop > stuck"]
    finding = report["retry_loop"]
    assert (finding["pattern"], finding["attempts"]) == ("resend", 41)
    assert finding["examples"] == [xid_of(rpc)]


@speeds
@pytest.mark.parametrize("events", ["stock", "module"])
@pytest.mark.parametrize("pause", [0, 100 * MS])
def test_quick_errors_that_restart_one_task(explain, usual, events, pause):
    client = Client(usual, events, version=4).calm()
    rpc = client.rpc(proc="WRITE").begin()
    for turn in range(300):
        rpc.prepare().send().reply(usual).end(-NFS4ERR_DELAY, restart_as=0x50000 + turn)
        if pause:
            rpc.wait("retry", pause)
    client.now = rpc.prepare().send().reply(usual).end().now
    report = explain(client.calm())
    assert report.story == ["retry_loop"]
    finding = report["retry_loop"]
    assert (finding["restarts"], finding["restart_status"]) == (300, "NFS4ERR_DELAY")


def test_errors_but_not_routine_answers(explain):
    client = Client(MS).calm()
    for _ in range(7):
        client.call(proc="LOOKUP", status=-errno.ENOENT)
        client.call(proc="MKDIR", status=-errno.EEXIST)
        client.call(proc="WRITE", status=-errno.ENOSPC)
    report = explain(client)
    assert report.story == ["errors"]
    finding = report["errors"]
    assert (finding["requests"], finding["error"], finding["proc"]) == (7, "ENOSPC", "WRITE")


def test_errors_after_a_restart_follow_from_it(explain):
    client = Client(MS, "module", version=4).calm()
    outage(client, "peer", refusals=1)
    client.call(proc="SEQUENCE", status=-NFS4ERR_BADSESSION)
    client.calm(pause=S).call(status=-errno.ESTALE)
    assert explain(client).story == ["reconnect", "reconnect > errors", "errors"]


@pytest.mark.parametrize("events", ["stock", "module"])
def test_a_copy_that_outlasts_the_trace_is_not_stuck(reader, save, events):
    client = Client(MS, events, version=4).calm()
    start = client.now
    client.queue("session", 8, 600, 600, client.one_by_one(10 * MS), proc="WRITE")
    report = Report(reader, save(client.cut(until=start + 4 * S)))
    assert report.summary["unfinished"] > 150
    assert (report.story[0], report.faults) == ("saturated", set())


def test_a_request_that_a_moving_queue_passes_over_is_stuck(explain):
    client = Client(MS, version=4).calm()
    starved = client.rpc().begin()
    starved.stock("rpc_task_sleep", q_name="ForeChannel Slot table")
    report = explain(client.calm(100, pause=50 * MS))
    assert report.faults == {"session_slots", "stuck"}
    assert report["stuck"]["examples"] == [] and report["stuck"]["overtaken_by"] >= 99


def test_like_outages_are_one_finding(explain):
    client = Client(MS, "module")
    for _ in range(4):
        outage(client.calm(pause=S), "peer", refusals=1)
    report = explain(client)
    assert report.story == ["reconnect"]
    assert report["reconnect"]["episodes"] == report["reconnect"]["closes"] == 4


def test_an_address_change_is_no_device_removal(explain):
    client = Client(MS, "module").calm()
    outage(client, "address_change")
    finding = explain(client.calm())["reconnect"]
    assert "address change" in finding["summary"] and "bond" in finding["next_step"]
