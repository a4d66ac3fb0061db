# SPDX-License-Identifier: GPL-2.0
"""Inputs that show the same requests: each request is counted once, and the user is told."""

import pytest

from running import FIXTURES
from synth import MS, S, Trace
from synth_server import Client, Server

COUNT = 60


@pytest.fixture
def machines():
    server = Server(offset=S)
    client = Client(server)
    for i in range(COUNT):
        client.call(i * 10 * MS + i * i * 1000, 0x100 + i)
    return {"client": client, "server": server}


def window(machine, start, end, shift=0):
    part = Trace()
    part.formats, part.comms = machine.trace.formats, machine.trace.comms
    part.records = [record._replace(ts=record.ts + shift) for record in machine.trace.records
                    if machine.clock(start) <= record.ts < machine.clock(end)]
    return part


def check_each_once(result, joined=True):
    assert sorted(r["xid"] for r in result.requests) == [
        f"0x{0x100 + i:08x}" for i in range(COUNT)]
    assert {r["state"] for r in result.requests} == {"complete"}
    assert sum(report["matched"] for report in result.of("join")) == COUNT * joined


@pytest.mark.parametrize("twice", ["client", "server"])
def test_a_file_that_is_given_twice(reader, save, machines, twice):
    paths = {name: save(machine.trace) for name, machine in machines.items()}
    result = reader.json(*paths.values(), paths[twice])
    check_each_once(result)
    assert f"{paths[twice]}: left out, because {paths[twice]} has the same" in result.stderr


@pytest.mark.parametrize("name", ["rdma-6.12", "tcp-6.1-server"])
def test_a_copy_in_another_format(reader, tmp_path, name):
    original, copy = FIXTURES / "join" / f"{name}.dat", tmp_path / "copy.txt"
    copy.write_bytes(reader.run("events", original).raw)
    result = reader.json(original, copy)
    assert result.requests == reader.json(original).requests
    assert f"{copy}: left out" in result.stderr


def test_a_copy_on_another_trace_clock(reader, save, machines):
    client = machines["client"]
    result = reader.json(save(client.trace), save(window(client, -S, S, 5 * S), clock="local"))
    check_each_once(result, joined=False)
    assert "left out" in result.stderr


@pytest.mark.parametrize("name", ["client", "server"])
def test_an_excerpt_is_left_out_even_if_it_comes_first(reader, save, machines, name):
    excerpt = save(window(machines[name], 200 * MS, 300 * MS))
    result = reader.json(excerpt, *(save(machine.trace) for machine in machines.values()))
    check_each_once(result)
    assert f"{excerpt}: left out" in result.stderr


@pytest.mark.parametrize("name, other", [("client", "server"), ("server", "client")])
def test_captures_that_overlap_in_part(reader, save, machines, name, other):
    parts = [save(window(machines[name], start * MS, end * MS))
             for start, end in ((380, 900), (-1, 270), (150, 450))]
    result = reader.json(*parts, save(machines[other].trace))
    check_each_once(result)
    assert result.stderr.count("overlaps") == 2


def test_a_copy_of_a_hang(reader, save):
    client = Client(Server())
    client.send(0, 7)
    result = reader.json(save(client.trace), save(client.trace, compression="zstd"))
    assert len(result.requests) == 1 and "left out" in result.stderr


def test_clients_that_work_in_step_are_not_copies(reader, save):
    clients = [Client(Server()) for _ in range(2)]
    for number, client in enumerate(clients):
        for i in range(5):
            client.call(i * MS, 0x100 * number + i + 1)
    result = reader.json(*(save(client.trace) for client in clients))
    assert len(result.requests) == 10 and not result.stderr
