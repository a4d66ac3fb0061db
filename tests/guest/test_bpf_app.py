# SPDX-License-Identifier: GPL-2.0
"""Calls and owners from BPF, against the application's own clock and against the module."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from recordings import read

pytestmark = pytest.mark.kernels("6.12", never=["5.10"])

READER = Path(__file__).resolve().parents[2] / "build/trace-reader"
CROWD = int(os.environ.get("XPRT_TEST_CROWD", "50"))
OPS = "read write fsync open close stat lookup readdir lock create remove rename setattr fault"
SYSTEMS = ("xprt_app", "xprt_wait")
LOCK_WAIT, BLOCKED = 1, 2
NAMES = ("dev", "fileid", "tgid", "uid", "comm", "cgroup", "mount", "path")


@pytest.fixture(scope="module")
def run(scenario, tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "module_calls"
    subprocess.run(["cc", "-O", "-pthread", "-o", program,
                    Path(__file__).with_name("module_calls.c")], check=True)
    return scenario("bpf-app.sh", "--vers", "3", "--proto", "tcp", "--program", program,
                    args=[str(CROWD)], needs=["DEBUG_INFO_BTF_MODULES"])


class Trace:
    """A capture's xprt_app and xprt_wait events: each one's fields, with its name and time."""

    def __init__(self, capture):
        output = subprocess.check_output([READER, "events", "--format", "json",
                                          capture], text=True)
        header, *records, self.summary = map(json.loads, output.splitlines())
        self.events = [dict(record["fields"], name=record["name"].split("_", 2)[2],
                            time=(int(header["base_ns"]) + record["ts_ns"]) / 1e9)
                       for record in records if record.get("system") in SYSTEMS]
        self.calls = defaultdict(list)
        for event in self.events:
            self.calls[event.get("call_id")].append(event)

    def named(self, name):
        return [event for event in self.events if event["name"] == name]

    def story(self, call_id):
        """A call's operation, owner, last file and status."""
        begin, *rest = self.calls[call_id]
        files = [begin] + [event for event in rest if event["name"] == "file"]
        return (OPS.split()[begin["op"]], begin["tgid"], begin["uid"], begin["cgroup"],
                files[-1]["mount"], files[-1]["path"],
                *(event["status"] for event in rest if event["name"] == "end"))


@pytest.fixture(scope="module")
def bpf(run):
    return Trace(run.work / "bpf.dat")


@pytest.fixture(scope="module")
def module(run):
    return Trace(run.work / "module.dat")


def test_nothing_is_lost(run, bpf):
    assert (run.outcome("bpf")[0], bpf.summary["lost"]) == (0, 0)
    assert "bpf:" not in run.read("bpf.err")


def test_each_call_is_what_the_application_saw(run, bpf):
    """Version 3 without lockd takes a lock locally, and that leaves no record."""
    shares = []
    for label, op, _, start, end, error in map(str.split, run.read("each.calls").splitlines()):
        if label == "lock":
            continue
        begin, = [event for event in bpf.named("begin") if event["comm"] == "module_calls"
                  and float(start) <= event["time"] <= float(end)]
        story = bpf.story(begin["call_id"])
        assert (story[0], story[4], story[-1]) == (op, "/mnt", -int(error)), label
        ended, = [event["time"] for event in bpf.calls[begin["call_id"]] if event["name"] == "end"]
        shares.append((ended - begin["time"] + begin["age_ns"] / 1e9) / (float(end) - float(start)))
    # A busy host can pause the guest between the application's clock and the kernel's.
    assert len(shares) > 15 and max(shares) <= 1 and sorted(shares)[len(shares) // 2] > 0.95


def test_requests_have_the_module_s_calls_owners_and_files(bpf, module):
    ours, theirs = ({(event["client_id"], event["task_id"]): (
        event["call_id"] and trace.story(event["call_id"]),
        *(event[name] for name in (*NAMES, "fhandle", "offset", "count")))
        for event in trace.named("request")} for trace in (bpf, module))
    assert len(ours) > 30 and ours == theirs


def test_writeback_belongs_to_the_writer(run):
    writes = [request for request in read(run.work / "bpf.dat", kind="request")
              if (request["proc"], request["path"]) == ("WRITE", "/mnt/a b")]
    assert sum(request["count"] for request in writes) == 200000
    assert {(request["uid"], request["cgroup"]) for request in writes} == {(1001, "/batch/job")}


def test_every_thread_of_a_crowd_waits_for_the_lock_s_holder(run, bpf):
    holder = int(run.read("holder.pid"))
    waits = Counter(event["ns"] < 0 for event in bpf.named("wait")
                    if (event["kind"], event["holder_pid"]) == (LOCK_WAIT, holder))
    assert waits[True] == waits[False] >= CROWD


def test_a_task_that_is_listed_has_its_age_and_owner(run, bpf):
    task = [event for event in bpf.named("open") if event["queue"] == "xprt_pending"
            and event["proc"] == "MKDIR"][0]
    begin, = [event for event in bpf.named("request")
              if (event["client_id"], event["task_id"]) == (task["client_id"], task["task_id"])]
    assert task["tgid"] == int(run.read("holder.pid"))
    assert task["time"] - task["age_ns"] / 1e9 == pytest.approx(begin["time"], abs=0.2)


def test_the_server_s_thread_is_blocked_while_its_filesystem_is_frozen(bpf):
    task = [event for event in bpf.named("open") if event["queue"] == "xprt_pending"
            and event["proc"] == "MKDIR"][0]
    served = [event for event in bpf.named("served") if event["xid"] == task["xid"]][0]
    assert [served[name] for name in ("uid", "export", "path")] == [0, "/export", "/crowd"]

    # The crowd gathered, and listed the task, during this wait. The thawing process ended it.
    wait = max((event for event in bpf.named("server") if event["kind"] == BLOCKED),
               key=lambda event: event["ns"])
    crowd = [event["time"] for event in bpf.named("wait") if event["kind"] == LOCK_WAIT
             and event["ns"] < 0]
    assert wait["time"] - wait["ns"] / 1e9 < crowd[1] < crowd[CROWD - 1] < wait["time"]
    assert wait["other_comm"] in ("fsfreeze", "busybox")
