# SPDX-License-Identifier: GPL-2.0
"""explain with the calls of applications: who waited, for how long, and for what."""

import errno
import itertools

import pytest

from explain_support import Client, Report
from synth import MS, S, US

OPS = {"read": 0, "write": 1, "fsync": 2, "open": 3, "stat": 5, "lock": 8, "create": 9,
       "setattr": 12}
WAITS = {"lock": 1, "recovery": 2, "throttle": 3, "writeback": 4, "upcall": 5}
OWNER = ("u32 dev, u64 fileid, int tgid, u32 uid, string comm, string cgroup, string mount, "
         "string path")
FORMATS = {
    "xprt_app_begin": f"u64 call_id, u32 op, s64 age_ns, {OWNER}",
    "xprt_app_wait": "u64 call_id, u32 kind, s64 ns, int holder_pid, string holder_comm",
    "xprt_app_end": "u64 call_id, int status",
    "xprt_app_request": f"int client_id, u32 task_id, u64 call_id, u32 fhandle, s64 offset, "
                        f"s64 count, {OWNER}",
    "xprt_app_open": f"int xprt_id, int client_id, u32 task_id, u32 xid, string program, "
                     f"u32 version, string proc, u32 flags, s64 age_ns, string queue, {OWNER}",
}
TRAIN = {"tgid": 4711, "uid": 1234, "comm": "train", "cgroup": "/slurm/job_4242", "mount": "/mnt",
         "path": "/mnt/out.bin", "dev": 35, "fileid": 12}
OTHER = {**TRAIN, "tgid": 900, "comm": "backup", "cgroup": "/system", "path": "/mnt/old"}


class Host(Client):
    """A client whose module reports calls. Each method returns what the application waited."""

    def __init__(self, usual=MS):
        super().__init__(usual, "module", version=4)
        self.ids = itertools.count(1)
        for name, fields in FORMATS.items():
            self.trace.define("xprt_app", name, fields)

    def enter(self, op, owner=TRAIN):
        self.call_id, self.entered, self.owner = next(self.ids), self.now, owner
        self.trace.add(self.now, "xprt_app_begin", pid=owner["tgid"], call_id=self.call_id,
                       op=OPS[op], **owner)
        return self

    def tie(self, rpc, call_id, **owner):
        self.trace.add(rpc.start + 1, "xprt_app_request", pid=rpc.pid, client_id=rpc.client,
                       task_id=rpc.task, call_id=call_id, count=-1, **{"tgid": -1, **owner})

    def send(self, *trips, **options):
        """Requests of the current call, all at once."""
        start = self.now + US
        for trip in trips:
            rpc = self.rpc(start, pid=self.owner["tgid"], comm=self.owner["comm"],
                           **{k: v for k, v in options.items() if k != "status"})
            self.tie(rpc.call(trip, status=options.get("status", 0)), self.call_id)
            self.now = max(self.now, rpc.now)
        return self

    def flush(self, *trips):
        """Writeback, which a worker sends."""
        for trip in trips:
            rpc = self.rpc(pid=30, comm="kworker/u8:1", proc="WRITE").call(trip)
            self.tie(rpc, 0, **TRAIN)
        return self

    def wait(self, kind, ns, holder=None):
        self.now += ns
        self.trace.add(self.now, "xprt_app_wait", pid=0, call_id=self.call_id, kind=WAITS[kind],
                       ns=ns, holder_pid=holder["tgid"] if holder else -1,
                       holder_comm=holder["comm"] if holder else "")
        return self

    def leave(self):
        self.now += US
        self.trace.add(self.now, "xprt_app_end", pid=self.owner["tgid"], call_id=self.call_id)
        self.now += 10 * US
        return self.now - 10 * US - self.entered

    def work(self):
        for proc in ["READ", "WRITE"] * 20:
            self.enter(proc.lower()).send(self.about(self.usual), proc=proc).leave()
        return self


@pytest.fixture
def explain(reader, save):
    return lambda host: Report(reader, save(host.trace))


def test_healthy_calls(explain):
    host = Host().work()
    host.enter("write").wait("throttle", 20 * MS).leave()
    host.enter("fsync").flush(MS, MS).wait("writeback", MS).send(5 * MS, proc="COMMIT").leave()
    host.enter("create").wait("lock", 5 * MS, OTHER).send(MS, proc="OPEN").leave()
    assert explain(host.work()).story == []


def test_requests_that_overlap_in_a_call_count_once(explain):
    host = Host().work()
    waited = sum(host.enter("fsync").send(*[2 * S] * 6, proc="WRITE").leave() for _ in range(3))
    finding = explain(host.work())["slow_rtt"]
    assert finding["time_ns"] == pytest.approx(waited, rel=0.01)
    assert finding["request_time_ns"] == pytest.approx(36 * S, rel=0.01)
    assert "Three fsyncs of train[4711] in job_4242 on /mnt/out.bin waited" in finding["summary"]
    assert (finding["call"], finding["cgroup"]) == ("fsync", TRAIN["cgroup"])


