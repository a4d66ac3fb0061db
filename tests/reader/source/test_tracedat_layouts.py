# SPDX-License-Identifier: GPL-2.0
"""The same events give the same timelines from every kind of trace.dat."""

import re
import struct
import subprocess

import pytest

from running import FIXTURES
from synth import MS, S, Container, Trace
from synth_rpc import Rpc

CONTAINERS = {
    "v6": {"version": 6},
    "zstd": {"compression": "zstd"},
    "zlib": {"compression": "zlib"},
    "32-bit": {"long_size": 4},
    "big-endian": {"big_endian": True},
    "big-endian 32-bit v6": {"big_endian": True, "long_size": 4, "version": 6},
    "big-endian zstd": {"big_endian": True, "compression": "zstd"},
    "64 KiB pages": {"page_size": 65536},
    "unknown options": {"options": [(999, b"new"), (40000, b"")]},
    "unknown options in v6": {"options": [(999, b"new")], "version": 6},
}
DATE, OFFSET, TIME_SHIFT, TSC2NSEC = 1, 7, 12, 14


def busy():
    """Long pauses need time extends, and a long name needs a long record."""
    trace = Trace()
    for i in range(1, 30):
        Rpc(trace, i * S, task=i, xid=0xf0000000 + i, cpus=lambda: i % 3, events="both",
            proc="P" * (1 + 150 * (i == 9))).call(rtt=i * MS, backlog=MS, status=-i * (i % 2))
    trace.lose(1, 10 * S + 5 * MS, 13 * S + MS)
    return trace


def test_an_empty_version_is_version_6(reader, save):
    data = busy().to_bytes(version=6)
    # One byte moves to the padding before the first page, so that no offset changes.
    start = data.index(b"flyrecord")
    start += 4095 - start % 4096
    emptied = data[:10] + data[11:start] + b"\0" + data[start:]
    assert emptied[:11] == b"\x17\x08\x44tracing\0"
    assert reader.json(save(emptied)).requests == reader.json(save(data)).requests != []


def times_by_trace_cmd(path):
    text = subprocess.run(["trace-cmd", "report", "-t", path], check=True, capture_output=True,
                          text=True).stdout
    return [int(seconds + ns) for seconds, ns in re.findall(r"\] +(\d+)\.(\d{9}):", text)]


def times_by_reader(reader, path):
    result = reader.json("events", path)
    return [int(result.header["base_ns"]) + event["ts_ns"] for event in result.of("event")]


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(reader, save, container):
    path = save(busy(), **CONTAINERS[container])
    plain = reader.json(save(busy()))
    assert len(plain.requests) > 25 and plain.summary["lost"]
    assert reader.json(path).stdout == plain.stdout

    # Debian's trace-cmd has no zlib.
    if container != "zlib":
        assert times_by_reader(reader, path) == times_by_trace_cmd(path)


@pytest.mark.parametrize("version", ["6", "7"])
def test_what_trace_cmd_converts(reader, tmp_path, version):
    original, converted = FIXTURES / "both-v3.dat", tmp_path / "converted.dat"
    subprocess.run(["trace-cmd", "convert", "-i", original, "-o", converted, "--file-version",
                    version, "--compression", "none"], check=True, capture_output=True)
    assert reader.json(converted).requests == reader.json(original).requests


@pytest.mark.parametrize("version", [6, 7])
def test_instances_are_merged(reader, save, version):
    trace = Trace()
    rpc = Rpc(trace, S).call(rtt=MS)
    trace.records = [r._replace(instance="task" if "task" in r.name else "rest")
                     for r in trace.records]
    (request,) = reader.json(save(trace, version=version)).requests
    assert request["phases"] == rpc.spent


def test_events_that_two_instances_recorded_count_once(reader, save):
    trace = Trace()
    rpc = Rpc(trace, S).call(rtt=MS)
    trace.records += [r._replace(instance="copy") for r in trace.records]
    trace.records = [r._replace(ts=r.ts + i % (len(trace.records) // 2) * 2 + bool(r.instance))
                     for i, r in enumerate(trace.records)]
    (request,) = reader.json(save(trace)).requests
    assert (request["attempts"], request["restarts"], request["state"]) == (1, 0, "complete")
    assert request["total_ns"] == pytest.approx(rpc.total, abs=100)
    assert len(reader.json("events", save(trace)).of("event")) == len(trace.records)


def time_shift(interpolate):
    cpu = struct.pack("<I9q", 3, 0, 10 * S, 20 * S, 5 * S, 5 * S + 300, 5 * S + 900, 1, 1, 1)
    return TIME_SHIFT, struct.pack("<QII", 1, interpolate, 3) + cpu * 3


@pytest.mark.parametrize("option, clock", [
    ((OFFSET, b"-500000000\0"), "mono"),
    ((DATE, b"0x65d5f4a0bb000\0"), "mono"),
    ((TSC2NSEC, struct.pack("<IIQ", 715827883, 31, 0)), "x86-tsc"),
    (time_shift(False), "mono"),
    (time_shift(True), "mono"),
], ids=["offset", "date", "tsc", "shift", "interpolated shift"])
def test_time_corrections_agree_with_trace_cmd(reader, save, option, clock):
    path = save(busy(), options=[option], clock=clock)
    times = times_by_reader(reader, path)
    assert times == times_by_trace_cmd(path)
    assert times != times_by_reader(reader, save(busy()))


@pytest.mark.parametrize("clock", ["counter", "uptime", "x86-tsc", "new-clock"])
@pytest.mark.parametrize("version", [6, 7])
def test_ticks_are_never_shown_as_time(reader, save, clock, version):
    path = save(busy(), clock=clock, version=version)
    result = reader.json(path)
    assert (result.header["clock"], result.header["base_ns"]) == (clock, None)
    assert f'"{clock}", does not count nanoseconds' in result.stderr
    assert len(result.requests) > 25
    assert not re.search(r'["_]ns":-?\d', result.stdout)
    assert not re.search(r"\d (ns|us|ms|s)\b", reader.run(path).stdout)
    assert reader.json("events", path).of("event")[0]["ticks"] == S
    assert "--slower-than" in reader.run(path, "--slower-than", "1ms", status=1).stderr


def test_data_beyond_4_gib(reader, save):
    trace = Trace()
    rpc = Rpc(trace, S).call(rtt=MS)
    data = trace.to_bytes(version=6)
    table = data.index(b"flyrecord\0") + 10
    (offset,) = struct.unpack_from("<Q", data, table)
    path = save(data[:table] + struct.pack("<Q", 5 << 30) + data[table + 8:offset])
    with open(path, "r+b") as sparse:
        sparse.seek(5 << 30)
        sparse.write(data[offset:])
    (request,) = reader.json(path).requests
    assert request["phases"] == rpc.spent


class Discarding(Container):
    """Puts a discarded record, which takes 7 ns, before each one that has time for it."""

    def entry(self, delta, payload):
        if not 7 < delta < 1 << 27:
            return super().entry(delta, payload)
        return struct.pack("<III", 7 << 5 | 29, 8, 0) + super().entry(delta - 7, payload)


def test_discarded_records_keep_their_time(reader, save):
    path = save(Discarding(busy()).to_bytes())
    assert times_by_reader(reader, path) == times_by_trace_cmd(path)
    assert reader.json(path).requests == reader.json(save(busy())).requests


def test_standard_input(reader):
    path = FIXTURES / "example.dat"
    assert reader.json("-", stdin=path.read_bytes()).stdout == reader.json(path).stdout
