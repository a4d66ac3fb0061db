# SPDX-License-Identifier: GPL-2.0
"""--source perf against the kernel's own counts, and against --source ftrace."""

import json
from collections import Counter
from statistics import median

import pytest


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("perf-live.sh", "--vers", "3")


def nfs_requests(run, name):
    return {request["xid"]: request for request in run.records(f"{name}.out", "request")
            if request["program"] == "nfs"}


def times(run, name, records, key="ts_ns"):
    base = int(run.records(f"{name}.out", "header")[0]["base_ns"])
    return [base + record[key] for record in records]


def op_events(run, name):
    """Without xprt_conn_state, which each reader's start repeats."""
    return [event for event in run.records(f"{name}.out", "event") if event["system"] == "xprt_op"]


def test_ends_cleanly_with_nothing_lost(run):
    status, _, errors = run.outcome("perf")
    header, *_, summary = run.records("perf.out")
    assert (status, len(errors), header["clock"]) == (0, 1, "mono")
    assert (summary["lost"], summary["unfinished"], summary["unparsed"]) == (0, 0, 0)


def test_counts_and_bytes_equal_mountstats(run):
    keys = ("ops", "transmissions", "bytes_sent", "bytes_received")
    expected = {proc: {key: counts[key] for key in keys}
                for proc, counts in json.loads(run.read("counts")).items()}
    found = {}
    for request in nfs_requests(run, "perf").values():
        found.setdefault(request["proc"], Counter()).update(
            ops=1, transmissions=request["attempts"], bytes_sent=request["bytes_sent"],
            bytes_received=request["bytes_received"])
    assert expected["READ"]["ops"] == 20
    assert found == expected


def test_requests_are_those_of_ftrace(run):
    keys = ("client", "task", "xprt", "generation", "peer", "proc", "comm", "pid", "fileid",
            "offset", "count", "status", "attempts", "state")
    perf, ftrace = ({xid: [request[key] for key in keys]
                     for xid, request in nfs_requests(run, name).items()}
                    for name in ("perf", "ftrace"))
    assert len(perf) > 30
    assert perf == ftrace


def test_times_are_those_of_ftrace(run):
    """Each stamps an event for itself, and a busy host can pause the guest in between."""
    perf, ftrace = (times(run, name, [request for _, request in
                                      sorted(nfs_requests(run, name).items())], "start_ns")
                    for name in ("perf", "ftrace"))
    assert median(abs(a - b) for a, b in zip(perf, ftrace)) < 1_000_000


def test_records_that_wrap_are_whole(run):
    """One CPU's records fill its ring of 4 KiB several times: each has over 70 bytes."""
    events = op_events(run, "wrap")
    assert max(Counter(event["cpu"] for event in events).values()) * 70 > 4096
    assert Counter(event["name"] for event in events) == {
        f"xprt_op_{name}": 30 for name in ("begin", "allocate", "send", "reply", "free")}
    named = [event["fields"] for event in events if "proc" in event["fields"]]
    assert {(fields["program"], fields["proc"]) for fields in named} == {("nfs", "FSSTAT")}
    assert set(Counter(event["fields"]["task_id"] for event in events).values()) == {5}


def test_task_names_follow_fork_and_exec(run):
    begins = [event for event in op_events(run, "wrap") if event["name"] == "xprt_op_begin"]
    assert {(event["comm"], event["fields"]["comm"]) for event in begins} == {("busybox",) * 2}


def test_every_missing_event_is_counted(run):
    """The count includes the records that report task names."""
    missing = len(op_events(run, "whole")) - len(op_events(run, "lossy"))
    status, _, errors = run.outcome("lossy")
    assert missing > 300
    assert missing <= run.records("lossy.out")[-1]["lost"] < missing + 100
    assert status == 0 and "--buffer-size" in errors[-1]


def test_every_missing_event_is_inside_a_loss_of_its_cpu(run):
    def key(event):
        return event["name"], event["fields"]["task_id"]

    kept = set(map(key, op_events(run, "lossy")))
    missing = [event for event in op_events(run, "whole") if key(event) not in kept]
    losses = run.records("lossy.out", "loss")
    spans = list(zip(losses, times(run, "lossy", losses, "from_ns"),
                     times(run, "lossy", losses, "until_ns")))
    assert missing
    for event, ts in zip(missing, times(run, "whole", missing)):
        assert any(loss["cpu"] == event["cpu"] and start <= ts <= end
                   for loss, start, end in spans), event


def test_cpu_that_goes_offline_ends_the_trace(run):
    status, _, errors = run.outcome("hotplug")
    assert status == 1 and "offline" in errors[-1]
    assert [request["proc"] for request in nfs_requests(run, "hotplug").values()] == ["FSSTAT"]
    assert run.outcome("one-cpu")[0] == 0


@pytest.mark.parametrize("name, remedy", [("files", "ulimit -n"), ("privilege", "CAP_PERFMON"),
                                          ("mlock", "sysctl kernel.perf_event_mlock_kb=")])
def test_refusal_is_one_line_with_its_remedy(run, name, remedy):
    status, output, errors = run.outcome(name)
    assert (status, output, len(errors)) == (1, "", 1)
    assert remedy in errors[0]
