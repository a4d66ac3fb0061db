# SPDX-License-Identifier: GPL-2.0
"""record --ring: each trigger fires for its injected cause, and for nothing before it."""

import errno
import re
from pathlib import Path

import pytest
from recordings import count, counted, events_by_reader, events_by_trace_cmd, read

TRIGGERED = ["stall", "stock", "slow", "error", "disconnect"]
UNIT = Path(__file__).resolve().parents[2] / "packaging" / "xprt-trace-recorder.service"


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("record-flight.sh", "--vers", "3", "--module-param", "allow_inject=1",
                    "--program", UNIT)


def limit_ns(run):
    return int(run.read("limit")) * 1_000_000_000


def requests_in(run, name):
    return read(run.work / f"{name}.dat", kind="request")


def test_nothing_is_written_while_all_is_well(run):
    assert not [name for name in run.read("files.healthy").split() if name.endswith(".dat")]


@pytest.mark.parametrize("name", TRIGGERED)
def test_trigger_gives_one_capture_its_report_and_status_3(run, name):
    path = run.work / f"{name}.dat"
    assert run.outcome(name)[0] == 3
    assert events_by_trace_cmd(path) == events_by_reader(path)
    assert f"Trigger: {'stall' if name == 'stock' else name}" in run.read(f"{name}.txt")
    assert not (run.work / f"{name}-2.dat").exists()


@pytest.mark.parametrize("name", ["stall", "stock"])
def test_stall_fires_while_the_request_hangs(run, name):
    frozen = run.read("files.frozen").split()
    assert f"{name}.txt" in frozen and "slow.dat" not in frozen
    *earlier, hung = [r for r in requests_in(run, name) if r["proc"] == "WRITE"]
    assert [r["state"] for r in earlier] == ["complete"] * 150
    assert hung["state"] == "unfinished" and hung["seen_ns"] >= limit_ns(run)
    assert re.search(f"WRITE nfsv3  xid {hung['xid']} .* unfinished", run.read(f"{name}.txt"))
    assert re.search(r"^ *stuck ", run.read(f"{name}.txt"), re.M)


def test_log_gets_the_snapshots_findings_and_what_passes_its_filter(run):
    assert "stuck" in [finding["kind"] for finding in run.records("stall.log", "finding")]
    assert [r["state"] for r in run.records("stall.log", "request")] == ["unfinished"]


def test_slow_holds_the_whole_request(run):
    (slow,) = [r for r in requests_in(run, "slow") if r["total_ns"] >= limit_ns(run)]
    assert (slow["proc"], slow["state"]) == ("WRITE", "complete")
    assert f"xid {slow['xid']}" in run.read("slow.txt")


def test_error_fires_for_a_stale_handle_and_not_for_a_lookup_miss(run):
    statuses = [r["status"] for r in requests_in(run, "error") if r["status"] < 0]
    assert statuses[0] == -errno.ENOENT and -errno.ESTALE in statuses
    assert "ESTALE" in run.read("error.txt")


def test_disconnect_waits_for_the_reconnect(run):
    connections = read(run.work / "disconnect.dat", kind="connection")
    assert [c["close_cause"] for c in connections] == ["injected", None]


def test_wrapped_ring_begins_where_it_is_whole_and_knows_the_peer(run):
    requests = requests_in(run, "asked")
    writes = [r for r in requests if r["proc"] == "WRITE" and r["state"] == "complete"]
    assert 0 < len(writes) < 150
    assert sum(r["state"] != "complete" for r in requests) <= 1
    assert {r["peer"] for r in requests} == {"192.0.2.1:20049"}
    assert not read(run.work / "asked.dat", kind="loss")


def test_next_snapshot_holds_exactly_what_came_since(run):
    assert run.outcome("asked")[0] == 0
    assert count(requests_in(run, "asked-2")) == counted(run, "asked.counts")
    assert {r["peer"] for r in requests_in(run, "asked-2")} == {"192.0.2.1:20049"}


def test_later_run_takes_the_next_name_and_gives_its_commands_status(run):
    assert run.outcome("again")[0] == 5
    assert run.read("again.sums") == run.read("asked.sums")
    assert run.read("asked-3.txt").startswith("Trigger: SIGUSR2")


def test_earlier_snapshots_count_against_the_cap(run):
    assert run.outcome("crowded") == (1, "", [
        "trace-reader: asked-9.dat and the snapshots before it take up "
        "the 128.0 KiB of --max-disk"])


def test_cap_bounds_the_snapshots(run):
    sizes = [path.stat().st_size for pattern in ("capped*.dat", "capped*.txt")
             for path in run.work.glob(pattern)]
    assert run.outcome("capped")[0] == 0
    assert len(sizes) > 2 and sum(sizes) <= 128 << 10


def test_rotation_keeps_the_newest_within_the_cap(run):
    rounds = int(run.read("rotating.rounds"))
    kept = [path for pattern in ("rotating*.dat", "rotating*.txt")
            for path in run.work.glob(pattern)]
    assert run.outcome("rotating")[0] == 0
    assert run.work / f"rotating-{rounds}.dat" in kept and run.work / "rotating.dat" not in kept
    assert sum(path.stat().st_size for path in kept) <= 128 << 10


def test_units_command_works_without_capabilities(run):
    assert run.outcome("unit")[0] == 0
    assert count(requests_in(run, "xprt-trace/flight"))["WRITE"]["ops"] == 1


def test_no_instance_is_left(run):
    assert run.read("instances.after") == ""
