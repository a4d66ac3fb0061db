# SPDX-License-Identifier: GPL-2.0
"""The soak, and proof that each of the debug kernel's checks fails a run.

These run only with --debug-kernel.  Any report from a kernel fails its scenario.
"""

from collections import Counter

import pytest

ACTIONS = """
    io-rdma io-tcp ftrace-events instance-events perf-events ftrace-command trigger
    function function_graph ftrace-pid inject-rdma inject-tcp device-removal
    reload-xprt_trace reload-rpcrdma
""".split()


@pytest.fixture(scope="module")
def soak(scenario, pytestconfig):
    seconds = 60 * pytestconfig.getoption("soak_minutes")
    return scenario("soak.sh", "--pair", "--no-mount", "--no-module",
                    "--timeout", str(seconds + 120), args=[str(seconds)])


def test_soak_did_everything(soak):
    done = Counter(soak.read("done").split())
    print(", ".join(f"{action} {count}" for action, count in sorted(done.items())))
    assert set(done) == set(ACTIONS)


def test_soak_attached_every_probe_and_left_none(soak):
    assert "cannot attach" not in soak.read("kernel.log")
    assert soak.read("kprobes") == ""


@pytest.mark.parametrize("kind, evidence", [
    ("use-after-free", "KASAN: slab-use-after-free in"),
    ("shift", "UBSAN: shift-out-of-bounds"),
    ("lock-order", "possible circular locking dependency"),
    ("atomic-sleep", "sleeping function called from invalid context"),
    ("leak", "memory has leaked"),
    ("lockdep-off", "lockdep has turned itself off"),
])
def test_report_fails_the_run(guest, kernel, kind, evidence):
    run = guest("--kernel", kernel, "--no-module", "--no-mount", "--kmod", "tests/guest/fault",
                "--", "sh", "-c", f"insmod $KMODS/fault.ko kind={kind}; true")
    assert run.status == 125
    assert evidence in run.stderr
