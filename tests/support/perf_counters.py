# SPDX-License-Identifier: GPL-2.0
"""Counters in perf.data: a synthetic CPU that has any, and what perf script makes of real ones."""

import gzip
import re
from collections import Counter, defaultdict

from perf_synth import ATTR, READ, READ_GROUP, SAMPLE, USUAL, Perf

HARDWARE, SOFTWARE, RAW = 0, 1, 4
SPAN_EVENTS = ("xprt_op_allocate", "xprt_op_send", "rpc_buf_alloc", "xprt_transmit")
PINNED, EXCLUDE_KERNEL = 2, 5

# Each one's type and config, and what it counts in a microsecond.
COUNTERS = {
    "task_clock_ns": (SOFTWARE, 1, 1000),
    "page_faults": (SOFTWARE, 2, 0),
    "cycles": (HARDWARE, 0, 3000),
    "instructions": (HARDWARE, 1, 4500),
    "cache_references": (HARDWARE, 2, 70),
    "cache_misses": (HARDWARE, 3, 2),
}
TOPDOWN = {
    "slots": (RAW, 0x0400, 9000),
    "retiring": (RAW, 0x8000, 100),
    "bad_speculation": (RAW, 0x8100, 200),
    "front_end": (RAW, 0x8200, 300),
    "back_end": (RAW, 0x8300, 400),
}
EVENTS = {**COUNTERS, **TOPDOWN}


def counted_in(name, ns):
    return EVENTS[name][2] * ns // 1000


def add_switch(trace, ts, pid, cpu=0):
    """The thread leaves the CPU."""
    trace.define("test", "switch", "u32 unused")
    trace.add(ts, "switch", cpu=cpu, pid=pid)


class CountedPerf(Perf):
    """In pipe mode, with one group on each CPU: the switches, the counters, and the members.

    off has spans of time in which the groups are multiplexed away. stuck names counters that
    stay at zero. flags maps a counter, or "switch", to a bit of its attribute.
    """

    def __init__(self, trace, counters, members=("switch", *SPAN_EVENTS), off=(), stuck=(),
                 flags=None, timed=True, **options):
        self.counters, self.members, self.off, self.stuck = counters, members, off, stuck
        self.flags, self.timed = flags or {}, timed
        super().__init__(trace, pipe=True, **options)
        self.records[:0] = [
            self.record(ATTR, self.member_attr(name, *EVENTS[name][:2]) +
                        self.words(*(self.counter_id(name, cpu) for cpu in self.cpus)))
            for name in counters]

    def counter_id(self, name, cpu):
        return (90000 + list(EVENTS).index(name)) * 10000 + cpu

    def member_attr(self, name, kind, config):
        bits = [18, 25] + ([self.flags[name]] if name in self.flags else [])
        flags = sum(1 << (63 - bit if self.big_endian else bit) for bit in bits)
        read_format = READ_GROUP if self.timed else READ_GROUP & ~3
        return (self.ints(kind, self.attr_size) +
                self.words(config, 1, USUAL | READ, read_format, flags) + super().attr(
                    self.first)[48:])

    def attr(self, name):
        if name == "switch":
            return self.member_attr(name, SOFTWARE, 3)
        if name in self.members:
            return self.member_attr(name, 2, self.dat.ids[name])
        return super().attr(name)

    def counted(self, name, ns):
        return counted_in(name, ns)

    def is_off(self, ts):
        return any(start <= ts < end for start, end in self.off)

    def reading(self, event):
        running = event.ts - sum(min(end, event.ts) - start
                                 for start, end in self.off if start < event.ts)
        fired = Counter(other.name for other in self.trace.records if other.cpu == event.cpu and
                        other.ts <= event.ts and not self.is_off(other.ts))
        values = [(fired[name], self.id_of(name, event.cpu))
                  for name in dict.fromkeys(("switch", *self.members)) if name in self.dat.ids]
        values += [(0 if name in self.stuck else self.counted(name, running),
                    self.counter_id(name, event.cpu)) for name in self.counters]
        return self.words(len(values), *[event.ts, running] * self.timed,
                          *(word for value in values for word in (*value, 0)))

    def sample(self, event):
        if event.name not in self.members:
            return b"" if event.name == "switch" else super().sample(event)
        if self.is_off(event.ts):
            return b""
        body, fixed = super().sample(event)[8:], 6 * 8
        return self.record(SAMPLE, body[:fixed] + self.reading(event) + body[fixed:])


LINE = re.compile(r" *(.+?) +(-?\d+) \[(\d+)\] +(\d+)\.(\d{9}): +(\d+) +([\w:-]+?)(?:/\S*)?: *$")
PERF_NAMES = {"task-clock": "task_clock_ns", "context-switches": "context_switches",
              "page-faults": "page_faults"}


def readings_of(transcript):
    """Each CPU's readings after its first, as (comm, tid, what each member counted since)."""
    readings = defaultdict(dict)
    with gzip.open(transcript, "rt") as lines:
        for line in lines:
            comm, tid, cpu, seconds, ns, period, event = LINE.match(line).groups()
            name = PERF_NAMES.get(event, event.split(":")[-1])
            reading = readings[cpu].setdefault(seconds + ns, (comm, int(tid), Counter()))
            reading[2][name] += int(period)
    return [[reading for reading in cpu.values() if reading[2]["task_clock_ns"]][1:]
            for cpu in readings.values()]


def check_against_perf_script(transcript, send, threads, rows):
    """For a capture with one request open at a time. Returns how many spans were counted.

    send is the event that ends a span; threads and rows are the records of stats.
    """
    by_thread, spans, sent = defaultdict(Counter), [], 0
    for readings in readings_of(transcript):
        before = Counter()
        for comm, tid, counts in readings:
            by_thread[tid, comm].update({name: counts[name] for name in PERF_NAMES.values()})
            if counts[send]:
                sent += 1
                spans += [counts] * (before["xprt_op_allocate"] + before["rpc_buf_alloc"])
            before = counts

    # The reader gives the last slice of a thread that exits to that thread, and perf to -1.
    found = {(thread["pid"], thread["comm"]): thread["counters"] for thread in threads}
    lasting = {key for key in by_thread if key[1].startswith(("kworker", "swapper", "nfsd"))}
    assert len(lasting) >= 3
    assert {key: found[key] for key in lasting} == {key: dict(by_thread[key]) for key in lasting}
    for name in PERF_NAMES.values():
        assert sum(counts[name] for counts in found.values()) == sum(
            counts[name] for counts in by_thread.values())

    totals = [row["send_span"] for row in rows]
    assert sum(total["count"] for total in totals) == sent
    assert sum(total["counted"] for total in totals) == len(spans)
    assert sum(total["switched"] for total in totals) == sent - len(spans)
    for name in ("task_clock_ns", "page_faults"):
        assert sum(total["counters"][name]["sum"] or 0 for total in totals) == sum(
            span[name] for span in spans)
    return len(spans)
