# SPDX-License-Identifier: GPL-2.0
"""Traces and views of the output that the perf tests share."""

import random

from running import FIXTURES
from synth import S, US, Trace
from synth_rpc import Rpc

PERF_FIXTURES = FIXTURES / "perf"


def ticks(count, cpus=2, step=100 * US, declarations="u32 n"):
    """Numbered events that go round the CPUs."""
    trace = Trace()
    trace.define("test", "tick", declarations)
    for n in range(count):
        trace.add(tick_time(n, step), "tick", cpu=n % cpus, n=n)
    return trace


def tick_time(n, step=100 * US):
    return S + n * step


def numbers(result):
    return [event["fields"]["n"] for event in result.of("event")]


def spans(result):
    """Each loss as (cpu, from, until, count), in the trace's own time."""
    base = int(result.header["base_ns"])
    return [(loss["cpu"], base + loss["from_ns"],
             None if loss["until_ns"] is None else base + loss["until_ns"], loss["count"])
            for loss in result.of("loss")]


def calls(count, cpus=4):
    """Overlapping requests that wander between CPUs. No two CPUs have an event at one time."""
    trace, chance = Trace(), random.Random(1)
    rpcs = [Rpc(trace, S + n * (300 * US + 1), task=n + 1, xid=0x1000 + n, events="both",
                cpus=lambda: chance.randrange(cpus)).call(rtt=chance.randrange(1, 900) * US)
            for n in range(count)]
    return trace, rpcs
