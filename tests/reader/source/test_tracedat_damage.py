# SPDX-License-Identifier: GPL-2.0
"""A damaged trace.dat gives what can be read, one message, and status 1."""

import re
import struct

import pytest

from running import FIXTURES, check_phases
from synth import MS, S, Trace
from synth_rpc import Rpc

CONTAINERS = {"v6": {"version": 6}, "v7": {}, "zstd": {"compression": "zstd", "chunk_pages": 1},
              "zlib": {"compression": "zlib", "chunk_pages": 1}}
PAGE = 4096
REQUESTS = 400


def workload(nr_cpus):
    trace, rpcs = Trace(), {}
    for i in range(1, REQUESTS + 1):
        rpcs[i] = Rpc(trace, S + i * MS, task=i, xid=i * 0x9e3779b1 % (1 << 32),
                      cpus=lambda: i % nr_cpus, tick=1000 + i).call(rtt=3 * MS + i)
    return trace, rpcs


def read_damaged(reader, path, rpcs):
    result = reader.json(path, status=1)
    assert re.fullmatch(rf"trace-reader: {path}: offset \d+: .+\n", result.stderr)
    for request in result.requests:
        check_phases(request)
        assert request["state"] != "unfinished"
        if request["state"] == "complete":
            assert request["phases"] == rpcs[request["task"]].spent
    return result


def complete(result):
    return sum(request["state"] == "complete" for request in result.requests)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("nr_cpus", [1, 3])
def test_a_cut_file(reader, save, container, share, nr_cpus):
    trace, rpcs = workload(nr_cpus)
    data = trace.to_bytes(**CONTAINERS[container])
    result = read_damaged(reader, save(data[:int(len(data) * share)]), rpcs)
    assert result.of("loss") and result.summary["lost"] is None
    assert result.summary["events"] > (share - 0.2) * len(trace.records)

    # While a whole CPU is missing, no request is known to be whole.
    assert bool(complete(result)) == (nr_cpus == 1 or share == 0.9)
    cpus = {event["cpu"] for event in reader.json("events", save(data[:int(len(data) * share)]),
                                                  status=1).of("event")}
    assert cpus == set(range(int(share * nr_cpus) + 1))


@pytest.mark.parametrize("container", ["v7", "zstd", "zlib"])
def test_a_file_that_lost_only_its_index(reader, save, container):
    trace, rpcs = workload(3)
    data = trace.to_bytes(**CONTAINERS[container])
    result = read_damaged(reader, save(data[:-90]), rpcs)
    assert "index" in result.stderr
    assert complete(result) == REQUESTS and not result.of("loss")


@pytest.mark.parametrize("cut", [1, 10])
def test_a_cut_behind_the_index_is_reported_too(reader, save, cut):
    trace, rpcs = workload(2)
    result = read_damaged(reader, save(trace.to_bytes()[:-cut]), rpcs)
    assert complete(result) == REQUESTS and not result.of("loss")


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("start, length", [(0, PAGE), (1000, 700), (3000, 2 * PAGE)])
def test_a_zeroed_span(reader, save, container, start, length):
    trace, rpcs = workload(2)
    data = bytearray(trace.to_bytes(**CONTAINERS[container]))
    start += len(data) // 4 // PAGE * PAGE
    data[start:start + length] = bytes(length)
    result = read_damaged(reader, save(bytes(data)), rpcs)
    offset = int(re.search(r"offset (\d+)", result.stderr)[1])
    assert start - PAGE <= offset <= start + PAGE
    assert REQUESTS / 2 < complete(result) < REQUESTS
    assert any(request["state"] == "partial" for request in result.requests)


@pytest.mark.parametrize("container", ["v6", "v7"])
@pytest.mark.parametrize("stamp", [1, 1 << 50])
def test_a_page_with_a_wild_timestamp(reader, save, container, stamp):
    trace, rpcs = workload(2)
    data = bytearray(trace.to_bytes(**CONTAINERS[container]))
    struct.pack_into("<Q", data, len(data) // 4 // PAGE * PAGE, stamp)
    assert complete(read_damaged(reader, save(bytes(data)), rpcs)) > REQUESTS * 0.9


@pytest.mark.parametrize("name", ["module-v3", "module-v4", "both-v3"])
def test_no_cut_of_a_real_file_is_a_silent_success(reader, save, name):
    data = (FIXTURES / f"{name}.dat").read_bytes()
    whole = reader.json(FIXTURES / f"{name}.dat").requests
    for size in [1, 9, 11, 17, 30, *range(100, len(data), len(data) // 23)]:
        result = reader.json(save(data[:size]), status=None)
        if result.status == 0:
            assert result.requests == whole, size
        else:
            assert result.status == 1 and result.stderr.count("\n") == 1, (size, result.stderr)


@pytest.mark.parametrize("container, find, offset, value, cause", [
    ("v6", b"tracing6\0", 11, 1 << 30, "page size of 1073741824"),
    ("v6", b"options  \0", -4, 1 << 20, "1048576 CPUs are more than the limit"),
    ("zstd", b"\x28\xb5\x2f\xfd", -4, 1 << 31, "the limit is"),
])
def test_limits(reader, save, container, find, offset, value, cause):
    data = bytearray(workload(1)[0].to_bytes(**CONTAINERS[container]))
    struct.pack_into("<I", data, data.index(find) + offset, value)
    assert cause in reader.run(save(bytes(data)), status=1).stderr


def test_a_string_outside_its_record_is_not_followed(reader, save):
    trace = Trace()
    trace.add(S, "xprt_connect", addr="ADDRESS", port="1")
    data = bytearray(trace.to_bytes())
    struct.pack_into("<HH", data, data.rindex(b"ADDRESS") - 8, 60000, 5000)
    path = save(bytes(data))
    assert reader.json("events", path).of("event")[0]["fields"]["addr"] is None
    assert "addr=null port=1" in reader.run("events", path).stdout


@pytest.mark.parametrize("print_format", [
    '"%d", 7 / REC->x', '"%d", REC->x % 0', '"%s", __print_hex(REC->a, 60000)', '"%pI6", REC->x',
    '"%s", __print_array(REC->a, REC->n, 8)', '"%*s", REC->n, "x"', '"%d", REC->a[REC->n]',
    '"%s", __print_flags(', '"%s %s %s"', '"%n", REC->x', '"%s", REC->x ? :', "(((((",
])
def test_a_print_format_cannot_crash_the_reader(reader, save, print_format):
    trace = Trace()
    trace.define("odd", "odd_event", "int x, int n, u8 a[4]", print_format)
    for ts in (S, 2 * S):
        trace.add(ts, "odd_event", n=1 << 30)
    assert reader.run("events", save(trace)).stdout.count("odd_event: ") == 2


@pytest.mark.parametrize("cpu, status", [(8191, 0), (8192, 1), (0xffffffff, 1)])
def test_the_last_cpu_number(reader, save, cpu, status):
    trace = Trace()
    Rpc(trace, S).call(rtt=MS)
    trace.records += [record._replace(instance="copy") for record in trace.records]
    data = bytearray(trace.to_bytes())
    struct.pack_into("<I", data, data.rindex(b"copy\0mono\0") + 18, cpu)
    result = reader.json(save(bytes(data)), status=status)
    assert ("the limit of 8192" in result.stderr) == bool(status)
