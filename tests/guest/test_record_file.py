# SPDX-License-Identifier: GPL-2.0
"""record -o FILE.  The counts come from mountstats and the workload, the events from trace-cmd."""

import re
from collections import Counter

import pytest
from recordings import count, counted, events_by_reader, events_by_trace_cmd, read, report

PEER = "192.0.2.1:20049"
FLOOD = 50000


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("record-file.sh", "--vers", "3")


def flooded(text):
    return len(re.findall(r"sys_enter_kill: +pid: 0x[4-7]\w{7}, sig: 0x0+$", text, re.M))


@pytest.mark.parametrize("name", ["job", "signal", "pid", "stock", "perf", "lossy", "capped",
                                  "killed", "full", "unloaded"])
def test_trace_cmd_finds_the_same_events_and_the_mount(run, name):
    path = run.work / f"{name}.dat"
    assert events_by_trace_cmd(path) == events_by_reader(path)
    assert re.search(r"mount: 192\.0\.2\.1:/export on /mnt .*port=20049", report(path))


@pytest.mark.parametrize("name, counts", [("job", "job"), ("signal", "several"), ("pid", "several"),
                                          ("stock", "several"), ("perf", "several")])
def test_capture_and_closing_line_equal_mountstats(run, name, counts):
    expected = counted(run, f"{counts}.counts")
    requests = read(run.work / f"{name}.dat", kind="request")
    assert count(requests) == expected
    assert {(r["state"], r["peer"]) for r in requests} == {("complete", PEER)}
    assert {r["comm"] for r in requests if r["proc"] == "WRITE"} == {"dd"}
    total = sum(expected.values(), Counter())
    assert run.outcome(name)[2][-1] == (
        f"trace-reader: {total['ops']} requests on this host while recording, "
        f"with {total['bytes_sent']:,} bytes sent and {total['bytes_received']:,} received")


def test_command_has_the_input_and_output_and_gives_the_status(run):
    status, output, errors = run.outcome("job")
    assert (status, output) == (7, "input\n")
    assert "noise" in errors
    assert any(line.startswith("trace-reader: sh exited with status 7 after") for line in errors)


def test_peak_memory_is_that_of_the_commands_32_mib_buffer(run):
    peak = re.search(r"CPU time [1-9].* peak memory ([\d.]+) MiB", run.read("job.err"))
    assert 32 <= float(peak[1]) < 40


def test_command_inherits_no_signal_mask_limit_or_descriptor(run):
    expected = run.read("probe.expected")
    assert all(word in expected for word in ("SigBlk", "SigIgn", "open files", "fdinfo/2:"))
    assert run.read("probe.out") == expected


def test_command_runs_as_the_user_with_no_way_back(run):
    status, output, _ = run.outcome("user")
    assert status == 0
    assert output.split() == ["nobody", "Uid:", *["65534"] * 4, "Gid:", *["65534"] * 4,
                              "Groups:", "4242", "65534", "CapPrm:", "0" * 16]


def test_command_that_cannot_start(run):
    status, _, errors = run.outcome("missing")
    assert status == 127
    assert errors[-1] == "trace-reader: no-such-command could not start: No such file or directory"
    assert not (run.work / "missing.dat").exists()


def test_signal_reaches_the_command(run):
    assert run.outcome("signal")[0] == 128 + 15
    assert "sh was killed by signal 15 (SIGTERM)" in run.read("signal.err")


def test_files_are_private_also_where_they_replace_one(run):
    assert run.read("job.modes").split() == ["600", "600"]


def test_logs_are_appended_to_and_hold_every_request(run):
    assert run.read("first.log") == '{"cut short\n' + run.read("second.log")
    assert count(run.records("second.log", "request")) == counted(run, "job.counts")
    assert run.records("second.log")[-1]["type"] == "summary"


def test_failing_logs_are_reported_once_and_stop_nothing_else(run):
    status, _, errors = run.outcome("pid")
    assert status == 1
    assert sorted(line for line in errors if "this log" in line) == [
        f"trace-reader: {path}: cannot write this log: {cause}; the recording goes on"
        for path, cause in [("/dev/full", "No space left on device"),
                            ("/tmp/unread", "nothing reads it")]]
    assert count(run.records("pid.log", "request")) == counted(run, "several.counts")
    assert re.search(r"sleep\[\d+\] (ended|was killed by signal 15)", run.read("pid.err"))


def test_losses_are_stored_with_the_kernels_count(run):
    losses = read(run.work / "lossy.dat", kind="loss")
    text = report(run.work / "lossy.dat")
    assert len(losses) == text.count("EVENTS DROPPED") > 0
    assert flooded(text) < FLOOD
    if all(loss["count"] for loss in losses):
        assert flooded(text) + sum(loss["count"] for loss in losses) >= FLOOD
    assert "events were lost; raise --buffer-size" in run.read("lossy.err")
    assert [f["kind"] for f in run.records("lossy.log", "finding")] == ["lost_events"]


def test_killed_recorder_leaves_every_event_and_the_hang(run):
    path = run.work / "killed.dat"
    assert run.outcome("killed")[0] == 128 + 9
    assert "xprt-trace-continued:" in report(path)
    assert flooded(report(path)) == FLOOD
    assert [r["state"] for r in read(path, kind="request") if r["proc"] == "WRITE"] == \
        ["complete", "unfinished"]


def test_full_disk_fails_the_run_and_keeps_what_was_flushed(run):
    status, _, errors = run.outcome("full")
    stored = len(events_by_trace_cmd(run.work / "full.dat"))
    assert status == 1
    assert errors[1:3] == [
        "trace-reader: /tmp/small/full.dat: cannot write it: No space left on device",
        f"trace-reader: /tmp/small/full.dat holds the first {stored:,} events"]


def test_max_disk_ends_the_recording(run):
    assert run.outcome("capped")[0] == 0
    assert "capped.dat reached --max-disk" in run.read("capped.err")
    assert (run.work / "capped.dat").stat().st_size <= 128 << 10


def test_unloading_the_module_ends_the_file_with_a_loss(run):
    path = run.work / "unloaded.dat"
    assert run.outcome("unloaded")[0] == 1
    assert "was unloaded" in run.read("unloaded.err")
    assert [loss["count"] for loss in read(path, kind="loss")] == [None]
    assert count(read(path, kind="request"))["WRITE"]["ops"] == 1


def test_next_run_clears_the_dead_instance_and_nothing_else(run):
    assert re.fullmatch(r"other\nxprt-trace-\d+\n", run.read("instances.left"))
    assert run.read("instances.after") == "other\n"
    assert run.read("other.after") == run.read("other.before")
