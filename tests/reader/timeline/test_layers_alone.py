# SPDX-License-Identifier: GPL-2.0
"""What the NFS and RDMA layers say about a request, alone or beside the RPC layer."""

import pytest

from printed_lines import PEER, Lines
from synth import MS, S, US, Trace
from synth_rpc import Rpc

FILE = "fileid=00:2f:77 fhandle=0x0000beef"
WORKER = "kworker/u8:0-10"


@pytest.fixture
def lines():
    return Lines()


@pytest.fixture
def requests(reader, save, lines):
    def read():
        result = reader.json(save(lines.to_bytes()))
        assert result.summary["unparsed"] == 0
        return result.requests

    return read


def pick(requests, *names):
    return [tuple(request.get(name) for name in names) for request in requests]


def test_nfs_events_alone_give_each_io(lines, requests):
    for i in range(3):
        lines.add(i, "nfs_initiate_read", f"{FILE} offset={i * 4096} count=4096")
    for us, offset, error in (500, 4096, 4096), (900, 0, -5):
        io = f"{FILE} offset={offset} count=4096 res=0"
        lines.add(us - 1, "nfs4_read", f"error={min(error, 0)} (X) {io}", WORKER)
        lines.add(us, "nfs_readpage_done", f"error={error} {io}", WORKER)
    assert pick(requests(), "proc", "dev", "offset", "status", "total_ns", "state", "pid") == [
        ("READ", "0:47", 4096, 0, 499 * US, "complete", 100),
        ("READ", "0:47", 0, -5, 900 * US, "complete", 100),
        ("READ", "0:47", 8192, None, None, "unfinished", 100)]


def test_nfs4_errors_alone_give_their_requests(lines, requests):
    lines.task(0, "nfs4_xdr_status", 7, "xid=0x00000abc error=-10013 (GRACE) operation=18")
    lines.add(5, "nfs4_open_file", "error=-10013 (GRACE) flags=0 (O_RDONLY)")
    lines.add(9, "nfs4_getattr", f"error=0 (OK) {FILE} valid=")
    lines.add(20, "nfs4_getattr", f"error=-116 (STALE) {FILE} valid=")
    assert pick(requests(), "proc", "xid", "status", "failed_op") == [
        ("OPEN", "0x00000abc", -10013, "OPEN"), ("GETATTR", None, -116, None)]


def test_rdma_events_alone_give_the_round_trip_when_task_ids_wrap(lines, requests):
    for i in range(2):
        lines.task(i * 1000000, "xprtrdma_marshal", 7, f"xid=0x0000000{i + 1} hdr=28 xdr=1/0/0 a/b")
        lines.task(i * 1000000 + 2, "xprtrdma_post_send", 7, "cq.id=1 cid=2 (1 SGE)")
        lines.task(i * 1000000 + 702, "xprtrdma_reply", 7, f"xid=0x0000000{i + 1} credits=32")
    assert [(r["xid"], r["phases"]["rtt"], r["state"]) for r in requests()] == [
        ("0x00000001", 700 * US, "partial"), ("0x00000002", 700 * US, "partial")]


@pytest.mark.parametrize("proc, has_file", [("READ", True), ("READ_PLUS", True), ("READDIR", False),
                                            ("READLINK", False), ("WRITE", False)])
def test_a_file_goes_only_to_its_own_request(lines, requests, proc, has_file):
    lines.add(0, "nfs_initiate_read", f"{FILE} offset=0 count=4096")
    lines.request(5, 100, 1, proc)
    assert pick(requests(), "dev", "fileid", "fhandle") == [
        ("0:47", 77, "0x0000beef") if has_file else (None, None, None)]


def test_the_queue_of_a_wait_is_named(lines, requests):
    lines.begin(0, 1, "GETATTR")
    lines.sleep(10, 30, 1, "Seqid_waitqueue")
    lines.sleep(40, 5040, 1, "RPCSEC_GSS upcall waitq")
    lines.exchange(5050, 5100, 1)
    lines.end(5110, 1)
    (request,) = requests()
    assert (request["wait_queue"], request["wait_queue_ns"]) == ("RPCSEC_GSS upcall waitq", 5 * MS)
    assert "backlog" not in request["phases"]


@pytest.mark.parametrize("event, text, status, failure", [
    ("rpc_xdr_overflow", "nfsv4 READDIR requested=16", -5, "decode"),
    ("rpc_xdr_overflow", "nfsv4 READDIR requested=16", 0, None),
    ("rpc__auth_tooweak", "server=a xid=0x00000001 nfsv4 READDIR", -13, "rejected"),
    ("rpc_call_rpcerror", "tk_status=-5 rpc_status=-110", -5, "timeout"),
    ("rpc_call_rpcerror", "tk_status=-107 rpc_status=-107", -107, "not_connected"),
    ("rpc_call_status", "status=0", -512, "signal"),
    ("rpc_call_status", "status=0", -5, None)])
