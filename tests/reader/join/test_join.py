# SPDX-License-Identifier: GPL-2.0
"""Joining clients with servers, on traces whose clocks and delays the tests choose."""

import itertools
import os
import random

import pytest

from running import check_phases
from synth import MS, S, US
from synth_server import NFSD, Client, Server

SPLIT = ("wire", "server_queue", "server")


@pytest.fixture
def join(reader, save):
    def run(*machines, args=()):
        result = reader.json(*(save(machine.trace) for machine in machines), *args)
        for request in result.requests:
            check_phases(request)
        ids = [record["id"] for record in result.requests + result.connections]
        assert len(set(ids)) == len(ids)
        return result
    return run


def traffic(client, count=40, start=0, gap=10 * MS, first_xid=0x100, seed=1, **options):
    """Calls of uneven length and pace, which do not overlap."""
    dice = random.Random(seed)
    return [client.call(start + i * gap + dice.randrange(gap // 2 // US) * US, first_xid + i,
                        **{"out": dice.randrange(10, 60) * US, "back": dice.randrange(10, 60) * US,
                           "queue": dice.randrange(1, 99) * US, "work": dice.randrange(1, 400) * US,
                           "pid": NFSD + dice.randrange(4), **options})
            for i in range(count)]


def check_split(requests, truths, error=0):
    assert [request["xid"] for request in requests] == [truth.xid for truth in truths]
    for request, truth in zip(requests, truths):
        assert request["side"] == "client" and "rtt" not in request["phases"]
        assert (request["server"]["comm"], request["server"]["pid"]) == ("nfsd", truth.pid)
        for phase in SPLIT:
            assert abs(request["phases"][phase] - getattr(truth, phase)) <= error


def check_unsplit(requests):
    assert requests
    for request in requests:
        assert request["server"] is None and "rtt" in request["phases"]
        assert not request["phases"].keys() & set(SPLIT)


def of_input(result, number):
    return [request for request in result.requests if request["input"] == number]


@pytest.mark.parametrize("offset", [0, 700 * MS, -90 * S, 10**9 * S])
@pytest.mark.parametrize("events, tcp", [("stock", False), ("module", True), ("both", False)])
def test_the_split_and_the_offset(join, offset, events, tcp):
    server = Server(offset=offset)
    client = Client(server, events=events, tcp=tcp)
    truths = traffic(client)
    result = join(client, server)
    check_split(result.requests, truths)
    (report,) = result.of("join")
    assert abs(report["offset_ns"] - offset) <= report["uncertainty_ns"] < 30 * US
    assert (report["matched"], report["requests"], report["match_rate"]) == (40, 40, 1)
    assert report["drift_ppb"] is None and report["server_unmatched"] == 0
    assert result.summary["requests"] == 40
    assert {request["server"]["threads"] for request in result.requests} == {4}


def test_the_client_keeps_its_times(join):
    server = Server(offset=-5 * S)
    client = Client(server)
    traffic(client)
    alone, joined = join(client), join(server, client)
    assert alone.header == joined.header
    for before, after in zip(alone.requests, joined.requests, strict=True):
        phases = dict(after["phases"])
        phases["rtt"] = sum(phases.pop(phase) for phase in SPLIT)
        assert (after["start_ns"], phases) == (before["start_ns"], before["phases"])


def test_a_delay_in_one_direction_is_put_there(join):
    server = Server(offset=S)
    client = Client(server)
    traffic(client)
    client.call(S, 1, out=80 * MS)
    client.call(S + 100 * MS, 2, back=80 * MS)
    wires = [[round(step["ns"] / MS) for step in request["steps"] if step["phase"] == "wire"]
             for request in join(client, server).requests[-2:]]
    assert wires == [[80, 0], [0, 80]]


def test_a_path_that_is_always_slow_leaves_the_offset_uncertain(join):
    server = Server(offset=S)
    client = Client(server)
    truths = traffic(client, gap=400 * MS, out=150 * MS)
    result = join(client, server)
    check_split(result.requests, truths)
    (report,) = result.of("join")
    assert 70 * MS < abs(report["offset_ns"] - S) <= report["uncertainty_ns"] < 80 * MS


@pytest.mark.parametrize("ppm", [30, -400])
def test_drift(join, ppm):
    server = Server(offset=S, ppm=ppm)
    client = Client(server)
    truths = traffic(client, count=200, gap=18 * S)
    result = join(client, server)
    check_split(result.requests, truths, error=US)
    (report,) = result.of("join")
    at = int(result.header["base_ns"]) + report["offset_at_ns"]
    assert abs(server.clock(at - client.clock(0)) - at - report["offset_ns"]) <= \
        report["uncertainty_ns"] < 30 * US
    assert report["drift_ppb"] == pytest.approx(ppm * 1000, abs=100)


def test_a_clock_that_is_stepped(join):
    server = Server()
    client = Client(server)
    truths = traffic(client)
    server.offset = 300 * MS
    truths += traffic(client, start=S, first_xid=0x200)
    result = join(client, server)
    check_split(result.requests, truths)
    assert result.of("join")[0]["drift_ppb"] is None


def test_any_number_of_machines_in_any_order(join):
    servers = Server(offset=7 * S), Server(offset=-50 * S)
    first = Client(servers[0])
    second = Client(servers[0], host="192.0.2.3", offset=1000 * S)
    truths = {
        first: traffic(first, gap=20 * MS),
        second: traffic(second, start=10 * MS, gap=20 * MS, first_xid=0x500, seed=2, pid=NFSD + 9) +
        traffic(second, start=S, first_xid=0x900, server=servers[1]),
    }
    for order in list(itertools.permutations((first, second, *servers)))[::5]:
        result = join(*order)
        reference = next(machine for machine in order if machine in truths)
        for client, expected in truths.items():
            requests = of_input(result, order.index(client))
            check_split(requests, expected)
            for request, truth in zip(requests, expected):
                arrived = int(result.header["base_ns"]) + request["server"]["arrived_ns"]
                assert abs(arrived - reference.clock(truth.arrived)) < 200 * US
        assert len(result.requests) == 120
        assert {(order[r["client_input"]], order[r["server_input"]], r["matched"])
                for r in result.of("join")} == {
            (first, servers[0], 40), (second, servers[0], 40), (second, servers[1], 40)}


def test_two_clients_with_the_same_xids_are_told_apart(join):
    server = Server(offset=S)
    first, second = Client(server), Client(server, host="192.0.2.3", offset=-3 * S)
    truths = traffic(first), traffic(second, seed=2, pid=NFSD + 9)
    result = join(first, second, server)
    for number, expected in enumerate(truths):
        check_split(of_input(result, number), expected)


@pytest.mark.parametrize("lag", [0, 3 * MS])
def test_clients_that_cannot_be_told_apart_keep_rtt(join, lag):
    server = Server(offset=S)
    client, twin = Client(server), Client(server, host="192.0.2.3")
    traffic(client, pid=NFSD)
    traffic(twin, start=lag, pid=NFSD + 1)
    result = join(client, server)
    check_unsplit(result.requests)
    assert [(r["matched"], r["ambiguous"]) for r in result.of("join")] == [(0, 40)]


@pytest.mark.parametrize("seen_by", ["client server", "client"])
def test_one_xid_on_two_transports_at_once_keeps_rtt(join, seen_by):
    server = Server(offset=S)
    client = Client(server, events="module")
    truths = traffic(client)
    client.call(S, 7, work=MS)
    client.call(S + 20 * US, 7, work=MS, xprt=1, pid=NFSD + 1, seen_by=seen_by)
    result = join(client, server)
    check_split(result.requests[:40], truths)
    check_unsplit(result.requests[40:])
    assert result.of("join")[0]["ambiguous"] == 2


def test_an_xid_that_comes_again_later_is_matched_by_its_time(join):
    server = Server(offset=S)
    client = Client(server)
    truths = traffic(client) + traffic(client, count=5, start=500 * MS, seed=2)
    check_split(join(client, server).requests, truths)


def test_a_retransmission_keeps_rtt(join):
    server = Server(offset=S)
    client = Client(server)
    traffic(client)
    client.send(S, 7).give_up(S).send().reply(5 * MS).end()
    server.call(7).serve(S + 20 * US, queue=US, work=S + 4 * MS)
    server.call(7, pid=NFSD + 1).serve(2 * S + MS, queue=US, work=US)
    result = join(client, server)
    check_unsplit(result.requests[40:])
    assert [(r["matched"], r["ambiguous"]) for r in result.of("join")] == [(40, 1)]


def test_another_procedure_is_another_request(join):
    server = Server()
    client = Client(server)
    traffic(client)
    client.call(S, 7, seen_by="client")
    client.call(S, 7, seen_by="server", proc="WRITE")
    check_unsplit(join(client, server).requests[40:])


def test_captures_that_overlap_in_part(join):
    server = Server(offset=S)
    client = Client(server)
    traffic(client, seen_by="client")
    truths = traffic(client, count=10, start=S, first_xid=0x200)
    traffic(client, start=2 * S, first_xid=0x300, seen_by="server")
    result = join(client, server)
    check_unsplit(result.requests[:40])
    check_split(result.requests[40:], truths)
    (report,) = result.of("join")
    assert (report["match_rate"], report["server_unmatched"]) == (0.2, 40)


@pytest.mark.parametrize("first_xid", [0x100, 0x900])
def test_captures_of_different_runs(join, reader, save, first_xid):
    server = Server()
    client = Client(server)
    traffic(client, seen_by="client")
    traffic(client, first_xid=first_xid, seed=2, seen_by="server")
    result = join(client, server)
    check_unsplit(result.requests)
    assert len(result.requests) == 40
    assert [(r["matched"], r["offset_ns"]) for r in result.of("join")] == [(0, None)]
    assert "clocks cannot be related" in reader.run(save(client.trace), save(server.trace)).stdout


@pytest.mark.parametrize("client_end, server_end", [(2 * S, 3 * S), (3 * S, 2 * S)])
def test_a_request_that_is_still_on_the_server(join, reader, save, client_end, server_end):
    server = Server(offset=S)
    client = Client(server)
    traffic(client)
    client.send(S, 7)
    server.call(7).arrive(S + 20 * US).take(S + MS).process(S + MS)
    client.call(client_end, 8, seen_by="client")
    server.pass_time(server_end)
    request = join(client, server).requests[-1]
    assert (request["state"], request["server"]["finished_ns"]) == ("unfinished", None)
    assert request["phases"]["server"] == pytest.approx(S, abs=2 * MS)
    assert request["phases"].get("rtt", 0) == pytest.approx(client_end - 2 * S, abs=2 * MS)
    assert "still on the server" in reader.run(save(client.trace), save(server.trace)).stdout


def test_a_reply_that_never_reaches_the_client_is_on_the_wire(join):
    server = Server(offset=S)
    client = Client(server)
    traffic(client)
    client.send(S, 7)
    server.call(7).serve(S + 20 * US, queue=US, work=MS)
    traffic(client, start=60 * S, first_xid=0x200)
    request = join(client, server).requests[-1]
    assert request["phases"]["server"] == MS and request["phases"]["wire"] > 59 * S


def test_an_arrival_that_was_not_seen_is_not_called_wire(join):
    server = Server(offset=S)
    client = Client(server)
    client.send(0, 7).reply(S + 2 * MS).end()
    server.call(7).take(S).process(S).reply(S + MS)
    traffic(client, start=S + 10 * MS)
    phases = join(client, server).requests[0]["phases"]
    assert phases["rtt"] == pytest.approx(S, abs=MS) and phases["server"] == MS


@pytest.mark.parametrize("size, segments", [(4300, 1), (4300, 3), (60000, 7), (100, 0.5)])
def test_a_backlog_in_a_socket_is_not_called_wire(join, size, segments):
    """One thread serves 60 messages half as fast as they come. Half a segment: two share one."""
    server = Server(offset=S)
    client = Client(server, tcp=True)
    traffic(client, pid=NFSD)
    queued = 0
    for i in range(60):
        sent = S + (i if segments >= 1 else i - i % 2) * 5 * MS
        taken, call = S + MS + i * 10 * MS, server.call(0x900 + i, tcp=True, size=size)
        for part in range(int(segments) or 1 - i % 2):
            call.arrive(sent + 20 * US + part)
        call.take(taken).process(taken).reply(taken + 9990 * US)
        client.send(sent, call.xid).reply(taken + 9990 * US + 20 * US - sent).end()
        queued += taken - sent - 20 * US
    requests = join(client, server).requests[40:]
    assert max(request["phases"]["wire"] for request in requests) < 200 * US
    assert sum(r["phases"]["server_queue"] for r in requests) == pytest.approx(queued, rel=0.01)


def test_a_message_from_before_the_servers_capture_is_not_called_wire(join):
    server = Server(offset=S)
    client = Client(server, tcp=True)
    client.send(0, 7).reply(2 * S + MS + 20 * US).end()
    client.send(S, 8).reply(S + 3 * MS + 20 * US).end()
    server.call(7, tcp=True).take(2 * S).process(2 * S).reply(2 * S + MS)
    server.call(8, tcp=True).arrive(S + 20 * US).take(2 * S + 2 * MS).process(2 * S + 2 * MS) \
        .reply(2 * S + 3 * MS)
    traffic(client, start=3 * S)
    first, second = join(client, server).requests[:2]
    assert first["phases"]["rtt"] == pytest.approx(S, abs=MS)
    assert max(request["phases"].get("wire", 0) for request in (first, second)) < 200 * US


def test_a_loss_on_the_server_is_shown_on_the_clients_clock(join):
    server = Server(offset=50 * S)
    client = Client(server)
    traffic(client)
    server.trace.lose(0, server.clock(99 * MS), server.clock(199 * MS))
    result = join(client, server)
    check_unsplit(result.requests[10:20])
    (loss,) = result.of("loss")
    assert loss["input"] == 1 and 190 * MS < loss["until_ns"] < 210 * MS
    assert result.summary["lost"] == loss["count"] > 0


def test_one_capture_with_both_ends(join):
    server = Server()
    local, remote = Client(server, trace=server.trace), Client(server, host="192.0.2.3")
    truths = traffic(local)
    local.call(S, 7, seen_by="server")
    traffic(remote, count=3, start=2 * S, first_xid=0x900)
    result = join(server)
    check_split([r for r in result.requests if r["side"] == "client"], truths)
    assert [r["peer"] for r in result.requests if r["side"] == "server"] == ["192.0.2.3:0"] * 3
    assert [(r["offset_ns"], r["matched"]) for r in result.of("join")] == [(0, 40)]
    assert [r["side"] for r in join(server, args=("--group", "server")).requests] == ["server"] * 44


def test_two_machines_that_serve_each_other(join):
    first, second = Server(), Server(offset=30 * S)
    truths = (traffic(Client(second, trace=first.trace)),
              traffic(Client(first, trace=second.trace, offset=30 * S), first_xid=0x900, seed=2))
    result = join(first, second)
    for number, expected in enumerate(truths):
        check_split(of_input(result, number), expected)


def test_servers_alone_give_their_own_timelines(join):
    servers = Server(), Server(offset=S)
    for server in servers:
        traffic(Client(server), count=3)
    result = join(*servers)
    assert [(r["side"], r["input"]) for r in result.requests] == \
        [("server", 0)] * 3 + [("server", 1)] * 3
    assert not result.of("join")


def test_a_short_capture_finds_its_place_in_a_long_one(join):
    """The long one has so many requests that its sample has none of the short one's."""
    server = Server(offset=S)
    client = Client(server)
    for i in range(70000):
        ts, xid = i * 10 * US, 0x10000 + i
        server.event(ts, "svc_stats_latency", pid=NFSD + 9, xid=xid, execute=1)
    truths = traffic(client, count=2, start=300 * MS)
    result = join(client, server)
    check_split(result.requests, truths)
    assert result.of("join")[0]["server_unmatched"] == 70000


def test_pipes(reader, save):
    server = Server(offset=S)
    client = Client(server)
    truths = traffic(client, count=5)
    output, intake = os.pipe()
    os.write(intake, client.trace.to_bytes(compression="zstd"))
    os.close(intake)
    result = reader.json("-", f"/dev/fd/{output}", stdin=server.trace.to_bytes(), pass_fds=[output])
    os.close(output)
    check_split(result.requests, truths)
    assert result.of("join")[0]["server"] == "standard input"


def test_an_input_that_cannot_be_used_does_not_stop_the_others(reader, save):
    server = Server(offset=S)
    client = Client(server)
    truths = traffic(client, count=5)
    ticks = save(server.trace, clock="counter")
    result = reader.json("missing.dat", save(client.trace), ticks, save(server.trace), status=1)
    check_split(result.requests, truths)
    assert result.stderr.count("missing.dat: no such file") == 1
    assert f"{ticks}: left out" in result.stderr


def test_text(reader, tmp_path):
    server = Server(offset=-700 * MS)
    client = Client(server, offset=S)
    server.trace.comms[NFSD] = "\033[2Jnfsd"
    traffic(client, pid=NFSD)
    paths = tmp_path / "client\033[2J", tmp_path / "server"
    for path, machine in zip(paths, (client, server)):
        path.write_bytes(machine.trace.to_bytes())
    output = reader.run("-v", *paths).stdout
    assert "40 of 40 requests matched (100%)" in output and "clock is 1.70 s behind" in output
    assert output.count(f"nfsd[{NFSD}]") == output.count("rpc_task_begin") == 40
    assert "\033" not in output


@pytest.mark.parametrize("seed", range(6))
def test_events_that_make_no_sense(join, seed):
    dice = random.Random(seed)
    server = Server(offset=S)
    client = Client(server, tcp=seed % 2, trace=server.trace if seed > 3 else None)
    traffic(client, count=200, gap=MS)
    for _ in range(300):
        call = server.call(dice.randrange(0x100, 0x1c8), tcp=seed % 2, pid=NFSD + dice.randrange(4))
        call.began, call.work["completion_id"] = 0, dice.randrange(4)
        for _ in range(dice.randrange(6)):
            ts = 150 * MS + dice.randrange(100 * MS)
            dice.choice([
                call.arrive, call.take, call.dequeue, call.process, call.reply,
                lambda ts: call.pull(ts, ts + MS), lambda ts: call.named(ts, "svc_defer"),
                lambda ts: call.event(ts, "svcrdma_wc_recv_flush", **call.work),
                lambda ts: call.event(ts, "svcsock_tcp_recv_short", addr=call.addr)])(ts)
    server.trace.lose(0, server.clock(180 * MS), server.clock(181 * MS))
    server.pass_time(S)
    assert len(join(server).requests) >= 200
    assert len(join(client, server, args=["-v"]).requests) >= 200
