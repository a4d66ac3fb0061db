# SPDX-License-Identifier: GPL-2.0
"""explain on the running kernel, while the export is frozen."""

import pytest


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("explain-live.sh", "--vers", "3", "--mount-options", "nocto")


def test_an_interrupt_ends_with_the_findings(run):
    findings = run.records("interrupted.json", "finding")
    worst = max(findings, key=lambda finding: finding["evidence"]["worst_ns"])
    assert worst["kind"] == "slow_rtt"
    assert worst["evidence"]["worst_ns"] > 1e9
    assert run.records("interrupted.json")[-1]["findings"] == len(findings)


def test_a_hang_ages_while_nothing_happens(run):
    text = " ".join(run.read("timed.txt").split())
    assert "stuck at" in text
    assert "WRITE 0x" in text and "waiting for its reply" in text
