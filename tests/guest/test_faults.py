# SPDX-License-Identifier: GPL-2.0
"""Faults injected under an application, from the disk to the id mapper: explain names each."""

from pathlib import Path

import pytest

from faults import CAUSES, check_cause, check_evidence, explain
from installing import ROOT, run as run_on_host

pytestmark = pytest.mark.kernels("6.12", never=["5.10", "6.1", "6.12-rt", "newest"])

# Without --all-kernels there is time only for these.
QUICK = ["disk_ext4", "directory_lock", "file_lock"]

# The host's own disk and CPUs really do hold a guest up, for less than this.
HICCUP_NS = 10**9


def pytest_generate_tests(metafunc):
    if "fault" in metafunc.fixturenames:
        metafunc.parametrize("fault", chosen_faults(metafunc.config))
        metafunc.parametrize("probes", ["module", "bpf"][:1 + metafunc.config.option.all_kernels],
                             scope="module")


def chosen_faults(config):
    return list(dict.fromkeys([*QUICK, *CAUSES])) if config.getoption("all_kernels") else QUICK


@pytest.fixture(scope="module")
def run(scenario, probes, pytestconfig, tmp_path_factory):
    actor = tmp_path_factory.mktemp("actor") / "actor"
    run_on_host("cc", "-Wall", "-Werror", "-o", actor, Path(__file__).parent / "programs/actor.c")
    return scenario("faults.sh", "--pair", "--no-mount", "--program", actor, "--timeout", "1800",
                    *["--no-module"] * (probes == "bpf"),
                    args=["all,stock", *chosen_faults(pytestconfig)])


@pytest.mark.parametrize("source", ["all", "stock"])
def test_the_cause_is_named_and_no_other(run, fault, source):
    assert not (run.work / fault / "failed").exists(), run.read(f"{fault}/log")
    found = explain(ROOT / "build/trace-reader", run.work, source, fault)
    check_cause({kind: finding for kind, finding in found.items()
                 if kind == CAUSES[fault] or (finding["time_ns"] or 0) > HICCUP_NS}, fault)
    if source == "all":
        check_evidence(found, run.work, fault)
