# SPDX-License-Identifier: GPL-2.0
"""Why a server's thread waited, from each source of events, with times that the tests choose."""

import pytest

from synth import MS, S, US
from synth_server import HOST, NFSD, PORT, Client, Server

HOLDER, JOURNAL = 77, 78
DISK = 254 << 20 | 3
RUNNABLE, INTERRUPTIBLE, BLOCKED, IDLE = 0, 1, 2, 0x80
MODULE_KINDS = {"cpu": 0, "io": 1, "blocked": 2, "interruptible": 3}
FORMATS = {
    "sched_switch": ("sched", "char prev_comm[16], int prev_pid, long prev_state, int next_pid"),
    "sched_waking": ("sched", "char comm[16], int pid"),
    "contention_begin": ("lock", "u64 lock_addr, u32 flags"),
    "contention_end": ("lock", "u64 lock_addr, int ret"),
    "cache_entry_upcall": ("sunrpc", "u64 h"),
    "block_bio_queue": ("block", "u32 dev"),
    "block_rq_complete": ("block", "u32 dev"),
    "ext4_sync_file_enter": ("ext4", "u32 dev"),
    "xfs_log_force": ("xfs", "u32 dev"),
    "tcp_retransmit_skb": ("tcp", "u16 dport, u8 daddr_v6[16]"),
    "xprt_listed_port": ("xprt_listed", "u32 increase"),
    "xprt_listed_call": ("xprt_listed", "u32 xid, s64 age_ns, u32 version, u32 proc, "
                                        "char addr[48], char port[8], char ops[64]"),
    "xprt_wait_server": ("xprt_wait", "s64 ns, int pid, u32 kind, int other_pid, "
                                      "char other_comm[16]"),
    "xprt_wait_served": ("xprt_wait", "u64 fileid, u32 xid, u32 uid, u32 dev, string device, "
                                      "string export, string path"),
}

# For each wait: the module's kind of sleep, who wakes the thread, and the event before it.
CAUSES = {
    "disk": ("io", 0, "block_bio_queue", {"dev": DISK}),
    "journal": ("blocked", JOURNAL, "ext4_sync_file_enter", {"dev": DISK}),
    "journal of xfs": ("blocked", HOLDER, "xfs_log_force", {"dev": DISK}),
    "frozen": ("blocked", HOLDER, "contention_begin", {"lock_addr": 8, "flags": 18}),
    "lock": ("blocked", HOLDER, "contention_begin", {"lock_addr": 8, "flags": 4}),
    "upcall": ("interruptible", HOLDER, "cache_entry_upcall", {}),
    "other": ("blocked", HOLDER, None, {}),
}


class WaitingServer(Server):
    """source is "module", "sched", or "none" for a trace without the scheduler."""

    def __init__(self, source, **clock):
        super().__init__(**clock)
        self.source = source
        self.trace.comms.update({HOLDER: "backup", JOURNAL: "jbd2/dm-3-8", 0: "swapper"})
        for name, (system, fields) in FORMATS.items():
            self.trace.define(system, name, fields)

    def by(self, task, ts, name, fields):
        """Some of these events have a field named pid."""
        self.trace.add(self.clock(ts), name, pid=task)
        self.trace.records[-1].fields.update(fields)

    def report(self, ts, kind, ns, other=0):
        self.by(other, ts, "xprt_wait_server", {
            "pid": NFSD, "kind": MODULE_KINDS[kind], "ns": ns, "other_pid": other or -1,
            "other_comm": self.trace.comms[other] if other else ""})

    def switch(self, ts, prev, state, following):
        self.by(prev, ts, "sched_switch", {
            "prev_comm": self.trace.comms.get(prev, "nfsd"), "prev_pid": prev, "prev_state": state,
            "next_pid": following})

    def fall_asleep(self, ts, kind):
        if self.source == "sched":
            self.switch(ts, NFSD, INTERRUPTIBLE if kind == "interruptible" else BLOCKED, 0)
        elif self.source == "module" and kind != "interruptible":
            self.report(ts, kind, -1)

    def wake(self, ts, kind, slept, waker, cpu_wait):
        if self.source == "sched":
            self.by(waker, ts, "sched_waking", {"comm": "nfsd", "pid": NFSD})
            self.switch(ts + cpu_wait, HOLDER, RUNNABLE, NFSD)
        elif self.source == "module":
            if slept:
                self.report(ts, kind, slept, waker)
            self.report(ts + cpu_wait, "cpu", cpu_wait, HOLDER)

    def begin_to_wait(self, cause):
        kind, _, event, fields = CAUSES[cause]
        call = self.call(1, proc="WRITE").arrive(0).take(MS).process(MS)
        if event:
            call.event(3 * MS, event, **fields)
        self.fall_asleep(3 * MS, kind)
        return call


