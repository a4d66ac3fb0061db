# SPDX-License-Identifier: GPL-2.0
"""Any subset of a capture's event types, and any window of it, is coarser but never wrong.

The whole capture is the reference. test_fixtures.py holds that to the kernel's own counts.
"""

import random
import re
from collections import Counter, defaultdict, namedtuple

import pytest

from running import FIXTURES
from synth import MS

CAPTURES = ["stock-v4.dat", "both-v3.dat", "both-nconnect.dat", "server-restart.dat",
            "server-restart-tcp.dat", "task-restart.dat", "retransmit.dat", "explain/credits.dat",
            "explain/slots.dat", "explain/stuck.dat"]
ROUNDS = 12
EVENT = re.compile(r"\d+\.\d{9}: (\w+):")

Timelines = namedtuple("Timelines", "header requests connections")

BEFORE_SEND = {"session", "backlog", "connect", "credit", "send", "retry", "sched", "client"}

# The true phases that each phase can stand for, besides itself.
COVERS = {
    "queue": BEFORE_SEND | {"reply"},
    "retry": BEFORE_SEND | {"reply", "queue"},
    "rtt": {"reply", "sched", "send", "retry"},
    "reply": {"sched"},
    "sched": {"client", "reply"},
    "client": {"sched"},
    "send": {"client", "sched"},
    **{wait: {"sched", "client", "send"} for wait in ("session", "backlog", "connect", "credit")},
}


def spans(request, base):
    at = base + request["start_ns"]
    for step in request["steps"]:
        yield at, at + step["ns"], step["phase"]
        at += step["ns"]


def misjudged(part, part_base, whole, whole_base):
    """The time in each pair of a phase of part and another phase that it contradicts."""
    wrong = Counter()
    for start, end, phase in spans(part, part_base):
        for true_start, true_end, truth in spans(whole, whole_base):
            if "unknown" not in (phase, truth) and truth not in {phase, *COVERS[phase]}:
                wrong[phase, truth] += max(min(end, true_end) - max(start, true_start), 0)
    return wrong


def contradictions(part, whole, window_end):
    """window_end is None if the part has the capture's last event."""
    bases = [int(result.header["base_ns"] or 0) for result in (part, whole)]
    by_task = defaultdict(list)
    for request in whole.requests:
        by_task[request["client"], request["task"]].append(request)
    for request in part.requests:
        same = [r for r in by_task[request["client"], request["task"]]
                if r["start_ns"] is not None and r["side"] == "client"]
        if len(same) != 1 or request["side"] != "client":
            if not same and request["state"] == "unfinished" and window_end is None:
                yield "invented", request
            continue
        (truth,) = same
        true_end = bases[1] + truth["start_ns"] + sum(truth["phases"].values())
        if request["state"] == "unfinished" and truth["state"] == "complete" and (
                window_end is None or true_end < window_end - 50 * MS):
            yield "unfinished", request
        if request["state"] == "complete" and None not in (request["status"], truth["status"]):
            differs = min(request["status"], 0) != min(truth["status"], 0)
            if differs and (window_end is None or true_end < window_end):
                yield "status", request
        if request["start_ns"] is not None:
            for pair, ns in misjudged(request, bases[0], truth, bases[1]).items():
                if ns > 20 * MS and ns > sum(request["phases"].values()) / 4:
                    yield pair, request

    true_causes = {c["close_cause"] for c in whole.connections}
    for connection in part.connections:
        if connection["close_cause"] not in {None, "unknown", *true_causes}:
            yield connection["close_cause"], connection


def choose(lines, seed):
    """Returns the event types, their lines, and when the window ends."""
    rng = random.Random(seed)
    names = sorted({EVENT.search(line)[1] for line in lines})
    share = rng.choice([0.15, 0.4, 0.7, 0.9])
    kept = {name for name in names if rng.random() < share}
    if rng.random() < 0.5:
        kept |= {"rpc_task_begin"}
    first, last = 0, len(lines)
    if rng.random() < 0.4:
        first, last = sorted(rng.sample(range(len(lines)), 2))
    window_end = None
    if last < len(lines):
        window_end = int(re.search(r"(\d+\.\d{9}):", lines[last])[1].replace(".", ""))
    return kept, [line for line in lines[first:last] if EVENT.search(line)[1] in kept], window_end


def read(reader, save, lines):
    result = reader.json(save("".join(lines).encode()))
    return Timelines(result.header, result.requests, result.connections)


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_part_never_contradicts_the_whole(reader, save, capture):
    printed = reader.run("events", FIXTURES / capture).stdout
    lines = [line + "\n" for line in printed.splitlines() if EVENT.search(line)]
    whole = read(reader, save, lines)
    judged = 0
    for seed in range(ROUNDS):
        kept, part, window_end = choose(lines, seed)
        if part:
            result = read(reader, save, part)
            judged += len(result.requests)
            assert list(contradictions(result, whole, window_end)) == [], sorted(kept)
    assert judged > len(whole.requests)
