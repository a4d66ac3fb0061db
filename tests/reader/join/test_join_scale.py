# SPDX-License-Identifier: GPL-2.0
"""The join under load. Every request that a test writes at both ends must match."""

import random
import resource

import pytest

from synth import MS, S, US
from synth_crowd import Crowd


@pytest.fixture
def crowd():
    return Crowd()


@pytest.fixture
def join(reader, crowd, tmp_path):
    def run(**options):
        return reader.json("stats", *crowd.save(tmp_path), **options)
    return run


def matched(result):
    return [(report["matched"], report["requests"]) for report in result.of("join")]


def limit_files(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def steady(crowd, clients, count, gap, **options):
    dice = random.Random(len(clients))
    for i in range(count):
        for client in clients:
            crowd.request(client, i * gap + dice.randrange(gap), **options)


def test_more_clients_than_the_usual_limit_on_open_files(crowd, join):
    steady(crowd, range(300), 5, 10 * MS)
    assert matched(join(preexec_fn=limit_files(64, 1024))) == [(5, 5)] * 300


def test_a_hard_limit_on_open_files_is_named(crowd, join):
    steady(crowd, range(60), 5, 10 * MS)
    result = join(preexec_fn=limit_files(48, 48), status=1)
    assert result.summary["requests"] == 300
    unjoined = matched(result).count((0, 5))
    assert 0 < unjoined == 60 - matched(result).count((5, 5))
    assert f"{unjoined} of the captures were read but not joined" in result.stderr
    assert "ulimit -n" in result.stderr


@pytest.mark.parametrize("one_address", [False, True])
def test_quiet_clients_beside_busy_ones(crowd, join, one_address):
    steady(crowd, range(4), 20000, 100 * US)
    for count in range(1, 5):
        steady(crowd, [10 + count], count, 400 * MS)
    if one_address:
        crowd.server = [(ts, text.replace("addr=10.0.0.", "addr=10.9.9.9:"))
                        for ts, text in crowd.server]
    assert matched(join()) == [(20000, 20000)] * 4 + [(n, n) for n in range(1, 5)]


def test_two_million_requests_a_second(crowd, join):
    """Half of them are from clients that were not traced, and the others' replies are late."""
    steady(crowd, range(8), 9000, 8 * US, back=40 * MS)
    steady(crowd, range(8, 16), 9000, 8 * US, traced=False)
    result = join()
    assert matched(result) == [(9000, 9000)] * 8
    assert result.of("join")[0]["server_unmatched"] == 72000


@pytest.mark.parametrize("stall", [{"queue": 5 * S}, {"back": 5 * S}])
def test_a_stall_with_very_many_in_flight(crowd, join, stall):
    steady(crowd, range(2), 50, MS, shows_xid=True, queue=US)
    for i in range(70000):
        crowd.request(i % 2, S + i * 2 * US, shows_xid=True, **{"queue": US, **stall})
    assert matched(join()) == [(35050, 35050)] * 2


def test_a_client_that_is_quiet_while_the_clocks_drift_apart(crowd, join):
    """Its sample is from its busy minute. An hour later the server's clock has gained 300 ms."""
    steady(crowd, [0], 40000, 100 * US)
    crowd.request(0, 3600 * S)
    crowd.server.pop()
    crowd.serve(crowd.count, "10.0.0.0", (100 + 7 + 3600) * S + 300 * MS, 0, 30 * US)
    assert matched(join()) == [(40001, 40001)]
