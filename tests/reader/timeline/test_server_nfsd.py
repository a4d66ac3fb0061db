# SPDX-License-Identifier: GPL-2.0
"""nfsd's own events, callbacks and Linux 5.10, in printed traces that the tests write."""

import errno

import pytest

from running import check_phases
from synth import MS, S

CLIENT = "addr=192.0.2.7:871 client 65000001:0000abcd"
STATEID = "stateid 00000005:00000001"
END_OF_TRACE = (60000, 1, "xfs_log_force: dev 8:0 lsn 0x0")


@pytest.fixture
def read(reader):
    def run(*events, prefix="nfsd-{pid} [001] ....."):
        """An event is (ms, pid, text)."""
        text = "".join(f"{prefix.format(pid=pid)} {500 + ms / 1000:.6f}: {line}\n"
                       for ms, pid, line in events)
        requests = reader.json("-", stdin=text.encode()).requests
        for request in requests:
            check_phases(request)
        return requests
    return run


def pick(requests, *keys):
    return [tuple(request[key] for key in keys) for request in requests]


def compound(ms, pid, xid, ops, status=0, count=None):
    """Each operation takes 1 ms. The last has the status."""
    count = count or len(ops)
    return [(ms, pid, f"nfsd_compound: xid=0x{xid:08x} opcnt={count}")] + [
        (ms + i, pid, f"nfsd_compound_status: op={i}/{count} OP_{op} "
                      f"status={status if i == len(ops) else 0}")
        for i, op in enumerate(ops, 1)]


def io(ms, name, xid, pid=7):
    return ms, pid, f"nfsd_{name}: xid=0x{xid:08x} fh_hash=0x0000beef offset=4096 len=512"


def process(ms, xid, vers, proc, pid=7):
    return ms, pid, (f"svc_process: addr=192.0.2.7 xid=0x{xid:08x} service=nfsd vers={vers} "
                     f"proc={proc}")


def send(ms, xid, pid=7):
    return ms, pid, f"svc_send: addr=192.0.2.7 xid=0x{xid:08x} status=0 flags=SECURE"


@pytest.mark.parametrize("prefix", ["nfsd-{pid} [001] .....", ""])
def test_compounds_alone_are_requests(read, prefix):
    requests = read(*compound(0, 7, 1, ["SEQUENCE", "PUTFH", "REMOVE", "GETATTR"]),
                    *compound(10, 8, 2, ["SEQUENCE", "PUTFH"], status=70, count=3),
                    *compound(20, 7, 3, ["SEQUENCE"], status=10052, count=3), END_OF_TRACE,
                    prefix=prefix)
    requests.sort(key=lambda request: request["xid"])
    assert pick(requests, "state", "total_ns", "ops", "failed_op", "status") == [
        ("complete", 4 * MS, "SEQUENCE,PUTFH,REMOVE,GETATTR", None, 0),
        ("complete", 2 * MS, "SEQUENCE,PUTFH", "PUTFH", -errno.ESTALE),
        ("complete", MS, "SEQUENCE", "SEQUENCE", -10052)]


def test_a_compound_that_hangs_in_a_write(read):
    (request,) = read(*compound(0, 7, 1, ["SEQUENCE", "PUTFH"], count=3), io(3, "write_start", 1),
                      END_OF_TRACE)
    assert pick([request], "state", "seen_ns", "status", "fhandle", "offset", "count") == [
        ("unfinished", 60 * S, None, "0x0000beef", 4096, 512)]


def test_io_alone_gives_requests_and_hangs_only_where_its_end_is_recorded(read):
    requests = read(io(0, "read_start", 1), io(5, "read_done", 1), io(10, "read_start", 2),
                    io(10, "write_start", 3, pid=8), END_OF_TRACE)
    assert pick(requests, "proc", "state", "total_ns") == [
        ("READ", "complete", 5 * MS), ("READ", "unfinished", None), ("WRITE", "partial", None)]


def test_the_nfs_status_outlasts_a_reply_that_was_sent(read):
    requests = read(
        process(0, 1, 3, "WRITE"),
        (1, 7, "nfsd_write_err: xid=0x00000001 fh_hash=0x1 offset=0 status=-28"), send(2, 1),
        process(3, 2, 3, "GETATTR"),
        (4, 7, "nfsd_fh_verify_err: xid=0x00000002 fh_hash=0x1 type=0x0 access= error=70"),
        send(5, 2), process(6, 3, 4, "COMPOUND"), *compound(6, 7, 3, ["PUTFH", "OPEN"], status=13),
        send(9, 3), process(10, 4, 3, "READ"), send(11, 4))
    assert pick(requests, "status", "failed_op") == [
        (-errno.ENOSPC, None), (-errno.ESTALE, None), (-errno.EACCES, "OPEN"), (0, None)]


def test_no_hang_is_claimed_without_an_event_that_ends_a_request(read):
    hung = process(10, 2, 3, "GETATTR")
    assert pick(read(hung, END_OF_TRACE), "state", "seen_ns") == [("partial", 0)]
    earlier = process(0, 1, 3, "NULL"), send(1, 1)
    assert read(*earlier, hung, END_OF_TRACE)[1]["seen_ns"] == 60 * S - 10 * MS


