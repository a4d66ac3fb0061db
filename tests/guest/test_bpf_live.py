# SPDX-License-Identifier: GPL-2.0
"""--source bpf against the module, which watches the same workload, and against mountstats."""

import json
import re
from collections import Counter, defaultdict
from statistics import median

import pytest

from recordings import events_by_reader, events_by_trace_cmd

LIMIT_NS = 100_000_000
PORTS = {"rdma": 20049, "tcp": 2049}
REQUEST_EVENTS = {f"xprt_op_{name}" for name in ("begin", "allocate", "send", "reply", "free")}

# Each tracer reads the clock for itself.  Credits and counts move while one waits for the other.
OWN_FIELDS = {"send_ns", "reply_ns", "total_ns", "gap_ns", "credits_used", "credits_granted"}
REQUEST_FACTS = ("client", "task", "xid", "transport", "xprt", "generation", "peer", "program",
                 "version", "proc", "comm", "pid", "bytes_sent", "bytes_received", "status",
                 "attempts", "restarts", "state")
CONNECTION_FACTS = ("xprt", "generation", "transport", "peer", "state", "close_cause",
                    "close_detail", "requests_delayed")

every_transport = pytest.mark.parametrize("transport", PORTS)


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("bpf-live.sh", "--vers", "3", needs=["DEBUG_INFO_BTF"])


def facts(records, names):
    return Counter(tuple(record[name] for name in names) for record in records)


def requests(run, name):
    return run.records(f"{name}.out", "request")


def summary(run, name):
    return run.records(f"{name}.out")[-1]


def events(run, name, of_requests):
    """Those of requests, or else of connections, but for the state that the module repeats."""
    return [event for event in run.records(f"{name}.out", "event")
            if (event["name"] in REQUEST_EVENTS) == of_requests
            and event["name"] != "xprt_conn_state"]


def content(event):
    return event["system"], event["name"], event["pid"], frozenset(
        (name, None if name in OWN_FIELDS else value) for name, value in event["fields"].items())


def on_clock(run, name):
    """A function that turns one of this output's times into the kernel's."""
    base = int(run.records(f"{name}.out")[0]["base_ns"])
    return lambda ns: base + ns


@pytest.mark.parametrize("name", ["bpf-events", "slow", "no-rdma-btf"])
def test_reader_ends_cleanly_with_nothing_lost(run, name):
    status, _, errors = run.outcome(name)
    assert (status, len(errors)) == (0, 1)
    assert (summary(run, name)["lost"], summary(run, name)["unparsed"]) == (0, 0)


def test_trace_cmd_opens_what_was_recorded(run):
    """bpf.out, which the tests below judge, is this capture's timelines."""
    capture = run.work / "bpf.dat"
    assert run.outcome("recorder")[0] == 0 and summary(run, "bpf")["lost"] == 0
    assert events_by_trace_cmd(capture) == events_by_reader(capture)


def test_requests_are_those_of_the_module(run):
    found = requests(run, "bpf")
    assert facts(found, REQUEST_FACTS) == facts(requests(run, "module"), REQUEST_FACTS)
    assert {request["transport"] for request in found} >= {"rdma", "tcp", "local"}
    assert any(request["restarts"] for request in found)
    assert [request["proc"] for request in found if request["state"] != "complete"] == ["MKDIR"]


def test_round_trips_are_those_of_the_module(run):
    """Both take them from the kernel's stamps."""
    ours, theirs = ({request["xid"]: request["phases"]["rtt"] for request in requests(run, name)
                     if request["proc"] == "READ"} for name in ("bpf", "module"))
    assert ours.keys() == theirs.keys() and len(ours) == 40
    assert median(abs(ours[xid] - theirs[xid]) for xid in ours) == 0


