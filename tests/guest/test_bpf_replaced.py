# SPDX-License-Identifier: GPL-2.0
"""--source bpf and doctor, with a vendor's modules."""

import re
import subprocess
from pathlib import Path

import pytest

# The replacements are built from the source of this one kernel.
pytestmark = pytest.mark.kernels(never=["5.10", "6.1", "6.12-rt", "newest", "debug"])

SOURCES = ("module", "BPF", "stock events", "perf")


@pytest.fixture(scope="module")
def run(scenario):
    build = Path(__file__).with_name("build-module-replacements")
    modules = subprocess.check_output(build, text=True).strip()
    return scenario("bpf-faults.sh", "--no-mount", "--program", modules, args=["modules"])


def doctor(run, name):
    """Each line's verdict and text, by its subject."""
    status, report, errors = run.outcome(f"doctor-{name}")
    assert (status, errors) == (0, [])
    return {line[8:20].strip(): (line[:7].strip(), line[21:]) for line in report.splitlines()}


def working(lines):
    return [source for source in SOURCES if lines[source][0] == "ok"]


def test_an_rpcrdma_without_btf_or_tracepoints_is_traced(run):
    status, _, errors = run.outcome("untraced")
    assert (status, errors[1:]) == (0, [])
    found = [conn["close_cause"] for conn in run.records("untraced.out", "connection")
             if conn["transport"] == "rdma"]
    assert (found[0], found[-1]) == ("peer", "unmount")


def test_doctor_counts_missed_calls(run):
    verdict, text = doctor(run, "missed")["module"]
    assert verdict == "note" and re.match("works, but .* missed 3 calls", text)


@pytest.mark.parametrize("name, what, why", [("untraced", "a replacement", "built without"),
                                             ("stub", "an empty stub", "empty stub")])
def test_doctor_gives_no_modprobe_for_a_loaded_rpcrdma(run, name, what, why):
    lines = doctor(run, name)
    assert lines["rpcrdma"][1].startswith(what) and why in lines["group rdma"][1]
    assert "modprobe" not in run.read(f"doctor-{name}.out")


def test_doctor_names_a_function_that_is_missing(run):
    lines = doctor(run, "renamed")
    assert working(lines) == ["stock events", "perf"]
    assert "xprt_rdma_timer" in lines["module"][1] and "xprt_rdma_timer" in lines["BPF"][1]


def test_doctor_leaves_the_stock_events_for_a_vendor_s_sunrpc(run):
    lines = doctor(run, "sunrpc")
    assert working(lines) == ["stock events", "perf"]
    assert lines["sunrpc"][1].startswith("a replacement")
    assert "refused" in lines["module"][1] and "this sunrpc has no BTF" in lines["BPF"][1]