@pytest.fixture
def read(reader, save):
    def run(*machines):
        requests = reader.json(*(save(machine.trace) for machine in machines)).requests
        for request in requests:
            if request["side"] == "server" and request["server"]["waits"]:
                assert sum(request["server"]["waits"].values()) == request["phases"]["server"]
        return requests
    return run


def waits(request):
    return {name: ns for name, ns in request["server"]["waits"].items() if ns}


@pytest.mark.parametrize("source", ["module", "sched"])
@pytest.mark.parametrize("cause", CAUSES)
def test_a_sleep_has_its_cause(read, source, cause):
    server = WaitingServer(source)
    call = server.begin_to_wait(cause)
    server.wake(S + 3 * MS, CAUSES[cause][0], S, CAUSES[cause][1], cpu_wait=5 * MS)
    call.reply(S + 9 * MS)
    (request,) = read(server)
    assert waits(request) == {cause.split()[0]: S, "cpu": 5 * MS, "running": 3 * MS}
    assert request["server"]["device"] == ("254:3" if "dev" in CAUSES[cause][3] else None)
    assert request["server"].get("culprit_pid") == (HOLDER if cause == "lock" else None)


@pytest.mark.parametrize("source", ["module", "sched", "none"])
@pytest.mark.parametrize("cause", ["disk", "frozen", "lock", "upcall"])
def test_a_hang_has_its_cause(read, source, cause):
    server = WaitingServer(source)
    server.event(0, "contention_end", pid=HOLDER, lock_addr=16)
    server.begin_to_wait(cause)
    server.pass_time(5 * S + 3 * MS)
    (request,) = read(server)
    assert (request["state"], waits(request)[cause]) == ("unfinished", 5 * S)


@pytest.mark.parametrize("cause, end", [
    ("lock", ("contention_end", {"lock_addr": 8})), ("disk", ("block_rq_complete", {"dev": DISK}))])
def test_without_the_scheduler_the_rest_is_not_called_running(read, cause, end):
    server = WaitingServer("none")
    server.begin_to_wait(cause).event(S + 3 * MS, end[0], **end[1]).reply(3 * S + MS)
    assert waits(read(server)[0]) == {cause: S, "other": 2 * S}


@pytest.mark.parametrize("cause", ["other", "lock", "disk"])
def test_a_start_alone_gives_no_wait(read, cause):
    server = WaitingServer("none")
    server.begin_to_wait(cause).reply(S)
    assert read(server)[0]["server"]["waits"] is None


def test_an_old_lock_does_not_explain_a_later_sleep(read):
    server = WaitingServer("sched")
    call = server.call(1).arrive(0).take(0).process(0)
    call.event(0, "contention_begin", lock_addr=8, flags=4)
    server.fall_asleep(50 * MS, "blocked")
    server.wake(S, "blocked", S - 50 * MS, HOLDER, 0)
    call.reply(S)
    assert waits(read(server)[0]) == {"running": 50 * MS, "other": S - 50 * MS}


def test_a_deferred_request_waits_for_an_upcall(read):
    server = WaitingServer("none")
    call = server.call(7).arrive(0).take(MS).process(MS).named(S + MS, "svc_defer")
    call.dequeue(3 * S + MS, NFSD + 1).process(3 * S + MS).reply(3 * S + 2 * MS)
    assert waits(read(server)[0]) == {"upcall": 3 * S, "other": MS}


@pytest.mark.parametrize("source", ["module", "sched"])
def test_a_thread_that_is_woken_but_gets_no_cpu_is_seen_in_the_queue(read, source):
    server = WaitingServer(source)
    server.call(1).serve(0, queue=US, work=US)
    if source == "sched":
        server.switch(MS, NFSD, IDLE, 0)
        server.switch(2 * MS, HOLDER, IDLE, 0)
    call = server.call(2).arrive(S)
    server.wake(S + MS, "interruptible", 0, 0, cpu_wait=200 * MS)
    call.take(S + 201 * MS).process(S + 201 * MS).reply(S + 202 * MS)
    view = read(server)[1]["server"]
    assert (view["queue_cpu_ns"], view["culprit_comm"]) == (200 * MS, "backup")


