# SPDX-License-Identifier: GPL-2.0
"""Whole perf.data files that the tests construct: layouts, order, names and losses."""

import random
import struct

import pytest

from perf_synth import (ADDR, AUXTRACE, CALLCHAIN, COMPRESSED, COMPRESSED2, CPU, EXIT, FORK, ID,
                        IDENTIFIER, RAW, READ, STREAM_ID, USUAL, Perf)
from perf_traces import calls, numbers, spans, tick_time, ticks
from synth import MS, S, US, Trace

LAYOUTS = {
    "file": {},
    "pipe": {"pipe": True},
    "zstd": {"compressed": COMPRESSED},
    "zstd2": {"compressed": COMPRESSED2},
    "zstd2-pipe-split-headers": {"compressed": COMPRESSED2, "pipe": True, "piece": 61},
    "big-endian": {"big_endian": True},
    "big-endian-pipe-zstd2": {"big_endian": True, "pipe": True, "compressed": COMPRESSED2},
    "32-bit": {"long_size": 4, "attr_size": 96},
    "32-bit-big-endian": {"long_size": 4, "big_endian": True},
    "newer": {"attr_size": 200, "features": {2: b"x", 33: b"new", 200: bytes(40)}},
    "newer-pipe": {"attr_size": 200, "features": {33: b"new", 200: bytes(40)}, "pipe": True},
    "plain-id": {"sample_type": USUAL & ~IDENTIFIER | ID | ADDR | STREAM_ID},
    "counters-and-call-chains": {"sample_type": USUAL | READ | CALLCHAIN},
    "cpu-from-index": {"sample_type": USUAL & ~CPU},
    "no-rounds": {"round_ns": None},
    "short-rounds": {"round_ns": 20 * US, "index": False},
}


@pytest.fixture(params=["file", "stream"])
def read(request, reader, save):
    """read(trace, *arguments) gives JSON for a file, or for the same records through a pipe."""
    def run(trace, *args, **layout):
        data = Perf(trace, pipe=request.param == "stream", **layout).to_bytes()
        if request.param == "stream":
            return reader.json(*args, "-", stdin=data)
        return reader.json(*args, save(data))

    return run


@pytest.mark.parametrize("layout", LAYOUTS)
def test_timelines_are_those_of_trace_dat(reader, save, layout):
    trace, rpcs = calls(30)
    result = reader.json(save(Perf(trace, **LAYOUTS[layout]).to_bytes()))
    assert sorted(r["total_ns"] for r in result.requests) == sorted(rpc.total for rpc in rpcs)
    assert (result.stdout, result.stderr) == (reader.json(save(trace)).stdout, "")


@pytest.mark.parametrize("clockid, name", [(None, "perf"), (0, "realtime"), (1, "mono"),
                                           (4, "mono_raw"), (7, "boot"), (11, "tai"), (99, None)])
def test_clock_is_named(read, clockid, name):
    header = read(ticks(2), "events", clockid=clockid).header
    assert (header["clock"], header["kernel"], header["base_ns"]) == (name, "6.12.0", str(S))


@pytest.mark.parametrize("round_ns", [None, 3 * MS, 100 * MS])
def test_256_cpus_are_merged(read, round_ns):
    result = read(ticks(3000, cpus=256), "events", round_ns=round_ns)
    assert numbers(result) == list(range(3000))


def test_samples_in_any_order_within_a_round_are_sorted(reader, save):
    perf = Perf(ticks(2000), round_ns=None, index=False)
    random.Random(1).shuffle(perf.records)
    assert numbers(reader.json("events", save(perf.to_bytes()))) == list(range(2000))


@pytest.fixture(scope="module")
def bulky():
    """45 MB of events, which is more than the reader keeps in memory."""
    return ticks(1500, cpus=7, declarations="u32 n, char padding[30000]")


@pytest.mark.parametrize("round_ns", [None, 60 * MS])
def test_huge_rounds_go_through_a_temporary_file(reader, save, bulky, tmp_path, round_ns):
    path = save(Perf(bulky, round_ns=round_ns).to_bytes())
    assert numbers(reader.json("events", path)) == list(range(1500))

    result = reader.json("events", path, status=1, env={"TMPDIR": str(tmp_path / "missing")})
    assert "TMPDIR" in result.stderr and spans(result)


def test_long_stream_with_rounds_needs_no_temporary_file(reader, bulky, tmp_path):
    result = reader.json("events", "-", stdin=Perf(bulky, pipe=True).to_bytes(),
                         env={"TMPDIR": str(tmp_path / "missing")})
    assert numbers(result) == list(range(1500))


@pytest.mark.parametrize("pipe", [False, True])
def test_unknown_records_and_trace_payloads_are_skipped(reader, save, pipe):
    perf = Perf(ticks(20), pipe=pipe)
    perf.records[5:5] = [perf.record(40, b"\1" * 16), perf.record(120, b"odd"),
                         perf.record(AUXTRACE, perf.words(1000, 0, 0, 0, 0)) + bytes(1000)]
    assert numbers(reader.json("events", save(perf.to_bytes()))) == list(range(20))


def test_tracepoint_that_was_recorded_twice_counts_once(reader, save):
    trace, _ = calls(10)
    once = reader.json(save(Perf(trace).to_bytes())).requests
    perf = Perf(trace, pipe=True)
    for name in ("rpc_task_begin", "xprt_transmit", "xprt_op_free"):
        perf.record_again(name)
    result = reader.json(save(perf.to_bytes()))
    assert (result.requests, result.summary["events"]) == (once, len(trace.records) + 30)


