# SPDX-License-Identifier: GPL-2.0
"""Connections and their close causes, from synthetic traces."""

import socket
import struct

import pytest

from running import check_phases
from synth import MS, S, US, Trace
from synth_rpc import Rpc

LOCKED, CONNECTED, CLOSE_WAIT, BOUND = 1, 2, 8, 16
UP = CONNECTED | BOUND
PEER = {"addr": "192.0.2.1", "port": "20049"}
SOCKADDR = struct.pack("<H", socket.AF_INET) + struct.pack(">H", 20049) + bytes([192, 0, 2, 1])
MODULE = {"xprt_id": 0, "transport": 1, "peer": "192.0.2.1:20049"}
CAUSES = ["unknown", "idle", "unmount", "peer", "timeout", "completion_error", "device_removal",
          "injected"]


def stock_connect(trace, ts, rc=0):
    trace.add(ts, "xprt_connect", state=LOCKED | BOUND, **PEER)
    trace.add(ts + US, "xprtrdma_op_connect", **PEER)
    trace.add(ts + 5 * MS, "xprtrdma_connect", pid=7, rc=rc, **PEER)


def stock_close(trace, ts, forced=True, connect_status=1):
    if forced:
        trace.add(ts, "xprt_disconnect_force", pid=9, state=UP, **PEER)
    trace.add(ts + US, "xprt_disconnect_auto", pid=8, state=UP | forced * CLOSE_WAIT, **PEER)
    trace.add(ts + 2 * US, "xprtrdma_disconnect", pid=8, connect_status=connect_status, **PEER)
    trace.add(ts + MS, "xprt_disconnect_done", pid=8, state=UP, **PEER)


@pytest.mark.parametrize("evidence, fields, cause, detail", [
    ("cm_event_handler", {"event": 10, "dstaddr": SOCKADDR}, "peer", "DISCONNECTED"),
    ("cm_event_handler", {"event": 11, "dstaddr": SOCKADDR}, "device_removal", None),
    ("cm_event_handler", {"event": 10, "dstaddr": SOCKADDR[:-1] + b"\x09"}, "unknown", None),
    ("xprtrdma_wc_receive", {"status": 1, "vendor_err": 0x87}, "completion_error",
     "LOC_LEN_ERR, vendor code 0x87"),
    ("xprtrdma_wc_receive", {"status": 5}, "unknown", None),
    ("xprt_timer", PEER, "timeout", None),
])
def test_the_cause_is_what_the_forcing_thread_saw(reader, save, evidence, fields, cause, detail):
    trace = Trace()
    stock_connect(trace, S)
    trace.add(2 * S - US, evidence, pid=9, **fields)
    stock_close(trace, 2 * S)
    for i in range(5):
        trace.add(2 * S + (10 + i) * US, "xprtrdma_wc_receive", pid=9, status=5)
    trace.add(2 * S + 2 * MS, "cm_event_handler", pid=9, event=10, dstaddr=SOCKADDR)
    (connection,) = reader.json(save(trace)).connections
    assert (connection["close_cause"], connection["close_detail"]) == (cause, detail)
    assert (connection["state"], connection["transport"]) == ("complete", "rdma")
    assert connection["phases"] == {"connecting": 5 * MS, "connected": S - 5 * MS, "closing": MS}


@pytest.mark.parametrize("close, cause", [({"forced": False}, "idle"),
                                          ({"connect_status": -103}, "peer"),
                                          ({"connect_status": -19}, "device_removal")])
def test_causes_without_connection_manager_events(reader, save, close, cause):
    trace = Trace()
    stock_connect(trace, S)
    stock_close(trace, 2 * S, **close)
    assert [c["close_cause"] for c in reader.json(save(trace)).connections] == [cause]


def test_the_cm_event_of_an_unmount_is_no_cause_for_the_next_connection(reader, save):
    trace = Trace()
    stock_connect(trace, S)
    trace.add(2 * S, "xprt_destroy", pid=8, state=LOCKED | UP, **PEER)
    trace.add(2 * S + US, "xprtrdma_disconnect", pid=8, connect_status=1, **PEER)
    trace.add(2 * S + 3 * MS, "cm_event_handler", pid=9, event=10, dstaddr=SOCKADDR)
    trace.add(2 * S + 3 * MS + US, "xprt_disconnect_force", pid=9, state=LOCKED | UP, **PEER)
    stock_connect(trace, 6 * S)
    stock_close(trace, 8 * S)
    first, second = reader.json(save(trace)).connections
    assert (first["close_cause"], second["close_cause"]) == ("unmount", "unknown")
    assert second["phases"] == {"connecting": 5 * MS, "connected": 2 * S - 5 * MS, "closing": MS}


def test_each_attempt_is_a_connection(reader, save):
    trace = Trace()
    stock_close(trace, S)
    stock_connect(trace, 2 * S, rc=-111)
    stock_connect(trace, 5 * S)
    first, refused, last = reader.json(save(trace)).connections
    assert (first["state"], first["start_ns"]) == ("partial", None)
    assert (refused["close_cause"], refused["close_detail"]) == ("connect_failed", "ECONNREFUSED")
    assert (last["state"], last["close_cause"]) == ("unfinished", None)
    assert (refused["previous"], last["previous"]) == (first["id"], refused["id"])
    assert last["gap_ns"] == 3 * S - 5 * MS


