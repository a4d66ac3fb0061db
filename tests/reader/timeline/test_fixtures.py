# SPDX-License-Identifier: GPL-2.0
"""Real captures against the kernel's own counters, trace-cmd and the fault that was injected."""

import re
import subprocess
from collections import Counter

import pytest

from running import FIXTURES, check_phases, truth_of
from synth import MS, US

ALL = sorted(path.stem for path in FIXTURES.glob("*.dat"))
WHOLE = [name for name in ALL if name not in ("lossy", "lifecycle")]
MODULE, STOCK = "op,conn", "rpc,rdma,nfs"
VIEWS = {"module": [MODULE], "stock": [STOCK], "both": [MODULE, STOCK, f"{MODULE},{STOCK}"]}


def views(names):
    """Each way to read each fixture: through the module's events, stock events, or both."""
    return [(name, groups) for name in names for groups in VIEWS[truth_of(name)["groups"]]]


def read(reader, name, groups):
    return reader.json(FIXTURES / f"{name}.dat", "--group", groups)


def report(name):
    return subprocess.run(["trace-cmd", "report", "-t", "-R", FIXTURES / f"{name}.dat"], check=True,
                          capture_output=True, text=True, errors="replace").stdout


def of_mount(requests):
    return [r for r in requests if r["program"] in ("nfs", "nfsacl") and r["proc"] != "NULL"]


@pytest.mark.parametrize("name, groups", views(WHOLE))
def test_counts_and_bytes_equal_mountstats(reader, name, groups):
    found = {}
    for request in of_mount(read(reader, name, groups).requests):
        assert request["state"] == "complete"
        found.setdefault(request["proc"], Counter()).update(
            ops=1 + request["restarts"], transmissions=request["attempts"],
            bytes_sent=request["bytes_sent"], bytes_received=request["bytes_received"] or 0)
    keys = ("ops", "transmissions", "bytes_sent", "bytes_received")
    for proc, counted in truth_of(name)["mountstats"].items():
        assert {key: found[proc][key] for key in keys} == {key: counted[key] for key in keys}, proc

    # The lease and the session belong to no mount.
    unmounted = found.keys() - truth_of(name)["mountstats"].keys()
    assert not unmounted or name == "task-restart"


@pytest.mark.parametrize("name, groups", views(ALL))
def test_phases_sum_and_ids_are_unique(reader, name, groups):
    result = read(reader, name, groups)
    operations = result.requests + result.connections
    assert operations
    assert len({operation["id"] for operation in operations}) == len(operations)
    for operation in operations:
        check_phases(operation)
        assert operation["peer"] != "0.0.0.0:0"
    assert result.summary["events"] == truth_of(name)["events"]


@pytest.mark.parametrize("name, groups",
                         views(n for n in WHOLE if truth_of(n)["groups"] != "module"))
def test_times_agree_with_rpc_stats_latency(reader, name, groups):
    kernel = {int(xid, 0): (int(rtt) * US, int(execute) * US) for xid, rtt, execute in re.findall(
        r"rpc_stats_latency:.* xid=(\w+) .* rtt=(\d+) execute=(\d+)", report(name))}
    requests = [r for r in of_mount(read(reader, name, groups).requests) if not r["restarts"]]
    assert requests
    for request in requests:
        rtt, execute = kernel[int(request["xid"], 16)]
        assert request["phases"]["rtt"] == pytest.approx(rtt, abs=US)

        # The kernel's start is a few calls before the event; emulation stretches that.
        assert request["total_ns"] == pytest.approx(execute, abs=3 * MS, rel=0.1)


@pytest.mark.parametrize("name, groups", views(n for n in ALL if truth_of(n).get("fault")))
def test_close_cause_is_the_injected_fault(reader, name, groups):
    truth = truth_of(name)
    result = read(reader, name, groups)
    closed = [c for c in result.connections if c["close_cause"] and
              c["peer"].endswith((":2049", ":20049"))]

    # Stock events do not see the module's injection, and must not invent a cause.
    hidden = truth["fault"] == "injected" and groups == STOCK
    assert closed[0]["close_cause"] == ("unknown" if hidden else truth["fault"])
    if "outage_ms" in truth:
        held = max(result.requests, key=lambda r: r["phases"].get("connect", 0))
        assert held["phases"]["connect"] > 0.8 * truth["outage_ms"] * MS
        assert "connect_failed" in [c["close_cause"] for c in closed]
        (delayer,) = [c for c in result.connections if c["id"] == held["connection"]]
        assert delayer["requests_delayed"] >= 1


