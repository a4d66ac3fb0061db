# SPDX-License-Identifier: GPL-2.0
"""The command line: filters, terminals, pipes, and what it says when it cannot help."""

import os
import pty
import re
import shutil
import subprocess
import time

import pytest

from running import FIXTURES
from synth import MS, S, Trace
from synth_rpc import Rpc

EXAMPLE = FIXTURES / "example.dat"


@pytest.fixture
def mixed(save):
    trace = Trace()
    trace.add(S - 1, "nfs_initiate_read", fileid=12)
    Rpc(trace, S, task=1, xid=0xa1).call(rtt=MS)
    Rpc(trace, 2 * S, task=2, xid=0xa2, proc="WRITE", pid=200, comm="fio").call(rtt=9 * MS)
    Rpc(trace, 3 * S, task=3, xid=0xa3, proc="LOOKUP", client=1,
        peer=("2001:db8::1", "2049")).call(rtt=MS, status=-2)
    return save(trace)


@pytest.mark.parametrize("options, tasks", [
    ("--slower-than 5ms", [2]), ("--slower-than 0.5ms", [1, 2, 3]), ("--errors", [3]),
    ("--xid 0xa2", [2]), ("--xid A1", [1]), ("--proc read,LOOKUP", [1, 3]), ("--comm f*", [2]),
    ("--peer 192.0.2.1", [1, 2]), ("--peer 192.0.2.1:20049", [1, 2]), ("--peer 2001:db8::1", [3]),
    ("--peer [2001:db8::1]:2049", [3]), ("--file 12", [1]), ("--since 2.005", [2, 3]),
    ("--until 2.005", [1, 2]), ("--since 1.5 --until 2.5", [2]), ("--comm dd --errors", [3]),
    ("--peer [2001:db8::1]", [3]), ("--where pid=200", [2]), ("--where host=2001:*", [3]),
    ("--where status=enoent", [3]), ("--where status=-2", [3]), ("--where status=ok", [1, 2]),
    ("--where task=1,3 --where comm=dd --where xid=*a3", [3]), ("--where file=-", [2, 3]),
    ("--where task=1 --where task=2", [1, 2]), ("--proc READ --proc WRITE", [1, 2]),
    ("--xid a1 --xid a3", [1, 3]), ("--comm fio --comm dd", [1, 2, 3]),
    ("--peer 2001:db8::1 --peer 192.0.2.1", [1, 2, 3]),
])
def test_filters(reader, mixed, options, tasks):
    result = reader.json(mixed, *options.split())
    assert [request["task"] for request in result.requests] == tasks
    assert result.stderr == ""


def test_file_takes_a_path(reader, save):
    trace = Trace()
    for task, fileid in enumerate([EXAMPLE.stat().st_ino + 1, EXAMPLE.stat().st_ino], 1):
        trace.add(task * S - 1, "nfs_initiate_read", fileid=fileid)
        Rpc(trace, task * S, task=task, xid=task).call(rtt=MS)
    assert [r["task"] for r in reader.json(save(trace), "--file", EXAMPLE).requests] == [2]


@pytest.mark.parametrize("arguments, complaint", [
    ("--nonsense", "--nonsense is not an option"), ("-Z", "-Z is not an option"),
    ("--proc", "--proc needs a value"), ("--slower-than 5", "such as 5ms"),
    ("--slower-than 1.2.3ms", "cannot be"), ("--slower-than 99999999999999h", "cannot be"),
    ("--group op,nope", "any of op"), ("--format xml", "cannot be 'xml'"),
    ("--xid 0x123456789", "hexadecimal"), ("--since 3 --until 2 x", "later than"),
    ("--duration 1s x", "live tracing"), ("events --errors x", "does not apply to events"),
    ("enable", "needs a glob"), ("doctor x", "no arguments"),
    ("--where colour=red", "one of id,"), ("--where pid", "cannot be"),
    ("--check-options --by proc", "does not apply to timelines"), ("completion fish", "bash or"),
])
def test_wrong_usage(reader, arguments, complaint):
    result = reader.run(*arguments.split(), status=2)
    assert complaint in result.stderr and result.stderr.count("\n") == 1
    assert result.stdout == ""


def test_help_and_version(reader):
    text = reader.run("--help").stdout
    for word in ("events", "enable", "disable", "doctor", "--group", "--slower-than", "--until"):
        assert word in text
    assert "--slower-than" not in reader.run("events", "--help").stdout
    assert re.fullmatch(r"trace-reader \d+\.\d+\.\d+\n", reader.run("--version").stdout)


def test_a_bad_file_does_not_stop_the_others(reader, save, tmp_path):
    result = reader.json(tmp_path / "absent", save(b""), tmp_path, save(bytes(range(256))), EXAMPLE,
                         status=1)
    absent, empty, folder, junk = result.stderr.splitlines()
    assert "absent: no such file; record one with: " in absent
    assert "is empty" in empty and "Is a directory" in folder and "trace1.dat" in junk
    assert result.requests == [{**r, "input": 4} for r in reader.json(EXAMPLE).requests]


def test_an_empty_result_says_why(reader, save):
    other = Trace()
    other.define("sched", "sched_waking", "int pid")
    other.add(S, "sched_waking")
    for arguments, why in [([save(Trace())], "holds no events"),
                           ([save(other)], "trace-reader events"),
                           ([EXAMPLE, "--group", "rpc"], "try --group op"),
                           ([EXAMPLE, "--proc", "MKDIR"], "the filters match none"),
                           ([EXAMPLE, "--file", "12"], "needs the nfs group"),
                           (["events", EXAMPLE, "-e", "nope"], "match none of its")]:
        assert why in reader.run(*arguments).stderr


