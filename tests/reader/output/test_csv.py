# SPDX-License-Identifier: GPL-2.0
"""CSV for requests and for statistics."""

import csv
import io
import re

import pytest

from running import FIXTURES, truth_of
from stats_support import HOSTILE_NAMES, lossy_trace, named_trace, open_ended_trace
from synth import MS, S, Trace
from synth_rpc import Rpc

# RFC 4180's grammar, with any printable character as text.
CELL = r'(?:"(?:[^"]|"")*"|[^",\r\n]*)'
FILE = re.compile(rf"(?:{CELL}(?:,{CELL})*\r\n)+")

COMMANDS = pytest.mark.parametrize("command", [[], ["stats", "--by", "comm"]],
                                   ids=["requests", "stats"])


def table(reader, *args):
    text = reader.run(*args, "--format", "csv").stdout
    assert FILE.fullmatch(text)
    heading, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert len(set(heading)) == len(heading)
    return [dict(zip(heading, row, strict=True)) for row in rows]


def cell(value):
    return "" if value is None else str(value)


def test_a_request_has_its_constructed_values(reader, save):
    trace = Trace()
    call = Rpc(trace, 5 * S, task=7, xid=0x1e5, proc="WRITE").call(2 * MS, backlog=MS, status=-5)
    (row,) = table(reader, save(trace))
    expected = {"type": "request", "time": "5.000000", "start_ns": 0, "task": 7,
                "xid": "0x000001e5", "proc": "WRITE", "comm": "dd", "status": -5,
                "peer": "192.0.2.1:20049", "state": "complete", "total_ns": call.total,
                "fileid": None, "credit_ns": None, "seen_ns": None, "lost": None,
                **{f"{phase}_ns": ns for phase, ns in call.spent.items()}}
    assert {key: row[key] for key in expected} == {key: cell(v) for key, v in expected.items()}


@pytest.mark.parametrize("names", ["stock-v4", "task-restart", "lossy", "join/tcp-6.1-server",
                                   "join/rdma-6.12-server join/rdma-6.12"])
def test_requests_agree_with_json(reader, names):
    paths = [FIXTURES / f"{name}.dat" for name in names.split()]
    rows = [row for row in table(reader, *paths) if row["type"] == "request"]
    for row, request in zip(rows, reader.json(*paths).requests, strict=True):
        request.update({f"{phase}_ns": ns for phase, ns in request["phases"].items()})
        if server := request["server"]:
            server["dropped"] = int("dropped" in server)
            request.update({f"server_{key}": value for key, value in server.items()})
        for column in row.keys() - {"time"}:
            assert row[column] == cell(request.get(column)), column


def test_a_joined_request_names_its_thread(reader):
    truth = truth_of("join/rdma-6.12")
    rows = table(reader, FIXTURES / "join/rdma-6.12.dat", FIXTURES / "join/rdma-6.12-server.dat")
    assert {(row["input"], row["side"], row["server_input"]) for row in rows} == {
        ("0", "client", "1")}
    assert {int(row["server_pid"]) for row in rows} == set(truth["nfsd_pids"])


def test_stats_agree_with_the_kernel_and_with_json(reader):
    args = "stats", FIXTURES / "both-v4.dat", "--by", "proc,status"
    rows = table(reader, *args)
    for proc, kernel in truth_of("both-v4")["mountstats"].items():
        assert sum(int(row["count"]) for row in rows if row["proc"] == proc) == kernel["ops"]
    for row, record in zip(rows, reader.json(*args).of("stats"), strict=True):
        for phase, times in [("total", record["total"]), *record["phases"].items()]:
            for key, value in times.items():
                column = f"{phase}_{key}" + "_ns" * (key not in ("count", "share"))
                record[column] = f"{value:.6f}" if key == "share" else value
        record.update({key: f"{record[key]:.9g}" for key in record if key.endswith("_per_s")})
        assert row == {column: cell(record.get(column)) for column in row}


def test_intervals_have_their_times(reader, save):
    trace, done = open_ended_trace()
    rows = table(reader, "stats", save(trace), "--interval", "1s")
    end = f"{done.now / S:.6f}"
    assert [(row["start"], row["end"], row["proc"], row["count"]) for row in rows] == [
        ("1.000000", "3.000000", "", "0"), ("3.000000", end, "WRITE", "1"),
        ("3.000000", end, "READ", "1")]


@COMMANDS
def test_task_names_stay_in_one_cell(reader, save, command):
    rows = table(reader, *command, save(named_trace(HOSTILE_NAMES)))
    assert [row["comm"] for row in rows] == list(HOSTILE_NAMES.values())


@COMMANDS
def test_task_names_are_no_formulas_or_numbers(reader, save, command):
    names = {name: "'" + name for name in
             ("=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1+1", '"=1+1', "\uff1d1+1", "007", "1e5", "'")}
    names.update({"\t=1": r"\x09=1", "\r=1": r"\x0d=1", "a;=1+1": "a;'=1+1", "a;b": "a;b",
                  "7z": "7z", "a=b-c": "a=b-c"})
    rows = table(reader, *command, save(named_trace(names)))
    assert [row["comm"] for row in rows] == list(names.values())


@pytest.mark.parametrize("fileid, shown", [(10 ** 15 - 1, "999999999999999"),
                                           (10 ** 15 + 1, "'1000000000000001"),
                                           (2 ** 64 - 2, "'18446744073709551614")])
def test_long_ids_are_kept_from_rounding(reader, save, fileid, shown):
    trace = Trace()
    trace.add(S - 1000, "nfs_initiate_read", fileid=fileid, offset=0, count=4096)
    Rpc(trace, S).call(MS)
    path = save(trace)
    assert table(reader, path)[0]["fileid"] == shown
    assert table(reader, "stats", path, "--by", "file")[0]["file"] == shown
    assert reader.json("stats", path, "--by", "file").of("stats")[0]["file"] == fileid


def test_an_unfinished_request_has_only_a_lower_bound(reader, save):
    trace, done = open_ended_trace()
    row = table(reader, save(trace))[-1]
    assert (row["state"], row["total_ns"], row["status"]) == ("unfinished", "", "")
    assert row["seen_ns"] == str(done.now - S)


@COMMANDS
@pytest.mark.parametrize("counted", [True, False])
def test_no_filter_hides_a_loss(reader, save, command, counted):
    trace, _, lost = lossy_trace(counted)
    (row,) = table(reader, *command, save(trace), "--proc", "NONE")
    assert (row["type"], row["lost"]) == ("loss", str(lost) if counted else "")
    assert float(row["start" if command else "time"]) == pytest.approx(2.2, abs=1e-5)


@COMMANDS
def test_a_clock_that_is_not_nanoseconds_gives_no_times(reader, save, command):
    rows = table(reader, *command, save(lossy_trace()[0], clock="counter"))
    assert {value for row in rows for column, value in row.items()
            if column.endswith("_ns") or column in ("time", "start", "end")} == {""}
