# SPDX-License-Identifier: GPL-2.0
"""Writes each fuzz target's first inputs: seeds.py DIR fills DIR/TARGET."""

import base64
import bz2
import gzip
import lzma
import quopri
import shutil
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "support"))

from packing import mail, mailbox, tar, zipped  # noqa: E402
from perf_counters import COUNTERS, CountedPerf, add_switch  # noqa: E402
from printed import calls, seconds, text_of  # noqa: E402
from synth import MS, S, Container, Trace, zstd  # noqa: E402
from synth_rpc import Rpc  # noqa: E402

MAX_SEED = 64 << 10
FIXTURES = TESTS / "fixtures"
OPTIONS = ["--group\nop,rpc\n--duration\n1.5s\n--buffer-size\n8M", "-f\njson\n--xid\n0x1f\n-v",
           "--by\nproc,peer\n--interval\n10ms\n--since\n1.25\n--until\n3\n--file\n12\nFILE"]


def synthetic(events):
    trace = Trace()
    Rpc(trace, S, events=events).call(rtt=MS, backlog=MS, credit=MS, ack=MS)
    rpc = Rpc(trace, 2 * S, task=2, xid=2, events=events, cpus=lambda: 1).begin().prepare()
    rpc.send().give_up(S).send().reply(MS).end(-11, restart_as=3).prepare().send()
    trace.lose(0, S + MS, S + 2 * MS)
    return trace


def counted():
    """The stored capture with counters is cut at MAX_SEED, before its formats."""
    trace = synthetic("both")
    add_switch(trace, S + MS, 100)
    add_switch(trace, S - MS, 0)
    return CountedPerf(trace, COUNTERS, off=[(2 * S, 2 * S + MS)])


def plain_copy(capture, folder):
    """A fuzzer cannot mutate what is compressed."""
    copy = folder / "converted"
    subprocess.run(["trace-cmd", "convert", "-i", capture, "-o", copy, "--file-version", "6"],
                   check=True, capture_output=True)
    data = copy.read_bytes()
    copy.unlink()
    return data


def report(capture, *options):
    text = subprocess.run(["trace-cmd", "report", *options, capture], check=True,
                          capture_output=True).stdout
    lines = [line for line in text.splitlines(True) if b"run_action" not in line]
    return b"".join(lines[len(lines) // 3:][:60])


def edited():
    """Text as people pass it on."""
    lines = text_of(calls(2)).decode().splitlines()
    yield text_of("> " + piece for line in lines for piece in textwrap.wrap(line, 72))
    yield text_of(line[i:i + 80] for line in lines for i in range(0, len(line), 80))
    yield text_of([*lines[8:], "[...]", "CPU:0 [LOST 2 EVENTS]", "and before:", *lines[:12]])
    for columns in ("{time}: ", "[{time}][ T42] ", "Jan  5 10:00:00 host kernel: ",
                    "dd 42 [000] 0.0000{us:02}: sunrpc:"):
        yield text_of(calls(2), lambda e: columns.format(time=seconds(e.us), us=e.us % 70) +
                      f"{e.name}: {e.text}")


def packed():
    text = text_of(calls(1))
    files = {"a.txt": text, "b.dat": synthetic("stock").to_bytes(page_size=512), "c": b"words"}
    yield from (tar(files), zipped(files), zipped(files, zipfile.ZIP_STORED), lzma.compress(text))
    yield from (bz2.compress(tar(files)), gzip.compress(tar({"a.zip": zipped(files)})))
    yield from (mail(text, files), quopri.encodestring(text), base64.encodebytes(text))
    yield mailbox(mail(text, cte="quoted-printable"), mail(text, cte="base64"))


def seeds(folder):
    yield from (("text", text) for text in edited())
    yield from (("packed", data) for data in packed())
    for events in ("stock", "module", "both"):
        for container in ({"version": 6}, {}, {"compression": "zstd"}, {"compression": "zlib"},
                          {"big_endian": True, "long_size": 4}):
            yield "tracedat", synthetic(events).to_bytes(page_size=512, **container)
    for capture in sorted(FIXTURES.rglob("*.dat")):
        yield "tracedat", plain_copy(capture, folder)
        yield "text", report(capture)
    for capture in sorted(FIXTURES.glob("*.dat"))[:3]:
        yield "text", gzip.compress(report(capture, "-R"))
        yield "text", zstd(report(capture, "-l"))
        yield "text", report(capture, "-R")
    for path in sorted(FIXTURES.glob("text/*")):
        yield "text", path.read_bytes()[:8192]
    for path in sorted(FIXTURES.glob("perf/*")):
        if path.is_file() and path.read_bytes().startswith(b"PERFILE2"):
            yield "perfdata", path.read_bytes()
    yield "perfdata", counted().to_bytes()
    container = Container(synthetic("both"))
    yield "formats", "".join(map(container.format_file, container.ids)).encode()
    yield "formats", container.to_bytes()
    for arguments in OPTIONS:
        yield "options", arguments.encode()


def main():
    folder = Path(sys.argv[1])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for i, (target, data) in enumerate(seeds(folder)):
        (folder / target).mkdir(exist_ok=True)
        (folder / target / str(i)).write_bytes(data[:MAX_SEED])


if __name__ == "__main__":
    main()
