# SPDX-License-Identifier: GPL-2.0
"""perf.data files that are cut, zeroed, unfinished or past the limits, and --formats."""

import random
import re

import pytest

from perf_synth import COMPRESSED, COMPRESSED2, TRACING_DATA, Perf, zstd_flushes
from perf_traces import PERF_FIXTURES, calls, numbers, spans, tick_time, ticks

COUNT = 300


def read_damaged(reader, *args, **options):
    result = reader.json("events", *args, status=1, **options)
    assert re.fullmatch(r"trace-reader: .+: offset \d+: .+\n", result.stderr)
    return result


def extents(perf):
    """Where each event's record is in the file."""
    samples = {perf.sample(record): record.fields["n"] for record in perf.trace.records}
    found, offset = {}, perf.data_start
    for record in perf.records:
        if record in samples:
            found[samples[record]] = (offset, offset + len(record))
        offset += len(record)
    return found


def check_rest_is_lost(result):
    """What is shown is right and in order, and all else lies inside a loss."""
    shown, base = numbers(result), int(result.header["base_ns"])
    assert [base + event["ts_ns"] for event in result.of("event")] == sorted(map(tick_time, shown))
    assert len(set(shown)) == len(shown)
    for n in set(range(min(shown, default=0), COUNT)) - set(shown):
        assert any(start <= tick_time(n) and (end is None or tick_time(n) <= end)
                   for _, start, end, _ in spans(result)), n
    return set(shown)


@pytest.mark.parametrize("fraction", [0.1, 0.5, 0.93])
@pytest.mark.parametrize("pipe", [False, True])
def test_cut_file_gives_every_whole_record(reader, save, pipe, fraction):
    perf = Perf(ticks(COUNT, cpus=3), pipe=pipe)
    data = perf.to_bytes()
    cut = int(perf.data_start + (perf.data_end - perf.data_start) * fraction) | 1
    result = read_damaged(reader, "--formats", save(data), save(data[:cut]))
    assert check_rest_is_lost(result) == {n for n, (_, end) in extents(perf).items() if end <= cut}


