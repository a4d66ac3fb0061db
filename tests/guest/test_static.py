# SPDX-License-Identifier: GPL-2.0
"""The one file that "make static" gives, in an empty root and without the module."""

import os
from collections import Counter

import pytest

import installing

pytestmark = [pytest.mark.kernels("5.10", "newest"), pytest.mark.xdist_group("static")]

WORKLOAD = {("WRITE", "complete"): 5, ("READ", "complete"): 3}


@pytest.fixture(scope="session")
def static_reader(tmp_path_factory):
    tree = tmp_path_factory.mktemp("static")
    for path in installing.ROOT.iterdir():
        if path.name != "build":
            (tree / path.name).symlink_to(path)
    installing.run("make", f"-j{os.cpu_count()}", "static", "CFLAGS=-O0", cwd=tree)
    return (tree / "build/static/trace-reader").rename(tree / "static-reader")


@pytest.fixture(scope="module")
def run(scenario, static_reader):
    return scenario("static.sh", "--no-module", "--vers", "3", "--program", static_reader)


def reads_and_writes(run, name):
    return Counter((request["proc"], request["state"])
                   for request in run.records(f"{name}.out", "request")
                   if request["proc"] in ("READ", "WRITE"))


def test_it_records_and_reads_its_capture(run):
    assert (run.outcome("record")[0], run.outcome("read")[0]) == (0, 0)
    assert reads_and_writes(run, "read") == WORKLOAD


def test_it_has_bpf_wherever_the_kernel_has_btf(run, kernel_config):
    if "DEBUG_INFO_BTF_MODULES" in kernel_config:
        assert reads_and_writes(run, "bpf") == WORKLOAD
    else:
        assert run.outcome("bpf")[0] == 1 and "BTF" in run.read("bpf.err")
