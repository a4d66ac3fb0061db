# SPDX-License-Identifier: GPL-2.0
"""What nfsd waits for on slow disks and a frozen export, from the module and from stock events."""

import pytest

pytestmark = pytest.mark.kernels("6.12")

DELAY = 400_000_000
SIZES = {"ext4": 4096, "xfs": 8192, "frozen": 12288}


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("server-waits.sh", needs=["XFS_FS", "DM_DELAY"])


def write_to(run, source, name):
    (request,) = [request for request in run.records(f"{source}.json", "request")
                  if request["side"] == "server" and request["count"] == SIZES[name]]
    assert sum(request["server"]["waits"].values()) == request["phases"]["server"]
    return request


@pytest.mark.parametrize("source", ["module", "stock"])
@pytest.mark.parametrize("name", ["ext4", "xfs"])
def test_a_slow_disk(run, source, name):
    waits = write_to(run, source, name)["server"]["waits"]
    assert waits["disk"] >= DELAY * 0.9 and waits["journal"] >= DELAY * 0.9
    assert waits["frozen"] == waits["upcall"] == 0


@pytest.mark.parametrize("source", ["module", "stock"])
def test_a_frozen_export(run, kernel, source):
    waits = write_to(run, source, "frozen")["server"]["waits"]
    assert waits["other" if kernel == "5.10" else "frozen"] >= DELAY


@pytest.mark.parametrize("name", ["ext4", "xfs"])
def test_the_device_has_its_name(run, name):
    assert write_to(run, "module", name)["server"]["device"] == run.read(f"{name}.device").strip()


def test_the_caller_and_the_file(run, kernel):
    request = write_to(run, "module", "frozen")
    assert (request["uid"], request["path"]) == (1234, "/a dir/file")
    assert int(request["fileid"]) == int(run.read("fileid"))
    assert request["mount"] == ("/" if kernel.endswith("-rt") else "/export")


def test_a_ports_counter_that_rises(run):
    assert [event["fields"]["increase"] for event in run.records("ports.json", "event")
            if event["fields"]["counter"] == "completer_retry_err"] == [7]
