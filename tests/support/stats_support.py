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