@pytest.mark.parametrize("kind", [COMPRESSED, COMPRESSED2])
def test_cut_compressed_stream_gives_its_start(reader, kind):
    perf = Perf(ticks(COUNT), pipe=True, compressed=kind, piece=200)
    data = perf.to_bytes()
    result = read_damaged(reader, "-", stdin=data[:(perf.data_start + perf.data_end) // 2 | 1])
    assert COUNT // 3 < len(check_rest_is_lost(result)) < COUNT


@pytest.mark.parametrize("start, length", [(8000, 4096), (8003, 100), (5021, 1001), (600, 9000)])
@pytest.mark.parametrize("layout", [{}, {"index": False}, {"round_ns": None}, {"pipe": True}])
def test_reading_goes_on_after_a_zeroed_span(reader, save, layout, start, length):
    perf = Perf(ticks(COUNT, cpus=3), **layout)
    data = bytearray(perf.to_bytes())
    start += perf.data_start
    data[start:start + length] = bytes(length)
    source = {"stdin": bytes(data)} if perf.pipe else {}
    result = read_damaged(reader, "-" if perf.pipe else save(bytes(data)), **source)

    # The record that ends where the zeros start cannot be told from one that they reach into.
    untouched = {n for n, (low, high) in extents(perf).items()
                 if high < start - 8 or low >= start + length}
    assert untouched <= check_rest_is_lost(result) and len(numbers(result)) < COUNT
    if "round_ns" not in layout:
        ((_, since, until, _),) = spans(result)
        missing = set(range(COUNT)) - untouched
        assert tick_time(min(missing) - 40) < since and until < tick_time(max(missing) + 40)


def test_requests_across_a_zeroed_span_are_not_complete(reader, save):
    trace, rpcs = calls(60)
    perf = Perf(trace)
    data = bytearray(perf.to_bytes())
    whole = {r["task"]: r["steps"] for r in reader.json(save(bytes(data))).requests}
    middle = (perf.data_start + perf.data_end) // 2
    data[middle:middle + 4096] = bytes(4096)
    result = reader.json(save(bytes(data)), status=1)
    complete = {r["task"]: r["steps"] for r in result.requests if r["state"] == "complete"}
    assert {1, len(rpcs)} < complete.keys() < whole.keys()
    assert complete.items() <= whole.items()


def test_zeroed_compressed_record_loses_all_after_it(reader, save):
    perf = Perf(ticks(COUNT), compressed=COMPRESSED)
    data = bytearray(perf.to_bytes())
    middle = (perf.data_start + perf.data_end) // 2
    data[middle:middle + 512] = bytes(512)
    assert COUNT // 3 < len(check_rest_is_lost(read_damaged(reader, save(bytes(data))))) < COUNT


def test_zeroed_attributes_are_taken_from_their_copy(reader, save):
    perf = Perf(ticks(COUNT))
    data = bytearray(perf.to_bytes())
    data[104:perf.data_start] = bytes(perf.data_start - 104)
    assert numbers(read_damaged(reader, save(bytes(data)))) == list(range(COUNT))


def test_formats_after_a_zeroed_one_are_found(reader, save):
    trace = ticks(COUNT)
    trace.define("test", "early", "u32 n")
    trace.add(tick_time(COUNT), "early")
    data = bytearray(Perf(trace).to_bytes())
    start = data.index(b"name: early") - 20
    data[start:start + 100] = bytes(100)
    result = read_damaged(reader, save(bytes(data)))
    assert (numbers(result), result.summary["unparsed"]) == (list(range(COUNT)), 1)
    assert "--formats" in result.stderr


def test_cut_in_the_last_feature_loses_no_event(reader, save):
    result = read_damaged(reader, save(Perf(ticks(COUNT)).to_bytes()[:-10]))
    assert (numbers(result), spans(result)) == (list(range(COUNT)), [])


@pytest.mark.parametrize("pipe", [False, True])
def test_cut_before_the_data_is_an_error(reader, save, pipe):
    perf = Perf(ticks(4), pipe=pipe)
    data = perf.to_bytes()
    for cut in [8, 15, 16, *range(17, perf.data_start, 53)]:
        result = reader.run("events", save(data[:cut]), status=1)
        assert re.fullmatch(r"trace-reader: .+: offset \d+: .+\n", result.stderr), cut


@pytest.mark.parametrize("name", ["plain", "pipe", "zstd", "mixed"])
def test_random_bytes_crash_nothing(reader, save, name):
    whole, chance = (PERF_FIXTURES / f"{name}.data").read_bytes(), random.Random(name)
    for _ in range(15):
        data = bytearray(whole)
        for _ in range(20):
            data[chance.randrange(8, chance.choice([3000, len(data)]))] = chance.randrange(256)
        result = reader.json(save(bytes(data)), status=None)
        assert result.stderr or result.requests


def test_record_that_unpacks_past_the_limit_is_refused(reader, save):
    perf = Perf(ticks(4), round_ns=None)
    filler = perf.record(40, b"\1" * 32760) * 32
    perf.records.append(perf.record(COMPRESSED, b"".join(zstd_flushes([filler] * 257))))
    result = read_damaged(reader, save(perf.to_bytes()))
    assert "256 MiB" in result.stderr and numbers(result) == list(range(4))


def test_formats_past_the_limit_are_refused(reader, save):
    perf = Perf(ticks(4), pipe=True)
    perf.records.insert(0, perf.record(TRACING_DATA, perf.ints(1 << 31, 0)))
    assert "64 MiB" in read_damaged(reader, save(perf.to_bytes())).stderr


def test_cpu_past_the_limit_is_refused(reader, save):
    perf = Perf(ticks(4))
    perf.records.append(perf.sample(perf.trace.records[0]._replace(cpu=8192)))
    assert numbers(read_damaged(reader, save(perf.to_bytes()))) == list(range(4))


@pytest.mark.parametrize("kind", ["tracefs", "events", "trace.dat", "perf.data", "cat", "tail"])
def test_formats_come_from(reader, save, tmp_path, kind):
    perf = Perf(ticks(COUNT))
    text = perf.dat.format_file("tick").encode()
    other = b'name: other\nID: 7\nformat:\n\nprint fmt: "name: %s", REC->name\n'
    directory = tmp_path / "tracing/events/test/tick"
    directory.mkdir(parents=True)
    (directory / "format").write_bytes(text)
    (directory.parent / "enable").write_text("0\n")
    path = {"tracefs": tmp_path / "tracing", "events": tmp_path / "tracing/events",
            "trace.dat": save(perf.trace), "perf.data": save(perf.to_bytes()),
            "cat": save(other + text),
            "tail": save(other + b"\n==> test/tick/format <==\n" + text)}[kind]
    result = read_damaged(reader, "--formats", path, save(perf.to_bytes(killed=True)))
    assert numbers(result) == list(range(COUNT))
    assert result.of("event")[0]["system"] == (None if kind == "cat" else "test")


@pytest.mark.parametrize("sent, assumed", [("u32 n, u8 more[32]", "u32 n"),
                                           ("u32 n", "u32 n, u8 more[32]")])
def test_formats_of_another_boot_are_noticed(reader, save, sent, assumed):
    killed = save(Perf(ticks(4, declarations=sent)).to_bytes(killed=True))
    result = read_damaged(reader, "--formats", save(ticks(4, declarations=assumed)), killed)
    assert numbers(result) == [] and "same boot" in result.stderr


@pytest.mark.parametrize("name, cause", [("missing", "No such file"), ("", "no event formats"),
                                         ("prose", "no event formats")])
def test_useless_formats_are_an_error(reader, save, tmp_path, name, cause):
    (tmp_path / "prose").write_text("name: nothing\n")
    killed = save(Perf(ticks(4)).to_bytes(killed=True))
    assert cause in reader.run("--formats", tmp_path / name, killed, status=1).stderr
