# SPDX-License-Identifier: GPL-2.0
"""Traces in text: losses, compression, pipes, damage, and files that are no trace."""

import gzip
import random
import subprocess

import pytest

from printed import READ_STEPS, Event, calls, seconds, steps_of, text_of, tracefs
from running import FIXTURES
from synth import zstd

PACKERS = {"gzip": gzip.compress, "zstd": zstd}


def tick(us, cpu):
    return Event(us, "cpu_idle", "state=1", cpu)


def around_a_gap(mark, count=1):
    """CPU 1 is silent after the first call and until the last, with `count` calls in between."""
    end = 2000 * count + 1500
    return [*calls(1), tick(1500, 1), *calls(count, 1), mark, tick(end, 1), *calls(1, count + 1)]


@pytest.mark.parametrize("mark, count", [
    ("CPU:1 [LOST 12 EVENTS]", 12), ("CPU:1 [LOST EVENTS]", None),
    ("CPU:1 [12 EVENTS DROPPED]", 12), ("CPU:1 [EVENTS DROPPED]", None),
    (f"   dd    42 [001] {seconds(3500)}: PERF_RECORD_LOST lost 12", 12)])
@pytest.mark.parametrize("way", ["file", "pipe", "gzip"])
def test_a_loss_reaches_back_to_its_cpus_last_event(reader, save, mark, count, way):
    text = text_of(around_a_gap(mark))
    if way == "pipe":
        result = reader.json("-", stdin=text)
    else:
        result = reader.json(save(gzip.compress(text) if way == "gzip" else text))
    (loss,) = result.of("loss")
    assert (loss["cpu"], loss["count"], loss["from_ns"], loss["until_ns"]) == (
        1, count, 1_500_000, 3_500_000)
    assert [request["state"] for request in result.requests] == ["complete", "partial", "complete"]
    assert result.stderr == ""


def test_overwritten_events_are_a_loss_from_the_start(reader, save):
    lines = [*calls(1), "##### CPU 1 buffer started ####", tick(1500, 1), *calls(1, 1)]
    assert [r["state"] for r in reader.json(save(text_of(lines))).requests] == [
        "partial", "complete"]


def test_a_long_gap_is_exact_in_a_file_and_pointed_out_in_a_pipe(reader, save):
    text = text_of(around_a_gap("CPU:1 [LOST 1 EVENTS]", 7000))
    assert len(text) > 9 << 20
    states = [request["state"] for request in reader.json(save(text)).requests]
    assert (states.count("complete"), states.count("partial")) == (2, 7000)
    assert "name the file itself" in reader.json("-", stdin=text).stderr


@pytest.mark.parametrize("packer", PACKERS)
def test_compressed_text_in_several_frames(reader, save, packer):
    text = text_of(calls(300))
    packed = PACKERS[packer](text[:1001]) + PACKERS[packer](text[1001:])
    for result in reader.json(save(packed)), reader.json("-", stdin=packed):
        assert [steps_of(request) for request in result.requests] == [READ_STEPS] * 300


@pytest.mark.parametrize("packer", PACKERS)
def test_a_cut_compressed_stream(reader, save, packer):
    packed = PACKERS[packer](text_of(calls(1000)))
    path = save(packed[:len(packed) // 2])
    result = reader.json(path, status=1)
    assert f"{path}: offset {len(packed) // 2}: the packed stream is cut short" in result.stderr
    assert len(result.requests) > 300
    assert all(steps_of(request) == READ_STEPS for request in result.requests[:-1])


@pytest.mark.parametrize("packer", PACKERS)
def test_a_compressed_capture(reader, save, packer):
    capture = FIXTURES / "module-v3.dat"
    packed = PACKERS[packer](capture.read_bytes())
    expected = reader.json(capture).requests
    assert expected == reader.json(save(packed)).requests != []
    assert expected == reader.json("-", stdin=packed).requests
    result = reader.json(save(packed), status=1, env={"TMPDIR": "/dev/null"})
    assert f"unpack it with: {packer} -d" in result.stderr


@pytest.mark.parametrize("kind", ["text", "large text", "module-v3.dat", "perf/plain.data"])
@pytest.mark.parametrize("packer", ["gzip", "zstd"])
def test_a_wrong_checksum_leaves_no_request_complete(reader, save, packer, kind):
    """Any byte before the checksum may be the wrong one."""
    data = (text_of(calls(3500 if kind == "large text" else 200)) if "text" in kind
            else (FIXTURES / kind).read_bytes())
    packed = bytearray(subprocess.run([packer, "-c"], input=data, capture_output=True).stdout)
    packed[-5 if packer == "gzip" else -1] ^= 1
    result = reader.json(save(bytes(packed)), status=1)
    assert f"the {packer} stream is corrupt" in result.stderr
    states = {request["state"] for request in result.requests}
    assert states == {"partial"} or (packer, "text" in kind, states) == ("zstd", False, set())


def test_bytes_after_a_whole_gzip_stream_spoil_nothing(reader, save):
    result = reader.json(save(gzip.compress(text_of(calls(3))) + b"trailer"), status=1)
    assert [request["state"] for request in result.requests] == ["complete"] * 3


def test_zeroed_text_is_damage_and_a_loss(reader, save):
    text = bytearray(text_of(calls(3)))
    start = text.index(tracefs(calls(3)[16]).encode())
    text[start + 70:start + 300] = bytes(230)
    result = reader.json(save(bytes(text)), status=1)
    assert f"offset {start}: line 17 has zeroed bytes" in result.stderr
    assert [request["state"] for request in result.requests] == ["complete", "partial", "complete"]


@pytest.mark.parametrize("data", [
    b"Dear list,\n\nit hangs at 12:30: why?\n", random.Random(1).randbytes(3 << 20), bytes(5000),
    gzip.compress(b"words\n")], ids=["prose", "random", "zeros", "packed prose"])
def test_a_file_that_is_no_trace(reader, save, data):
    result = reader.run(save(data), status=1)
    (message,) = result.stderr.splitlines()
    assert "not a trace.dat, a perf.data or a trace in text" in message
    assert result.stdout == ""


def test_an_empty_trace_says_so(reader, save):
    assert "holds no events" in reader.run(save(b"# tracer: nop\n#\n")).stderr