@pytest.mark.parametrize("groups", VIEWS["both"])
def test_injected_delay_is_in_rtt(reader, groups):
    delay = truth_of("delay")["write_delay_ms"] * MS
    requests = read(reader, "delay", groups).requests
    assert {r["proc"] for r in requests if r["phases"]["rtt"] >= delay} >= {"WRITE"}
    for request in requests:
        if request["proc"] in ("READ", "WRITE"):
            assert (request["phases"]["rtt"] >= delay) == (request["proc"] == "WRITE")


@pytest.mark.parametrize("groups", VIEWS["both"])
def test_a_retransmission_is_one_request(reader, groups):
    (write,) = [r for r in read(reader, "retransmit", groups).requests if r["attempts"] > 1]
    assert (write["proc"], write["restarts"], write["state"]) == ("WRITE", 0, "complete")
    assert write["phases"]["retry"] > 900 * MS


@pytest.mark.parametrize("groups", VIEWS["both"])
def test_a_restart_is_one_request(reader, groups):
    writes = [r for r in read(reader, "task-restart", groups).requests if r["proc"] == "WRITE"]
    assert len(writes) >= truth_of("task-restart")["writes"]
    assert all(write["state"] == "complete" for write in writes)
    assert any(write["restarts"] for write in writes)


@pytest.mark.parametrize("name", ["module-nconnect", "both-nconnect"])
def test_nconnect_transports_are_told_apart(reader, name):
    requests = of_mount(read(reader, name, "op").requests)
    assert len({request["xprt"] for request in requests}) == 4
    assert {(r["transport"], r["peer"]) for r in requests} == {("tcp", "192.0.2.1:2049")}


@pytest.mark.parametrize("groups", VIEWS["both"])
def test_mount_to_unmount(reader, groups):
    connections = read(reader, "lifecycle", groups).connections
    (mount,) = [c for c in connections if c["peer"] == "192.0.2.1:20049"]
    assert (mount["state"], mount["close_cause"], mount["transport"]) == (
        "complete", "unmount", "rdma")
    assert {"connecting", "connected"} <= mount["phases"].keys()


def test_files_and_submitters_are_named(reader):
    reads = [r for r in read(reader, "stock-v3", STOCK).requests if r["proc"] == "READ"]
    expected = re.findall(
        r"(\S+)-(\d+) .*nfs_initiate_read:.* fileid=(\w+) offset=(\w+) count=(\d+)",
        report("stock-v3"))
    assert len(reads) == truth_of("stock-v3")["reads"]
    assert sorted((r["comm"], r["pid"], r["fileid"], r["offset"], r["count"]) for r in reads) == (
        sorted((comm, *(int(number, 0) for number in rest)) for comm, *rest in expected))


def test_losses_are_those_that_trace_cmd_shows(reader):
    result = reader.json(FIXTURES / "lossy.dat")
    assert sorted((loss["cpu"], str(loss["count"] or "")) for loss in result.of("loss")) == sorted(
        (int(cpu), count) for cpu, count in
        re.findall(r"CPU:(\d+) \[(\d*) ?EVENTS DROPPED", report("lossy")))
    assert len(result.requests) < truth_of("lossy")["reads"]
    for request in result.requests:
        if request["state"] == "complete":
            for loss in result.of("loss"):
                assert (request["start_ns"] >= loss["until_ns"] or
                        request["start_ns"] + request["total_ns"] <= (loss["from_ns"] or 0))


def test_no_filter_hides_a_loss(reader):
    everything = reader.json(FIXTURES / "lossy.dat").of("loss")
    assert everything
    for option in (["--proc", "NONE"], ["--since", "99999"], ["--peer", "x"], ["--errors"]):
        assert reader.json(FIXTURES / "lossy.dat", *option).of("loss") == everything


@pytest.mark.parametrize("name", ALL)
def test_events_agree_with_trace_cmd(reader, name):
    expected = re.findall(r"-(\d+) +\[(\d+)\] +(\d+)\.(\d{9}): (\w+): *(.*)", report(name))
    result = reader.json("events", FIXTURES / f"{name}.dat")
    base = int(result.header["base_ns"])
    events = result.of("event")
    assert [(e["pid"], e["cpu"], base + e["ts_ns"], e["name"]) for e in events] == [
        (int(pid), int(cpu), int(seconds + ns), event)
        for pid, cpu, seconds, ns, event, _ in expected]

    compared = 0
    for event, (*_, text) in zip(events, expected):
        for field, value in re.findall(r"(\w+)=(-?\d+|0x[0-9a-f]+)(?= \w+=|$)", text):
            if isinstance(event["fields"][field], int):
                is_hex = "x" in value or (field.endswith(("task_id", "client_id")) and
                                          len(value) == 8)
                number = int(value, 16 if is_hex else 10)
                assert (event["fields"][field] - number) % (1 << 32) == 0, (event, field)
                compared += 1
    assert compared > len(events)
