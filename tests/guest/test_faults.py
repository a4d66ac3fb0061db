# SPDX-License-Identifier: GPL-2.0
"""Faults injected under an application, from the disk to the id mapper: explain names each.

Every fault is also a look-alike of all the others, and must raise none of their findings.
"""

import json
import subprocess
from pathlib import Path

import pytest

from installing import ROOT, run as run_on_host

pytestmark = pytest.mark.kernels("6.12", never=["5.10", "6.1", "6.12-rt", "newest"])

# The finding that names each fault of scenarios/faults.sh, if one does.
CAUSES = {
    "disk_ext4": "server_disk",
    "disk_xfs": "server_disk",
    "freeze": "server_frozen",
    "directory_lock": "server_lock",
    "cpu_hog": "server_cpu",
    "mountd": "server_upcall",
    "loss": "packet_loss",
    "delay": None,
    "file_lock": "file_lock",
    "delegation": "delegation_recall",
    "id_mapper": "client_upcall",
    "dirty_limit": "dirty_throttling",
    "noac": "chatty",
    "slots": "session_slots",
    "healthy": None,
    "grace": "state_recovery",
}

# Without --all-kernels there is time only for these.
QUICK = ["disk_ext4", "directory_lock", "file_lock"]

# An emulated guest on a busy host really can be short of CPU, and any quick loop is chatty.
NOT_RULED_OUT = {None, "server_cpu", "chatty"}


def pytest_generate_tests(metafunc):
    if "fault" in metafunc.fixturenames:
        metafunc.parametrize("fault", chosen_faults(metafunc.config))


def chosen_faults(config):
    return list(dict.fromkeys([*QUICK, *CAUSES])) if config.getoption("all_kernels") else QUICK


@pytest.fixture(scope="module")
def run(scenario, pytestconfig, tmp_path_factory):
    actor = tmp_path_factory.mktemp("actor") / "actor"
    run_on_host("cc", "-Wall", "-Werror", "-o", actor, Path(__file__).parent / "programs/actor.c")
    return scenario("faults.sh", "--pair", "--no-mount", "--program", actor, "--timeout", "1800",
                    args=["all,stock", *chosen_faults(pytestconfig)])


def read(run, fault, source, *command):
    assert not (run.work / fault / "failed").exists(), run.read(f"{fault}/log")
    since, until = run.read(f"{fault}/window").split()
    output = subprocess.check_output([
        ROOT / "build/trace-reader", *command, "--format", "json", "--since", since, "--until",
        until, run.work / f"{source}-client.dat", run.work / f"{source}-server.dat"])
    return [json.loads(line) for line in output.splitlines()]


def findings(run, fault, source):
    return {record["kind"]: record for record in reversed(read(run, fault, source, "explain"))
            if record["type"] == "finding"}


def test_the_module_names_the_cause(run, fault):
    found, kind = findings(run, fault, "all"), CAUSES[fault]
    assert kind is None or kind in found, list(found)
    if kind == "server_disk":
        assert found[kind]["evidence"]["device"] == run.read(f"{fault}/device").strip()
    if kind in ("server_lock", "server_cpu", "session_slots"):
        assert "culprit" in found[kind]["evidence"]["culprit"]


def test_stock_events_name_the_cause(run, fault):
    found, kind = findings(run, fault, "stock"), CAUSES[fault]
    assert kind is None or kind in found, list(found)


@pytest.mark.parametrize("source", ["all", "stock"])
def test_no_other_cause_is_named(run, fault, source):
    assert set(findings(run, fault, source)) & set(CAUSES.values()) <= {
        CAUSES[fault], *NOT_RULED_OUT}
