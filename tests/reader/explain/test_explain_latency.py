# SPDX-License-Identifier: GPL-2.0
"""explain on slow round trips, full limits and a slow client, at several speeds."""

import pytest

from explain_support import Client, Report, speeds, xid_of
from synth import MS, S, US
from synth_rpc import REPLY_BYTES


@pytest.fixture
def explain(reader, save):
    return lambda client, *args: Report(reader, save(client.trace), *args)


@speeds
@pytest.mark.parametrize("events", ["stock", "module"])
def test_jitter_is_no_fault(explain, usual, events):
    client = Client(usual, events)
    client.call(usual)
    for i in range(600):
        stall = 40 if i % 97 == 0 else 12 if i % 50 < 2 else client.random.lognormvariate(0.5, 0.6)
        client.call(int(usual * max(stall, 1)))
    report = explain(client)
    assert report.story == []
    assert report.summary["min_rtt_ns"] == pytest.approx(usual, abs=US)


@speeds
def test_procedures_are_compared_with_their_like(explain, usual):
    client = Client(usual).calm()
    for _ in range(50):
        client.call(client.about(12 * usual), proc="WRITE")
    assert explain(client.calm()).story == []


@speeds
def test_sizes_are_compared_with_their_like(explain, usual):
    client = Client(usual).calm()
    for _ in range(50):
        client.trace.add(client.now, "nfs_initiate_read", fileid=7, count=1 << 20)
        client.call(client.about(30 * usual))
    assert explain(client.calm()).story == []


@speeds
def test_a_deeper_queue_may_take_longer(explain, usual):
    client = Client(usual).calm()
    client.queue("backlog", 32, 32, 400, client.one_by_one(usual))
    assert explain(client).story == []


@speeds
@pytest.mark.parametrize("kind, ack_share", [("slow_wire", 0.95), ("slow_server", 0.01),
                                             ("slow_rtt", None)])
def test_the_send_completion_decides_the_blame(explain, usual, kind, ack_share):
    client = Client(usual).calm()
    trip = 30 * usual
    slow = [client.call(trip + i, ack=int(trip * ack_share) if ack_share and i % 2 else None)
            for i in range(10)]
    report = explain(client.calm())
    assert report.story == [kind]
    finding = report[kind]
    assert finding["requests"] == 10
    assert set(finding["examples"]) <= set(map(xid_of, slow))
    assert finding["time_ns"] == pytest.approx(10 * trip, rel=0.01)
    assert usual <= finding["usual_rtt_ns"] <= 1.3 * usual
    assert finding["pattern"] == "episode"
    assert (finding["command"] is None) == (kind == "slow_wire")


@speeds
def test_one_stalled_request(explain, usual):
    client = Client(usual).calm()
    stalled = client.call(600 * usual)
    report = explain(client.calm())
    assert report.story == ["slow_rtt"]
    assert report["slow_rtt"]["examples"] == [xid_of(stalled)]


@speeds
def test_a_rare_procedure_is_compared_with_the_others(explain, usual):
    client = Client(usual).calm()
    client.call(1500 * usual, proc="WRITE")
    assert explain(client.calm())["slow_rtt"]["proc"] == "WRITE"


@speeds
def test_a_slow_majority_does_not_become_usual(explain, usual):
    client = Client(usual).calm(10)
    for _ in range(300):
        client.call(client.about(14 * usual))
    assert explain(client)["slow_rtt"]["requests"] == 300


@speeds
def test_a_mild_slowdown_must_last(explain, usual):
    for count, story in (12, []), (60, ["slow_rtt"]):
        client = Client(usual).calm()
        for _ in range(count):
            client.call(7 * usual)
        assert explain(client.calm()).story == story


@speeds
def test_what_piles_up_behind_a_delay_is_no_excuse(explain, usual):
    client = Client(usual)
    for i in range(600):
        trip = 40 * usual if 200 <= i < 400 else client.about(usual)
        client.rpc(client.now + i * 3 * usual).call(trip)
    report = explain(client)
    assert report.story == ["slow_rtt"]
    assert report["slow_rtt"]["requests"] == 200


@speeds
def test_one_second_in_an_hour(explain, usual):
    client = Client(usual).calm(300, pause=6 * S)
    start = client.now
    while client.now < start + S:
        client.call(max(20 * usual, 4 * MS))
    report = explain(client.calm(300, pause=6 * S))
    assert report.story == ["slow_rtt"]
    finding = report["slow_rtt"]
    assert finding["start_ns"] == pytest.approx(start - 100 * S, abs=MS)
    assert finding["end_ns"] - finding["start_ns"] == pytest.approx(S, rel=0.1)


def test_a_blink_in_a_long_trace_is_not_worth_telling(explain):
    client = Client(20 * US).calm(pause=S)
    client.call(8 * MS)
    assert explain(client.calm(pause=S)).story == []


