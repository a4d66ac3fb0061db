# SPDX-License-Identifier: GPL-2.0
"""stats --light against mountstats, and against the full events of the same requests."""

import json
from collections import Counter, defaultdict

import pytest

pytestmark = pytest.mark.kernels("6.12", never=["5.10"])


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("bpf-light.sh", "--no-module", "--vers", "3", needs=["DEBUG_INFO_BTF_MODULES"])


def rows(run, name):
    return [row for row in run.records(f"{name}.out", "stats") if row.get("proc")]


@pytest.mark.parametrize("name", ["light", "paused"])
def test_counts_bytes_and_times_equal_mountstats(run, name):
    status, _, errors = run.outcome(name)
    assert (status, errors[1:], run.records(f"{name}.out")[-1]["lost"]) == (0, [], 0)
    found = defaultdict(Counter)
    for row in rows(run, name):
        found[row["proc"]].update(
            ops=row["count"], errors=row["errors"], bytes_sent=row["bytes_sent"],
            bytes_received=row["bytes_received"], execute_ms=row["total"]["sum"] / 1e6,
            rtt_ms=row["phases"]["rtt"]["sum"] / 1e6)
    expected = json.loads(run.read("counts"))
    assert (expected["READ"]["ops"], found.keys()) == (256, expected.keys())
    assert expected["LOOKUP"]["errors"] >= 3
    for proc, counts in found.items():
        for key, value in counts.items():
            # mountstats rounds its times down to milliseconds, before and after.
            assert abs(value - expected[proc][key]) <= 1.01 * key.endswith("_ms"), (proc, key)


def test_fewer_records_leave_the_kernel_than_there_are_requests(run):
    summary = run.records("light.out")[-1]
    assert summary["events"] < summary["requests"]


def test_the_median_is_near_that_of_the_full_events(run):
    light, full = ({row["proc"]: row["total"] for row in rows(run, name)}
                   for name in ("light", "full"))
    assert light["READ"]["p50"] == pytest.approx(full["READ"]["p50"], rel=0.25)
    assert light["MKDIR"]["max"] == pytest.approx(full["MKDIR"]["max"], rel=0.1)
    assert light["MKDIR"]["max"] > 500_000_000
