# SPDX-License-Identifier: GPL-2.0
"""Real captures of both ends, against the causes that were injected."""

import subprocess
from types import SimpleNamespace

import pytest

from running import FIXTURES, check_phases, truth_of
from synth import MS

PAIRS = ["rdma-6.1", "rdma-6.12", "tcp-6.1", "tcp-6.12"]


@pytest.fixture(scope="module", params=[*PAIRS, "alone"])
def joined(request, reader):
    name = request.param
    paths = [FIXTURES / "join" / f"{name}{end}.dat" for end in ("-server", "")][name == "alone":]
    return SimpleNamespace(result=reader.json(*paths), truth=truth_of(f"join/{name}"), paths=paths)


def calls(joined, *procs):
    return [request for request in joined.result.requests if request["proc"] in procs]


def test_every_request_is_split_and_has_its_thread(joined, reader):
    requests = joined.result.requests
    alone = reader.json(joined.paths[-1], "--group", "op,conn,rpc,rdma,nfs").requests
    assert [(r["xid"], r["total_ns"]) for r in requests] == \
        [(r["xid"], r["total_ns"]) for r in alone]
    for request in requests:
        check_phases(request)
        assert request["server"]["pid"] in joined.truth["nfsd_pids"]
        assert request["state"] == "unfinished" or "rtt" not in request["phases"]
    (report,) = joined.result.of("join")
    assert report["match_rate"] == 1


def test_the_frozen_writes_are_in_the_server(joined):
    writes = calls(joined, "WRITE")
    assert [write["state"] for write in writes] == ["complete"] * 4 + ["unfinished"] * 2
    assert all(write["phases"]["server"] >= joined.truth["freeze_ms"] * MS for write in writes[2:4])
    assert {write["server"]["pid"] for write in writes[2:4]} == set(joined.truth["nfsd_pids"])
    for write in writes[4:]:
        assert write["server"]["taken_ns"] and write["server"]["finished_ns"] is None


def test_the_request_behind_them_is_in_the_queue(joined):
    (request,) = calls(joined, "FSSTAT", "STATFS")
    assert request["phases"]["server_queue"] >= 0.9 * joined.truth["freeze_ms"] * MS
    assert request["phases"]["server_queue"] > 0.8 * request["total_ns"]
    assert request["server"]["threads"] == 2


@pytest.mark.parametrize("name", PAIRS)
def test_the_delay_is_on_the_wire_towards_the_server(reader, name):
    paths = FIXTURES / "join" / f"{name}.dat", FIXTURES / "join" / f"{name}-server.dat"
    result = reader.json(*paths, "--proc", "READ")
    least = truth_of(f"join/{name}")["delay_ms"] * MS - 2 * result.of("join")[0]["uncertainty_ns"]
    outward = [next(step["ns"] for step in read["steps"] if step["phase"] == "wire")
               for read in result.requests]
    assert [ns >= least > 0 for ns in outward] == [False] * 2 + [True] * 3


def test_the_server_alone_agrees(joined, reader):
    own = reader.json(joined.paths[0], "--group", "server").requests
    assert sorted((r["xid"], r["pid"], r["state"], r["transport"]) for r in own) == sorted(
        (r["xid"], r["server"]["pid"], r["state"], joined.truth["transport"])
        for r in joined.result.requests)


@pytest.mark.parametrize("server", sorted(FIXTURES.glob("join/*-server.dat")), ids=lambda p: p.stem)
def test_text_joins_as_trace_dat_does(reader, tmp_path, server):
    captures = [server.with_name(server.name.replace("-server", "")), server]
    texts = [tmp_path / f"{capture.stem}.txt" for capture in captures]
    for capture, text in zip(captures, texts):
        text.write_bytes(subprocess.run(["trace-cmd", "report", "-t", capture], check=True,
                                        capture_output=True).stdout)
    expected = [request["phases"] for request in reader.json(*captures).requests]
    assert any("server" in phases for phases in expected)
    assert [request["phases"] for request in reader.json(*texts).requests] == expected

    (report,) = reader.json("stats", *captures).of("join")
    assert report == reader.json(*captures).of("join")[0]
    assert "requests matched" in reader.run("stats", *captures).stdout
