# SPDX-License-Identifier: GPL-2.0
"""The time of day, the host and its mounts, from the notes that record writes."""

import pytest

from running import FIXTURES
from synth import MS, S, Trace
from synth_rpc import CALL_BYTES, REPLY_BYTES, Rpc

MOUNT = "srv:/a b on /mnt/x (1) (rw,vers=4.2," + "o" * 300 + ")"
BERLIN = {"TZ": "CET-1"}


@pytest.fixture
def capture(save):
    """It starts 2 s before midnight in Berlin. Requests begin 1, 3 and 9.999 s later."""
    trace = Trace()
    trace.define("xprt_record", "xprt_record_note", "string text")
    trace.add(100 * S, "xprt_record_note", text="start: 2026-03-01T22:59:58.000000Z")
    trace.add(100 * S, "xprt_record_note", text=f"mount: {MOUNT}")
    for task, start in enumerate([101 * S, 103 * S, 109 * S], 1):
        Rpc(trace, start, task=task, xid=task).call(rtt=MS)
    trace.add(110 * S, "xprt_record_note", text="end")
    return save(trace)


def test_header(reader, capture):
    header = reader.json(capture, env=BERLIN).header
    assert (header["base_ns"], header["base_wall"]) == (str(100 * S), "2026-03-01T22:59:58.000000Z")
    assert header["mounts"] == [
        {"export": "srv:/a b", "mount": "/mnt/x (1)", "options": "rw,vers=4.2," + "o" * 300}]


@pytest.mark.parametrize("arguments", ["-v", "-f html"])
def test_people_see_the_local_time(reader, capture, arguments):
    text = reader.run(*arguments.split(), capture, env=BERLIN).stdout
    for expected in "from 2026-03-01 23:59:58 CET", MOUNT, "23:59:59.000000", "00:00:01.000000":
        assert expected in text


def test_text_leaves_out_the_usual_mount_options(reader, capture):
    assert "srv:/a b on /mnt/x (1) (vers=4.2,ooo" in reader.run(capture).stdout


def test_csv_and_events_keep_the_seconds(reader, capture):
    assert "request,101.000000," in reader.run("-f", "csv", capture).stdout
    assert " 100.000000000: " in reader.run("events", capture).stdout.splitlines()[0]


@pytest.mark.parametrize("window, tasks", [
    (["--since", "00:00"], [2, 3]), (["--until", "23:59:59.5"], [1]),
    (["--since", "23:59:58", "--until", "00:00:02"], [1, 2]),
    (["--since", "2026-03-02 00:00:02"], [3]), (["--until", "2026-03-01T23:00:00Z"], [1]),
    (["--since", "2026-03-01T18:00:00-05:00", "--until", "104"], [2]),
])
def test_a_window_in_times_of_day(reader, capture, window, tasks):
    assert [r["task"] for r in reader.json(capture, *window, env=BERLIN).requests] == tasks


@pytest.mark.parametrize("time", ["25:00", "14:02:", "14:02x", "14:02:61", "2026-03-01", ":"])
def test_a_wrong_time(reader, capture, time):
    assert "cannot be" in reader.run("--since", time, capture, status=2).stderr


def test_a_time_of_day_needs_a_trace_that_has_one(reader):
    result = reader.json("--since", "14:02", FIXTURES / "example.dat", status=1)
    assert "time of day" in result.stderr and not result.requests


@pytest.mark.parametrize("window, count, seconds", [([], 3, 10), (["--since", "102"], 2, 8),
                                                    (["--until", "23:00:02"], 2, 4)])
def test_rates_are_over_the_trace_or_the_window(reader, capture, window, count, seconds):
    (row,) = reader.json("stats", capture, *window).of("stats")
    assert [row["ops_per_s"], row["sent_bytes_per_s"], row["received_bytes_per_s"]] == [
        count * amount / seconds for amount in (1, CALL_BYTES, REPLY_BYTES)]