@pytest.mark.parametrize("flushes", [True, False])
def test_writeback_counts_only_while_a_process_waits_for_it(explain, flushes):
    host = Host().work().flush(*[2 * S] * 4)
    host.now += S
    waited = host.enter("fsync").wait("writeback", S).leave() if flushes else 0
    host.now += 2 * S
    finding = explain(host.work())["slow_rtt"]
    assert finding["requests"] == 4 and "train[4711]" in finding["summary"]
    assert finding["time_ns"] == pytest.approx(waited, rel=0.05)


@pytest.mark.parametrize("op, wait, holder, kind, words", [
    ("lock", "lock", None, "file_lock", "for a file lock"),
    ("create", "lock", OTHER, "file_lock", "which backup[900] held"),
    ("setattr", "upcall", None, "client_upcall", "id mapper"),
    ("open", "recovery", None, "state_recovery", "recover"),
    ("write", "throttle", None, "dirty_throttling", "dirty pages")])
def test_a_wait_outside_the_requests(explain, op, wait, holder, kind, words):
    host = Host().work()
    host.enter(op).wait(wait, 3 * S, holder).send(MS).leave()
    report = explain(host.work())
    assert (report.story, report.faults) == ([kind], {kind})
    finding = report[kind]
    assert (finding["time_ns"], finding["process"]) == (3 * S, "train[4711]")
    assert words in finding["summary"] and "/mnt/out.bin" in finding["summary"]
    assert finding.get("culprit") == (holder and "backup[900]")


def test_a_denied_lock_is_one_finding(explain):
    host = Host().work()
    host.enter("lock").send(MS, proc="LOCK", status=-10010).wait("lock", 3 * S)
    host.send(MS, proc="LOCK").leave()
    report = explain(host.work())
    assert report.story == ["file_lock"]
    assert report["file_lock"]["time_ns"] == pytest.approx(3 * S, rel=0.01)


def test_throttling_follows_from_slow_writeback(explain):
    host = Host().work().flush(*[3 * S] * 4)
    host.enter("write").wait("throttle", 3 * S).leave()
    host.now += MS
    assert explain(host.work()).story == ["slow_rtt", "slow_rtt > dirty_throttling"]


@pytest.mark.parametrize("op, severity", [("open", "fault"), ("write", "note")])
def test_time_that_a_call_spends_on_nothing_known(explain, op, severity):
    host = Host().work().enter(op).send(MS)
    host.now += 2 * S
    host.leave()
    finding = explain(host.work())["unexplained"]
    assert (finding["severity"], finding["call"]) == (severity, op)


def test_a_request_that_hung_before_the_trace(explain):
    host = Host()
    host.trace.add(host.now, "xprt_app_open", pid=1, client_id=0, task_id=60000, xid=0xabc,
                   program="nfs", version=4, proc="WRITE", flags=0x800, age_ns=90 * S,
                   queue="xprt_pending", **TRAIN)
    host.now += MS
    finding = explain(host.work())["stuck"]
    assert finding["min_age_ns"] == pytest.approx(90 * S, rel=0.01)
    assert "train[4711]" in finding["summary"] and "already open" in finding["summary"]


def test_a_job_that_fills_the_slots_is_named(explain):
    client = Client(MS, version=4).calm()
    start = client.now
    client.queue("session", 4, 40, 400, pid=900, comm="backup")
    for i in range(3):
        client.rpc(start + (i + 1) * 20 * MS, pid=4711, comm="train").call(MS, session=9 * MS)
    finding = explain(client)["session_slots"]
    assert finding["culprit"] == "backup[900]"
    assert "Three READs (train[4711]) waited" in finding["summary"]


def test_a_job_that_has_the_slots_to_itself_is_no_culprit(explain):
    client = Client(MS, version=4).calm()
    client.queue("session", 4, 40, 400)
    assert "culprit" not in explain(client)["session_slots"]


@pytest.mark.parametrize("procs, words", [
    ([("GETATTR", 0)] * 4, "4.0 requests for each call"),
    ([("LOOKUP", -errno.ENOENT)] * 3 + [("OPEN", 0)], "300 looked for names that do not exist"),
    ([("OPEN", 0), ("SETATTR", 0), ("WRITE", 0), ("CLOSE", 0)], "4.0 requests for each file")])
def test_many_quick_requests_in_sequence(explain, procs, words):
    host, waited = Host(), 0
    for _ in range(100):
        host.enter("open")
        for proc, status in procs:
            host.send(MS, proc=proc, status=status)
        waited += host.leave()
    report = explain(host)
    assert (report.story, report.faults) == (["chatty"], set())
    assert report["chatty"]["time_ns"] == pytest.approx(waited, rel=0.05)
    assert words in report["chatty"]["summary"]


@pytest.mark.parametrize("proc, pause", [("READ", 0), ("GETATTR", 20 * MS)])
def test_reading_or_an_occasional_stat_is_not_chatty(explain, proc, pause):
    client = Client(MS)
    for _ in range(400):
        client.call(proc=proc)
        client.now += pause
    assert explain(client).story == []
