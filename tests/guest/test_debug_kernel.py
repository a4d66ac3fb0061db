# SPDX-License-Identifier: GPL-2.0
"""The soak, and proof that each of the debug kernel's checks works.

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
    return scenario("soak.sh", "--pair", "--no-mount", "--unloaded",
                    "--timeout", str(seconds + 120), args=[str(seconds)])


def test_soak_did_everything(soak):
    done = Counter(soak.read("done").split())
    print(", ".join(f"{action} {count}" for action, count in sorted(done.items())))
    assert set(done) == set(ACTIONS)


def test_soak_could_race_between_cpus(soak):
    assert soak.read("cpus") == "0-1\n"


def test_soak_attached_every_probe_and_left_none(soak):
    assert "cannot attach" not in soak.read("kernel.log")
    assert soak.read("kprobes") == ""


@pytest.fixture(scope="module")
def faults(guest, kernel):
    """One guest commits them all.  Lockdep goes first, since other reports turn it off."""
    return guest("--kernel", kernel, "--unloaded", "--no-mount", "--kmod", "tests/guest/fault",
                 "--", "bash", "-c", """
        echo 0 >/proc/sys/kernel/panic_on_warn
        for kind in lock-order atomic-sleep shift use-after-free leak; do
            busybox insmod $KMODS/fault.ko kind=$kind && busybox rmmod fault
        done
    """)


@pytest.mark.parametrize("report", [
    "WARNING: possible circular locking dependency",
    "BUG: sleeping function called from invalid context",
    "UBSAN: shift-out-of-bounds",
    "BUG: KASAN: slab-use-after-free",
    "BUG: check-kernel: memory has leaked",
    "BUG: check-kernel: lockdep has turned itself off",
])
def test_each_check_reports_its_fault(faults, report):
    assert faults.status == 125
    assert report in faults.read("client.console")
