# SPDX-License-Identifier: GPL-2.0
"""explain with the server's capture, at several speeds."""

import itertools

import pytest

from explain_support import Report, speeds
from synth import MS, S, US
from synth_server import NFSD, SEND, Client, Server

THREADS = 4


class Site:
    """A server with four threads, and two clients. Only the first one's capture is given."""

    def __init__(self, usual):
        self.server, self.usual, self.now = Server(offset=7 * S), usual, 10 * usual
        self.client = Client(self.server, tick=max(usual // 200, 1))
        self.neighbour = Client(self.server, host="192.0.2.77", tick=max(usual // 200, 1))
        self.xids = itertools.count(0x1000)

    def call(self, at, by=None, thread=0, **times):
        part = self.usual // 4
        times = {"out": part, "queue": part // 8, "work": 2 * part, "back": part, **times}
        return (by or self.client).call(at, next(self.xids), pid=NFSD + thread, **times)

    def calm(self, count=40, **times):
        for i in range(count):
            self.call(self.now, thread=i % THREADS, **times)
            self.now += 3 * self.usual + sum(times.values())
        return self

    def freeze(self, by):
        """Hold every thread, and return the request that waits for one."""
        stall = 1500 * self.usual
        for thread in range(THREADS):
            self.call(self.now + thread * self.usual, by, thread, work=stall, proc="WRITE")
        waiter = self.call(self.now + stall // 3, queue=stall - stall // 3 + self.usual)
        self.now += 2 * stall
        return waiter


@pytest.fixture
def explain(reader, save):
    return lambda site: Report(reader, save(site.client.trace), save(site.server.trace))


@speeds
def test_a_healthy_server_on_a_quick_link(explain, usual):
    report = explain(Site(usual).calm(200))
    assert (report.story, report.summary["requests"]) == ([], 200)


@speeds
@pytest.mark.parametrize("kind, part", [("slow_wire", "out"), ("slow_wire", "back"),
                                        ("slow_server", "work")])
def test_the_slow_part_gets_the_blame(explain, usual, kind, part):
    report = explain(Site(usual).calm().calm(10, **{part: 30 * usual}).calm())
    assert report.story == [kind]
    assert (report[kind]["requests"], report[kind]["basis"]) == (10, "server_capture")
    assert report[kind]["time_ns"] == pytest.approx(300 * usual, rel=0.02)


@speeds
def test_frozen_threads(explain, usual):
    site = Site(usual).calm()
    waiter = site.freeze(site.client)
    report = explain(site.calm())
    assert report.story == ["slow_server", "slow_server > server_threads"]
    assert report["slow_server"]["requests"] == THREADS
    finding = report["server_threads"]
    assert (finding["examples"], finding["threads_seen"]) == ([waiter.xid], THREADS)
    assert finding["time_ns"] == pytest.approx(waiter.server_queue, rel=0.001)


@speeds
def test_threads_that_another_client_holds(explain, usual):
    site = Site(usual).calm()
    site.freeze(site.neighbour)
    report = explain(site.calm())
    assert report.story == ["server_threads"]
    finding = report["server_threads"]
    assert finding["summary"].startswith("Four WRITEs from 192.0.2.77 held all 4 nfsd threads")
    assert "before adding threads" in finding["next_step"]


@speeds
def test_too_few_threads_for_ordinary_work(explain, usual):
    site = Site(usual).calm()
    for i in range(64):
        site.call(site.now + i * usual // 100, thread=i % THREADS, work=usual * 9 // 10,
                  queue=i // THREADS * (usual + SEND) + usual // 50)
    report = explain(site)
    assert report.story == ["server_threads"]
    assert report["server_threads"]["next_step"].startswith("Add nfsd threads")


def test_a_finding_names_its_file(reader, save):
    quiet, troubled = Site(S // 900).calm(), Site(S // 1000).calm().calm(10, out=S)
    paths = save(quiet.client.trace), save(troubled.client.trace)
    report = Report(reader, *paths)
    assert report.story == ["slow_rtt"]
    finding = report["slow_rtt"]
    assert (finding["input"], finding["file"], finding["clients"]) == (1, str(paths[1]), 1)
    assert f"This is from {paths[1]}." in finding["summary"]


def stalled_server(count):
    """Each client calls once a second. Twice, the server's threads all stall for 0.8 s."""
    server, xids = Server(offset=7 * S), itertools.count(0x1000)
    clients = [Client(server, host=f"10.0.{i // 200}.{i % 200 + 1}", offset=i * MS)
               for i in range(count)]
    for second in range(14):
        for i, client in enumerate(clients):
            stall = 800 * MS if second in (9, 12) else 0
            times = {"work": stall} if i < THREADS else {"queue": stall}
            client.call(second * S + i * 100 * US, next(xids), pid=NFSD + i % THREADS,
                        **(times if stall else {}))
    return server, clients


def test_a_stalled_server_under_many_clients_fits_on_a_screen(reader, save):
    server, clients = stalled_server(256)
    paths = [save(client.trace) for client in clients]
    joined = [*paths, save(server.trace)]
    report = Report(reader, *joined)
    assert report.story == ["slow_server", "slow_server > server_threads"]
    for kind, count in ("slow_server", THREADS), ("server_threads", 256 - THREADS):
        finding = report[kind]
        assert (finding["clients"], finding["episodes"]) == (count, 2)
        assert finding["requests"] == 2 * count
    assert str(paths[0]) in report["slow_server"]["summary"]
    assert len(reader.run("explain", *joined).stdout.splitlines()) <= 35

    alone = Report(reader, *paths)
    assert (alone.story, alone["slow_rtt"]["clients"]) == (["slow_rtt"], 256)
