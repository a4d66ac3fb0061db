# SPDX-License-Identifier: GPL-2.0
"""Leaving out some of the module's request events invents no hang."""

import itertools
import re

import pytest

from explain_support import Report
from running import FIXTURES

STEPS = ("begin", "allocate", "send", "reply", "free")
EVENT = re.compile(r"\d+\.\d{9}: (xprt_(?:op|conn)_\w+):")

# In each of these, the workload ran to its end before the recording stopped.
FINISHED = ["module-v3", "delay", "retransmit", "server-restart", "server-restart-tcp",
            "explain/blackout", "explain/credits", "explain/healthy", "explain/jukebox",
            "explain/mount-loop", "explain/slots", "explain/storm"]


@pytest.fixture
def without(reader, save):
    """without(capture) is a function from the steps left out to the kinds of fault found."""
    def load(capture):
        printed = reader.run("events", FIXTURES / f"{capture}.dat").stdout.splitlines()
        events = [(match[1], line) for line in printed if (match := EVENT.search(line))]

        def faults(steps):
            dropped = {f"xprt_op_{step}" for step in steps}
            text = "".join(f"{line}\n" for name, line in events if name not in dropped)
            return Report(reader, save(text.encode())).faults
        return faults
    return load


@pytest.mark.parametrize("capture", FINISHED)
def test_no_choice_of_events_makes_a_hang(without, capture):
    """But for xprt_op_begin alone: a hang behind a full slot table looks the same."""
    faults = without(capture)
    choices = [steps for count in range(len(STEPS))
               for steps in itertools.combinations(STEPS, count) if steps != STEPS[1:]]
    assert [steps for steps in choices if "stuck" in faults(steps)] == []


@pytest.mark.parametrize("steps", [(), ("free",)], ids=["whole", "no-free"])
def test_a_real_hang_is_still_found(without, steps):
    assert "stuck" in without("explain/stuck")(steps)