@pytest.mark.parametrize("usual", [12 * MS, 80 * MS, 2 * S])
def test_a_path_that_is_always_slow(explain, usual):
    report = explain(Client(usual).calm())
    assert report.story == ["slow_wire"]
    assert report["slow_wire"]["pattern"] == "always"
    assert report["slow_wire"]["requests"] == 40


def test_a_stall_on_a_slow_path_is_a_second_finding(explain):
    client = Client(30 * MS).calm()
    client.call(5 * S, ack=30 * MS)
    assert explain(client.calm()).story == ["slow_server", "slow_wire"]


def test_many_episodes_are_one_finding(explain):
    client = Client(MS)
    for i in range(30):
        client.calm(20, pause=S).call(S + i * 10 * MS)
    report = explain(client)
    assert report.story == ["slow_rtt"]
    assert report["slow_rtt"]["requests"] == report["slow_rtt"]["episodes"] == 30


def test_each_server_has_its_own_usual(explain):
    client = Client(20 * US).calm()
    for _ in range(40):
        client.call(2 * MS, client=1, xprt=1, peer=("192.0.2.9", "2049"))
    assert explain(client).story == []


@speeds
@pytest.mark.parametrize("phase, kind, version", [
    ("session", "session_slots", 4), ("credit", "credits", 3), ("backlog", "backlog", 3)])
@pytest.mark.parametrize("events", ["stock", "module"])
def test_a_full_limit(explain, usual, phase, kind, version, events):
    client = Client(usual, events, version).calm(10)
    waited = client.queue(phase, limit=8, depth=40, count=200, credits=8)
    report = explain(client)
    assert report.story == [kind]
    finding = report[kind]
    assert (finding["limit"], finding["peak_demand"]) == (8, 40)
    assert finding["requests"] in (range(waited, 201) if phase == "credit" else [waited])
    assert finding["phase"] == ("queue" if events == "module" and phase != "credit" else phase)
    assert usual - US <= finding["unloaded_rtt_ns"] < finding["loaded_rtt_ns"] <= 1.3 * usual


@speeds
def test_a_few_short_waits_are_no_finding(explain, usual):
    client = Client(usual, version=4).calm()
    client.queue("session", limit=8, depth=11, count=11)
    assert explain(client.calm()).story == []


@speeds
def test_queueing_that_follows_from_a_stall(explain, usual):
    client = Client(usual, version=4).calm()
    thaw = client.now + 2000 * usual
    client.queue("session", 4, 30, 30, lambda sent: max(thaw - sent, usual))
    report = explain(client.calm())
    assert report.story == ["slow_rtt", "slow_rtt > session_slots"]
    assert "only follows from the slow round trip" in report["session_slots"]["summary"]


def test_a_limit_speaks_for_the_slow_path_behind_it(explain):
    client = Client(40 * MS, version=4).calm(6)
    client.queue("session", limit=8, depth=40, count=200)
    report = explain(client)
    assert report.story == ["session_slots"]
    assert report["session_slots"]["slow_path"] == "slow_wire"


def test_a_slow_path_leads_where_little_queues(explain):
    client = Client(40 * MS, version=4).calm(100)
    client.queue("session", limit=8, depth=20, count=20)
    assert explain(client).story == ["slow_wire", "slow_wire > session_slots"]


def test_a_wait_that_the_events_cannot_name_is_unexplained(explain):
    client = Client(MS, "module", version=4).calm()
    client.now = client.rpc().call(MS, session=2 * S).now
    finding = explain(client.calm())["unexplained"]
    assert finding["phase"] == "queue"
    assert "cannot say" in finding["summary"] and "record --group all " in finding["command"]


@speeds
def test_a_client_short_of_cpu(explain, usual):
    client = Client(usual).calm()
    for _ in range(12):
        rpc = client.rpc().begin()
        rpc.stock("rpc_task_wakeup")
        client.now = rpc.run(30 * usual).prepare().send().reply(usual).end().now
    report = explain(client.calm())
    assert report.story == ["client_cpu"]
    assert report["client_cpu"]["requests"] == 12
    assert report["client_cpu"]["sched_ns"] == pytest.approx(360 * usual, rel=0.01)


def test_an_episode_across_batches_is_one_finding(explain):
    client, batch = Client(20 * US, "module"), 65536
    hung = client.rpc(proc="WRITE").begin().prepare().send()
    client.quick_calls(600 * US if abs(i - batch) <= 500 else 20 * US for i in range(batch + 2000))
    report = explain(client)
    assert report.story == ["stuck", "slow_rtt"]
    assert report["slow_rtt"]["requests"] == 1001
    assert report["stuck"]["examples"] == [xid_of(hung)]
    assert report["stuck"]["overtaken_by"] == batch + 2000


