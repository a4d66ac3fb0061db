# SPDX-License-Identifier: GPL-2.0
"""Traces that the tests of stats, CSV and the pictures share."""

from synth import MS, S, Trace
from synth_rpc import CALL_BYTES, REPLY_BYTES, Rpc

# Each fits the kernel's 15 bytes, and maps to what an output should show.
HOSTILE_NAMES = {
    b"<svg onload=x>": "<svg onload=x>",
    b"<img src=x>": "<img src=x>",
    b"</style><!--": "</style><!--",
    b"\"'><script>": "\"'><script>",
    b"&lt;%s%n": "&lt;%s%n",
    b"a,b\r\nc": r"a,b\x0d\x0ac",
    b"\x1b[2J\x07": r"\x1b[2J\x07",
    b"\xff\xc3": r"\xff\xc3",
    "\u202egnp".encode(): r"\xe2\x80\xaegnp",
    "größe".encode(): "größe",
}


def add_release(trace, ts, total, xprt=0, status=0):
    """A whole request that ends at ts, from the module's first and last events alone."""
    serial = len(trace.records) // 2
    trace.add(ts - total, "xprt_op_begin", xprt_id=xprt, generation=1, client_id=serial >> 16,
              task_id=serial % 65536, program="nfs", proc="READ", version=3)
    trace.add(ts, "xprt_op_free", xprt_id=xprt, generation=1, task_id=serial % 65536,
              client_id=serial >> 16, xid=serial + 1, status=status,
              queue_ns=total // 4, rtt_ns=total // 2,
              total_ns=total, bytes_sent=CALL_BYTES, bytes_received=REPLY_BYTES, attempts=1,
              program="nfs", proc="READ", version=3, transport=1, final=True)


def named_trace(names):
    """A request from a task of each name, each quicker than the one before."""
    trace = Trace()
    for i, name in enumerate(names):
        Rpc(trace, S + i * 100 * MS, task=i, xid=i + 1, events="module", pid=100 + i,
            comm=name).call(rtt=(50 - i) * MS)
    return trace


def open_ended_trace():
    """A WRITE that begins at 1 s and is never answered, and a READ at 3 s, which it returns."""
    trace = Trace()
    Rpc(trace, S, task=1, xid=1, proc="WRITE").begin().prepare().send()
    return trace, Rpc(trace, 3 * S, task=2, xid=2).call(rtt=MS)


def lossy_trace(counted=True):
    """READs at 1, 2 and 4 s. CPU 1 loses events from 2.2 s to 2.6 s, within the second.

    Returns the trace, the other two requests and the number of events lost.
    """
    trace = Trace()
    calls = [Rpc(trace, start * S, task=start, xid=start).call(rtt)
             for start, rtt in ((1, MS), (2, S), (4, 2 * MS))]
    for ms in range(2200, 2700, 100):
        trace.add(ms * MS, "xprt_lookup_rqst", cpu=1, xid=99, addr="192.0.2.1", port="20049")
    trace.lose(1, 2300 * MS, 2600 * MS, counted)
    return trace, calls[::2], 3


OP_READ, OP_FSYNC = 0, 2
EVIL_PATH = "/mnt/<img>\x1b[2J=1,a"


def calls_trace(rounds=1, writes=3):
    """In each round, an fsync of 900 ms with its WRITEs of 100 ms, and a read with one READ."""
    trace = Trace()
    trace.define("xprt_app", "xprt_app_begin",
                 "u64 call_id, u8 op, s64 age_ns, u32 dev, u64 fileid, int tgid, u32 uid, "
                 "char comm[16], string cgroup, string mount, string path")
    trace.define("xprt_app", "xprt_app_end", "u64 call_id, int status")
    trace.define("xprt_app", "xprt_app_request",
                 "u32 client_id, u32 task_id, u64 call_id, u32 dev, u64 fileid, u32 fhandle, "
                 "s64 offset, s64 count, int tgid, u32 uid, char comm[16], string cgroup, "
                 "string mount, string path")
    kinds = [(OP_FSYNC, "train", "WRITE", writes, EVIL_PATH),
             (OP_READ, "reader", "READ", 1, "/mnt/b")]
    for number in range(2 * rounds):
        which, start, call_id = number % 2, (100 + number) * S, number + 1
        op, comm, proc, count, path = kinds[which]
        pid = 4711 + which
        trace.add(start, "xprt_app_begin", pid=pid, call_id=call_id, op=op, tgid=pid, comm=comm,
                  uid=1234 + which, cgroup=f"/batch/job_{7 + which}", mount="/mnt", path=path)
        for i in range(count):
            task = {"client_id": 1, "task_id": 10 * number + i}
            names = {"program": "nfs", "proc": proc, "version": 3, "generation": 1}
            begin = start + (10 + 110 * i) * MS
            trace.add(begin, "xprt_op_begin", pid=pid, comm=comm, **task, **names)
            trace.add(begin + 1, "xprt_app_request", pid=pid, call_id=call_id, count=-1, tgid=-1,
                      uid=2 ** 32 - 1, **task)
            trace.add(begin + 100 * MS, "xprt_op_free", pid=pid, xid=task["task_id"] + 1,
                      rtt_ns=90 * MS, total_ns=100 * MS, attempts=1, transport=1, final=True,
                      **task, **names)
        trace.add(start + (900, 150)[which] * MS, "xprt_app_end", pid=pid, call_id=call_id)
    return trace
