# SPDX-License-Identifier: GPL-2.0
"""With fewer event types, or a window of them, a verdict gets coarser but never different.

Each workload has one injected fault, or none. Its parts are chosen by a seed, which a
failure prints.
"""

import errno
import random

import pytest

from explain_support import Client, Report
from synth import MS, S

SEEDS = 30
ENDS = {"rpc_task_begin", "rpc_task_end"}


def healthy(client):
    for i in range(150):
        client.call(client.about(MS * (3 if i % 5 else 1)), proc="READ" if i % 5 else "GETATTR")
        client.now += 20 * MS


def copy(client):
    client.queue("credit", 8, 150, 300, client.one_by_one(10 * MS), proc="WRITE", credits=8)


def delay(client):
    for _ in range(12):
        client.call(80 * MS, ack=79 * MS)


def stall(client):
    client.call(25 * S, ack=MS // 2)


def tail(client):
    for i in range(200):
        client.call(200 * MS if i % 10 == 5 else None)


def few_slots(client):
    client.queue("session", 4, 40, 200)


def few_credits(client):
    client.queue("credit", 4, 40, 200, credits=4)


def hang(client):
    client.rpc(proc="WRITE").begin().prepare().send()
    client.calm(pause=100 * MS)


def grace(client):
    for turn in range(6):
        client.call(proc="OPEN", status=-10013)
        client.now += 100 * MS << turn
    client.call(proc="OPEN")


def full_disk(client):
    for _ in range(5):
        client.call(proc="WRITE", status=-errno.ENOSPC)


# The workload, its fault, and the coarser faults that a part of it may show instead.
WORKLOADS = [
    (healthy, None, set()),
    (copy, None, set()),
    (delay, "slow_wire", {"slow_rtt", "unexplained"}),
    (stall, "slow_server", {"slow_rtt", "unexplained"}),
    (tail, "slow_rtt", {"unexplained"}),
    (few_slots, "session_slots", {"unexplained"}),
    (few_credits, "credits", {"unexplained"}),
    (hang, "stuck", {"unexplained"}),
    (grace, "state_recovery", {"errors"}),
    (full_disk, "errors", set()),
]

# If the two ends of requests were recorded, none of these may get an all-clear.
SLOW_AT_THE_ENDS = (delay, stall, tail, hang, grace)


def part_of(client, seed):
    """Event types, a window, or both."""
    chance, part = random.Random(seed), {}
    if seed % 3 != 1:
        share = chance.choice([0.2, 0.5, 0.8])
        names = sorted({record.name for record in client.trace.records})
        part["keep"] = {name for name in names if chance.random() < share}
        part["keep"] |= ENDS if seed % 2 else {chance.choice(names)}
    if seed % 3:
        times = [record.ts for record in client.trace.records]
        part["since"], part["until"] = sorted(chance.sample(times, 2))
    return part


@pytest.mark.parametrize("workload, fault, coarser", WORKLOADS,
                         ids=[workload.__name__ for workload, _, _ in WORKLOADS])
def test_a_part_never_contradicts_the_whole(reader, save, workload, fault, coarser):
    client = Client(MS, "stock", version=4).calm()
    workload(client)
    client.calm()
    assert Report(reader, save(client.trace)).faults == {fault} - {None}

    for seed, part in enumerate([{"keep": ENDS}, *(part_of(client, n) for n in range(1, SEEDS))]):
        trace = client.cut(**part)
        if not trace.records:
            continue
        report = Report(reader, save(trace))
        allowed = coarser | {fault}
        if workload is stall and "until" in part:
            allowed |= {"stuck"}
        assert report.faults <= allowed, (seed, part, report.findings)
        if workload in SLOW_AT_THE_ENDS and "until" not in part and part["keep"] >= ENDS:
            assert report.faults or report.summary["unjudged"], (seed, part)


def test_a_slow_request_with_only_its_ends_is_unexplained(reader, save):
    client = Client(MS).calm()
    slow = client.call(25 * S)
    report = Report(reader, save(client.calm().cut(keep=ENDS)))
    assert report.story == ["unexplained"]
    assert report["unexplained"]["time_ns"] == slow.total
    reader.run(*report["unexplained"]["command"].split()[1:], "--check-options")