def test_connections_that_stock_events_cannot_tell_apart_are_partial(reader, save):
    trace = Trace()
    stock_connect(trace, S)
    stock_connect(trace, 2 * S)
    stock_close(trace, 3 * S, forced=False)
    assert [c["state"] for c in reader.json(save(trace)).connections] == ["partial"] * 2


def test_sockets_tell_tcp_connections_apart(reader, save):
    trace = Trace()
    for ino in (1, 2):
        trace.add(ino * S, "xprt_connect", state=LOCKED | BOUND, **PEER)
        trace.add(ino * S + MS, "rpc_socket_state_change", sock_state=1, ino=ino, daddr=SOCKADDR)
    trace.add(5 * S, "rpc_socket_state_change", pid=9, sock_state=8, ino=2, daddr=SOCKADDR)
    trace.add(5 * S + US, "xprt_disconnect_auto", pid=8, state=BOUND | CLOSE_WAIT, **PEER)
    trace.add(5 * S + MS, "xprt_disconnect_done", pid=8, state=BOUND, **PEER)
    closed, still_open = reader.json(save(trace)).connections
    assert (closed["close_cause"], closed["total_ns"]) == ("peer", 3 * S + MS)
    assert (still_open["start_ns"], still_open["state"]) == (0, "unfinished")


def module_connect(trace, ts, generation, status=0, **who):
    fields = {**MODULE, "generation": generation, **who}
    trace.add(ts, "xprt_op_connect", **fields)
    trace.add(ts + MS, "xprt_conn_start", **fields)
    trace.add(ts + 5 * MS, "xprt_conn_done", status=status, **fields)


@pytest.mark.parametrize("cause", CAUSES)
def test_the_modules_causes(reader, save, cause):
    trace = Trace()
    module_connect(trace, S, 1)
    trace.add(2 * S, "xprt_op_close", generation=1, connected=1, cause=CAUSES.index(cause),
              **MODULE)
    trace.add(3 * S, "xprt_op_close", generation=1, **MODULE)
    (connection,) = reader.json(save(trace)).connections
    assert (connection["close_cause"], connection["generation"]) == (cause, 1)
    assert connection["phases"] == {"scheduled": MS, "connecting": 4 * MS, "connected": S - 5 * MS}


def test_the_module_alone_shows_who_waited_for_a_connection(reader, save):
    trace = Trace()
    module_connect(trace, S, 1)
    rpc = Rpc(trace, 2 * S, events="module").begin().prepare().send()
    trace.add(3 * S, "xprt_op_close", generation=1, connected=1, cause=3, **MODULE)
    module_connect(trace, 3 * S + MS, 2, status=-111)
    module_connect(trace, 6 * S, 2)
    rpc.now, rpc.generation = 6 * S + 6 * MS, 2
    rpc.send().reply(MS).end()
    Rpc(trace, 4 * S, task=2, xid=2, xprt=1, events="module").call(rtt=MS)
    result = reader.json(save(trace))
    bystander, request = result.requests
    assert (request["phases"]["connect"], request["generation"]) == (3 * S + 5 * MS, 2)
    assert request["connection"] == result.connections[-1]["id"]
    assert [c["requests_delayed"] for c in result.connections] == [1, 1, 1]
    assert bystander["connection"] is None and "connect" not in bystander["phases"]


def test_a_reused_transport_id_has_a_new_peer(reader, save):
    trace = Trace()
    for i, peer in enumerate(["192.0.2.1:111", "[2001:db8::1]:2049"], 1):
        trace.add(i * S, "xprt_conn_create", **{**MODULE, "peer": peer})
        module_connect(trace, i * S + MS, 1, peer=peer)
        Rpc(trace, i * S + 10 * MS, xid=i, events="module").call(rtt=MS)
        trace.add(i * S + 20 * MS, "xprt_op_destroy", generation=1, connected=1, cause=2,
                  **{**MODULE, "peer": peer})
    result = reader.json(save(trace))
    for records in (result.requests, result.connections):
        assert [record["peer"] for record in records] == ["192.0.2.1:111", "[2001:db8::1]:2049"]
    for connection in result.connections:
        check_phases(connection)
        assert (connection["close_cause"], connection["previous"]) == ("unmount", None)


def test_a_failed_set_up_is_a_failed_connection(reader, save):
    trace = Trace()
    trace.add(S, "xprt_op_destroy", failed_setup=1, **MODULE)
    assert [c["close_cause"] for c in reader.json(save(trace)).connections] == ["connect_failed"]


def test_a_flush_after_an_unmount_is_not_the_next_close(reader, save):
    """Linux 5.10 forces a close for each flushed completion."""
    trace = Trace()
    stock_connect(trace, S)
    trace.add(2 * S, "xprt_destroy", pid=8, state=LOCKED | UP, **PEER)
    trace.add(2 * S + US, "xprtrdma_disconnect", pid=8, connect_status=1, **PEER)
    trace.add(2 * S + MS, "xprt_disconnect_force", pid=9, state=LOCKED | UP, **PEER)
    stock_connect(trace, 3 * S)
    stock_close(trace, 9 * S, forced=False)
    assert [(connection["close_cause"], connection["phases"]["closing"] < MS)
            for connection in reader.json(save(trace)).connections] == [
        ("unmount", True), ("idle", True)]
