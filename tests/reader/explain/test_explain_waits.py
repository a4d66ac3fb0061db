# SPDX-License-Identifier: GPL-2.0
"""explain on waits between requests and on named queues, and on why requests failed."""

import errno

import pytest

from explain_support import Client, Report, xid_of
from synth import MS, S

EJUKEBOX, DELAY, DENIED, GRACE, BADSESSION = 528, 10008, 10010, 10013, 10052

either_events = pytest.mark.parametrize("events", ["stock", "module"])


@pytest.fixture
def explain(reader, save):
    return lambda client, *args: Report(reader, save(client.trace), *args)


def tries(client, proc, answer, sleeps, last=0, **options):
    """A caller that sleeps between tries. Returns how long it waited, by its own clock."""
    start = client.now
    for sleep in sleeps:
        client.call(proc=proc, status=-answer, **options)
        client.now += sleep
    return client.call(proc=proc, status=-last, **options).now - start


def program(client, name, proc, **options):
    """A request of another RPC program than NFS."""
    first = len(client.trace.records)
    rpc = client.call(proc=proc, **options)
    for record in client.trace.records[first:]:
        record.fields.update({key: name for key in ("progname", "program") if key in record.fields})
    return rpc


@either_events
@pytest.mark.parametrize("proc, answer, kind, words", [
    ("OPEN", GRACE, "state_recovery", "grace period"),
    ("OPEN", BADSESSION, "state_recovery", "recover NFSv4 state"),
    ("OPEN", DELAY, "delegation_recall", "delegation"),
    ("REMOVE", EJUKEBOX, "delegation_recall", "lease"),
    ("LOCK", DENIED, "file_lock", "file lock"),
    ("LOOKUP", DELAY, "retry_loop", "try again later")])
def test_a_chain_of_tries_is_one_wait(explain, events, proc, answer, kind, words):
    client = Client(MS, events, version=4).calm()
    waited = tries(client, proc, answer, [100 * MS << i for i in range(7)], pid=468, comm="train")
    report = explain(client.calm())
    assert (report.story, report.faults) == ([kind], {kind})
    finding = report[kind]
    assert finding["time_ns"] == pytest.approx(waited, rel=0.001)
    assert (finding["tries"], finding["pid"], finding["outcome"]) == (8, 468, "succeeded")
    assert words in finding["summary"] and "train[468]" in finding["summary"]


def test_threads_that_wait_side_by_side_are_kept_apart(explain):
    client = Client(MS, version=4).calm()
    start, waited = client.now, []
    for pid in 301, 302, 303:
        client.now = start + pid * MS
        waited.append(tries(client, "OPEN", GRACE, [S] * (pid - 298), pid=pid))
    finding = explain(client)["state_recovery"]
    assert (finding["requests"], finding["pid"]) == (3, 303)
    assert finding["time_ns"] == pytest.approx(sum(waited), rel=0.001)


def test_a_wait_that_outlasts_the_trace_is_a_lower_bound(explain):
    client = Client(MS, version=4).calm()
    tries(client, "OPEN", GRACE, [S, 2 * S], last=GRACE)
    report = explain(client)
    assert report.story == ["state_recovery"]
    assert "at least 3.0" in report["state_recovery"]["summary"]
    assert report["state_recovery"]["outcome"] is None


def test_a_wait_that_ends_in_an_error_has_both(explain):
    client = Client(MS, version=4).calm()
    tries(client, "OPEN", DELAY, [S, S], last=errno.EACCES)
    report = explain(client)
    assert report.story == ["delegation_recall", "errors"]
    assert "ended with EACCES" in report["delegation_recall"]["summary"]


@pytest.mark.parametrize("between, pause", [("GETATTR", S), (None, 100 * S)])
def test_a_lock_that_was_only_tried_is_no_wait(explain, between, pause):
    client = Client(MS, version=4).calm()
    client.call(proc="LOCK", status=-DENIED)
    client.now += pause
    if between:
        client.call(proc=between)
    client.call(proc="LOCK")
    assert explain(client).story == []


