# SPDX-License-Identifier: GPL-2.0
"""stats --format prometheus: the figures, the labels, and how the file is replaced."""

import os
import re
import resource
import stat

import pytest

from promtool import Metrics, check_metrics
from running import FIXTURES, truth_of
from stats_support import HOSTILE_NAMES, add_release, lossy_trace, named_trace, open_ended_trace
from synth import MS, S, US, Trace
from synth_rpc import Rpc

COMMAND = ("stats", "--format", "prometheus")
EXAMPLE = FIXTURES / "example.dat"
SERVER = "192.0.2.1:20049"
IDLE, PEER, TIMEOUT = 1, 3, 4


def metrics(reader, *args):
    return Metrics(reader.run(*COMMAND, *args).stdout)


def causes(found, name, **labels):
    return {cause: count for cause, count in found.by("cause", name, **labels).items() if count}


@pytest.mark.parametrize("args", [
    [FIXTURES / "server-restart.dat", "--by", "proc,xprt,peer,comm,file,status"],
    [FIXTURES / "lossy.dat", "--interval", "1ms"],
    [EXAMPLE, "--proc", "NONE"],
], ids=["every label", "interval", "empty"])
def test_promtool_accepts_it(reader, args):
    text = reader.run(*COMMAND, *args).stdout
    check_metrics(text)
    assert Metrics(text).select("lost_events_total")


def test_promtool_can_refuse():
    with pytest.raises(AssertionError):
        check_metrics('xprt_trace_requests_total{proc="\\x"} 1\n')


@pytest.mark.parametrize("name", ["module-v3", "stock-v4"])
def test_counts_are_the_kernels(reader, name):
    found = metrics(reader, FIXTURES / f"{name}.dat")
    families = {"ops": "requests_total", "errors": "request_errors_total",
                "bytes_sent": "sent_bytes_total", "bytes_received": "received_bytes_total"}
    for proc, kernel in truth_of(name)["mountstats"].items():
        assert {key: found.value(family, proc=proc) for key, family in families.items()} == {
            key: kernel[key] for key in families}


def test_a_bucket_includes_its_bound(reader, save):
    trace = Trace()
    totals = [ns + step for ns in (25 * US, MS, 2500 * MS, 60 * S) for step in (-1, 0, 1)]
    for i, total in enumerate(totals):
        add_release(trace, (i + 1) * 100 * S, total)
    found = metrics(reader, save(trace))
    buckets = found.by("le", "request_duration_seconds_bucket")
    assert len(buckets) == 21
    assert buckets == {le: sum(total / S <= float(le) for total in totals) for le in buckets}
    assert found.value("request_duration_seconds_sum") == sum(totals) / S


def test_each_phase_covers_the_requests_that_had_it(reader, save):
    trace = Trace()
    rpcs = [Rpc(trace, n * S, task=n, xid=n).call(rtt=n * MS, backlog=n % 2 * 40 * MS)
            for n in range(1, 6)]
    found = metrics(reader, save(trace))
    for phase in ("backlog", "rtt", "send"):
        spent = [rpc.spent[phase] for rpc in rpcs if rpc.spent[phase]]
        assert found.value("request_phase_seconds_count", phase=phase) == len(spent)
        assert found.value("request_phase_seconds_sum", phase=phase) == sum(spent) / S
    assert found.value("request_phase_seconds_bucket", phase="rtt", le="0.0025") == 2
    assert not found.select("request_phase_seconds_count", phase="credit")


@pytest.mark.parametrize("counted", [True, False])
def test_losses_and_their_requests(reader, save, counted):
    trace, whole, lost = lossy_trace(counted)
    found = metrics(reader, save(trace))
    assert found.value("lost_events_total") == lost * counted
    assert found.by("counted", "losses_total") == {"true": counted, "false": not counted}
    assert found.by("state", "incomplete_requests_total") == {"partial": 1, "unfinished": 0}
    assert found.value("request_duration_seconds_count") == len(whole)


def test_an_open_request_is_not_timed(reader, save):
    found = metrics(reader, save(open_ended_trace()[0]))
    assert found.by("proc", "incomplete_requests_total", state="unfinished") == {
        "READ": 0, "WRITE": 1}
    assert found.by("proc", "request_duration_seconds_count") == {"READ": 1, "WRITE": 0}
    assert not found.select("received_bytes_total", proc="WRITE")


def test_a_clock_without_nanoseconds_gives_no_histogram(reader, save):
    found = metrics(reader, save(open_ended_trace()[0], clock="counter"))
    assert found.select("requests_total") and not found.select("request_duration_seconds_count")


@pytest.mark.parametrize("name, options", [
    ("inject", []), ("removal-6.1", []), ("server-restart", []),
    ("server-restart", ["--group", "rpc,rdma"]),
    ("server-restart", ["--proc", "READ"]), ("server-restart", ["--slower-than", "1s"]),
])
def test_a_reconnect_has_the_injected_cause(reader, name, options):
    found = metrics(reader, FIXTURES / f"{name}.dat", *options)
    for family in ("disconnects_total", "reconnects_total"):
        assert causes(found, family, peer=SERVER) == {truth_of(name)["fault"]: 1}


@pytest.mark.parametrize("group", ["op,conn", "rpc,rdma"])
def test_a_first_connect_is_no_reconnect(reader, group):
    found = metrics(reader, FIXTURES / "lifecycle.dat", "--group", group)
    assert causes(found, "disconnects_total", peer=SERVER) == {"unmount": 1}
    assert {value for _, value in found.select("reconnects_total")} == {0}