def test_why_it_failed(lines, requests, event, text, status, failure):
    lines.begin(0, 1, "READDIR")
    lines.exchange(10, 100, 1)
    lines.task(105, event, 1, text)
    lines.end(110, 1, status)
    assert pick(requests(), "status", "failure") == [(status, failure)]


@pytest.mark.parametrize("wire, error", [(70, -116), (10008, -528), (13, -13)])
def test_the_status_of_an_nfsv3_reply(lines, requests, wire, error):
    lines.begin(0, 1, "LOOKUP", "nfsv3")
    lines.exchange(10, 100, 1)
    lines.task(105, "nfs_xdr_status", 1, f"xid=0x00000001 nfsv3 LOOKUP error=-{wire} (X)")
    lines.end(110, 1, error)
    assert pick(requests(), "nfs_status") == [(error,)]


def test_a_wait_for_a_stateid_goes_to_the_next_request(lines, requests):
    lines.request(0, 100, 1, "OPEN")
    lines.add(200, "nfs4_open_stateid_update_wait", f"error=0 (OK) {FILE}")
    lines.add(5000200, "nfs4_open_stateid_update", f"error=-11 (EAGAIN) {FILE}")
    lines.request(5000300, 5000400, 2, "SETATTR")
    assert pick(requests(), "prior_wait", "prior_wait_ns") == [(None, None), ("stateid", 5 * S)]


def test_the_last_action_ends_a_task_that_has_no_other_end(lines, requests):
    lines.begin(0, 1, "LOOKUP")
    lines.sleep(10, 3000, 1, "xprt_backlog", -512)
    lines.state(3010, "rpc_task_run_action", 1, -512, rest="action=rpc_exit_task [sunrpc]")
    assert pick(requests(), "state", "status", "total_ns") == [("complete", -512, 3010 * US)]


def test_a_vendor_has_hexadecimal_task_ids_of_64_bits(lines, requests):
    ids = [0x10, 0x1a, 0x1234567890ab]
    for i, task in enumerate(ids):
        key, state = f"task:{task:x}@2", "flags=DYNAMIC runstate=ACTIVE status=0 action=0x0"
        lines.add(i, "rpc_task_begin", f"{key} xprt=3 {state}")
        lines.add(i + 10, "rpc_request", f"{key} nfsv3 READ (sync)")
        lines.add(i + 20, "xprt_transmit", f"{key} xprt=3 xid={i + 1:#010x} seqno=0 status=0")
        lines.add(i + 90, "xprt_lookup_rqst", f"xprt=3 {PEER} xid={i + 1:#010x} status=0")
        lines.add(i + 95, "rpc_task_end", f"{key} xprt=3 {state}", f"app-{200 + i}")
        lines.add(i + 99, "rpc_stats_latency",
                  f"{key} xprt=3 xid={i + 1:#010x} nfsv3 READ backlog=20 rtt=70 execute=95")
    assert pick(requests(), "task", "proc", "xprt", "peer", "state") == [
        (task, "READ", 3, "192.0.2.1:2049", "complete") for task in ids]


def test_a_vendors_capture_keeps_all_bits_of_a_task_id(reader, save):
    trace = Trace()
    for name, (system, fields, _) in list(trace.formats.items()):
        trace.define(system, name, fields.replace("u32 task_id", "u64 task_id"))
    Rpc(trace, S, task=0x7654321000).call(rtt=MS)
    assert pick(reader.json(save(trace)).requests, "task", "state") == [(0x7654321000, "complete")]


@pytest.mark.parametrize("xprt", [0, 1], ids=["same transport", "another"])
def test_a_request_without_an_xid_outlasts_its_task_id(reader, save, xprt):
    trace = Trace()
    Rpc(trace, S, task=7, xid=1, events="module").call(rtt=MS, backlog=40 * S)
    for i in range(1, 4):
        Rpc(trace, S + i * S, task=7, xid=1 + i, events="module", xprt=xprt).call(rtt=MS)
    requests = reader.json(save(trace)).requests
    assert [(r["state"], r["total_ns"] // S) for r in requests] == [("complete", 0)] * 3 + [
        ("complete", 40)]


def test_the_reply_to_a_callback_is_one_request(reader, save):
    trace = Trace()
    key = {"client_id": -1, "task_id": 1}
    trace.add(S, "xprt_op_begin", xid=9, **key)
    trace.add(S + US, "rpc_task_begin", **key)
    trace.add(S + 5 * US, "xprt_transmit", xid=9, **key)
    trace.add(S + 9 * US, "rpc_task_end", **key)
    (request,) = reader.json(save(trace)).requests
    assert (request["proc"], request["state"]) == ("CB_REPLY", "complete")
    assert "rtt" not in request["phases"]