@speeds
def test_a_stall_is_not_lost_in_a_slow_spell(explain, usual):
    client = Client(usual).calm()
    for i in range(101):
        client.call((1000 if i == 50 else 12) * usual)
    report = explain(client.calm())
    assert sorted(finding["requests"] for finding in report.findings) == [1, 100]


def test_an_interrupted_request_gives_no_minimum(explain):
    client = Client(MS)
    client.call(5 * S, status=-512)
    report = explain(client)
    assert report.summary["min_rtt_ns"] is None
    assert "as little as" not in report["slow_rtt"]["summary"]


@pytest.mark.parametrize("usual, slow, share", [
    (64 * US, 10 * MS, 0.01), (64 * US, 10 * MS, 0.1), (64 * US, 10 * MS, 0.4),
    (64 * US, 30 * MS, 0.003), (2 * MS, 200 * MS, 0.1), (MS, 20 * MS, 0.1)])
def test_a_scattered_tail(explain, usual, slow, share):
    client = Client(usual, "module").calm()
    trips = [slow if client.random.random() < share else client.about(usual) for _ in range(6000)]
    client.quick_calls(trips)
    report = explain(client)
    assert report.story == ["slow_rtt"]
    finding = report["slow_rtt"]
    assert (finding["pattern"], finding["requests"]) == ("scattered", trips.count(slow))
    assert finding["percent_of_time"] == pytest.approx(
        100 * slow * trips.count(slow) / sum(trips), abs=5)


def test_a_tail_in_a_part_of_a_long_trace(explain):
    client = Client(64 * US, "module")
    client.quick_calls([64 * US] * 20000)
    start = client.now
    client.quick_calls(5 * MS if i % 20 == 0 else 64 * US for i in range(400))
    finding = explain(client)["slow_rtt"]
    assert finding["requests"] == 20
    assert finding["start_ns"] == pytest.approx(start - 100 * S, abs=MS)


def test_a_tail_that_holds_little_time_is_no_fault(explain):
    client = Client(64 * US, "module")
    client.quick_calls(4 * MS if i % 1000 == 500 else 64 * US for i in range(10000))
    assert explain(client).story == []


@pytest.mark.parametrize("slow, count", [(MS, 70000), (MS, 65536), (15 * MS, 66000)])
def test_a_slowdown_that_fills_the_first_batch(explain, slow, count):
    client = Client(50 * US, "module")
    client.quick_calls([slow] * count + [50 * US] * 500)
    report = explain(client)
    assert report.story == ["slow_rtt"]
    finding = report["slow_rtt"]
    assert (finding["requests"], finding["usual_rtt_ns"]) == (count, 50 * US)
    assert finding["start_ns"] < MS and "at least" in finding["summary"]


@speeds
@pytest.mark.parametrize("phase, kind, version", [
    ("session", "session_slots", 4), ("credit", "credits", 3), ("backlog", "backlog", 3)])
@pytest.mark.parametrize("events", ["stock", "module"])
def test_a_path_that_gains_nothing_from_depth(explain, usual, phase, kind, version, events):
    client = Client(usual, events, version).calm(10)
    client.queue(phase, 16, 60, 400, client.one_by_one(usual), credits=16)
    report = explain(client)
    assert (report.story, report.faults) == (["saturated", f"saturated > {kind}"], set())
    assert report["saturated"]["requests_per_s"] == pytest.approx(S / usual, rel=0.06)
    assert report["saturated"]["bytes_per_s"] == pytest.approx(REPLY_BYTES * S / usual, rel=0.06)
    assert not any("raise" in finding["next_step"].lower() for finding in report.findings)


@speeds
def test_a_limit_is_a_fault_where_the_path_has_room(explain, usual):
    client = Client(usual, version=4).calm(10)
    client.queue("session", limit=8, depth=40, count=200)
    finding = explain(client)["session_slots"]
    assert finding["severity"] == "fault" and "Raise nfs.max_session_slots" in finding["next_step"]


def test_a_limit_that_was_full_before_the_trace_is_not_called_too_low(reader, save):
    client = Client(MS, version=4)
    client.queue("session", 16, 60, 600, client.one_by_one(MS))
    report = Report(reader, save(client.cut(100 * S + 200 * MS, 100 * S + 500 * MS)))
    assert "session_slots" in report.story[-1] and report.faults == set()


def test_a_stall_during_a_saturated_copy_is_still_a_fault(explain):
    client = Client(MS, version=4).calm(10)
    serve, stall = client.one_by_one(MS), iter([0] * 3000 + [1500 * MS])
    client.queue("session", 8, 30, 6000, lambda sent: serve(sent) + next(stall, 0))
    report = explain(client)
    assert report.story[0] == "slow_rtt" and "saturated" in report.story
    assert report.faults == {"slow_rtt"}
