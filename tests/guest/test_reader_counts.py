# SPDX-License-Identifier: GPL-2.0
"""Live timelines against the kernel's own accounts of the same requests."""

import json
import re
from collections import Counter
from statistics import median

import pytest

MOUNTS = {"v3-rdma": ("rdma", 20049), "v4-rdma": ("rdma", 20049), "v3-tcp": ("tcp", 2049)}

every_mount = pytest.mark.parametrize("mount", MOUNTS)
every_group = pytest.mark.parametrize("events", ["op", "stock", "both"])


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("reader-counts.sh", "--no-mount", "--kmod", "tests/kmod")


def nfs_requests(run, mount, events):
    """The mount's requests.  The server's own calls and lease renewals come at any time."""
    return [request for request in run.records(f"{mount}-{events}.out", "request")
            if request["program"] == "nfs" and request["proc"] != "SEQUENCE"]


def kernel_latencies(run, mount):
    """rpc_stats_latency's round trip and total by XID, in nanoseconds."""
    pattern = r"xid=(0x\w+) nfsv\d (?!SEQUENCE)\w+ backlog=\d+ rtt=(\d+) execute=(\d+)"
    return {xid: (int(rtt) * 1000, int(total) * 1000)
            for xid, rtt, total in re.findall(pattern, run.read(f"{mount}.latency"))}


def sends_per_transport(mountstats):
    return [int(line.split()[7]) for line in mountstats.splitlines()
            if line.split()[:1] == ["xprt:"]]


@every_mount
@every_group
def test_reader_ends_cleanly_with_nothing_lost(run, mount, events):
    status, _, errors = run.outcome(f"{mount}-{events}")
    summary = run.records(f"{mount}-{events}.out")[-1]
    assert (status, len(errors)) == (0, 1)
    assert (summary["type"], summary["lost"], summary["unfinished"]) == ("summary", 0, 0)
    assert {request["state"] for request in nfs_requests(run, mount, events)} == {"complete"}


@every_mount
@every_group
def test_counts_and_bytes_equal_mountstats(run, mount, events):
    keys = ("ops", "transmissions", "bytes_sent", "bytes_received")
    expected = {proc: {key: counts[key] for key in keys}
                for proc, counts in json.loads(run.read(f"{mount}.counts")).items()}
    found = {}
    for request in nfs_requests(run, mount, events):
        found.setdefault(request["proc"], Counter()).update(
            ops=1 + request["restarts"], transmissions=request["attempts"],
            bytes_sent=request["bytes_sent"], bytes_received=request["bytes_received"])
    assert expected["READ"]["ops"] >= 28 and expected["WRITE"]["ops"] >= 18
    assert found == expected


@every_mount
def test_transports_are_those_in_sysfs_with_their_peer(run, mount):
    """The mount was made before tracing began."""
    transport, port = MOUNTS[mount]
    ids = {int(number) for number in re.findall(rf"xprt-(\d+)-{transport}/",
                                                run.read(f"{mount}.sysfs"))}
    assert {(request["xprt"], request["transport"], request["peer"])
            for request in nfs_requests(run, mount, "op")} == {
                (number, transport, f"192.0.2.1:{port}") for number in ids}


def test_each_of_four_transports_has_its_own_share_of_the_sends(run):
    before, after = (sends_per_transport(run.read(f"v3-tcp.{when}"))
                     for when in ("before", "after"))
    found = Counter()
    for request in run.records("v3-tcp-op.out", "request"):
        found[request["xprt"]] += request["attempts"]
    assert len(after) == 4
    assert sorted(found.values()) == sorted(new - old for old, new in zip(before, after))


@every_mount
def test_round_trips_agree_with_the_kernel(run, mount):
    """rpc_stats_latency cuts its times to microseconds."""
    latencies = kernel_latencies(run, mount)
    errors = {request["xid"]: abs(request["phases"]["rtt"] - latencies[request["xid"]][0])
              for request in nfs_requests(run, mount, "op")}
    assert len(errors) == len(latencies)
    assert max(errors.values()) < 1000


@every_mount
@every_group
def test_totals_agree_with_the_kernel(run, mount, events):
    """The two are stamped a few calls apart, and a busy host can pause the guest there."""
    latencies = kernel_latencies(run, mount)
    ratios = [request["total_ns"] / latencies[request["xid"]][1]
              for request in nfs_requests(run, mount, events)]
    assert median(ratios) == pytest.approx(1, abs=0.1)


@every_mount
@every_group
def test_phases_sum_to_the_total(run, mount, events):
    requests = nfs_requests(run, mount, events)
    assert requests
    for request in requests:
        assert sum(request["phases"].values()) == request["total_ns"], request
        assert min(request["phases"].values()) >= 0, request


@every_mount
def test_both_kinds_of_event_give_one_timeline_per_request(run, mount):
    requests = nfs_requests(run, mount, "both")
    assert sorted(request["xid"] for request in requests) == sorted(kernel_latencies(run, mount))
    # Only the module knows the transport, and only the stock events the file.
    for request in requests:
        if request["proc"] in ("READ", "WRITE"):
            assert None not in (request["xprt"], request["fileid"]), request


@every_group
def test_a_thread_held_up_at_the_end_of_a_request_does_not_split_it(run, events):
    """The test module makes one call, and sleeps on either side of the kernel's count."""
    assert [(request["proc"], request["state"], request["attempts"])
            for request in run.records(f"dawdle-{events}.out", "request")
            if request["program"] != "nfs"] == [("PING", "complete", 1)]
