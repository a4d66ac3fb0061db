# SPDX-License-Identifier: GPL-2.0
"""scripts/perf-capture against perf script, and live metrics against what was injected."""

import os
from pathlib import Path

import pytest

from perf_counters import check_against_perf_script
from promtool import Metrics, check_metrics

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("perf-capture.sh", "--vers", "3", "--module-param", "allow_inject=1",
                    "--program", ROOT / "scripts" / "perf-capture")


def test_the_guest_has_only_software_counters(run):
    status, output, _ = run.outcome("list")
    assert status == 0
    assert [(line.split()[0], "missing" in line) for line in output.splitlines()] == [
        ("sw", False), ("ipc", True), ("cache", True), ("topdown", True)]


@pytest.mark.parametrize("name, status, event", [("counters", 7, "xprt_op_send"),
                                                 ("stock", 0, "xprt_transmit")])
def test_timelines_and_counters(run, name, status, event):
    """The first run's command fails, and the second run is stopped by a signal."""
    found, output, errors = run.outcome(name)
    notices = ["module is not loaded" in line for line in errors if "trace-reader:" in line]
    assert (found, notices) == (status, [True] * (name == "stock"))
    assert sum(" READ nfsv3 " in line and "  ok  " in line for line in output.splitlines()) == 12
    assert "send span: counted for" in output
    assert check_against_perf_script(run.work / f"{name}.txt.gz", event,
                                     run.records(f"{name}.json", "thread"),
                                     run.records(f"{name}.json", "stats")) > 0


def test_metrics_grow_while_tracing(run):
    found = []
    for text in (run.read("early.prom"), run.read("textfile/nfs.prom")):
        check_metrics(text)
        metrics = Metrics(text)
        found.append((metrics.value("request_phase_seconds_count", proc="READ", phase="rtt"),
                      metrics.value("reconnects_total", cause="injected")))
    assert found == [(5, 0), (8, 1)]


def test_a_full_disk_is_reported_once_and_leaves_nothing(run):
    status, _, errors = run.outcome("metrics")
    assert (status, len(errors)) == (1, 3)
    assert "No space left" in errors[1] and "up to date again" in errors[2]
    assert os.listdir(run.work / "textfile") == ["nfs.prom"]