def test_connections_are_those_of_the_module(run):
    ours, theirs = (run.records(f"{name}.out", "connection") for name in ("bpf", "module"))
    assert facts(ours, CONNECTION_FACTS) == facts(theirs, CONNECTION_FACTS)
    assert {(conn["transport"], conn["close_cause"]) for conn in ours} >= {
        ("rdma", "peer"), ("rdma", "device_removal"), ("rdma", "idle"), ("rdma", "unmount"),
        ("rdma", "connect_failed"), ("tcp", "peer"), ("tcp", "unmount"), ("tcp", "connect_failed")}


def test_request_events_are_the_module_s_field_for_field(run):
    ours, theirs = (Counter(map(content, events(run, f"{name}-events", True)))
                    for name in ("bpf", "module"))
    assert {name for _, name, _, _ in ours} == REQUEST_EVENTS
    assert ours == theirs


@pytest.mark.parametrize("reader", ["bpf-events", "no-rdma-btf"])
def test_connection_events_are_the_module_s_field_for_field(run, reader):
    ours, theirs = defaultdict(list), defaultdict(list)
    for name, by_transport in ((reader, ours), ("module-events", theirs)):
        for event in events(run, name, False):
            by_transport[event["fields"]["xprt_id"]].append(content(event))
    assert len({name for contents in ours.values() for _, name, _, _ in contents}) == 10
    assert ours == theirs


def test_stamps_agree_with_the_module_s(run):
    """A stamp's age and the record's time give the kernel's own stamp back."""
    def stamps(name, event_name, field):
        clock = on_clock(run, name)
        return {event["fields"]["xid"]: clock(event["ts_ns"]) - event["fields"][field]
                for event in events(run, name, True)
                if event["name"] == event_name and event["fields"][field] >= 0}

    for stamp in (("xprt_op_send", "send_ns"), ("xprt_op_reply", "reply_ns"),
                  ("xprt_op_free", "total_ns")):
        ours, theirs = stamps("bpf-events", *stamp), stamps("module-events", *stamp)
        assert median(abs(ours[xid] - theirs[xid]) for xid in theirs) < 500_000, stamp


def test_events_come_in_time_order(run):
    times = [event["ts_ns"] for event in run.records("bpf-events.out", "event")]
    assert times == sorted(times) and times[0] >= 0


@every_transport
def test_counts_and_bytes_equal_mountstats(run, transport):
    """The RDMA mount was made before tracing began, and its peer is known all the same."""
    mine = [request for request in requests(run, "bpf")
            if request["peer"] == f"192.0.2.1:{PORTS[transport]}" and request["program"] == "nfs"]
    first, last = (i for i, request in enumerate(mine) if request["proc"] == "READLINK")
    found = defaultdict(Counter)
    for request in mine[first + 1:last + 1]:
        assert request["transport"] == transport
        found[request["proc"]].update(
            ops=1 + request["restarts"], transmissions=request["attempts"],
            bytes_sent=request["bytes_sent"], bytes_received=request["bytes_received"])
    expected = {proc: {key: counts[key] for key in found["READ"]}
                for proc, counts in json.loads(run.read(f"{transport}.counts")).items()}
    assert expected["READ"]["ops"] == 20
    assert found == expected


def test_filter_keeps_each_slow_request_whole(run):
    """Two readers stamp a request a little apart, but its round trip is the same for both."""
    everything, slow = requests(run, "bpf"), requests(run, "slow")
    certain = [request for request in everything if request["phases"].get("rtt", 0) > LIMIT_NS]
    assert [request["proc"] for request in certain].count("MKDIR") == 3
    assert (facts(certain, REQUEST_FACTS) <= facts(slow, REQUEST_FACTS)
            <= facts(everything, REQUEST_FACTS))
    assert all(sum(request["phases"].values()) > LIMIT_NS for request in slow)


def test_filter_changes_neither_connections_nor_totals(run):
    failed = [conn for conn in run.records("bpf.out", "connection")
              if conn["close_cause"] not in (None, "idle", "unmount")]
    assert facts(run.records("slow.out", "connection"), CONNECTION_FACTS) == facts(
        failed, CONNECTION_FACTS)
    for count in ("requests", "partial", "unfinished", "connections"):
        assert summary(run, "slow")[count] == summary(run, "bpf")[count], count


