# SPDX-License-Identifier: GPL-2.0
"""Live timelines of faults injected between two guests."""

from statistics import median

import pytest

DELAY_MS = 150
PEER = "192.0.2.1:20049"


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("reader-faults.sh", "--pair", "--no-mount",
                    "--module-param", "allow_inject=1", args=[str(DELAY_MS)])


def requests(run, proc, name="faults"):
    return [request for request in run.records(f"{name}.out", "request")
            if request["proc"] == proc]


def connections(run):
    return [connection for connection in run.records("faults.out", "connection")
            if connection["peer"] == PEER]


def test_network_delay_appears_in_rtt_and_nowhere_else(run):
    delay = DELAY_MS * 1_000_000
    prompt, delayed = requests(run, "WRITE"), requests(run, "READ")
    assert (len(prompt), len(delayed)) == (5, 5)
    assert median(request["phases"]["rtt"] for request in prompt) < delay
    assert min(request["phases"]["rtt"] for request in delayed) >= delay
    assert median(request["total_ns"] - request["phases"]["rtt"]
                  for request in delayed) < delay / 2


def test_each_close_has_its_cause(run):
    """A slow host fits more refused attempts into each outage."""
    causes = [connection["close_cause"] for connection in connections(run)]
    assert [cause for cause in causes if cause != "connect_failed"] == [
        "injected", "peer", "device_removal", "unmount"]
    assert causes[causes.index("peer") + 1] == "connect_failed"


def test_connections_are_generations_of_one_transport(run):
    made = [connection for connection in connections(run)
            if connection["close_cause"] != "connect_failed"]
    assert len({connection["xprt"] for connection in made}) == 1
    assert [connection["generation"] for connection in made] == [1, 2, 3, 4]


def test_requests_outlive_their_connections(run):
    """After the mount's own, there is one FSSTAT for each lost connection, and one to spare."""
    injected, _, refused, returned = requests(run, "FSSTAT")[-4:]
    ids = {connection["id"] for connection in connections(run)}
    for request in injected, refused, returned:
        assert (request["state"], request["status"]) == ("complete", 0)
        assert sum(request["phases"].values()) == request["total_ns"]
    for request in refused, returned:
        assert request["connection"] in ids
    assert max(refused["phases"], key=refused["phases"].get) == "connect"


def test_time_out_closes_the_connection_and_the_request_is_sent_again(run):
    request, = requests(run, "SETATTR", "timeout")
    assert run.records("timeout.out", "connection")[0]["close_cause"] == "timeout"
    assert request["attempts"] >= 2 and request["status"] == 0
    assert request["phases"]["retry"] >= 900_000_000
