# SPDX-License-Identifier: GPL-2.0
"""Counters for each thread and for the send span, and what is said where there are none."""

import csv
import re

import pytest

from perf_counters import (COUNTERS, EXCLUDE_KERNEL, PINNED, SPAN_EVENTS, CountedPerf, add_switch,
                           check_against_perf_script, counted_in)
from perf_traces import PERF_FIXTURES, spans
from synth import MS, S, US, Trace
from synth_rpc import Rpc

IPC = ["cycles", "instructions"]
WORKER = 500
STATES = ("counted", "switched", "shared", "multiplexed", "unread")


def prepared(trace, n, **options):
    """The n-th request, up to its allocation."""
    options = {"events": "module", "worker": WORKER, **options}
    return Rpc(trace, S + n * 10 * MS, task=n, xid=n + 1, **options).begin().prepare()


def finish(rpc, work=0):
    """Returns the length of its send span."""
    allocated = rpc.now
    rpc.spend("send", work)
    rpc.send().reply(MS).end()
    return rpc.sent_at - allocated


def quiet_calls(count=3, **options):
    """Returns the trace and the lengths of its send spans."""
    trace = Trace()
    trace.comms[WORKER] = "kworker"
    add_switch(trace, S - MS, 0)
    return trace, [finish(prepared(trace, n, **options), n * 100 * US) for n in range(count)]


@pytest.fixture
def stats(reader, save):
    def run(perf, *args):
        return reader.json("stats", save(perf.to_bytes()), *args)
    return run


def span_of(result):
    (row,) = result.of("stats")
    return row["send_span"]


def states_of(result):
    span = span_of(result)
    assert span["count"] == sum(span[state] for state in STATES)
    return {state: span[state] for state in STATES if span[state]}


def coverage_of(result):
    (coverage,) = result.of("counters")
    return coverage


def test_a_real_capture_is_as_perf_script_has_it(reader):
    result = reader.json("stats", PERF_FIXTURES / "counters.data")
    assert check_against_perf_script(PERF_FIXTURES / "counters.txt.gz", "xprt_op_send",
                                     result.of("thread"), result.of("stats")) >= 5
    assert result.stderr == ""


@pytest.mark.parametrize("events", ["module", "stock", "both"])
@pytest.mark.parametrize("options", [{}, {"big_endian": True}, {"round_ns": None}], ids=str)
def test_a_span_has_what_its_cpu_counted(stats, events, options):
    trace, lengths = quiet_calls(events=events)
    result = stats(CountedPerf(trace, COUNTERS, **options))
    assert states_of(result) == {"counted": 3}
    assert span_of(result)["counters"] == {
        name: {"count": 3, "sum": counted_in(name, sum(lengths))} for name in COUNTERS}
    assert set(coverage_of(result)["states"].values()) == {"counted"}


def switch_out_and_back(trace, rpc):
    add_switch(trace, rpc.now + US, WORKER)
    add_switch(trace, rpc.now + 2 * US, 0)


def migrate(trace, rpc):
    rpc.cpus = lambda: 1


def handle_another_reply(trace, rpc):
    trace.add(rpc.now + US, "xprt_op_reply", pid=WORKER, task_id=77, xid=77)


@pytest.mark.parametrize("members", [("switch", *SPAN_EVENTS), SPAN_EVENTS],
                         ids=["sampled", "only counted"])
@pytest.mark.parametrize("disturb, state", [(switch_out_and_back, "switched"),
                                            (migrate, "switched"),
                                            (handle_another_reply, "shared")])
def test_a_disturbed_span_is_left_out(stats, members, disturb, state):
    trace, lengths = quiet_calls()
    rpc = prepared(trace, 3)
    disturb(trace, rpc)
    finish(rpc, MS)
    result = stats(CountedPerf(trace, IPC, members), "--proc", "READ")
    assert states_of(result) == {"counted": 3, state: 1}
    assert span_of(result)["counters"]["cycles"]["sum"] == counted_in("cycles", sum(lengths))


def test_only_the_first_transmission_is_the_span(stats):
    trace, _ = quiet_calls(0)
    rpc = prepared(trace, 0).send().give_up(MS).send().reply(MS).end(-11, restart_as=9)
    finish(rpc.prepare(), MS)
    assert span_of(stats(CountedPerf(trace, IPC)))["counters"]["cycles"] == {
        "count": 1, "sum": counted_in("cycles", 2 * rpc.tick)}