def test_linux_5_10(read):
    """svc_xdr_recvfrom has the thread's previous XID. Thread 8 goes on with what 7 pulled."""
    def arrive(ms, cid, xid):
        return [(ms, 3, f"svcrdma_wc_receive: cq.id=4 cid={cid} status=SUCCESS (0/0x0)"),
                (ms + 1, 7, "svc_xprt_dequeue: addr=192.0.2.7 flags=XPT_BUSY wakeup-us=1"),
                (ms + 1, 7, f"svcrdma_decode_rqst: cq.id=4 cid={cid} xid=0x{xid:08x} vers=1 "
                            "credits=1 proc=RDMA_MSG hdrlen=28")]

    def serve(ms, pid, xid, previous, proc):
        return [(ms, pid, f"svc_xdr_recvfrom: xid=0x{previous:08x} head=[0x1,9] page=0 "
                          "tail=[(nil),0] len=9"),
                (ms, pid, f"svc_recv: addr=192.0.2.7 xid=0x{xid:08x} len=9 flags=SECURE"),
                process(ms, xid, 3, proc, pid), send(ms + 2, xid, pid)]

    requests = read(
        *arrive(0, 1, 1), *serve(1, 7, 1, 99, 1), *arrive(10, 2, 2),
        (11, 7, "svcrdma_post_chunk: cq.id=3 cid=9 sqecount=1"),
        (15, 3, "svcrdma_wc_read: cq.id=3 cid=9 status=SUCCESS (0/0x0)"),
        (18, 8, "svc_xprt_dequeue: addr=192.0.2.7 flags=XPT_BUSY wakeup-us=1"),
        *serve(18, 8, 2, 98, 7),
        (30, 3, "svcrdma_wc_receive: cq.id=4 cid=3 status=WR_FLUSH_ERR (5/0x0)"), END_OF_TRACE)
    assert pick(requests, "xid", "proc", "state", "phases") == [
        ("0x00000001", "GETATTR", "complete", {"server_queue": MS, "server": 2 * MS}),
        ("0x00000002", "WRITE", "complete",
         {"server_queue": 4 * MS, "wire": 4 * MS, "server": 2 * MS})]


def life(ms, name, opcode):
    return ms, 5, f"nfsd_cb_{name}: {CLIENT} cb=0xffff88{len(opcode)} (first try) opcode={opcode}"


def sequence(ms, task_status, status):
    return ms, 6, ("nfsd_cb_seq_status: task:00000003@00000002 sessionid=65000001:0000abcd:"
                   f"00000001:00000000 tk_status={task_status} seq_status={status}")


def path(ms, state):
    return ms, 5, f"nfsd_cb_new_state: {CLIENT} state={state}"


RECALL = (0, 7, f"nfsd_cb_recall: {CLIENT} {STATEID}")
RECALL_DONE = (4, 6, f"nfsd_cb_recall_done: client 65000001:0000abcd {STATEID} status=0")
SETUP = (1, 5, f"nfsd_cb_setup: {CLIENT} proto=tcp flavor=sys")
WHOLE_RECALL = [RECALL, life(0, "queue", "CB_RECALL"), sequence(4, 0, 0), RECALL_DONE,
                life(4, "destroy", "CB_RECALL")]


@pytest.mark.parametrize("events", [WHOLE_RECALL, [RECALL, RECALL_DONE], WHOLE_RECALL[1:]])
def test_a_callback_is_one_named_request(read, events):
    assert pick(read(*events, END_OF_TRACE), "side", "program", "proc", "peer", "status",
                "total_ns") == [("client", "nfs4_cb", "CB_RECALL", "192.0.2.7:871", 0, 4 * MS)]


def test_a_callback_that_is_also_an_rpc_task_is_one_request(read):
    task = (3, 6, "rpc_stats_latency: task:00000003@00000002 xid=0x00000009 nfs4_cbv1 CB_RECALL "
                  "backlog=0 rtt=900 execute=1000")
    assert pick(read(*WHOLE_RECALL[:2], task, *WHOLE_RECALL[2:]), "proc", "xid") == [
        ("CB_RECALL", "0x00000009")]


@pytest.mark.parametrize("events, expected", [
    ([sequence(0, 0, 0), sequence(9, -110, 1), sequence(20, 0, -10052)],
     [(None, 0), (None, -errno.ETIMEDOUT), (None, -10052)]),
    ([path(0, "DOWN"), *WHOLE_RECALL[:2], WHOLE_RECALL[-1]], [("CB_RECALL", -errno.ENOTCONN)]),
    ([RECALL, path(9000, "FAULT")], [("CB_RECALL", -errno.ENOTCONN)]),
    ([SETUP, path(9000, "DOWN")], [("CB_NULL", -errno.ENOTCONN)]),
    ([life(0, "queue", "CB_NULL"), SETUP, path(2, "UP"), life(2, "destroy", "CB_NULL"),
      life(50, "queue", "CB_NULL"), path(51, "DOWN"), life(52, "destroy", "CB_NULL")], []),
], ids=["no reply", "not sent", "only the path tells", "probe fails", "mount and unmount"])
def test_callbacks_that_fail(read, events, expected):
    assert pick(read(*events), "proc", "status") == expected


def test_a_callback_does_not_hang_if_its_result_is_not_recorded(read):
    assert pick(read(RECALL, END_OF_TRACE), "state") == [("partial",)]
    for start, state in (50000, "unfinished"), (10, "partial"):
        assert read(RECALL, RECALL_DONE, (start, *RECALL[1:]), END_OF_TRACE)[1]["state"] == state
