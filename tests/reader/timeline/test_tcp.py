# SPDX-License-Identifier: GPL-2.0
"""Connections over TCP and TLS, in the orders in which the kernel's workers can report them."""

import itertools

import pytest

from printed_lines import PEER, Lines
from synth import S

WORKERS = ["kworker/u8:0-10", "kworker/u8:1-11"]
ONE, OTHER = WORKERS
SECOND = 1000000


def causes(result):
    return [(c["close_cause"], c["close_detail"], c["state"]) for c in result.connections]


def attempt(lines, us, ino):
    lines.transport(us, "connect", "LOCKED|BOUND", "app-100")
    lines.socket(us + 10, ino, "SYN_SENT", ONE, "connect", -115)


def connect(lines, us, ino):
    attempt(lines, us, ino)
    lines.socket(us + 20, ino, "ESTABLISHED")


def peer_closes(lines, us, ino, first, second):
    lines.socket(us, ino, "CLOSE_WAIT")
    lines.transport(us + 10, "disconnect_force", "BOUND", ONE)
    lines.transport(us + 20, "disconnect_auto", "LOCKED|CLOSE_WAIT|BOUND", first)
    lines.socket(us + 21, ino, "LAST_ACK", first)
    lines.socket(us + 30, ino, "CLOSE")
    lines.transport(us + 40, "disconnect_auto", "LOCKED|CLOSE_WAIT|BOUND", second)
    lines.socket(us + 41, ino, "CLOSE", second)
    lines.transport(us + 42, "disconnect_done", "LOCKED|BOUND", second)


def unmount(lines, us, ino):
    lines.transport(us, "destroy", "LOCKED|CONNECTED|BOUND", OTHER)
    lines.socket(us + 1, ino, "FIN_WAIT1", OTHER)
    lines.transport(us + 2, "disconnect_done", "LOCKED|BOUND", OTHER)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("first, second", itertools.product(WORKERS, repeat=2))
def test_any_two_workers_can_close(reader, save, first, second, count):
    lines = Lines()
    for i in range(count):
        lines.transport(i, "create", "BOUND", "mount-90")
        connect(lines, 100 + 100 * i, 50 + i)
        peer_closes(lines, SECOND + 3 * (count - i), 50 + i, first, second)
        connect(lines, 2 * SECOND + 100 * i, 60 + i)
        unmount(lines, 3 * SECOND + 100 * i, 60 + i)
    result = reader.json(save(lines.to_bytes()))
    assert causes(result) == ([("peer", None, "complete")] * count +
                              [("unmount", None, "complete")] * count)
    assert all(c["total_ns"] < 1.001 * S for c in result.connections)


def test_a_refusal_that_overtakes_its_connect_counts_once(reader, save):
    lines = Lines()
    lines.transport(0, "connect", "LOCKED|BOUND", "app-100")
    lines.socket(10, 50, "CLOSE", ONE, "error", -111)
    lines.socket(11, 50, "CLOSE", ONE, "connect", -111)
    assert causes(reader.json(save(lines.to_bytes()))) == [
        ("connect_failed", "ECONNREFUSED", "complete")]


def test_a_socket_without_a_port_is_no_new_peer(reader, save):
    lines = Lines()
    lines.transport(0, "connect", "LOCKED|BOUND", "app-100")
    lines.socket(10, 50, "CLOSE", ONE, "connect", -101, port=0)
    (connection,) = reader.json(save(lines.to_bytes())).connections
    assert (connection["peer"], connection["close_detail"]) == ("192.0.2.1:2049", "ENETUNREACH")


def test_a_local_abort_does_not_blame_the_peer(reader, save):
    lines = Lines()
    attempt(lines, 0, 50)
    lines.transport(SECOND, "destroy", "LOCKED|CONNECTING|BOUND", OTHER)
    lines.socket(SECOND + 1, 50, "CLOSE", OTHER, "error", -104, socket_state=4)
    lines.transport(SECOND + 2, "disconnect_done", "LOCKED|BOUND", OTHER)
    assert causes(reader.json(save(lines.to_bytes()))) == [("unmount", None, "complete")]