@pytest.mark.parametrize("member", SPAN_EVENTS[:2])
def test_a_span_needs_both_its_ends(stats, member):
    result = stats(CountedPerf(quiet_calls()[0], IPC, ("switch", member)))
    assert states_of(result) == {"unread": 3}
    assert span_of(result)["counters"]["cycles"] == {"count": 0, "sum": None}


def taking_turns():
    """On each of two CPUs, threads 1, 2 and 3 run for as many milliseconds, three times."""
    trace, _ = quiet_calls(0)
    trace.comms.update({1: "one", 2: "two", 3: b"\x1b[2J"})
    trace.add(S - MS, "xprt_op_reply", task_id=77, xid=77)
    add_switch(trace, S - MS, 0, cpu=1)
    for cpu in (0, 1):
        now = S - MS
        for pid in (1, 2, 3) * 3:
            now += pid * MS
            add_switch(trace, now, pid, cpu)
    return trace


def threads_of(result):
    return [(thread["pid"], thread["counted_ns"], thread["counters"])
            for thread in result.of("thread")]


def turns(pid, count):
    return pid, count * pid * MS, {"context_switches": count,
                                   **{name: counted_in(name, count * pid * MS) for name in IPC}}


def test_each_thread_has_its_own_turns(stats):
    result = stats(CountedPerf(taking_turns(), IPC))
    assert threads_of(result) == [turns(3, 6), turns(2, 6), turns(1, 6)]
    assert coverage_of(result)["counted_ns"] == 36 * MS


def test_filters_choose_threads_and_times(stats):
    result = stats(CountedPerf(taking_turns(), IPC), "--comm", "two", "--since", "1.0025")
    assert threads_of(result) == [turns(2, 4)]
    result = stats(CountedPerf(taking_turns(), IPC), "--comm", "nobody")
    assert not threads_of(result) and coverage_of(result)["states"]["cycles"] == "counted"


def test_a_lost_switch_charges_nobody(stats):
    """The end of thread 2's first turn on CPU 1 is lost, and with it thread 3's start."""
    trace = taking_turns()
    trace.lose(1, S + 2 * MS, S + 3 * MS)
    result = stats(CountedPerf(trace, IPC))
    assert threads_of(result) == [turns(3, 5), turns(2, 5), turns(1, 6)]
    assert coverage_of(result)["switched_ns"] == 5 * MS


def test_inputs_keep_their_threads_apart(reader, save):
    paths = [save(CountedPerf(taking_turns(), names).to_bytes()) for names in (IPC, IPC[:1])]
    threads = [thread for thread in reader.json("stats", *paths).of("thread") if thread["pid"] == 1]
    assert [(thread["input"], thread["counters"]["instructions"]) for thread in threads] == [
        (0, counted_in("instructions", 6 * MS)), (1, None)]


def multiplexed_calls(**options):
    """The group is off the CPU within the last of three spans."""
    trace, lengths = quiet_calls()
    off = (S + 20 * MS + 100 * US, S + 20 * MS + 150 * US)
    return CountedPerf(trace, IPC, off=[off], **options), lengths, off


def test_a_multiplexed_span_is_neither_counted_nor_scaled(stats):
    perf, lengths, _ = multiplexed_calls()
    result = stats(perf)
    assert states_of(result) == {"counted": 2, "multiplexed": 1}
    assert span_of(result)["counters"]["cycles"]["sum"] == counted_in("cycles", sum(lengths[:2]))
    assert coverage_of(result)["states"]["cycles"] == "multiplexed"
    assert coverage_of(result)["multiplexed_ns"] == lengths[2]


@pytest.mark.parametrize("from_pipe", [False, True])
def test_tracepoints_in_a_multiplexed_group_are_a_loss(reader, save, from_pipe):
    perf, _, (start, end) = multiplexed_calls()
    data = perf.to_bytes()
    result = reader.json("-", stdin=data) if from_pipe else reader.json(save(data))
    ((cpu, since, until, count),) = spans(result)
    assert (cpu, count) == (0, None) and since <= start and end <= until
    assert [request["state"] for request in result.requests] == ["complete"] * 2 + ["partial"]


