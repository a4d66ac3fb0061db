# SPDX-License-Identifier: GPL-2.0
"""Large traces that no small machine can record: synth_shapes.py cpus|flight FILE."""

import itertools
import sys
from pathlib import Path

from synth import MS, S, US, Trace
from synth_rpc import Rpc


def many_cpus(requests=25000):
    """Enough that each of the 256 CPUs has more than one of trace-cmd's 10-page chunks."""
    trace, turns = Trace(), itertools.cycle(range(256))
    for i in range(requests):
        Rpc(trace, S + i * 20 * US, task=i, xid=i + 1, cpus=turns.__next__).call(rtt=5 * MS)
    return trace.to_bytes(compression="zstd", chunk_pages=10)


def in_flight(requests=100000):
    trace = Trace()
    for i in range(requests):
        Rpc(trace, S + i * US, client=i >> 16, task=i & 0xffff, xid=i + 1).call(rtt=S)
    return trace.to_bytes()


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes({"cpus": many_cpus, "flight": in_flight}[sys.argv[1]]())
