# SPDX-License-Identifier: GPL-2.0
"""The four top-down shares, from a synthetic CPU whose threads use their slots differently."""

import pytest

from perf_counters import TOPDOWN, CountedPerf, add_switch
from synth import MS, S, US, Trace
from synth_rpc import Rpc

NAMES = ["retiring", "bad_speculation", "front_end", "back_end"]
SLOTS_A_NS = 10

# The CPU's shares, in percent, change at these times.
COMPILER, SENDER = (70, 10, 15, 5), (20, 5, 25, 50)
PERIODS = [(0, S - 10 * MS, COMPILER), (S - 10 * MS, 10 * S, SENDER)]


class TopdownPerf(CountedPerf):
    def counted(self, name, ns):
        if name == "slots":
            return SLOTS_A_NS * ns
        return sum(max(min(end, ns) - start, 0) * SLOTS_A_NS * shares[NAMES.index(name)] // 100
                   for start, end, shares in PERIODS)


def workload():
    trace = Trace()
    trace.comms[77] = "cc1"
    add_switch(trace, S - 30 * MS, 0)
    add_switch(trace, S - 10 * MS, 77)
    for n in range(3):
        rpc = Rpc(trace, S + n * 10 * MS, task=n, xid=n + 1, events="module").begin().prepare()
        rpc.spend("send", 100 * US)
        rpc.send().reply(MS).end()
    return trace


def fractions(percents):
    return pytest.approx({name: percent / 100 for name, percent in zip(NAMES, percents)})


def test_each_thread_and_the_send_span_have_their_own_shares(reader, save):
    result = reader.json("stats", save(TopdownPerf(workload(), TOPDOWN).to_bytes()))
    (row,) = result.of("stats")
    (compiler,) = [thread for thread in result.of("thread") if thread["comm"] == "cc1"]
    assert row["send_span"]["topdown"] == fractions(SENDER)
    assert compiler["topdown"] == fractions(COMPILER)


def test_text_shows_percentages(reader, save):
    text = reader.run("stats", save(TopdownPerf(workload(), TOPDOWN).to_bytes())).stdout
    assert ("top-down of those: retiring 20.0%, bad speculation 5.0%, front end 25.0%, "
            "back end 50.0%\n") in text
    (line,) = [line for line in text.splitlines() if line.startswith("cc1[77]")]
    assert line.split()[-4:] == ["70.0%", "10.0%", "15.0%", "5.0%"]


@pytest.mark.parametrize("perf", [
    CountedPerf(workload(), TOPDOWN),
    TopdownPerf(workload(), TOPDOWN, stuck=["bad_speculation"]),
], ids=["another-vendor", "stuck-at-zero"])
def test_counts_that_are_no_division_of_the_slots_give_no_shares(reader, save, perf):
    assert sum(TOPDOWN[name][2] for name in NAMES) < TOPDOWN["slots"][2] / 2
    path = save(perf.to_bytes())
    result = reader.json("stats", path)
    assert result.of("stats")[0]["send_span"]["topdown"] is None
    assert {thread["topdown"] for thread in result.of("thread")} == {None}
    assert "top-down of those: missing\n" in reader.run("stats", path).stdout


def test_a_capture_without_the_bundle_has_no_such_member(reader, save):
    result = reader.json("stats", save(CountedPerf(workload(), ["cycles"]).to_bytes()))
    assert "topdown" not in {**result.of("stats")[0]["send_span"], **result.of("thread")[0]}
