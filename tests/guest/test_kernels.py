# SPDX-License-Identifier: GPL-2.0
"""On every kernel and from every source: the kernel's own counts, the close causes, the join."""

import json
import re
import subprocess
from collections import Counter

import pytest

from installing import ROOT
from tls import pack_tlshd

pytestmark = pytest.mark.kernels("5.10", "newest")

SERVER = "192.0.2.1"
MOUNTS = {"v3-rdma": "proto=rdma", "v4-rdma": "proto=rdma", "v3-tcp": "nconnect=2",
          "namespace": "clientaddr=192.0.2.130", "tls": "xprtsec=tls"}


@pytest.fixture(scope="module")
def removes_device(kernel, pytestconfig):
    """Linux 7.3 can hang in rpcrdma_remove_one(), when its request to disconnect times out."""
    return kernel != "newest" or pytestconfig.getoption("all_kernels")


@pytest.fixture(scope="module")
def run(scenario, kernel_config, removes_device, tmp_path_factory):
    options = []
    if "NET_HANDSHAKE" in kernel_config:
        options += ["--program", pack_tlshd(tmp_path_factory.mktemp("tls"))]
    if "PREEMPT_RT" not in kernel_config:
        options += ["--module-param", "allow_inject=1"]
    return scenario("kernels.sh", "--pair", "--no-mount", *options,
                    args=["removal"] * removes_device)


@pytest.fixture(scope="module")
def mounts(kernel_config):
    """The mounts that this kernel can make, in the scenario's order."""
    return [mount for mount in MOUNTS if mount != "tls" or "NET_HANDSHAKE" in kernel_config]


@pytest.fixture(scope="module")
def sources(kernel_config):
    return ["module", "stock"] + ["bpf"] * ("DEBUG_INFO_BTF_MODULES" in kernel_config)


def counted(records, mounts):
    """Each mount's requests between its two READLINKs.  Leases are renewed at any time."""
    requests = [record for record in records if record["type"] == "request"
                and record["program"] == "nfs" and record["proc"] != "SEQUENCE"]
    marks = [index + 1 for index, request in enumerate(requests) if request["proc"] == "READLINK"]
    assert len(marks) == 2 * len(mounts)
    return {mount: requests[start:end]
            for mount, start, end in zip(mounts, marks[::2], marks[1::2])}


def totals(requests):
    found = {}
    for request in requests:
        found.setdefault(request["proc"], Counter()).update(
            ops=1 + request["restarts"], transmissions=request["attempts"],
            bytes_sent=request["bytes_sent"], bytes_received=request["bytes_received"])
    return found


def mountstats(run, mount):
    return {proc: {key: counts[key]
                   for key in ("ops", "transmissions", "bytes_sent", "bytes_received")}
            for proc, counts in json.loads(run.read(f"{mount}.counts")).items()}


def close_causes(run, source, port):
    """A slow host fits more refused attempts into each outage."""
    return [connection["close_cause"] for connection in run.records(f"{source}.out", "connection")
            if connection["peer"] == f"{SERVER}:{port}"
            and connection["close_cause"] != "connect_failed"]


def test_the_mounts_are_of_the_kinds_that_they_stand_for(run, mounts):
    assert run.read("mounts").split() == mounts
    for mount in mounts:
        assert MOUNTS[mount] in run.read(f"{mount}.mount")
        assert mountstats(run, mount)["WRITE"]["ops"] >= 10
    assert "tls" not in mounts or re.search(r"TlsTxSw\s+[1-9]", run.read("tls_stat"))


def test_readers_end_cleanly_with_nothing_lost(run, sources):
    for source in sources:
        summary = run.records(f"{source}.out")[-1]
        assert (source, run.outcome(source)[0], summary["type"], summary["lost"]) == (
            source, 0, "summary", 0)


def test_counts_and_bytes_equal_mountstats(run, sources, mounts):
    for source in sources:
        for mount, requests in counted(run.records(f"{source}.out"), mounts).items():
            assert {request["state"] for request in requests} == {"complete"}, (source, mount)
            assert totals(requests) == mountstats(run, mount), (source, mount)


def test_requests_have_their_transport_and_peer(run, sources, mounts):
    for source in sources:
        for mount, requests in counted(run.records(f"{source}.out"), mounts).items():
            expected = ("rdma", f"{SERVER}:20049") if "rdma" in mount else ("tcp", f"{SERVER}:2049")
            assert {(request["transport"], request["peer"]) for request in requests} == {
                expected}, (source, mount)


def test_two_transports_to_one_server_are_told_apart(run, sources, mounts):
    for source in set(sources) - {"stock"}:
        requests = counted(run.records(f"{source}.out"), mounts)["v3-tcp"]
        assert len({request["xprt"] for request in requests} - {None}) == 2, source


def test_rdma_closes_have_their_causes(run, sources, kernel_config, removes_device):
    """Only the module knows that it was the module that dropped a connection."""
    for source in sources:
        injected = ["injected" if source == "module" else "unknown"]
        if "PREEMPT_RT" in kernel_config:
            injected = []
        assert close_causes(run, source, 20049) == [
            "unmount", "unmount", *injected, "peer", *["device_removal"] * removes_device,
            "unmount", "idle"], source


def test_tcp_closes_have_their_causes(run, sources):
    for source in sources:
        *mounts, peer, unmount, idle = close_causes(run, source, 2049)
        assert set(mounts) == {"unmount"}, source
        assert (peer, unmount, idle) == ("peer", "unmount", "idle"), source


@pytest.mark.parametrize("source", ["module", "stock"])
def test_the_join_matches_every_request(run, source, mounts):
    output = subprocess.check_output([ROOT / "build/trace-reader", "--format", "json",
                                      run.work / f"{source}.dat", run.work / "server.dat"])
    for mount, requests in counted(map(json.loads, output.splitlines()), mounts).items():
        assert totals(requests) == mountstats(run, mount), mount
        assert [request for request in requests if not request.get("server")] == [], mount
