# SPDX-License-Identifier: GPL-2.0
"""top on a capture whose every number is known: in a pipe, and in a real terminal."""

import os
import signal
import unicodedata

import pytest

from synth import MS, Trace
from synth_rpc import CALL_BYTES, REPLY_BYTES, Rpc
from terminal import Terminal

S = 1000 * MS
NEAR, FAR = ("192.0.2.1", "20049"), ("192.0.2.2", "20049")
HOSTILE = "\x1b[2J\u6f22\u5b57"


@pytest.fixture
def capture(save):
    """Two seconds: 40 quick READs, 10 slow WRITEs, and two requests that never end."""
    trace = Trace()
    for i in range(40):
        Rpc(trace, S + i * 10 * MS, task=i, xid=0x1000 + i, peer=NEAR, pid=100,
            comm="reader").call(rtt=2 * MS)
    for i in range(10):
        Rpc(trace, S + 5 * MS + i * 100 * MS, task=100 + i, xid=0x2000 + i, proc="WRITE", peer=FAR,
            client=1, pid=200, comm=HOSTILE).call(rtt=10 * MS, backlog=30 * MS)
    Rpc(trace, 2500 * MS, task=201, xid=0x3001, proc="LOOKUP", pid=301,
        comm="young").begin().prepare().send()
    Rpc(trace, 1500 * MS, task=200, xid=0x3000, proc="COMMIT", pid=300,
        comm="old").begin().prepare().send()
    trace.add(3 * S, "xprt_lookup_rqst", cpu=0, pid=1, xid=0x9999, addr=NEAR[0], port=NEAR[1])
    return save(trace)


def row(lines, name):
    (found,) = [line.split() for line in lines if line.startswith(name)]
    return found


def columns(line):
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)


def test_a_pipe_gets_one_screen(reader, capture):
    lines = reader.run("top", capture).stdout.splitlines()
    assert lines[0].startswith("2.00 s of ")
    assert lines[1].startswith("25.0 ops/s") and "2 in flight" in lines[1]
    near, far = row(lines, "192.0.2.1"), row(lines, "192.0.2.2")
    assert (near[1], far[1]) == ("20.0", "5.0")
    assert float(near[2]) == round(20 * (CALL_BYTES + REPLY_BYTES) / 1e6, 3)
    assert (round(float(near[3])), round(float(far[3]))) == (2, 40)
    assert (near[8], far[8:10]) == ("rtt", ["backlog", "75%"])
    assert row(lines, "processes")[1:3] == ["80%", "reader[100]"]
    assert max(map(columns, lines)) <= 80
    assert not any("\x1b" in line for line in lines)


def test_requests_in_flight_come_oldest_first(reader, capture):
    lines = reader.run("top", "--once", capture).stdout.splitlines()
    at = next(i for i, line in enumerate(lines) if "IN FLIGHT" in line)
    assert lines[at + 1].split()[:5] == ["1.50", "s", "COMMIT", "old[300]", "rtt"]
    assert lines[at + 2].split()[:4] == ["500.00", "ms", "LOOKUP", "young[301]"]
    assert any(line.startswith("stuck") for line in lines)


def test_json_has_the_open_requests_and_a_summary(reader, capture):
    result = reader.json("top", "--once", capture)
    assert {r["proc"]: (r["state"], r["age_ns"]) for r in result.requests} == {
        "COMMIT": ("unfinished", 1500 * MS), "LOOKUP": ("unfinished", 500 * MS)}
    assert result.summary["unfinished"] == 2


@pytest.fixture
def terminal(reader, tmp_path):
    terminal = Terminal(tmp_path, reader.env)
    yield terminal
    terminal.close()


def start(terminal, reader, capture):
    """The shell compares the terminal's settings before and after."""
    terminal.press(f"stty -g >before; sh -c 'echo $$ >pid; exec {reader.path} top {capture.name}';"
                   " echo status $?; stty -g | cmp - before && echo restored$((0))", "Enter")
    return terminal.wait_for("q quit")


def test_keys_group_sort_and_open_a_row(terminal, reader, capture):
    lines = start(terminal, reader, capture)
    assert lines[4].startswith("192.0.2.1") and len(lines) == 24
    terminal.press("s", "s")
    terminal.wait_for(lambda lines: "*MEAN" in lines[3] and lines[4].startswith("192.0.2.2"))
    terminal.press("g")
    lines = terminal.wait_for(lambda lines: "PROCESS" in lines[3] and "reader[100]" in lines[5])
    assert lines[4].startswith("\\x1b[2J\u6f22\u5b57[200]")
    assert columns(lines[4].split(" ms")[0]) == columns(lines[5].split(" ms")[0])
    terminal.press("Down", "Enter")
    lines = terminal.wait_for(lambda lines: lines[3] == "reader[100]" and "Enter back" in lines[-1])
    assert row(lines, "READ")[1] == "20.0"
    terminal.press("Enter", "f")
    terminal.wait_for(lambda lines: lines[3].startswith("FINDINGS"))
    terminal.press("p")
    terminal.wait_for("PAUSED")


def test_the_screen_follows_a_resize(terminal, reader, capture):
    narrow = start(terminal, reader, capture)[3].index("OPS/S")
    terminal.resize(140, 40)
    terminal.wait_for(lambda lines: "q quit" in "".join(lines[39:])
                      and lines[3].find("OPS/S") > narrow)
    terminal.resize(20, 5)
    terminal.wait_for(lambda lines: len(lines) == 5 and lines[4].startswith("g group"))


@pytest.mark.parametrize("way, status", [
    ("q", 0), ("C-c", 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGQUIT, 131),
    (signal.SIGABRT, 134)])
def test_every_exit_restores_the_terminal(terminal, reader, capture, way, status):
    start(terminal, reader, capture)
    assert terminal.property("alternate_on") == "1"
    if isinstance(way, str):
        terminal.press(way)
    else:
        os.kill(int((capture.parent / "pid").read_text()), way)
    assert f"status {status}" in "\n".join(terminal.wait_for("restored0"))
    assert (terminal.property("alternate_on"), terminal.property("cursor_flag")) == ("0", "1")