@pytest.mark.parametrize("sees_all, culprit", [(True, "backup"), (False, None)])
def test_the_task_that_ran_last_is_not_the_one_that_held_the_cpu(read, sees_all, culprit):
    server, kworker = WaitingServer("sched"), 7
    server.trace.comms[kworker] = "kworker/1:2"
    server.call(1).serve(0, queue=US, work=US)
    server.switch(MS, NFSD, IDLE, 0)
    call = server.call(2).arrive(S)
    server.by(0, S + MS, "sched_waking", {"comm": "nfsd", "pid": NFSD})
    if sees_all:
        server.switch(2 * MS, kworker, IDLE, 0)
        server.switch(S + 900 * MS, HOLDER, RUNNABLE, kworker)
    server.switch(S + 902 * MS, kworker, IDLE, NFSD)
    call.take(S + 902 * MS).process(S + 902 * MS).reply(S + 903 * MS)
    assert read(server)[1]["server"].get("culprit_comm") == culprit


def test_a_thread_is_starved_after_it_found_a_connection_empty(read):
    server = WaitingServer("module")
    server.call(1).serve(0, queue=US, work=US)
    server.call(2).dequeue(MS)
    call = server.call(3).arrive(2 * MS)
    server.report(S, "cpu", S - 2 * MS, HOLDER)
    call.take(S).process(S).reply(S + MS)
    assert read(server)[1]["server"]["queue_cpu_ns"] == S - 2 * MS


def test_the_caller_and_the_file(read):
    server = WaitingServer("module")
    server.call(1).arrive(0).take(0).process(0).event(
        US, "xprt_wait_served", xid=1, uid=1234, dev=DISK, fileid=99, device="dm-3",
        export="/export", path="/a b").reply(MS)
    (request,) = read(server)
    assert [request[key] for key in ("uid", "mount", "path", "dev", "fileid")] == [
        1234, "/export", "/a b", "254:3", 99]
    assert request["server"]["device"] == "dm-3"


def test_requests_that_nfsd_held_before_the_trace(read):
    server = WaitingServer("none")
    for xid in 1, 2:
        server.event(0, "xprt_listed_call", pid=0, xid=xid, age_ns=60 * S, version=4, proc=1,
                     addr=HOST, port="0", ops="53,22,38,9")
    call = server.call(1)
    call.began = -60 * S
    call.reply(S)
    server.pass_time(2 * S)
    assert [(r["phases"]["server"], r["state"], r["server"]["main_op"]) for r in read(server)] == [
        (61 * S, "complete", "WRITE"), (62 * S, "unfinished", "WRITE")]


def mapped(*address):
    return bytes(10) + b"\xff\xff" + bytes(address)


def test_retransmissions_of_either_end_go_to_the_request_in_flight(read):
    server = WaitingServer("none", offset=3 * S)
    client = Client(server, tcp=True)
    client.trace.define("tcp", "tcp_retransmit_skb", FORMATS["tcp_retransmit_skb"][1])
    for i in range(20):
        client.call(i * S, i + 1, back=400 * MS if i == 5 else 20 * US,
                    out=200 * MS if i == 9 else 20 * US)
    for ms, port in (5100, PORT), (5300, PORT), (5200, 22), (7500, PORT):
        server.event(ms * MS, "tcp_retransmit_skb", dport=port, daddr_v6=mapped(192, 0, 2, 2))
    client.trace.records = [record for record in client.trace.records
                            if not record.name.startswith("xprtrdma")]
    host, port = read(client)[0]["peer"].split(":")
    client.trace.add(client.clock(9100 * MS), "tcp_retransmit_skb", dport=int(port),
                     daddr_v6=mapped(*map(int, host.split("."))))
    assert {i: request["retransmissions"] for i, request in enumerate(read(client, server))
            if request.get("retransmissions")} == {5: 2, 9: 1}


def test_rdma_retries_go_to_the_requests_of_that_time(read):
    server = WaitingServer("none")
    for i in range(3):
        server.call(i + 1).serve(i * 2 * S, queue=US, work=MS)
    server.event(1500 * MS, "xprt_listed_port", pid=0, increase=12)
    assert [request.get("rdma_retries") for request in read(server)] == [None, 12, None]
