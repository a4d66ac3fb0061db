# SPDX-License-Identifier: GPL-2.0
"""The gauges, the alert rules under promtool, and the dashboard against a real Prometheus."""

import json
import re
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request

import pytest

from promtool import Metrics, check_metrics, prometheus, promtool
from running import FIXTURES, ROOT
from stats_support import calls_trace, open_ended_trace

MONITORING = ROOT / "packaging" / "monitoring"


@pytest.fixture
def captures(save):
    return [FIXTURES / "server-restart.dat", save(calls_trace())]


def metrics_of(reader, *args):
    return reader.run("stats", "--format", "prometheus", *args).stdout


def test_a_request_that_hangs_is_in_the_gauges(reader, save):
    text = metrics_of(reader, save(open_ended_trace()[0]), "--by", "proc,cgroup")
    check_metrics(text)
    metrics = Metrics(text)
    assert sum(value for _, value in metrics.select("requests_in_flight", cgroup="")) == 1
    assert max(value for _, value in metrics.select("oldest_request_age_seconds")) == (
        pytest.approx(2, abs=0.01))


# For each alert: its series, with values a minute apart that must fire it, and some that must not.
ALERTS = {
    "NfsRequestStuck": {"oldest_request_age_seconds{}": ("0+10x30", "0+1x30")},
    "NfsSlowRequests": {"request_duration_seconds_count{}": ("0+1000x30", "0+1000x30"),
                        'request_duration_seconds_bucket{le="1",}': ("0+980x30", "0+995x30")},
    "NfsUnexpectedErrors": {"requests_total{}": ("0+1000x30", "0+1000x30"),
                            "request_errors_total{}": ("0+20x30", "0+900x30"),
                            "unexpected_errors_total{}": ("0+20x30", "0+5x30")},
    "NfsReconnects": {'reconnects_total{cause="peer",}': ("0+1x30", "0x20 3x10"),
                      'reconnects_total{cause="idle",}': ("0x30", "0+1x30")},
    "NfsCannotConnect": {"connect_failures_total{}": ("0+1x30", "0x26 2x4")},
    "NfsTraceLosesEvents": {"losses_total{}": ("0x20 1x10", "0 1x30")},
    "NfsTraceStale": {'node_textfile_mtime_seconds{file="xprt-trace.prom",}': ("0x30", "0+60x30")},
}


def alert_test(name, fires):
    series = [{"series": ("" if key.startswith("node_") else "xprt_trace_")
               + key.replace("}", 'instance="a"}'), "values": values[not fires]}
              for key, values in ALERTS[name].items()]
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1}] * fires
    return {"name": f"{name} {fires}", "interval": "1m", "input_series": series,
            "promql_expr_test": [{"expr": firing, "eval_time": "30m", "exp_samples": expected}]}


def test_each_alert_fires_for_its_fault_only(reader, captures, tmp_path):
    rules = (MONITORING / "alerts.yml").read_text()
    assert set(re.findall(r"alert: (\w+)", rules)) == set(ALERTS)
    assert set(re.findall(r"xprt_trace_\w+", rules)) <= set(
        re.findall(r"^\w+", metrics_of(reader, *captures), re.M))
    (tmp_path / "test.yml").write_text(json.dumps({
        "rule_files": [str(MONITORING / "alerts.yml")],
        "tests": [alert_test(name, fires) for name in ALERTS for fires in (True, False)]}))
    done = subprocess.run([promtool(), "test", "rules", tmp_path / "test.yml"],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def backfill(text, folder, now):
    """Store ten minutes in which the reader's totals are added once a minute."""
    lines = []
    for name, labels, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", text, re.M):
        labels = ",".join(filter(None, ['instance="a"', *re.findall(r'\w+="[^"]+"', labels)]))
        lines += [f"{name}{{{labels}}} {float(value) * minute} {now - 600 + 60 * minute}\n"
                  for minute in range(1, 11)]
    (folder / "samples").write_text("".join(lines) + "# EOF\n")
    subprocess.run([promtool(), "tsdb", "create-blocks-from", "openmetrics", "samples", "data"],
                   cwd=folder, check=True, capture_output=True)


@pytest.fixture
def query(reader, captures, tmp_path):
    """query(expression) asks a Prometheus on the loopback that holds the reader's metrics."""
    now = int(time.time()) - 3600
    backfill(metrics_of(reader, *captures), tmp_path, now)
    (tmp_path / "prometheus.yml").write_text("")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(expression):
        arguments = urllib.parse.urlencode({"query": expression, "time": now})
        with direct.open(f"http://{address}/api/v1/query?{arguments}", timeout=60) as reply:
            return json.load(reply)["data"]["result"]

    with subprocess.Popen([prometheus(), "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                           f"--web.listen-address={address}", "--log.level=error"],
                          cwd=tmp_path) as server:
        try:
            while True:
                try:
                    ask("1")
                    break
                except urllib.error.URLError:
                    assert server.poll() is None
                    time.sleep(0.05)
            yield ask
        finally:
            server.terminate()


def test_every_query_of_the_dashboard_has_an_answer(reader, captures, query):
    dashboard = json.loads((MONITORING / "dashboard.json").read_text())
    answers = {}
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            expression = target["expr"].replace("$instance", "a").replace("$__rate_interval", "5m")
            answers[panel["title"]] = series = query(expression)
            assert series, expression
            for label in set(re.findall(r"{{(\w+)}}", target["legendFormat"])):
                assert re.search(rf"by \([^)]*\b{label}\b", expression), (label, expression)
    requests = sum(len(reader.json(path).requests) for path in captures)
    assert sum(float(one["value"][1]) for one in answers["Requests a second"]) == (
        pytest.approx(requests / 60))
