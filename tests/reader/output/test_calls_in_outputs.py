# SPDX-License-Identifier: GPL-2.0
"""Calls and owners in every output, from a trace whose calls the tests construct."""

import csv

import pytest

from promtool import Metrics, check_metrics
from stats_support import EVIL_PATH, calls_trace
from synth import MS


@pytest.fixture
def capture(save):
    return save(calls_trace())


def test_json(reader, capture):
    result = reader.json(capture)
    fsync, read = result.of("call")
    assert [fsync[key] for key in ("op", "pid", "comm", "uid", "cgroup", "mount", "path")] == [
        "fsync", 4711, "train", 1234, "/batch/job_7", "/mnt", EVIL_PATH]
    assert (fsync["total_ns"], fsync["requests"], read["requests"]) == (900 * MS, 3, 1)
    assert [(r["call"], r["owner_pid"], r["uid"]) for r in result.requests] == [
        *[(fsync["id"], 4711, 1234)] * 3, (read["id"], 4712, 1235)]


def test_text_has_each_request_under_its_call(reader, capture):
    text = reader.run(capture).stdout
    heads = [(line.startswith(" "), line.split()[1]) for line in text.splitlines()
             if line.lstrip().startswith(("100.", "101."))]
    assert heads == [(False, "fsync"), *[(True, "WRITE")] * 3, (False, "read"), (True, "READ")]
    assert "train[4711] uid 1234 job_7  ok  900.00 ms  3 requests" in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("options, calls, requests", [
    ("--slower-than 500ms", ["fsync"], ["WRITE"] * 3), ("--where op=read", ["read"], ["READ"]),
    ("--where uid=1235", ["read"], ["READ"]), ("--proc WRITE", [], ["WRITE"] * 3),
    ("--where cgroup=*/job_7", ["fsync"], ["WRITE"] * 3),
])
def test_a_filter_that_keeps_a_call_keeps_its_requests(reader, capture, options, calls, requests):
    result = reader.json(capture, *options.split())
    assert [call["op"] for call in result.of("call")] == calls
    assert [request["proc"] for request in result.requests] == requests
    assert reader.run(capture, *options.split()).stdout.count(" xid ") == len(requests)


def test_statistics_of_requests_count_only_those_that_pass(reader, capture):
    assert reader.json("stats", "--slower-than", "500ms", capture).of("stats") == []


def test_statistics_of_calls(reader, capture):
    rows = reader.json("stats", "--of", "calls", "--by", "op,uid", capture).of("stats")
    assert [(r["op"], r["uid"], r["count"], r["requests"], r["phases"]["rpc"]["sum"])
            for r in rows] == [("fsync", 1234, 1, 3, 300 * MS), ("read", 1235, 1, 1, 100 * MS)]
    assert "2 calls and 4 requests" in reader.run("stats", "--of", "calls", capture).stdout
    assert "needs --of calls" in reader.run("stats", "--by", "op", capture, status=2).stderr


@pytest.mark.parametrize("command, column", [("", "rpc_ns"), ("stats", "rpc_sum_ns")])
def test_csv_of_calls(reader, capture, command, column):
    text = reader.run(*command.split(), "--of", "calls", "-f", "csv", capture).stdout
    rows = list(csv.DictReader(text.splitlines()))
    assert [(row["op"], row["requests"], int(row[column])) for row in rows] == [
        ("fsync", "3", 300 * MS), ("read", "1", 100 * MS)]
    assert not any(None in row or None in row.values() for row in rows)


def test_metrics(reader, capture):
    text = reader.run("stats", "--by", "proc,cgroup,path", "-f", "prometheus", capture).stdout
    check_metrics(text)
    metrics = Metrics(text)
    assert metrics.value("call_duration_seconds_sum", op="fsync", cgroup="/batch/job_7") == 0.9
    assert metrics.value("call_phase_seconds_sum", op="fsync", phase="rpc") == 0.3
    assert metrics.by("cgroup", "requests_total") == {"/batch/job_7": 3, "/batch/job_8": 1}


def test_the_report_opens_with_who_waited(reader, capture):
    page = reader.run("-f", "html", capture).stdout
    first = page.split("<section")[1]
    assert first.index("Who waited") < first.index("train") < first.index("fsync") < first.index(
        "900.00 ms") < first.index("reader")
    assert "which were on the network or at the server (90%)" in first
    assert "<img" not in page and "&#60;img" in first


def test_perfetto_has_a_track_for_each_process(reader, capture):
    trace = reader.run("-f", "perfetto", capture).raw
    assert b"calls of train[4711]" in trace and b"calls of reader[4712]" in trace


def test_diff_counts_the_requests_of_a_call(reader, save):
    paths = save(calls_trace(rounds=20)), save(calls_trace(rounds=20, writes=6))
    assert [(c["of"], c["op"], c["before"], c["after"], c["noise"])
            for c in reader.json("diff", *paths).of("change")
            if c["measure"] == "requests_per_call"] == [
        ("calls", "fsync", 3, 6, False), ("calls", "read", 1, 1, True)]