def test_filter_works_in_the_kernel(run):
    """The reader numbers every operation that reaches it, also one that it then hides."""
    last, last_of_slow = (requests(run, name)[-1] for name in ("bpf", "slow"))
    assert last["xid"] == last_of_slow["xid"]
    assert last_of_slow["id"] < last["id"] - 10


def test_drops_are_counted(run):
    whole, kept = (events(run, name, True) for name in ("bpf-events", "tiny"))
    losses = run.records("tiny.out", "loss")
    assert 0 < len(kept) < len(whole)
    assert sum(loss["count"] for loss in losses) == len(whole) - len(kept)
    assert summary(run, "tiny")["lost"] == len(whole) - len(kept)
    assert run.outcome("tiny")[2][-1].endswith(
        f" {len(whole) - len(kept)} lost because a CPU's ring was full: "
        "raise --buffer-size, or use --slower-than")

    # What came before the first loss is all there.
    before = [event for event in kept if event["ts_ns"] < losses[0]["from_ns"]]
    assert before
    assert Counter(map(content, before)) == Counter(map(content, whole[:len(before)]))


def test_full_ring_costs_no_connection_event(run):
    whole, kept = (Counter(map(content, events(run, name, False)))
                   for name in ("bpf-events", "tiny"))
    assert whole == kept


def test_it_works_where_the_module_is_refused_and_rpcrdma_is_absent(run):
    assert run.outcome("insmod")[0] != 0
    assert run.outcome("prompt")[0] == 0
    (mkdir,) = [request for request in requests(run, "prompt") if request["proc"] == "MKDIR"]
    assert (mkdir["state"], mkdir["peer"]) == ("complete", "192.0.2.1:2049")


def test_request_appears_within_200_ms(run):
    """The median, because a busy host can pause the whole guest for longer."""
    delays_us = [int(line) for line in run.read("delays").split()]
    assert len(delays_us) == 9
    assert median(delays_us) < 200_000


def test_rpcrdma_is_followed_when_it_comes_later(run):
    """Only a program in rpcrdma sees the connection manager's answer."""
    details = [conn["close_detail"] for conn in run.records("prompt.out", "connection")
               if conn["peer"] == "192.0.2.1:9"]
    # A second attempt can outlast the mount, and its transport is then no longer followed.
    assert "REJECTED" in details[0]
    assert "rpcrdma was loaded while tracing" in run.read("prompt.err")


@pytest.mark.parametrize("name, cause, remedy", [
    ("no-btf", "CONFIG_DEBUG_INFO_BTF", "--source ftrace"),
    ("no-module-btf", "no BTF for modules", "--source ftrace"),
    ("no-sunrpc-btf", "this sunrpc has no BTF", "--source ftrace"),
    ("no-kprobes", "kprobes are switched off", "write 1"),
    ("no-sunrpc", "sunrpc module is not loaded", "modprobe sunrpc"),
    ("no-privilege", "needs root", "sudo"),
    *[(f"lockdown-{source}", "lockdown=confidentiality", "lockdown=integrity")
      for source in ("bpf", "ftrace", "perf")],
])
def test_one_line_gives_the_cause_and_the_remedy(run, name, cause, remedy):
    status, output, errors = run.outcome(name)
    assert (status, output, len(errors)) == (1, "", 1)
    assert cause in errors[0] and remedy in errors[0]


def test_doctor_says_why_bpf_cannot_work(run):
    assert re.search(r"^note +BPF .*CONFIG_DEBUG_INFO_BTF", run.outcome("doctor")[1], re.M)


def test_doctor_says_that_neither_module_nor_bpf_works_without_kprobes(run):
    status, report, _ = run.outcome("doctor-no-kprobes")
    assert re.findall(r"^note +(\w+) +kprobes are switched off", report, re.M) == ["BPF", "module"]
    assert status == 0 and re.search("^ok +stock events", report, re.M)
