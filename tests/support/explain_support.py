# SPDX-License-Identifier: GPL-2.0
"""Workloads with a known fault, at any speed, and explain's report on them."""

import copy
import heapq
import itertools
import random

import pytest

from synth import MS, S, US, Trace
from synth_rpc import Rpc

PEER = "192.0.2.1:20049"
RDMA = 1
CAUSES = {"idle": 1, "unmount": 2, "peer": 3, "timeout": 4, "completion_error": 5,
          "device_removal": 6, "injected": 7, "address_change": 9}

# The usual round trip of a fast fabric, of Ethernet, and of the emulator.
speeds = pytest.mark.parametrize("usual", [20 * US, 300 * US, 3 * MS], ids=["20us", "300us", "3ms"])


class Report:
    """The findings of one run, checked against what holds for all of them."""

    def __init__(self, reader, *args):
        self.result = reader.json("explain", *args)
        self.findings = self.result.of("finding")
        self.summary = self.result.summary
        assert self.summary["findings"] == len(self.findings)
        for number, finding in enumerate(self.findings, 1):
            assert finding["id"] == number
            assert finding["caused_by"] is None or finding["caused_by"] < number
            assert finding["summary"].endswith(".") and finding["next_step"]
            assert finding["severity"] in ("fault", "note")
            assert len(finding["examples"]) <= finding["requests"]

    def ignore_slow_path(self):
        """Drop a path that is always slow; what follows from it becomes a root."""
        paths = [f["id"] for f in self.findings if f["evidence"].get("pattern") == "always"]
        self.findings = [{**f, "caused_by": None} if f["caused_by"] in paths else f
                         for f in self.findings if f["id"] not in paths]

    @property
    def story(self):
        """Each finding as the kinds from its root down: "credits > backlog"."""
        lines = {None: []}
        for finding in self.findings:
            lines[finding["id"]] = lines[finding["caused_by"]] + [finding["kind"]]
        return [" > ".join(lines[finding["id"]]) for finding in self.findings]

    @property
    def faults(self):
        return {finding["kind"] for finding in self.findings if finding["severity"] == "fault"}

    def __getitem__(self, kind):
        (finding,) = (finding for finding in self.findings if finding["kind"] == kind)
        return {**finding["evidence"], **finding}


def xid_of(rpc):
    return f"0x{rpc.xid:08x}"


class Client:
    """One mount. `now` moves on as its calls are made."""

    def __init__(self, usual, events="stock", version=3):
        self.trace, self.usual, self.now = Trace(), usual, 100 * S
        self.defaults = {"events": events, "version": version, "tick": max(usual // 200, 1)}
        self.numbers, self.random = itertools.count(1), random.Random(1)
        self.generation = 1
        if events != "stock":
            self.conn("xprt_conn_state", connected=1)

    def rpc(self, at=None, **options):
        number = next(self.numbers)
        options = {**self.defaults, "generation": self.generation, **options}
        return Rpc(self.trace, self.now if at is None else at, task=number % 65536,
                   xid=0x10000 + number, **options)

    def about(self, ns):
        return int(ns * self.random.uniform(1, 1.3))

    def call(self, rtt=None, ack=None, status=0, **options):
        rpc = self.rpc(**options).call(rtt or self.about(self.usual), ack=ack, status=status)
        self.now = rpc.now + self.usual // 10
        return rpc

    def calm(self, count=40, pause=0):
        for _ in range(count):
            self.call(ack=self.usual // 2)
            self.now += pause
        return self

    def queue(self, phase, limit, depth, count, rtt=None, **options):
        """Keep `depth` requests going through `limit` slots. Returns how many waited."""
        slots, callers, waited = [0] * limit, [self.now] * depth, 0
        tick = self.defaults["tick"]
        for _ in range(count):
            start, free = heapq.heappop(callers), heapq.heappop(slots)
            wait = max(free - start, 0)
            trip = rtt(start + wait) if rtt else self.about(self.usual)
            rpc = self.rpc(start, **options).call(trip, **{phase: wait})
            heapq.heappush(slots, rpc.now)
            heapq.heappush(callers, rpc.now + tick)
            waited += wait > 0
        self.now = max(callers)
        return waited

    def one_by_one(self, service):
        """For queue(): the round trips of a server that does one request at a time."""
        free = [self.now]

        def rtt(sent):
            free[0] = max(free[0], sent) + service
            return free[0] - sent
        return rtt

    def quick_calls(self, trips):
        """One event for each request, for tests that need very many."""
        for trip in trips:
            number = next(self.numbers)
            self.now += trip + 10 * US
            self.trace.add(self.now, "xprt_op_free", generation=1, client_id=1,
                           task_id=number % 65536, xid=number + 0x20000, queue_ns=US, rtt_ns=trip,
                           total_ns=trip + 2 * US, attempts=1, program="nfs", proc="READ",
                           version=3, transport=RDMA, final=1)

    def cut(self, since=0, until=1 << 62, keep=None):
        """A trace with only the events of a window, and of the types in keep."""
        trace = copy.copy(self.trace)
        trace.records = [record for record in trace.records if since <= record.ts <= until
                         and (keep is None or record.name in keep)]
        return trace

    def conn(self, name, at=None, xprt=0, **fields):
        self.trace.add(self.now if at is None else at, name, xprt_id=xprt, transport=RDMA,
                       generation=self.generation, peer=PEER, **fields)

    def close(self, cause, detail=0, xprt=0):
        self.conn("xprt_op_close", xprt=xprt, cause=CAUSES[cause], detail=detail, connected=1)

    def connect(self, status=0, takes=None, xprt=0):
        self.generation += 1
        self.conn("xprt_op_connect", xprt=xprt)
        self.conn("xprt_conn_start", xprt=xprt)
        self.now += takes or 5 * self.usual
        self.conn("xprt_conn_done", xprt=xprt, status=status)
        self.generation -= status != 0

    def waiter(self):
        """A request that starts now and needs the connection."""
        rpc = self.rpc().begin().prepare()
        self.now = rpc.now + self.usual
        return rpc

    def release(self, rpc):
        rpc.generation = self.generation
        rpc.wait("connect", self.now - rpc.now).send().reply(self.usual).end()
        self.now = rpc.now + self.usual
