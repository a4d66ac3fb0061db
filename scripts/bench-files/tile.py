# SPDX-License-Identifier: GPL-2.0
"""Makes a long trace.dat from a short one of an x86-64 machine, by repeating it in time."""

import struct
import subprocess
from pathlib import Path

PAGE = 4096
PAGE_HEADER = 16
PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
DELTA_BITS = 27
PAUSE_NS = 60 * 10**9


def absolute_stamps(data: bytes, page: int) -> list[int]:
    """The offsets of a page's entries that hold a time rather than a delta."""
    found, at = [], page + PAGE_HEADER
    end = at + struct.unpack_from("<I", data, page + 8)[0] % (1 << 30)
    while at + 8 <= end:
        word, length = struct.unpack_from("<II", data, at)
        kind = word & 31
        if word == PADDING:
            break
        if kind == TIME_STAMP:
            found.append(at)
        at += 8 if kind >= TIME_EXTEND else 4 + (length if kind in (0, PADDING) else 4 * kind)
    return found


def shifted(data: bytes, stamps: list[int], ns: int) -> bytearray:
    copy = bytearray(data)
    for page in range(0, len(data), PAGE):
        struct.pack_into("<Q", copy, page, struct.unpack_from("<Q", data, page)[0] + ns)
    for at in stamps:
        word, high = struct.unpack_from("<II", data, at)
        high, low = divmod((high << DELTA_BITS | word >> 5) + ns, 1 << DELTA_BITS)
        struct.pack_into("<II", copy, at, low << 5 | TIME_STAMP, high)
    return copy


def repeat(capture: Path, result: Path, times: int) -> None:
    """The capture has its events in the top instance, as trace-cmd record leaves them."""
    subprocess.run(["trace-cmd", "convert", "-i", capture, "-o", result, "--file-version", "6"],
                   check=True, capture_output=True)
    original = result.read_bytes()
    options = original.index(b"options  \0")
    table = original.index(b"flyrecord\0", options) + 10
    (nr_cpus,) = struct.unpack_from("<I", original, options - 4)
    extents = [struct.unpack_from("<QQ", original, table + 16 * cpu) for cpu in range(nr_cpus)]
    starts = [struct.unpack_from("<Q", original, page)[0]
              for offset, size in extents for page in range(offset, offset + size, PAGE)]
    period = max(starts) - min(starts) + PAUSE_NS

    with open(result, "wb") as file:
        file.write(original[:min(offset for offset, size in extents if size)])
        entries = b""
        for offset, size in extents:
            data = original[offset:offset + size]
            stamps = [at for page in range(0, size, PAGE) for at in absolute_stamps(data, page)]
            entries += struct.pack("<QQ", file.tell(), size * times)
            for turn in range(times):
                file.write(shifted(data, stamps, turn * period))
        file.seek(table)
        file.write(entries)