def test_reconnects_skip_failed_attempts_and_other_transports(reader, save):
    trace = Trace()

    def add(name, xprt, **fields):
        trace.add(S + len(trace.records) * MS, name, xprt_id=xprt, transport=1, peer=SERVER,
                  **fields)

    for xprt, cause in enumerate([PEER, TIMEOUT, IDLE]):
        add("xprt_op_close", xprt, generation=1, connected=1, cause=cause)
    add("xprt_op_destroy", 2)
    for xprt, status in [(0, -111), (0, -111), (2, 0), (0, 0), (1, -110)]:
        add("xprt_conn_start", xprt, generation=2)
        add("xprt_conn_done", xprt, generation=2, status=status)
    add("xprt_conn_reconnect", 3, generation=5, gap_ns=-1)
    add("xprt_conn_done", 3, generation=5)
    found = metrics(reader, save(trace))
    assert causes(found, "disconnects_total") == {"peer": 1, "timeout": 1, "idle": 1}
    assert causes(found, "reconnects_total") == {"peer": 1, "unknown": 1}
    assert found.value("connect_failures_total") == 3


def test_a_sound_peers_counters_start_at_zero(reader):
    assert metrics(reader, FIXTURES / "module-v3.dat").value(
        "reconnects_total", peer=SERVER, cause="timeout") == 0


def test_hostile_names_stay_labels_and_stay_apart(reader, save):
    names = {**HOSTILE_NAMES, b'"} 1\nup{a="': r'"} 1\x0aup{a="', rb"\xff\xc3": r"\x5cxff\x5cxc3"}
    text = reader.run(*COMMAND, "--by", "comm", save(named_trace(names))).stdout
    check_metrics(text)
    assert Metrics(text).by("comm", "requests_total") == dict.fromkeys(names.values(), 1)


def test_keys_and_peers_past_the_limits_share_a_series(reader, save):
    trace = Trace()
    for n in range(400):
        Rpc(trace, S + n * 10 * MS, task=n, xid=n + 1, client=n % 200,
            peer=(f"192.0.2.{n % 200}", "2049")).call(rtt=MS)
    text = reader.run(*COMMAND, "--by", "peer", save(trace)).stdout
    check_metrics(text)
    found = Metrics(text)
    assert found.by("peer", "requests_total") == {
        "": 2 * 72, **{f"192.0.2.{n}:2049": 2 for n in range(128)}}
    assert found.value("requests_total", overflow="true") == 2 * 72
    assert len(found.select("connect_failures_total")) == 64 + 1


@pytest.mark.parametrize("command", [[], ["events"], ["explain"]])
def test_other_commands_refuse_the_format(reader, command):
    result = reader.run(*command, "--format", "prometheus", EXAMPLE, status=2)
    assert "--format prometheus does not apply" in result.stderr


@pytest.fixture
def target(tmp_path):
    (tmp_path / "textfile").mkdir()
    return tmp_path / "textfile" / "nfs.prom"


def test_a_new_file_is_readable_by_all(reader, target):
    reader.run(*COMMAND, "-o", target, EXAMPLE, umask=0o077)
    assert target.read_bytes() == reader.run(*COMMAND, EXAMPLE).raw
    assert stat.S_IMODE(target.stat().st_mode) == 0o644
    assert os.listdir(target.parent) == [target.name]


def test_the_old_file_is_never_written_and_its_mode_stays(reader, target):
    target.write_text("old")
    target.chmod(0o640)
    link = target.parent.parent / "link.prom"
    link.symlink_to(target)
    with target.open() as collector:
        reader.run(*COMMAND, "--interval", "1s", "-o", link, EXAMPLE)
        assert collector.read() == "old"
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert Metrics(target.read_text()).value("requests_total", proc="READ") == 3


@pytest.mark.parametrize("signal_ignored", [True, False])
def test_a_failed_write_leaves_the_old_file_and_no_other(reader, target, signal_ignored):
    """Python ignores SIGXFSZ, which otherwise ends the reader as it writes."""
    def run():
        return reader.run(*COMMAND, "-o", target, EXAMPLE, status=1 if signal_ignored else -25,
                          restore_signals=not signal_ignored, preexec_fn=limit)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    target.write_text("old")
    assert bool(re.search(r"nfs\.prom: cannot replace it: File too large", run().stderr)) == (
        signal_ignored)
    assert (os.listdir(target.parent), target.read_text()) == ([target.name], "old")


def test_a_missing_folder_is_reported(reader, target):
    result = reader.run(*COMMAND, "-o", target.parent / "no" / "nfs.prom", EXAMPLE, status=1)
    assert re.fullmatch(r".*no/nfs\.prom: .*No such file or directory\n", result.stderr)


def test_a_capture_is_not_replaced(reader, target):
    target.write_bytes(EXAMPLE.read_bytes())
    assert "--force" in reader.run(*COMMAND, "-o", target, EXAMPLE, status=1).stderr
    assert target.read_bytes() == EXAMPLE.read_bytes()


def test_a_named_pipe_is_written_to(reader, target):
    os.mkfifo(target)
    with open(os.open(target, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        reader.run(*COMMAND, "-o", target, EXAMPLE)
        assert pipe.read() == reader.run(*COMMAND, EXAMPLE).raw
    assert target.is_fifo()
