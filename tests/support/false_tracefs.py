# SPDX-License-Identifier: GPL-2.0
"""A plain folder that plays tracefs, to feed ring-buffer pages through the live reader.

The live reader takes no event before its time.  So files of pages that are stamped for
the near future arrive at their own rate, as the kernel's would.
"""

import os
import struct
import subprocess
import time
from pathlib import Path

from synth import MS, S, US, Container, Trace, lay_out
from synth_formats import FORMATS
from synth_rpc import Rpc

PAGE = 4096
CYCLE = 20 * MS
RTT = 200 * US


class FalseTracefs:
    """A client with the module loaded, which makes `rate` READs a second."""

    def __init__(self, folder, rate):
        self.folder, self.per_cycle, self.cpus = folder, rate * CYCLE // S, os.cpu_count()
        trace = Trace()
        for i in range(self.per_cycle):
            Rpc(trace, i * (CYCLE - 2 * RTT) // self.per_cycle, task=i & 0xffff, xid=i + 1,
                events="module", tick=US, cpus=lambda: i % self.cpus).call(rtt=RTT)
        container = Container(trace)
        self.cycles = [container.pages(records) for records in container.buffers[""]]
        self.describe_events(container)
        subprocess.run(f"cc -shared -fPIC -o '{folder}/preload.so' false_tracefs.c"
                       " $(pkg-config --cflags --libs libtracefs)",
                       shell=True, check=True, cwd=Path(__file__).parent)
        self.env = {"FALSE_TRACEFS": str(folder), "LD_PRELOAD": f"{folder}/preload.so"}

    def write(self, name, data=b""):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(data)

    def describe_events(self, container):
        for name, (system, fields, _) in FORMATS.items():
            if system == "xprt_op":
                container.ids.setdefault(name, 500 + len(container.ids))
                container.fields[name] = lay_out(fields, 8)
                self.write(f"events/{system}/{name}/format", container.format_file(name).encode())
                self.write(f"events/{system}/{name}/enable")
        self.write("events/header_page", container.header_page().encode())
        for name in "tracing_on", "trace_clock", "buffer_size_kb":
            self.write(name)

    def schedule(self, seconds, delay):
        """Stamp that many seconds of pages to begin after `delay`.  Returns the requests."""
        start, turns = time.monotonic_ns() + int(delay * S), int(seconds * S // CYCLE)
        for cpu, cycle in enumerate(self.cycles):
            pages = bytearray(cycle * turns)
            for at in range(0, len(pages), PAGE):
                (stamp,) = struct.unpack_from("<Q", pages, at)
                struct.pack_into("<Q", pages, at, stamp + start + at // len(cycle) * CYCLE)
            self.write(f"per_cpu/cpu{cpu}/trace_pipe_raw", pages)
        self.start, self.end = start / S, start / S + seconds
        return turns * self.per_cycle