def test_names_are_those_at_the_events_time(reader, save):
    trace = Trace()
    trace.define("test", "tick", "u32 n")
    trace.comms[10] = "shell"
    for n, pid in enumerate([10, 11, 11, 11, 10, 11, 12, 0]):
        trace.add(tick_time(n), "tick", pid=pid, n=n)
    perf = Perf(trace, round_ns=None)
    perf.records += [perf.task(FORK, tick_time(1) - 1, 11, 10),
                     perf.comm(tick_time(2) - 1, 11, "dd"),
                     perf.task(EXIT, tick_time(3) - 1, 11, 10),
                     perf.task(FORK, tick_time(5) - 1, 11, 99)]
    events = reader.json("events", save(perf.to_bytes())).of("event")
    assert [event["comm"] for event in events] == [
        "shell", "shell", "dd", "dd", "shell", None, None, "swapper"]


def test_name_outlasts_the_exits_of_an_earlier_task_with_its_pid(reader, save):
    perf = Perf(ticks(1), round_ns=None)
    perf.records += [perf.comm(1, 100, "old"), perf.task(EXIT, 2, 100, 1), perf.comm(3, 100, "new")]
    for pid in range(1000, 6000):
        perf.records += [perf.task(FORK, pid, pid, 100), perf.task(EXIT, pid, pid, 100)]
    assert reader.json("events", save(perf.to_bytes())).of("event")[0]["comm"] == "new"


@pytest.mark.parametrize("index", [True, False])
def test_loss_begins_at_its_cpus_last_event_many_rounds_earlier(read, index):
    trace = ticks(400)
    trace.lose(1, tick_time(100), tick_time(300))
    result = read(trace, "events", index=index)
    assert spans(result) == [(1, tick_time(99), tick_time(301), 100)]
    assert result.stdout.splitlines()[101].startswith('{"type":"loss"')
    assert result.summary["lost"] == 100


@pytest.mark.parametrize("index, cpu", [(True, 1), (False, None)])
def test_loss_that_no_event_follows_comes_from_the_totals(read, index, cpu):
    trace = ticks(400)
    trace.lose(1, tick_time(100), tick_time(120))
    trace.lose(1, tick_time(300), tick_time(400))
    assert spans(read(trace, "events", index=index)) == [
        (1, tick_time(99), tick_time(121), 10), (cpu, tick_time(299), None, 50)]


def test_loss_before_a_cpus_first_event_begins_with_the_trace(read):
    trace = ticks(40)
    trace.lose(1, 0, tick_time(20))
    assert spans(read(trace, "events")) == [(1, tick_time(0), tick_time(21), 10)]


def test_samples_that_a_filter_dropped_are_no_loss(reader, save):
    perf = Perf(ticks(4))
    perf.records.append(perf.lost_total(0, 5, misc=1 << 15))
    assert reader.json("events", save(perf.to_bytes())).summary["lost"] == 0


def test_loss_that_a_stream_tells_too_late_is_admitted(reader, save, bulky):
    trace = Trace()
    trace.formats, trace.records = bulky.formats, bulky.records
    trace.lose(3, tick_time(10), tick_time(1400))
    data = Perf(trace, pipe=True).to_bytes()
    assert "after later events" in reader.json("events", "-", stdin=data).stderr
    assert spans(reader.json("events", save(data))) == [(3, tick_time(3), tick_time(1403), 199)]


def test_requests_across_a_loss_are_partial(read):
    trace, rpcs = calls(60)
    trace.lose(2, S + 8 * MS, S + 10 * MS)
    times = [record.ts for record in trace.records if record.cpu == 2]
    start = max(ts for ts in times if ts < S + 8 * MS)
    end = min(ts for ts in times if ts >= S + 10 * MS)
    complete = {r["task"] for r in read(trace).requests if r["state"] == "complete"}
    assert complete == {rpc.task for rpc in rpcs if rpc.now <= start or rpc.start >= end}
    assert 30 < len(complete) < 55


def test_capture_without_tracepoints_says_so(reader, save):
    perf = Perf(ticks(4))
    data = perf.to_bytes().replace(perf.attr("tick"), perf.ints(0) + perf.attr("tick")[4:])
    assert "holds no tracepoints" in reader.run(save(data)).stderr


def test_samples_without_their_fields_are_counted(read):
    result = read(ticks(4), sample_type=USUAL & ~RAW)
    assert result.summary["unparsed"] == 4 and "perf record -a -R" in result.stderr


def test_sampled_tracepoints_get_a_notice(read):
    assert "only a sample" in read(ticks(4), "events", period=10).stderr


@pytest.mark.parametrize("stored", ["as in a pipe", "in its own type", "split"])
def test_simpleperf_has_its_formats_in_a_record(reader, save, stored):
    kernel_symbols, split, split_end, own_type = 32769, 32772, 32773, 32777
    trace, _ = calls(5)
    perf = Perf(trace, round_ns=None, index=False)
    formats = perf.features.pop(1)
    record = perf.record(66 if stored == "as in a pipe" else own_type,
                         perf.ints(len(formats)) + formats + bytes(4))
    records = [record] if stored != "split" else [
        *(perf.record(split, record[i:i + 1001]) for i in range(0, len(record), 1001)),
        perf.record(split_end)]
    perf.records[:0] = [perf.record(kernel_symbols, b"ffff T _text\n"), *records]
    result = reader.json(save(perf.to_bytes()))
    assert result.requests == reader.json(save(trace)).requests != []


def test_clock_data_gives_the_time_of_day(read):
    """The events' clock read 1 s at 10^9 s after the epoch."""
    clock_data = struct.pack("<IIQQ", 1, 1, 10**18, S)
    result = read(calls(1)[0], features={29: clock_data})
    assert result.header["base_wall"].startswith("2001-09-09T01:46:40")
