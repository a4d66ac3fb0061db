# SPDX-License-Identifier: GPL-2.0
"""With any subset of a capture's kinds of event, and any window of it, a server's timelines
may say less than those of the whole capture, but nothing else."""

import random
import re

import pytest

from running import FIXTURES, check_phases
from synth import MS

CAPTURES = sorted(FIXTURES.glob("*/*-server.dat"))
EVENT = re.compile(r" \d+\.\d+: (\w+):")
ROUNDS = 25

# A step that is left out moves the border between two phases by its own length.
SLACK = 15 * MS
SLACK_WITHOUT_DEQUEUE = 50 * MS


def requests_of(reader, lines):
    """Each request with its start and its last moment on the trace's own clock."""
    result = reader.json("--group", "server", "-", stdin="".join(lines).encode(), status=None)
    requests = [request for request in result.requests if request["side"] == "server"]
    base = int(result.header["base_ns"]) if requests else None
    for request in requests:
        check_phases(request)
        start = request["start_ns"] if request["start_ns"] is not None else request["seen_from_ns"]
        request["from"] = base + start
        request["until"] = request["from"] + sum(request["phases"].values())
    return requests


def check_coarser(part, whole, kept):
    def time_in(request, *phases):
        return sum(request["phases"].get(phase, 0) for phase in phases)

    assert part["from"] >= whole["from"] - SLACK
    if whole["state"] == "complete":
        assert part["until"] <= whole["until"] + SLACK
    assert time_in(part, "wire") <= time_in(whole, "wire") + SLACK
    slack = SLACK if "svc_xprt_dequeue" in kept else SLACK_WITHOUT_DEQUEUE
    assert time_in(part, "server_queue") <= time_in(whole, "server_queue") + slack
    assert time_in(part, "server") <= time_in(whole, "server", "send") + slack
    assert part["status"] in (None, 0, whole["status"])
    assert part["proc"] in (None, whole["proc"], "READ", "WRITE", "COMMIT")
    assert part["failed_op"] in (None, whole["failed_op"])
    assert (whole["ops"] or "").startswith(part["ops"] or "")


def check_subsets(reader, path, rounds):
    lines = reader.run("events", path).stdout.splitlines(keepends=True)
    lines = [(line, found[1]) for line in lines if (found := EVENT.search(line))]
    kinds = sorted({kind for _, kind in lines if kind.startswith(("svc", "nfsd"))})
    whole = requests_of(reader, (line for line, _ in lines))
    by_xid = {request["xid"]: request for request in whole}
    checked = 0
    for seed in range(rounds):
        dice = random.Random(seed)
        share = dice.choice((0.2, 0.5, 0.8, 0.95))
        kept = {kind for kind in kinds if dice.random() < share}
        first, last = sorted(dice.randrange(len(lines)) for _ in range(2)) if seed % 2 else (
            0, len(lines))
        part = requests_of(reader, (line for line, kind in lines[first:last]
                                    if kind in kept or kind not in kinds))
        where = f"seed {seed}, without {sorted(set(kinds) - kept)}"
        for request in part:
            print(where, request, by_xid.get(request["xid"]), sep="\n", end="\n\n")
            if request["xid"] is not None:
                check_coarser(request, by_xid[request["xid"]], kept)
                checked += 1
            elif request["state"] == "unfinished":
                assert any(other["from"] <= request["from"] + SLACK and
                           other["until"] >= request["until"] - SLACK for other in whole)
        xids = [request["xid"] for request in part if request["xid"]]
        assert len(xids) == len(set(xids)), where
    assert checked > len(whole)


@pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.stem)
def test_less_is_coarser_but_never_wrong(reader, path):
    check_subsets(reader, path, ROUNDS)
