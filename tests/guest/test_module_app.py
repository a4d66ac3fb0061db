# SPDX-License-Identifier: GPL-2.0
"""The xprt_app events, held against the application's own clock and what it was told to do."""

import errno
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from module_trace import load, status

pytestmark = pytest.mark.kernels("6.12")

MOUNT = {"3": "/v3", "4.2": "/v4"}
MIB = 1 << 20

Timed = namedtuple("Timed", "op file start end error")


@pytest.fixture(scope="module")
def crowd(kernel):
    """How many threads hang at once."""
    return 10000 if kernel == "6.12" else 300


@pytest.fixture(scope="module")
def run(scenario, crowd, tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "module_calls"
    subprocess.run(["cc", "-O", "-Wall", "-Werror", "-pthread", "-o", program,
                    Path(__file__).with_name("module_calls.c")], check=True)
    return scenario("module-app.sh", "--no-mount", "--program", program, args=[str(crowd)])


def timed(run, name):
    rows = [line.split() for line in run.read(f"{name}.calls").splitlines()]
    return {label: Timed(op, file, float(start), float(end), int(error))
            for label, op, file, start, end, error in rows}


def path_of(event):
    return event.text.partition(" path=")[2]


class Call:
    def __init__(self, trace, begin):
        self.begin = begin
        self.events = trace.select(r"xprt_app_\w+", call_id=begin.call_id)
        self.end = self.events.one("xprt_app_end")
        self.seconds = self.end.time - begin.time + begin.age_ns / 1e9
        self.path = path_of(self.events.select("xprt_app_(begin|file)")[-1])

    def waited(self, kind):
        return sum(max(wait.ns, 0) for wait in self.events.select("xprt_app_wait", kind=kind)) / 1e9


def call_during(trace, own):
    begin, = [event for event in trace.select("xprt_app_begin", comm="module_calls")
              if own.start <= event.time <= own.end]
    return Call(trace, begin)


@pytest.mark.parametrize("version", MOUNT)
def test_each_call_is_what_the_application_saw(run, version):
    trace, calls = load(run, f"each-{version}"), timed(run, f"each-{version}")
    assert len(calls) == 17
    errors = []
    for label, own in calls.items():
        call = call_during(trace, own)
        assert (call.begin.op, call.end.status, call.begin.mount) == \
            (own.op, -own.error, MOUNT[version]), label
        assert call.path == f"{MOUNT[version]}/each/{own.file}", label
        assert call.events.select("xprt_app_request"), label
        assert call.seconds <= own.end - own.start + 1e-5, label
        errors.append(1 - call.seconds / (own.end - own.start))
    # The emulator's host can stall a thread before its call reaches NFS, or after it ends.
    assert sorted(errors)[len(errors) * 3 // 4] < 0.05, errors


@pytest.mark.parametrize("version", MOUNT)
def test_reads_and_writes_name_their_bytes(run, version):
    trace, calls = load(run, f"each-{version}"), timed(run, f"each-{version}")
    requests = [call_during(trace, calls[label]).events.select("xprt_app_request")[0]
                for label in ("direct-write", "direct-read", "async-write", "async-read")]
    (offset, count, fhandle, fileid), = {r.values("offset count fhandle fileid") for r in requests}
    assert (offset, count) == (0, 65536) and fhandle and fileid


def test_an_fsync_has_the_commit_that_another_thread_sends(run):
    trace = load(run, "large-fsync")
    call = Call(trace, trace.one("xprt_app_begin", op="fsync"))
    commits = trace.select("xprt_op_begin", proc="COMMIT")
    assert commits and {event.task for event in commits} <= \
        {event.task for event in call.events.select("xprt_app_request")}


def test_what_the_cache_answers_leaves_no_record(run):
    calls = timed(run, "cached")
    assert [event for event in load(run, "cached").select(r"xprt_app_\w+")
            if calls["warm"].end < event.time < calls["done"].start] == []


def test_a_signal_ends_a_wait_for_a_lock(run):
    own = timed(run, "interrupted")["interrupted"]
    call = call_during(load(run, "interrupted"), own)
    assert (call.begin.op, call.end.status) == ("lock", -errno.EINTR) == (own.op, -own.error)
    assert call.waited("lock") > 0.7 * (own.end - own.start)


@pytest.mark.parametrize("job, uid, path, size", [("one", 1001, "/v3/dir/a b", MIB),
                                                  ("two", 1002, "/v4/dir/other", 2 * MIB)])
def test_writeback_belongs_to_the_writer(run, job, uid, path, size):
    trace = load(run, "users")
    begins = {event.task: event for event in trace.select("xprt_op_begin")}
    requests = [event for event in trace.select("xprt_app_request") if path_of(event) == path]
    assert set(event.values("call_id tgid uid comm cgroup mount") for event in requests) == \
        {(0, int(run.read(f"{job}.pid")), uid, "module_calls", f"/batch/{job}", path[:3])}
    assert all(begins[event.task].comm.startswith("kworker") for event in requests)
    assert sum(event.count for event in requests if begins[event.task].proc == "WRITE") == size


def test_a_small_dirty_limit_throttles(run):
    trace = load(run, "throttled")
    calls = [Call(trace, begin) for begin in trace.select("xprt_app_begin", op="write")]
    assert sum(call.waited("throttle") for call in calls) > sum(call.seconds for call in calls) / 2


def test_every_call_of_a_hang_is_recorded(run, crowd):
    trace = load(run, "hang")
    begins = trace.select("xprt_app_begin", op="remove", comm="module_calls")
    ends = Counter(trace.select("xprt_app_end").values("call_id status"))
    assert len(begins) == crowd
    assert all(ends[begin.call_id, -errno.ENOENT] == 1 for begin in begins)
    assert not trace.select("xprt_probe_loss") and status(run, "end")["missed_calls"] == "0"


def test_a_wait_for_a_directory_names_its_holder(run, crowd, kernel_config):
    if "PREEMPT_RT" in kernel_config:
        pytest.skip("on PREEMPT_RT the module names no holder")
    waits = load(run, "hang").select("xprt_app_wait", kind="lock", ns=-1)
    assert set(waits.values("holder_pid holder_comm")[:crowd]) == \
        {(int(run.read("holder.pid")), "busybox")}


def test_an_open_task_is_listed_with_its_age_and_owner(run):
    trace = load(run, "hang")
    begin = trace.select("xprt_op_begin", proc="MKDIR")[0]
    listed = trace.select("xprt_app_open", proc="MKDIR")[-1]
    assert listed.values("task xprt_id tgid uid") == \
        (begin.task, begin.xprt_id, int(run.read("holder.pid")), 0)
    assert listed.age_ns / 1e9 == pytest.approx(listed.time - begin.time, abs=0.05)
    assert listed.xid == trace.select("xprt_op_free", proc="MKDIR")[0].xid
    assert listed.queue == "xprt_pending"
