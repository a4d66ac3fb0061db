# SPDX-License-Identifier: GPL-2.0
"""explain on captures from the guest, judged by the fault that was injected."""

import pytest

from explain_support import Report
from running import FIXTURES, truth_of
from synth import MS

HEALTHY = [f"{events}-{mount}" for events in ("module", "stock", "both")
           for mount in ("v3", "v4", "nconnect")] + ["lifecycle"]

either_events = pytest.mark.parametrize("groups", ["op,conn", "rpc,rdma,nfs"])


@pytest.fixture
def explain(reader):
    """The report on a fixture's sides, less the emulated link, which a busy host makes slow."""
    def run(name, groups=None, sides=("",), keep_slow_path=False):
        options = ("--group", groups) if groups else ()
        report = Report(reader, *options, *(FIXTURES / f"{name}{side}.dat" for side in sides))
        if not keep_slow_path:
            report.ignore_slow_path()
        return report
    return run


@pytest.fixture
def joined(explain):
    return lambda name: explain(name, sides=("", "-server"))


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_capture(explain, name):
    assert explain(name, keep_slow_path=True).story == []


def test_a_healthy_server(explain):
    """The emulated link took over 10 ms for every request. The server is not blamed for it."""
    assert explain("explain/healthy-server", keep_slow_path=True).story == []
    report = explain("explain/healthy", sides=("", "-server"), keep_slow_path=True)
    assert report.story == ["slow_wire"]
    assert report["slow_wire"]["pattern"] == "always"


def test_a_delay(explain, joined):
    truth = truth_of("explain/delay")
    for kind, report in (("slow_wire", joined("explain/delay")),
                         ("slow_wire", explain("explain/delay", "rpc,rdma")),
                         ("slow_rtt", explain("explain/delay", "op,conn"))):
        assert report.story == [kind]
        assert report[kind]["requests"] == truth["delayed_reads"]
        assert report[kind]["mean_rtt_ns"] >= truth["delay_ms"] * MS
    assert explain("explain/delay-server").story == []


def test_a_short_delay(explain):
    report = explain("delay")
    assert report.story == ["slow_wire"]
    assert report["slow_wire"]["mean_send_ack_ns"] >= truth_of("delay")["write_delay_ms"] * MS


def test_a_long_path(explain):
    report = explain("explain/long-path", keep_slow_path=True)
    assert report.story == ["slow_wire"]
    assert report["slow_wire"]["pattern"] == "always"
    assert report["slow_wire"]["min_rtt_ns"] >= truth_of("explain/long-path")["delay_ms"] * MS


def test_a_frozen_export(explain, joined):
    frozen = truth_of("explain/freeze")["frozen_ms"] * MS
    for kind, report in (("slow_server", joined("explain/freeze")),
                         ("slow_server", explain("explain/freeze-server")),
                         ("slow_rtt", explain("explain/freeze", "op,conn"))):
        finding = report.findings[0]
        assert (finding["kind"], finding["requests"]) == (kind, 1)
        assert finding["evidence"]["proc"] == "WRITE"
        assert finding["time_ns"] > frozen / 2


@pytest.mark.parametrize("sides", [("", "-server"), ("-server", ""), ("-server",)])
def test_every_thread_frozen(explain, sides):
    threads = truth_of("explain/threads")["threads"]
    report = explain("explain/threads", sides=sides)
    assert report.story == ["slow_server", "slow_server > server_threads"]
    assert (report["slow_server"]["requests"], report["slow_server"]["proc"]) == (threads, "WRITE")
    finding = report["server_threads"]
    assert (finding["requests"], finding["proc"]) == (1, "FSSTAT")
    assert f"held all {threads} nfsd threads seen" in finding["summary"]
    assert "before adding threads" in finding["next_step"]


@either_events
def test_session_slots(explain, groups):
    truth = truth_of("explain/slots")
    report = explain("explain/slots", groups, keep_slow_path=True)
    assert report.story == ["session_slots"]
    finding = report["session_slots"]
    assert finding["limit"] == truth["slots"] < finding["peak_demand"] <= truth["depth"]
    assert finding["unloaded_rtt_ns"] >= truth["delay_ms"] * MS


@either_events
def test_credits(explain, groups):
    truth = truth_of("explain/credits")
    report = explain("explain/credits", groups, keep_slow_path=True)
    assert report.story == ["credits", "credits > backlog"]
    assert report["credits"]["limit"] == truth["credits"]
    # Some kernels add an eighth to the slot table.
    assert truth["slots"] <= report["backlog"]["limit"] <= truth["slots"] * 9 / 8


