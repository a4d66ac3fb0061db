# SPDX-License-Identifier: GPL-2.0
"""What explain writes, as text and as JSON."""

import errno
import json

import pytest

from explain_support import Client, Report, xid_of
from running import FIXTURES
from synth import MS, S


def stall_with_a_queue(**options):
    client = Client(MS, "both", version=4).calm()
    thaw = client.now + 2 * S
    client.queue("session", 4, 30, 30, lambda sent: max(thaw - sent, MS), **options)
    return client.calm()


def test_a_healthy_trace_is_one_line(reader, save):
    client = Client(2 * MS).calm(9)
    client.call(1250000)
    (line,) = reader.run("explain", save(client.trace)).stdout.splitlines()
    assert line.startswith("No finding in 10 requests")
    assert line.endswith("minimum round trip 1.25 ms.")


def test_the_span_stays_within_the_window(reader):
    """The capture's connection lasts longer than the window, on both sides."""
    text = reader.run("explain", "--since", "89.5", "--until", "90",
                      FIXTURES / "explain/healthy.dat").stdout
    assert " over 500.00 ms;" in text.splitlines()[-1]


def test_text_has_the_cause_first_and_fits_a_terminal(reader, save):
    path = save(stall_with_a_queue().trace)
    text = reader.run("explain", path).stdout
    lines = text.splitlines()
    assert lines[0].startswith("slow_rtt  at 100.")
    assert any(line.startswith("  causes session_slots") for line in lines)
    assert "    trace-reader record --group all -o server.dat" in lines
    assert max(map(len, lines)) <= 80
    for finding in Report(reader, path).findings:
        assert finding["summary"] in " ".join(text.split())
        assert all(xid in text for xid in finding["examples"])


def test_an_unexplained_close_asks_for_the_flight_recorder(reader, save):
    client = Client(MS, "module").calm()
    waiter = client.waiter()
    client.conn("xprt_op_close", cause=0, detail=0, connected=1)
    client.connect(takes=2 * S)
    client.release(waiter)
    path = save(client.trace)
    command = Report(reader, path)["reconnect"]["command"]
    assert "--trigger disconnect" in command
    reader.run(*command.split()[1:], "--check-options")
    assert max(map(len, reader.run("explain", path).stdout.splitlines())) <= 80


def test_verbose_text_lists_the_evidence(reader, save):
    lines = reader.run("explain", "-v", save(stall_with_a_queue().trace)).stdout.splitlines()
    assert ["peak_demand", "30"] in map(str.split, lines)


def test_json_has_no_operations(reader, save):
    client = stall_with_a_queue()
    client.trace.lose(0, client.now - 20 * MS, client.now - 10 * MS)
    lines = reader.json("explain", save(client.trace)).raw.splitlines()
    assert [json.loads(line)["type"] for line in lines] == [
        "header", "loss", "finding", "finding", "finding", "summary"]


def test_names_from_the_trace_are_inert(reader, save):
    path = save(stall_with_a_queue(comm=b'\x1b[2J\n"%n\xff', proc="R\x07\u202e%s").trace)
    for options in (), ("-v",):
        text = reader.run("explain", *options, path).stdout
        assert r"\x1b[2J" in text and r"R\x07\xe2\x80\xae%s" in text
        assert all(" " <= character <= "~" for character in text.replace("\n", ""))
    assert "R\x07\u202e%s" in Report(reader, path)["slow_rtt"]["summary"]


def test_ticks_are_not_judged_as_time(reader, save):
    client = stall_with_a_queue()
    failed = client.call(status=-errno.EIO)
    path = save(client.trace, clock="counter")
    report = Report(reader, path)
    assert report.story == ["errors"]
    finding = report["errors"]
    assert finding["examples"] == [xid_of(failed)]
    assert finding["time_ns"] is finding["worst_ns"] is report.summary["min_rtt_ns"] is None
    assert "only errors and losses" in reader.run("explain", path).stdout


def test_a_time_window_narrows_what_is_judged(reader, save):
    path = save(stall_with_a_queue().trace)
    assert Report(reader, "--until", "100.03", path).story == []


@pytest.mark.parametrize("names, options", [
    ("server-restart", "--slower-than 1s"),
    ("server-restart", "--proc WRITE"),
    ("server-restart", "--errors"),
    ("explain/threads explain/threads-server", "--proc FSSTAT"),
    ("explain/slots", "--slower-than 200ms"),
])
def test_a_filter_chooses_findings_and_changes_none(reader, names, options):
    def told(*args):
        return [{**finding, "id": None, "caused_by": None}
                for finding in Report(reader, *args).findings]

    paths = [FIXTURES / f"{name}.dat" for name in names.split()]
    whole, chosen = told(*paths), told(*options.split(), *paths)
    assert chosen and all(finding in whole for finding in chosen)


def test_an_xid_gets_its_own_finding_and_what_caused_that(reader, save):
    client = stall_with_a_queue()
    failed = client.call(status=-errno.EIO)
    healthy = client.calm().call()
    path = save(client.trace)
    whole = Report(reader, path)
    assert whole.story == ["slow_rtt", "slow_rtt > session_slots", "errors"]
    for xid, story in ((xid_of(failed), ["errors"]), (xid_of(healthy), []),
                       (whole["slow_rtt"]["examples"][0], ["slow_rtt"]),
                       (whole["session_slots"]["examples"][0], whole.story[:2])):
        assert Report(reader, "--xid", xid, path).story == story
    assert (f"No finding in 1 request chosen from {whole.summary['requests']} over"
            in reader.run("explain", "--xid", xid_of(healthy), path).stdout)


def test_no_finding_is_said_only_when_every_request_was_judged(reader, save):
    client = Client(MS).calm()
    client.call(20 * S)
    for keep in {"rpc_task_begin"}, {"rpc_task_end"}, {"rpc_task_begin", "xprt_transmit"}:
        assert "No finding" not in reader.run("explain", save(client.cut(keep=keep))).stdout


def test_a_trace_without_requests_has_no_verdict(reader, save):
    client = Client(MS, "module")
    client.close("idle")
    assert reader.run("explain", save(client.trace)).stdout.startswith("No verdict in 0 requests")


def test_a_note_is_not_counted_as_a_fault(reader, save):
    client = Client(MS, version=4).calm()
    client.queue("session", 16, 60, 400, client.one_by_one(MS))
    lines = reader.run("explain", save(client.trace)).stdout.splitlines()
    assert lines[0].startswith("saturated  note") and lines[-1].startswith("No fault, and 2 notes")


def test_html_is_the_report(reader, save):
    path = save(stall_with_a_queue().trace)
    page = reader.run("explain", "--format", "html", path).stdout
    assert page == reader.run("--format", "html", path).stdout
    assert '<article id="f1"' in page and "<code>slow_rtt</code>" in page
