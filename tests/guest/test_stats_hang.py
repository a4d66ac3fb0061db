# SPDX-License-Identifier: GPL-2.0
"""stats on the running kernel, while two WRITEs hang on a frozen export."""

from datetime import datetime

import pytest

from promtool import Metrics

pytestmark = pytest.mark.kernels("6.12")


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("stats-hang.sh", "--vers", "3", "--mount-options", "nocto")


def test_a_hang_does_not_look_like_an_idle_mount(run):
    assert any(row["count"] == 0 and row["in_flight"] == 2 and row["oldest_ns"] > 1e9
               for row in run.records("table.out", "stats"))


def test_by_file_enables_the_events_that_it_needs(run):
    assert sum(row["count"] for row in run.records("table.out", "stats")
               if row["file"] == int(run.read("inode"))) >= 2


def test_the_gauges_rise_and_fall(run):
    frozen, thawed = Metrics(run.read("frozen.prom")), Metrics(run.read("thawed.prom"))
    assert frozen.value("requests_in_flight", mount="/mnt", host="192.0.2.1") == 2
    assert frozen.value("oldest_request_age_seconds", mount="/mnt", host="192.0.2.1") >= 3
    assert thawed.value("oldest_request_age_seconds", mount="/mnt", host="192.0.2.1") == 0


def test_the_header_has_the_time_of_day_and_the_mount(run):
    (header,) = run.records("table.out", "header")
    start = datetime.fromisoformat(header["base_wall"].replace("Z", "+00:00")).timestamp()
    assert int(run.read("started")) <= start <= int(run.read("ended"))
    assert [(mount["mount"], "nocto" in mount["options"]) for mount in header["mounts"]] == [
        ("/mnt", True)]