def test_output_never_destroys_a_capture(reader, tmp_path):
    capture = shutil.copy(EXAMPLE, tmp_path / "capture.dat")
    assert "the input" in reader.run(capture, "-o", capture, "--force", status=1).stderr
    assert "--force" in reader.run(EXAMPLE, "-o", capture, status=1).stderr
    reader.run(tmp_path / "absent", "-o", capture, "--force", status=1)
    assert capture.read_bytes() == EXAMPLE.read_bytes()
    reader.run(EXAMPLE, "-o", capture, "--force")
    assert capture.read_text() == reader.run(EXAMPLE).stdout


def test_a_failed_write_fails_the_run(reader):
    assert "No space left" in reader.run(EXAMPLE, "-o", "/dev/full", status=1).stderr


def test_a_closed_pipe_is_quiet(reader):
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = subprocess.run([reader.path, "-v", FIXTURES / "both-v4.dat"], stdout=write_end,
                             stderr=subprocess.PIPE, env=reader.env)
    os.close(write_end)
    assert (process.returncode, process.stderr) == (0, b"")


@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": "1"}, False),
                                           ({"NO_COLOR": ""}, True), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(reader, env, coloured):
    master, terminal = pty.openpty()
    subprocess.run([reader.path, "--proc", "WRITE", EXAMPLE], stdout=terminal, check=True,
                   env={**reader.env, **env})
    text = os.read(master, 1 << 16)
    os.close(master)
    os.close(terminal)
    assert b"WRITE" in text and (b"\033[" in text) == coloured
    assert "\033" not in reader.run(EXAMPLE).stdout


def test_a_long_read_shows_progress_on_a_terminal_only(reader, save):
    """A reader of the output that dawdles makes the read long."""
    trace = Trace()
    for i in range(1, 1500):
        Rpc(trace, i * MS, task=i, xid=i).call(rtt=MS)
    path = save(trace)
    master, terminal = pty.openpty()
    process = subprocess.Popen([reader.path, "--format", "json", path], stdout=subprocess.PIPE,
                               stderr=terminal, env=reader.env)
    process.stdout.read(1)
    time.sleep(0.6)
    process.stdout.read()
    assert process.wait() == 0
    os.close(terminal)
    shown = os.read(master, 1 << 16)
    os.close(master)
    assert re.match(rb"\[#+ *\] +\d+%", shown) and shown.endswith(b"\r\033[K")
    assert reader.json(path).stderr == ""


def test_text(reader, save):
    trace = Trace()
    Rpc(trace, 23 * S, xid=0x28df9b16, events="both", xprt=2).call(rtt=9 * MS, backlog=3 * MS)
    assert reader.run(save(trace), env={"LC_ALL": "C"}).stdout.splitlines()[:4] == [
        "23.000000  READ nfsv3  xid 0x28df9b16  xprt 2.1 192.0.2.1:20049  dd[100]  ok  12.11 ms",
        "  +30.0 us    backlog        3.00 ms  ####",
        "  +3.07 ms    rtt            9.00 ms  ##############",
        "              other          0.11 ms  send, reply, sched, client"]


def test_verbose_shows_each_event_under_its_request(reader, save):
    trace = Trace()
    trace.define("sunrpc", "xprt_get_cong", "u32 task_id, u32 client_id")
    Rpc(trace, S).call(rtt=MS)
    trace.add(S + 1, "xprt_get_cong", task_id=1)
    names = [record.name for record in sorted(trace.records, key=lambda record: record.ts)]
    assert re.findall(r"\d: (\w+): ", reader.run("-v", save(trace)).stdout) == names
    assert [e["name"] for e in reader.json("-v", save(trace)).requests[0]["events"]] == names


def test_events_prints_as_trace_cmd_does(reader):
    def lines(text):
        return [" ".join(line.split()) for line in text.splitlines() if ": xprt_" in line]

    expected = subprocess.run(["trace-cmd", "report", "-t", EXAMPLE], check=True,
                              capture_output=True, text=True).stdout
    assert lines(reader.run("events", EXAMPLE).stdout) == lines(expected) != []


def test_run_state_bits_are_named_rightly(reader):
    text = reader.run("events", "-e", "rpc_task_begin", FIXTURES / "stock-v3.dat").stdout
    assert set(re.findall(r"runstate=(\S+)", text)) == {"ACTIVE"}


@pytest.mark.parametrize("name, as_json", [
    (b'\x1b]0;x\x07"\\\r', '\x1b]0;x\x07"\\\r'), (b"\xff\xc0\x80\xe2\x82", "\ufffd" * 5),
    ("\u009b2J\u202eab".encode(), "\u009b2J\u202eab"), ("żółw".encode(), "żółw"),
])
def test_names_stay_inert(reader, save, name, as_json):
    trace = Trace()
    Rpc(trace, S, proc=name, comm=name, peer=(name, "1"), events="both").call(rtt=MS)
    path = save(trace)
    (request,) = reader.json(path).requests
    assert (request["proc"], request["comm"], request["peer"]) == (as_json, as_json, f"{as_json}:1")
    for arguments in (["-v"], ["events"], ["-v", "--format", "json"]):
        text = reader.run(*arguments, path).stdout
        assert all(character == "\n" or character.isprintable() for character in text)
    assert "\x1b" not in reader.run("\x1b[2J", status=1).stderr


def test_mistyped_command_reads_nothing(reader):
    result = reader.run("expalin", FIXTURES / "example.dat", status=1)
    assert (result.stdout, result.stderr) == (
        "", "trace-reader: expalin: no such command or file; see trace-reader --help\n")