@pytest.mark.parametrize("counters, flags, state", [
    (IPC, {}, "multiplexed"), (IPC, {"switch": PINNED}, "counted"),
    (["task_clock_ns"], {}, "counted")])
def test_without_times_hardware_must_be_pinned(stats, counters, flags, state):
    result = stats(CountedPerf(quiet_calls()[0], counters, flags=flags, timed=False))
    assert states_of(result) == {state: 3}
    assert ("--running-time" in result.stderr) == (state == "multiplexed")


def test_a_counter_that_stays_at_zero_is_missing(reader, save):
    path = save(CountedPerf(quiet_calls()[0], [*IPC, "page_faults"], stuck=IPC[1:]).to_bytes())
    result = reader.json("stats", path)
    assert coverage_of(result)["states"] == {
        "context_switches": "counted", "page_faults": "counted", "cycles": "counted",
        "instructions": "missing"}
    assert span_of(result)["counters"]["instructions"] == {"count": 0, "sum": None}
    assert span_of(result)["counters"]["page_faults"] == {"count": 3, "sum": 0}
    assert [counters["instructions"] for *_, counters in threads_of(result)] == [None]

    text = reader.run("stats", path).stdout
    assert "instructions missing" in text and "IPC" not in text
    assert re.search(r"^kworker\[500\] .* missing$", text, re.MULTILINE)
    (row,) = csv.DictReader(reader.run("stats", "-f", "csv", path).stdout.splitlines())
    assert (row["span_instructions"], row["span_page_faults"]) == ("", "0")


def test_a_group_that_never_ran_is_missing(reader, save):
    path = save(CountedPerf(quiet_calls()[0], IPC, off=[(0, 9 * S)]).to_bytes())
    result = reader.json("stats", path)
    assert set(coverage_of(result)["states"].values()) == {"missing"} and not result.of("thread")
    assert re.search(r"Missing.*: context-switches, cycles, instructions",
                     reader.run("stats", path).stdout)


def test_a_group_without_switches_charges_nobody(reader):
    result = reader.json("stats", PERF_FIXTURES / "mixed.data")
    assert coverage_of(result)["states"] == {"page_faults": "missing"} and not result.of("thread")


def test_a_counter_of_user_mode_is_not_taken_for_the_whole(stats):
    result = stats(CountedPerf(quiet_calls()[0], IPC, flags={"cycles": EXCLUDE_KERNEL}))
    assert list(span_of(result)["counters"]) == ["instructions"]


def test_a_capture_without_counters_mentions_none(reader):
    result = reader.json("stats", PERF_FIXTURES / "plain.data")
    assert not result.of("counters") and "send_span" not in result.stdout


def test_text_and_csv_state_the_coverage(reader, save):
    perf, lengths, _ = multiplexed_calls()
    path = save(perf.to_bytes())
    cycles, instructions = (counted_in(name, sum(lengths[:2])) for name in IPC)
    text = reader.run("stats", path).stdout
    assert ("  send span: counted for 2 of 3; 1 multiplexed\n  mean of those: "
            f"cycles {cycles // 2:,}, instructions {instructions // 2:,}, IPC 1.50\n") in text
    assert re.search(r"^Multiplexed.*cycles", text, re.MULTILINE)
    _, row = csv.DictReader(reader.run("stats", "-f", "csv", path).stdout.splitlines())
    assert [row[f"span_{name}"] for name in ("count", "counted", "multiplexed", "cycles")] == [
        "3", "2", "1", str(cycles)]


def test_text_sums_the_lesser_threads_and_keeps_names_inert(reader, save):
    trace = taking_turns()
    for n in range(30):
        add_switch(trace, S + 17 * MS + (n + 1) * US, 1000 + n)
    text = reader.run("stats", save(CountedPerf(trace, IPC).to_bytes())).stdout
    assert r"\x1b[2J[3]" in text and "\x1b" not in text
    assert re.search(r"^\(other threads\) +13 +39,000 +58,500 +1\.50$", text, re.MULTILINE)


def test_intervals_share_out_the_spans(stats):
    result = stats(CountedPerf(quiet_calls()[0], IPC), "--interval", "10ms")
    assert [row["send_span"]["counted"] for row in result.of("stats") if row["count"]] == [1] * 3
    assert len(result.of("thread")) == 1
