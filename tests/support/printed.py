# SPDX-License-Identifier: GPL-2.0
"""Writes traces as text, from events and times that a test chooses. Times are microseconds."""

from collections import namedtuple

Event = namedtuple("Event", "us name text cpu comm pid", defaults=(0, "dd", 42))

START = 100_000_000


def seconds(us):
    return "%d.%06d" % divmod(START + us, 1_000_000)


def tracefs(event):
    return (f"{event.comm:>16}-{event.pid:<7} [{event.cpu:03}] ..... {seconds(event.us):>12}: "
            f"{event.name}: {event.text}")


def text_of(events, layout=tracefs):
    """Strings among the events are lines as they stand."""
    return "".join((e if isinstance(e, str) else layout(e)) + "\n" for e in events).encode()


def read_call(at=0, task="00000010@00000001", xid="0x0000abcd", peer="[192.0.2.1]:2049", **who):
    """A synchronous READ as Linux 6.12 prints it. READ_STEPS is what it went through."""
    key = f"task:{task}"
    state = f"{key} flags=DYNAMIC|SENT runstate=RUNNING|ACTIVE status=0"
    buffer = "head=[00000000deadbeef,88] page=0(0) tail=[0000000000000000,0]"
    return [Event(at + us, name, text, **who) for us, name, text in [
        (0, "rpc_task_begin", f"{key} flags=DYNAMIC runstate=ACTIVE status=0 action=0x0"),
        (10, "rpc_request", f"{key} nfsv3 READ (sync)"),
        (20, "xprt_reserve", f"{key} xid={xid}"),
        (30, "rpc_xdr_sendto", f"{key} {buffer} len=88"),
        (50, "xprt_transmit", f"{key} xid={xid} seqno=0 status=0"),
        (60, "rpc_task_sleep", f"{state} timeout=0 queue=xprt_pending"),
        (1050, "xprt_lookup_rqst", f"peer={peer} xid={xid} status=0"),
        (1060, "rpc_task_wakeup", f"{state} timeout=14999 queue=xprt_pending"),
        (1100, "rpc_xdr_recvfrom", f"{key} {buffer} len=4224"),
        (1130, "rpc_task_end", f"{state} action=rpc_exit_task [sunrpc]"),
        (1130, "rpc_stats_latency",
         f"{key} xid={xid} nfsv3 READ backlog=50 rtt=1000 execute=1130 xprt_id=12"),
    ]]


def calls(count, first=0):
    """READs that follow one another, 2 ms apart."""
    return [event for i in range(first, first + count)
            for event in read_call(2000 * i, task=f"{i + 1}@1", xid=f"0x{i + 1:08x}")]


READ_STEPS = [("client", 30), ("send", 20), ("rtt", 1000), ("reply", 10), ("sched", 40),
              ("reply", 30)]


def steps_of(operation):
    return [(step["phase"], step["ns"] / 1000) for step in operation["steps"]]
