# SPDX-License-Identifier: GPL-2.0
"""cut writes a time span of any capture as a trace.dat."""

import gzip
import re
import subprocess

import pytest

from printed import calls, text_of
from running import FIXTURES
from synth import MS, S, Trace
from synth_rpc import Rpc

RELATIVE = ("id", "call", "connection", "start_ns", "seen_from_ns")


@pytest.fixture
def cut(reader, tmp_path):
    def run(*args, status=0, **options):
        reader.run("cut", "--force", "-o", tmp_path / "cut.dat", *args, status=status, **options)
        return tmp_path / "cut.dat"

    return run


def by_xid(result):
    return {request["xid"]: {key: value for key, value in request.items() if key not in RELATIVE}
            for request in result.requests}


def report_of(path):
    """Each event's task, CPU, time and name, as trace-cmd reads them."""
    text = subprocess.run(["trace-cmd", "report", "-t", path], capture_output=True, text=True,
                          check=True).stdout
    return [line for line in re.findall(r"(\S+-\d+) +\[(\d+)\] +([\d.]+): (\w+):", text)
            if line[3] != "xprt_record_note"]


def seconds_apart(events):
    """A request of 0.5 s starts at each second from 1 to 9. One more runs from 2.2 to 8.2 s."""
    trace = Trace()
    for i in range(1, 10):
        Rpc(trace, i * S, task=i, xid=i, events=events).call(rtt=500 * MS)
    Rpc(trace, 2200 * MS, task=99, xid=99, events=events).call(rtt=6 * S)
    return trace


@pytest.mark.parametrize("name", ["both-v4.dat", "lossy.dat", "join/rdma-6.12-server.dat",
                                  "perf/plain.data", "text/tracefs.txt.gz",
                                  "recorded-0.1.0/killed.dat"])
def test_without_a_span_it_is_a_copy(reader, cut, name):
    original, copy = reader.json(FIXTURES / name), reader.json(cut(FIXTURES / name))
    assert original.requests
    assert (copy.requests, copy.connections) == (original.requests, original.connections)
    assert [(loss["cpu"], loss["count"], loss["until_ns"]) for loss in copy.of("loss")] == [
        (loss["cpu"], loss["count"], loss["until_ns"]) for loss in original.of("loss")]
    assert copy.header == original.header


def test_trace_cmd_reads_the_same_events(cut):
    original = FIXTURES / "both-v4.dat"
    assert report_of(cut(original)) == report_of(original) != []


def test_trace_cmd_reads_what_was_text(cut):
    original = FIXTURES / "text/tracefs.txt.gz"
    names = re.findall(r"\.\d{6}: (\w+): ", gzip.decompress(original.read_bytes()).decode())
    assert sorted(line[3] for line in report_of(cut(original))) == sorted(names)


@pytest.mark.parametrize("container", [{"big_endian": True}, {"big_endian": True, "long_size": 4}])
def test_another_machines_byte_order(reader, save, cut, container):
    path = save(seconds_apart("both"), **container)
    copy = reader.json("events", "-e", "*pc*", cut(path)).of("event")
    assert copy == reader.json("events", "-e", "*pc*", path).of("event") != []
    assert reader.json(cut(path)).requests == reader.json(path).requests


@pytest.mark.parametrize("events", ["stock", "module", "both"])
def test_requests_that_cross_an_edge_are_whole_and_no_others_come(reader, save, cut, events):
    path = save(seconds_apart(events))
    whole = by_xid(reader.json(path))
    kept = by_xid(reader.json(cut("--since", "4.25", "--until", "6.25", path)))
    assert sorted(int(xid, 16) for xid in kept) == [4, 5, 6, 99]
    for xid, request in kept.items():
        assert request["state"] == "complete"
        assert [request[key] for key in ("total_ns", "peer", "proc")] == [
            whole[xid][key] for key in ("total_ns", "peer", "proc")]


def test_the_first_request_keeps_its_file(reader, cut):
    path = FIXTURES / "stock-v3.dat"
    result = reader.json(path)
    write = [request for request in result.requests if request["proc"] == "WRITE"][1]
    middle = (int(result.header["base_ns"]) + write["start_ns"] + write["total_ns"] // 2) / 1e9
    kept = by_xid(reader.json(cut("--since", f"{middle:.6f}", "--until", f"{middle:.6f}", path)))
    assert kept[write["xid"]]["fileid"] == write["fileid"] is not None


def test_a_hang_keeps_its_age(reader, save, cut):
    trace = seconds_apart("stock")
    Rpc(trace, 3 * S, task=77, xid=77, events="stock").begin().prepare().send()
    path = save(trace)
    hung = by_xid(reader.json(cut("--since", "4", "--until", "5", path)))["0x0000004d"]
    assert (hung["state"], hung["seen_ns"]) == (
        "unfinished", by_xid(reader.json(path))["0x0000004d"]["seen_ns"])


def test_a_loss_that_began_earlier_is_kept(reader, save, cut):
    trace = seconds_apart("stock")
    trace.lose(0, 3600 * MS, 5200 * MS)
    result = reader.json(cut("--since", "5.3", "--until", "7", save(trace)))
    assert by_xid(result)["0x00000063"]["state"] == "partial"
    assert by_xid(result)["0x00000006"]["state"] == "complete"


def test_a_time_of_day(reader, cut):
    path = FIXTURES / "recorded-0.1.0/finished.dat"
    start = re.findall(r"(?m)^(\d\d:\d\d:\d\d\.\d{6})  [A-Z]+ ", reader.run(path).stdout)[-1]
    assert start in reader.run(cut("--since", start, path)).stdout


def test_standard_input_and_damage(reader, cut):
    packed = gzip.compress(text_of(calls(1000)))
    path = cut("-", stdin=packed[:len(packed) // 2], status=1)
    assert len(reader.json(path).requests) > 300


def test_several_captures_go_into_a_directory(reader, tmp_path):
    inputs = FIXTURES / "join/rdma-6.12.dat", FIXTURES / "join/rdma-6.12-server.dat"
    reader.run("cut", "-o", tmp_path / "out", *inputs)
    copies = sorted((tmp_path / "out").iterdir())
    assert [path.name for path in copies] == ["input0.dat", "input1.dat"]
    assert reader.json(*copies).requests == reader.json(*inputs).requests


@pytest.mark.parametrize("arguments, words", [
    (["--since", "100"], "no event to keep; it runs from 1.0"),
    (["--since", "14:02:11"], "does not say its time of day")])
def test_an_empty_span_writes_nothing(reader, save, tmp_path, arguments, words):
    result = reader.run("cut", "-o", tmp_path / "o", *arguments, save(seconds_apart("stock")),
                        status=1)
    assert words in result.stderr
    assert not (tmp_path / "o").exists()


def test_nothing_is_overwritten_by_mistake(reader, save):
    first, second = save(seconds_apart("stock")), save(b"notes")
    before = first.read_bytes()
    assert "add --force" in reader.run("cut", "-o", second, first, status=1).stderr
    assert "it is an input" in reader.run("cut", "--force", "-o", first, first, status=1).stderr
    assert (first.read_bytes(), second.read_bytes()) == (before, b"notes")
    assert "needs -o" in reader.run("cut", first, status=2).stderr