@pytest.mark.parametrize("succeeds", [True, False])
def test_tls_is_one_attempt(reader, save, succeeds):
    lines = Lines()
    lines.transport(0, "connect", "LOCKED|BOUND", "app-100")
    lines.transport(10, "create", "BOUND", ONE)
    lines.transport(20, "connect", "LOCKED|BOUND", ONE)
    lines.socket(30, 50, "SYN_SENT", OTHER, "connect", -115)
    lines.socket(40, 50, "ESTABLISHED")
    if succeeds:
        lines.socket(5000, 50, "ESTABLISHED", ONE, "connect", 0)
        lines.transport(5010, "destroy", "LOCKED|BOUND", OTHER)
    unmount(lines, SECOND, 50)
    (connection,) = reader.json(save(lines.to_bytes())).connections
    if succeeds:
        assert connection["close_cause"] == "unmount"
        assert connection["phases"]["connecting"] == 5000 * 1000
    else:
        assert (connection["close_cause"], connection["close_detail"]) == (
            "connect_failed", "TLS handshake")


@pytest.mark.parametrize("idle_s, is_fault", [(5, True), (360, False)])
def test_a_server_may_close_an_idle_connection(reader, save, idle_s, is_fault):
    lines = Lines()
    connect(lines, 0, 50)
    lines.request(100, 500, 1, "GETATTR")
    peer_closes(lines, idle_s * SECOND, 50, ONE, OTHER)
    assert len(reader.json(save(lines.to_bytes()), "--errors").connections) == is_fault


def rdma_attempt(lines, us):
    lines.transport(us, "connect", "LOCKED|BOUND", "app-100")
    lines.sleep(us + 1, None, 1, "xprt_pending")
    lines.add(us + 2, "xprtrdma_op_connect", f"{PEER} delay=0")


def wake(lines, us, status, thread):
    lines.state(us, "rpc_task_wakeup", 1, status, rest="timeout=0 queue=xprt_pending",
                thread=thread)


def test_a_late_wake_up_does_not_fail_the_next_attempt(reader, save):
    lines = Lines()
    lines.begin(0, 1, "NULL")
    rdma_attempt(lines, 10)
    lines.add(100, "xprtrdma_connect", f"{PEER} rc=-111 connection status=-111", ONE)
    wake(lines, 110, -107, OTHER)
    rdma_attempt(lines, 120)
    wake(lines, 130, -111, ONE)
    lines.add(900, "xprtrdma_connect", f"{PEER} rc=-111 connection status=-111", ONE)
    result = reader.json(save(lines.to_bytes()))
    assert [c["total_ns"] for c in result.connections] == [90000, 780000]


def test_a_connect_that_timed_out_has_failed(reader, save):
    lines = Lines()
    lines.begin(0, 1, "NULL")
    rdma_attempt(lines, 10)
    wake(lines, 5 * SECOND, -110, ONE)
    rdma_attempt(lines, 5 * SECOND + 10)
    lines.add(6 * SECOND, "xprtrdma_connect", f"{PEER} rc=0 connection status=1", ONE)
    assert causes(reader.json(save(lines.to_bytes()))) == [
        ("connect_failed", "ETIMEDOUT", "complete"), (None, None, "unfinished")]


def test_an_address_change_is_no_removal(reader, save):
    lines = Lines()
    lines.add(0, "cm_event_handler",
              "cm.id=1 src=192.0.2.2:700 dst=192.0.2.1:2049 tos=0 ADDR_CHANGE (14/0)", ONE)
    lines.transport(1, "disconnect_force", "CONNECTED|BOUND", ONE)
    lines.transport(2, "disconnect_auto", "LOCKED|CONNECTED|CLOSE_WAIT|BOUND", OTHER)
    lines.add(3, "xprtrdma_disconnect", f"{PEER} rc=0 connection status=-19", OTHER)
    lines.transport(4, "disconnect_done", "LOCKED|CONNECTED|BOUND", OTHER)
    assert causes(reader.json(save(lines.to_bytes())))[0][0] == "address_change"