def test_a_worker_starts_requests_for_anyone(explain):
    client = Client(MS, version=4).calm()
    tries(client, "LOCK", DENIED, [5 * S], pid=30, comm="kworker/u8:1")
    assert explain(client).story == []


def test_reads_and_writes_wait_for_grace_within_one_task(explain):
    client = Client(MS, version=4).calm()
    rpc = client.rpc(proc="WRITE").begin()
    for turn in range(4):
        rpc.prepare().send().reply(MS).end(-GRACE, restart_as=0x50000 + turn).wait("retry", S)
    client.now = rpc.prepare().send().reply(MS).end().now
    report = explain(client.calm())
    assert report.story == ["state_recovery"]
    assert report["state_recovery"]["time_ns"] == pytest.approx(rpc.total, rel=0.001)


@either_events
@pytest.mark.parametrize("end, pid, outcome", [("GRANTED_RES", 60, "succeeded"),
                                               ("CANCEL", 479, "failed")])
def test_a_blocked_nlm_lock(explain, events, end, pid, outcome):
    client = Client(MS, events).calm()
    lock = program(client, "lockd", "LOCK", pid=479)
    client.now += 3 * S
    program(client, "lockd", end, pid=pid)
    finding = explain(client)["file_lock"]
    assert finding["time_ns"] == pytest.approx(3 * S, rel=0.01)
    assert (finding["examples"], finding["outcome"]) == ([xid_of(lock)], outcome)


def test_an_nlm_lock_that_is_held_for_long_is_no_wait(explain):
    client = Client(MS).calm()
    program(client, "lockd", "LOCK", pid=479)
    client.now += 3 * S
    program(client, "lockd", "UNLOCK", pid=479)
    assert explain(client).story == []


@pytest.mark.parametrize("queue, kind, words", [
    ("RPCSEC_GSS upcall waitq", "client_upcall", "rpc.gssd"),
    ("NFS client", "state_recovery", "recover"),
    ("Seqid_waitqueue", "client_queue", "same owner"),
    ("pNFS ROC", "client_queue", "layout"),
    ("a new queue", "client_queue", '"a new queue"')])
def test_a_named_queue(explain, queue, kind, words):
    client = Client(MS, version=4).calm()
    rpc = client.rpc().begin()
    rpc.stock("rpc_task_sleep", q_name=queue)
    rpc.move("queue", 5 * S)
    rpc.stock("rpc_task_wakeup", q_name=queue)
    client.now = rpc.run().prepare().send().reply(MS).end().now
    report = explain(client.calm())
    assert report.story == [kind]
    finding = report[kind]
    assert (finding["queue"], finding["time_ns"], finding["command"]) == (queue, 5 * S, None)
    assert words in finding["summary"]


def test_a_callback_that_does_not_reach_its_client(explain):
    client = Client(MS, version=1).calm()
    program(client, "nfs4_cb", "CB_RECALL", status=-errno.ETIMEDOUT)
    program(client, "nfs4_cb", "CB_RECALL", status=-10025)
    report = explain(client)
    assert sorted(report.story) == ["callback_fault", "errors"]
    assert report["callback_fault"]["error"] == "ETIMEDOUT"
    assert report["errors"]["error"] == "NFS4ERR_BAD_STATEID"


def test_a_reply_that_cannot_be_decoded(explain):
    client = Client(MS).calm()
    client.trace.define("sunrpc", "rpc_xdr_overflow", "u32 task_id, u32 client_id")
    rpc = client.rpc(proc="READDIR").begin().prepare().send().reply(MS)
    rpc.stock("rpc_xdr_overflow")
    client.now = rpc.end(-errno.EIO).now
    finding = explain(client)["errors"]
    assert finding["failure"] == "decode" and "could not decode" in finding["summary"]