def test_credits_of_an_unnamed_transport(explain):
    finding = explain("explain/credits", "rpc")["credits"]
    assert "credits or socket space" in finding["summary"]
    assert finding["limit"] == truth_of("explain/credits")["credits"]


@pytest.mark.parametrize("groups, sides, phase", [
    ("op,conn", ("",), "rtt"), ("rpc", ("",), "rtt"),
    (None, ("", "-server"), "server"), (None, ("-server",), "server")])
def test_a_hang(explain, groups, sides, phase):
    truth = truth_of("explain/stuck")
    report = explain("explain/stuck", groups, sides)
    assert report.story == ["stuck"]
    finding = report["stuck"]
    assert (finding["proc"], finding["last_phase"]) == ("WRITE", phase)
    assert finding["overtaken_by"] == truth["overtaken_by"]
    assert finding["min_age_ns"] > truth["frozen_ms"] * MS / 2


@either_events
@pytest.mark.parametrize("name, kind", [
    ("server-restart", "reconnect"), ("server-restart-tcp", "reconnect"),
    ("removal-6.1", "device_removal"), ("removal-6.12", "device_removal")])
def test_an_outage(explain, name, kind, groups):
    truth = truth_of(name)
    report = explain(name, groups)
    assert report.story == [kind]
    finding = report[kind]
    assert (finding["close_cause"], finding["requests"]) == (truth["fault"], 1)
    assert finding["time_ns"] >= truth["outage_ms"] * MS
    assert finding["failed_at"] == ("server" if kind == "reconnect" else "client")


def test_a_restart_that_loses_the_session(explain):
    assert set(explain("task-restart").story) == {"reconnect", "reconnect > errors"}


@either_events
def test_a_blackout(explain, groups):
    report = explain("explain/blackout", groups)
    assert report.story == ["completion_error"]
    finding = report["completion_error"]
    assert (finding["completion"], finding["proc"]) == ("RETRY_EXC_ERR", "FSSTAT")
    assert finding["resent"] == 1


@either_events
def test_a_storm(explain, groups):
    report = explain("explain/storm", groups)
    assert report.story == ["reconnect_storm"]
    assert report["reconnect_storm"]["closes"] == truth_of("explain/storm")["closes"]


@either_events
def test_a_mount_that_is_tried_again_and_again(explain, groups):
    report = explain("explain/mount-loop", groups)
    assert report.story[0] == "connect_failed"
    assert all(line.startswith("connect_failed > ") for line in report.story[1:])
    assert report["reconnect_storm"]["transports"] == truth_of("explain/mount-loop")["mounts"]


@either_events
def test_no_device_to_connect_with(explain, groups):
    report = explain("explain/no-device", groups)
    assert report.story == ["connect_failed", "connect_failed > stuck"]
    assert report["connect_failed"]["failed_at"] == "client"
    assert report["stuck"]["last_phase"] == "connect"


@either_events
def test_sent_again_to_the_end(explain, groups):
    report = explain("explain/resend", groups)
    assert report.story == ["retry_loop", "retry_loop > stuck"]
    assert (report["retry_loop"]["pattern"], report["retry_loop"]["proc"]) == ("resend", "WRITE")


def test_one_retransmission_follows_from_the_stall(explain):
    assert explain("retransmit").story == ["slow_rtt", "slow_rtt > retry_loop"]


@either_events
def test_restarted_while_a_lease_is_held(explain, groups):
    report = explain("explain/jukebox", groups)
    assert report.story == ["retry_loop"]
    finding = report["retry_loop"]
    assert (finding["pattern"], finding["restart_status"]) == ("restart", "EJUKEBOX")
    assert finding["time_ns"] > truth_of("explain/jukebox")["lease_ms"] * MS / 2


@either_events
def test_a_stale_handle(explain, groups):
    report = explain("explain/stale", groups)
    assert report.story == ["errors"]
    assert report["errors"]["error"] == "ESTALE"


def test_a_cpu_quota(explain):
    report = explain("explain/quota", "rpc,rdma")
    assert set(report.story) == {"client_cpu"}
    worst = max(finding["evidence"]["worst_ns"] for finding in report.findings)
    assert worst > truth_of("explain/quota")["throttled_ms"] * MS / 2


def test_lost_events(explain):
    report = explain("lossy")
    assert report.story == ["lost_events"]
    assert report["lost_events"]["requests"] == report.summary["unjudged"] > 0
