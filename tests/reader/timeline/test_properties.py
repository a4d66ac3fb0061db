# SPDX-License-Identifier: GPL-2.0
"""What holds for any workload, any spread over CPUs and any lost span. Each seed is a case."""

import random

import pytest

from running import check_phases
from synth import MS, S, US, Trace
from synth_rpc import Rpc

SEEDS = range(12)
EVENTS = ["stock", "module", "both"]


def workload(seed, events, nr_cpus):
    """The requests depend on the seed alone, and not on where their steps run."""
    rng, placing = random.Random(seed), random.Random(seed + nr_cpus)
    scale = rng.choice([2 * US, 100 * US, 20 * MS])
    trace, rpcs, now = Trace(), {}, S

    def some():
        return rng.randrange(1, 30) * scale

    for task in range(1, 120):
        now += rng.randrange(1, 4 * scale)
        rpc = Rpc(trace, now, task=task, xid=task << 8, client=task % 3, events=events,
                  worker=1000 + task, pid=100 + task, tick=rng.randrange(100, 900),
                  cpus=lambda: placing.randrange(nr_cpus)).begin()
        rpc.restarts, rpc.sends = rng.choice([0, 0, 0, 1, 3]), 0
        for left in reversed(range(rpc.restarts + 1)):
            if rng.random() < 0.3:
                rpc.wait("session", some())
            rpc.prepare(backlog=some() * (rng.random() < 0.3))
            while rng.random() < 0.2:
                rpc.send().give_up(some(), -107)
            if rng.random() < 0.3:
                rpc.wait("credit", some())
            rpc.send().reply(some(), "retry" if left else "rtt")
            rpc.sends += rpc.attempts
            rpc.end(-10008 if left else 0, restart_as=rpc.xid + 1 if left else None)
            if left:
                rpc.wait("retry", some())
        rpcs[task] = rpc
    return trace, rpcs


def check_against(request, rpc, events):
    assert (request["total_ns"], request["phases"]["rtt"]) == (rpc.total, rpc.rtt)
    assert (request["attempts"], request["restarts"]) == (rpc.sends, rpc.restarts)
    assert request["xid"] == f"0x{rpc.xid:08x}"
    if events != "module":
        assert request["phases"] == rpc.spent


@pytest.mark.parametrize("events", EVENTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_any_interleaving_of_cpus(reader, save, seed, events):
    trace, rpcs = workload(seed, events, nr_cpus=[1, 2, 7, 256][seed % 4])
    requests = reader.json(save(trace, page_size=1024)).requests
    assert sorted(request["task"] for request in requests) == sorted(rpcs)
    for request in requests:
        check_phases(request)
        check_against(request, rpcs[request["task"]], events)


@pytest.mark.parametrize("events", EVENTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_any_lost_span(reader, save, seed, events):
    rng = random.Random(seed)
    trace, rpcs = workload(seed, events, nr_cpus=3)
    times = sorted(record.ts for record in trace.records)
    for _ in range(rng.randrange(1, 4)):
        first = rng.randrange(len(times) - 200)
        trace.lose(rng.randrange(3), times[first], times[first + rng.randrange(10, 100)])
    result = reader.json(save(trace))
    assert result.of("loss")
    assert result.summary["events"] + result.summary["lost"] == len(times)

    # Whatever is called complete is right, and nothing looks stuck for a lost end.
    for request in result.requests:
        check_phases(request)
        assert request["state"] != "unfinished"
        if request["state"] == "complete":
            check_against(request, rpcs[request["task"]], events)

    base = int(result.header["base_ns"])
    untouched = {task for task, rpc in rpcs.items() if all(
        rpc.start - base >= loss["until_ns"] or rpc.now - base < (loss["from_ns"] or 0)
        for loss in result.of("loss"))}
    assert untouched <= {r["task"] for r in result.requests if r["state"] == "complete"}


@pytest.mark.parametrize("seed", SEEDS)
def test_any_choice_of_events(reader, save, seed):
    """Fewer kinds of event give coarser phases, but never more time in a phase than it had."""
    rng = random.Random(seed)
    trace, rpcs = workload(seed, "stock", nr_cpus=2)
    optional = sorted({record.name for record in trace.records} - {
        "rpc_task_begin", "rpc_task_end", "rpc_stats_latency", "rpc_request"})
    missing = rng.sample(optional, rng.randrange(1, len(optional)))
    trace.records = [record for record in trace.records if record.name not in missing]
    requests = reader.json(save(trace)).requests
    assert sorted(request["task"] for request in requests) == sorted(rpcs)
    for request in requests:
        rpc = rpcs[request["task"]]
        check_phases(request)
        assert (request["total_ns"], request["restarts"]) == (rpc.total, rpc.restarts)

        # Between two transmissions, only the sleeps show where the waiting for a reply ended.
        coarse = {"queue", "unknown"} | ({"retry"} if "rpc_task_sleep" in missing else set())
        for phase, ns in request["phases"].items():
            if phase not in coarse:
                slack = 8 * rpc.tick * (rpc.sends + 4) + 2 * US * (rpc.restarts + 1)
                assert ns <= rpc.spent[phase] + slack, f"{phase} {ns} without {missing}"
