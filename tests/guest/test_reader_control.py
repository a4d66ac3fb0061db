# SPDX-License-Identifier: GPL-2.0
"""The live reader as a process on a real kernel."""

import json
import re
import signal
from collections import Counter
from statistics import median

import pytest


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("reader-control.sh", "--vers", "3")


def procedures(run, name):
    return [request["proc"] for request in run.records(f"{name}.out", "request")
            if request["program"] == "nfs"]


def test_request_appears_within_200_ms_on_a_quiet_system(run, kernel_config):
    """The median, because a busy host can pause the whole guest for longer."""
    if "KASAN" in kernel_config:
        pytest.skip("under KASAN and emulation, a few system calls take that long")
    delays_us = [int(line) for line in run.read("delays").split()]
    assert len(delays_us) == 9
    assert median(delays_us) < 200_000


@pytest.mark.parametrize("end", ["duration", "INT", "TERM", "HUP", "KILL", "pipe"])
def test_private_instance_is_gone_afterwards(run, end):
    assert len(run.read(f"{end}.during").split()) == 1
    assert run.read(f"{end}.after") == ""


@pytest.mark.parametrize("end", ["INT", "TERM", "HUP"])
def test_signal_ends_the_output_in_order(run, end):
    assert run.outcome(end)[0] == 0
    assert procedures(run, end) == ["FSSTAT"]
    assert run.records(f"{end}.out")[-1]["type"] == "summary"


def test_duration_ends_the_reader(run):
    assert run.outcome("duration")[0] == 0
    assert run.records("duration.out")[-1]["type"] == "summary"


def test_closed_pipe_ends_the_reader_quietly(run):
    status, _, errors = run.outcome("pipe")
    assert status in (0, 128 + signal.SIGPIPE)
    assert [line for line in errors if not line.startswith("trace-reader: tracing")] == []


def test_unloading_the_module_ends_the_reader_with_a_message(run):
    status, _, errors = run.outcome("unload")
    assert status == 1
    assert any("unloaded" in line for line in errors)
    assert procedures(run, "unload") == ["FSSTAT"]
    assert run.read("unload.after") == ""


def test_enable_and_disable_expand_a_glob(run):
    events = run.read("op-events").split()
    assert "xprt_op_free" in events
    assert (run.outcome("enable")[0], run.outcome("disable")[0]) == (0, 0)
    assert sorted(run.read("enable.set").split()) == [f"xprt_op:{event}" for event in events]
    assert re.search(r"xprt_op_free: .* proc=FSSTAT ", run.read("enable.trace"))
    assert run.read("disable.set") == ""


def test_events_lists_the_steps_of_a_request_in_order(run):
    events = [event for event in run.records("events.out", "event") if event["system"] == "xprt_op"]
    names = [event["name"].removeprefix("xprt_op_") for event in events]
    # A reply can overtake the event for its own transmission.
    assert names in (["begin", "allocate", "send", "reply", "free"],
                     ["begin", "allocate", "reply", "send", "free"])
    assert events[-1]["fields"]["proc"] == "FSSTAT"
    assert events[0]["comm"] == "busybox"


def test_doctor_passes_a_ready_host(run, kernel_config):
    status, report, _ = run.outcome("doctor")
    assert status == 0
    assert "group op" in report
    assert [line.split()[:2] for line in report.splitlines() if not line.startswith("ok ")] == (
        [] if "DEBUG_INFO_BTF" in kernel_config else [["note", "BPF"]])


def test_doctor_says_how_to_load_the_module(run):
    assert re.search("insmod|modprobe", run.outcome("doctor-no-module")[1])


@pytest.mark.parametrize("name, cause, remedy", [
    ("no-module", "not loaded", "insmod|modprobe"),
    ("no-tracefs", "tracefs is not mounted", "mount -t tracefs"),
    ("no-privilege", "needs root", "sudo"),
    ("enable-nothing", "no event matches", "available_events"),
])
def test_one_line_gives_the_cause_and_the_remedy(run, name, cause, remedy):
    status, output, errors = run.outcome(name)
    assert (status, output, len(errors)) == (1, "", 1)
    assert re.search(cause, errors[0]) and re.search(remedy, errors[0])


def test_without_the_module_stock_events_serve_with_a_notice(run):
    status, _, errors = run.outcome("fallback")
    counts = json.loads(run.read("fallback.counts"))
    assert status == 0
    assert any("not loaded" in line for line in errors)
    assert counts["WRITE"]["ops"] == 3
    assert Counter(procedures(run, "fallback")) == {
        proc: count["ops"] for proc, count in counts.items()}
