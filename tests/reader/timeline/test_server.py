# SPDX-License-Identifier: GPL-2.0
"""A server's capture alone, with times that the tests choose."""

import pytest

from running import check_phases
from synth import MS, S, US
from synth_rpc import Rpc
from synth_server import HOST, NFSD, PORT, SEND, Server


@pytest.fixture
def server():
    return Server()


@pytest.fixture
def read(reader, save):
    def run(server, *args):
        result = reader.json(save(server.trace), *args)
        for request in result.requests:
            check_phases(request)
        return result.requests
    return run


def steps(request):
    return [(step["phase"], step["ns"]) for step in request["steps"]]


@pytest.mark.parametrize("tcp, host, peer", [
    (False, HOST, f"{HOST}:0"), (True, HOST, f"{HOST}:{PORT}"),
    (True, "2001:db8::2", f"[2001:db8::2]:{PORT}")])
def test_queue_time_counts_from_the_arrival(server, read, tcp, host, peer):
    server.call(7, tcp=tcp, host=host, proc="GETATTR").serve(MS, queue=2 * S, work=300 * US)
    (request,) = read(server)
    assert steps(request) == [("server_queue", 2 * S), ("server", 300 * US), ("send", SEND)]
    expected = {"side": "server", "xid": "0x00000007", "proc": "GETATTR", "program": "nfsd",
                "version": 3, "peer": peer, "comm": "nfsd", "pid": NFSD, "status": 0,
                "state": "complete", "transport": "tcp" if tcp else "rdma", "client": None,
                "bytes_received": 100, "bytes_sent": 200}
    assert {key: request[key] for key in expected} == expected


def test_a_thread_waits_for_its_rdma_read(server, read):
    server.call(7).arrive(0).take(MS).pull(3 * MS, 6 * MS).process(10 * MS).reply(15 * MS)
    (request,) = read(server)
    assert steps(request) == [("server_queue", MS), ("server", 2 * MS), ("wire", 3 * MS),
                              ("server", 9 * MS), ("send", SEND)]


@pytest.mark.parametrize("resumer", [NFSD, NFSD + 1])
def test_a_call_is_queued_again_after_its_rdma_read(server, read, resumer):
    call = server.call(7).arrive(0).take(MS).pull(3 * MS, 6 * MS)
    call.dequeue(10 * MS, resumer).process(11 * MS).reply(15 * MS)
    (request,) = read(server)
    assert steps(request) == [("server_queue", MS), ("server", 2 * MS), ("wire", 3 * MS),
                              ("server_queue", 4 * MS), ("server", 5 * MS), ("send", SEND)]
    assert request["pid"] == resumer


def test_two_clients_resume_one_xid(server, read):
    calls = [server.call(7, host=f"192.0.2.{i}").arrive(i * MS).take(i * MS).pull(i * MS, 5 * MS)
             for i in (2, 3)]
    calls[0].dequeue(10 * MS).process(10 * MS).reply(11 * MS)
    calls[1].dequeue(20 * MS).process(20 * MS).reply(21 * MS)
    assert [(r["peer"], r["phases"]["wire"]) for r in read(server)] == [
        ("192.0.2.2:0", 3 * MS), ("192.0.2.3:0", 2 * MS)]


def test_messages_that_wait_in_one_socket_keep_their_own_arrivals(server, read):
    calls = [server.call(i + 1, tcp=True).arrive(i * 10 * MS) for i in range(20)]
    for i, call in enumerate(calls):
        call.take(S + i * MS).process(S + i * MS).reply(S + i * MS + 100 * US)
    assert [r["phases"]["server_queue"] for r in read(server)] == [
        S - i * 9 * MS for i in range(20)]


def test_the_segments_of_a_large_message_do_not_date_the_next(server, read):
    large = server.call(1, tcp=True, size=4000).arrive(0).arrive(MS).arrive(2 * MS)
    large.take(3 * MS).process(3 * MS).reply(4 * MS)
    server.call(2, tcp=True).serve(S, queue=MS, work=MS)
    assert [r["phases"]["server_queue"] for r in read(server)] == [3 * MS, MS]


def test_a_message_that_is_read_in_pieces_is_on_the_wire_between_them(server, read):
    call = server.call(1, tcp=True, size=2000).arrive(0).take(MS, size=1000)
    call.event(MS, "svcsock_tcp_recv_short", addr=call.addr)
    call.arrive(50 * MS).take(52 * MS, NFSD + 1, size=1000).process(52 * MS).reply(55 * MS)
    (request,) = read(server)
    assert steps(request) == [("server_queue", MS), ("wire", 49 * MS), ("server_queue", 2 * MS),
                              ("server", 3 * MS), ("send", SEND)]


def test_a_new_connection_from_the_same_port_starts_afresh(server, read):
    call = server.call(1, tcp=True).arrive(0)
    call.event(S, "svc_xprt_accept", client=call.client).serve(2 * S, queue=MS, work=MS)
    assert read(server)[0]["phases"]["server_queue"] == MS


def test_a_deferred_call_is_one_request(server, read):
    call = server.call(7).arrive(0).take(MS).process(MS)
    call.named(2 * MS, "svc_defer").named(2 * MS, "svc_drop")
    call.dequeue(30 * MS, NFSD + 1).process(30 * MS).reply(31 * MS)
    (request,) = read(server)
    assert steps(request) == [("server_queue", MS), ("server", 30 * MS), ("send", SEND)]


def test_calls_that_get_no_reply(server, read):
    server.call(1).arrive(0).take(MS).process(MS).named(2 * MS, "svc_drop")
    server.call(2).arrive(3 * MS).take(4 * MS).process(4 * MS).reply(5 * MS, status=-107)
    call = server.call(3).arrive(6 * MS).take(7 * MS)
    call.event(7 * MS, "svcrdma_post_read_chunk", **call.read)
    call.event(9 * MS, "svcrdma_wc_recv_flush", pid=40, **call.work)
    server.pass_time(S)
    assert [(r["state"], r["status"], "dropped" in r["server"]) for r in read(server)] == [
        ("complete", None, True), ("complete", -107, False), ("complete", None, True)]


def test_calls_that_are_open_at_the_end(server, read):
    server.call(1).arrive(0).take(MS).process(MS)
    server.call(2).arrive(200 * MS)
    server.pass_time(S)
    assert [(r["xid"], r["state"], steps(r)[-1]) for r in read(server)] == [
        ("0x00000001", "unfinished", ("server", 999 * MS)),
        (None, "unfinished", ("server_queue", 800 * MS))]


def test_a_call_that_arrived_before_the_trace_is_partial(server, read):
    server.call(1).take(MS).process(MS).reply(2 * MS)
    early = server.call(2, pid=NFSD + 1)
    early.began = -S
    early.reply(3 * MS)
    first, second = read(server)
    assert [(r["missing"], r["server"]["arrived_ns"]) for r in (first, second)] == [
        (["start"], None)] * 2
    assert second["phases"]["server"] == S + 3 * MS


@pytest.mark.parametrize("tcp", [False, True])
def test_a_loss_makes_the_calls_across_it_partial(server, read, tcp):
    server.call(1, tcp=tcp).serve(0, queue=MS, work=MS)
    server.call(2, tcp=tcp, pid=NFSD + 1).serve(10 * MS, queue=MS, work=100 * MS)
    server.call(3, tcp=tcp).serve(20 * MS, queue=MS, work=MS)
    server.pass_time(40 * MS)
    server.call(4, tcp=tcp).serve(200 * MS, queue=MS, work=MS)
    server.trace.lose(0, server.clock(15 * MS), server.clock(30 * MS))
    requests = read(server)
    assert [(r["xid"][-1], r["state"]) for r in requests] == [
        ("1", "complete"), ("2", "partial"), ("4", "complete")]
    assert "unknown" in requests[1]["phases"]


def test_a_reply_to_a_callback_is_no_request(server, read):
    server.call(1).arrive(0).take(MS)
    server.call(2, pid=NFSD + 1).arrive(0).take(MS)
    server.call(3).serve(5 * MS, queue=MS, work=MS)
    assert [r["xid"] for r in read(server)] == ["0x00000003"]


def test_serving_callbacks_does_not_make_a_client_a_server(server, read):
    Rpc(server.trace, server.clock(0)).call(rtt=MS)
    server.call(1, tcp=True, service="NFSv4 callback").serve(5 * MS, queue=MS, work=MS)
    server.event(9 * MS, "svc_process", xid=2, service="NFSv4 callback", addr="(null)")
    assert [r["side"] for r in read(server)] == ["client"]


def test_the_callback_transport_is_no_connection(server, reader, save):
    server.call(1).serve(0, queue=MS, work=MS)
    for addr, port in ((HOST, "0"), ("192.0.2.9", "2049")):
        server.event(5 * MS, "xprt_create", addr=addr, port=port, state=0x12)
        server.event(9 * MS, "xprt_disconnect_done", addr=addr, port=port, state=0x12)
    result = reader.json(save(server.trace))
    assert [c["peer"] for c in result.connections] == ["192.0.2.9:2049"]
    assert result.summary["connections"] == 1


def test_threads_are_counted_by_name(server, read):
    server.trace.comms[NFSD + 9] = "lockd"
    for i, pid in enumerate((NFSD, NFSD + 9, NFSD + 1, NFSD + 2, NFSD)):
        server.call(i + 1, pid=pid).serve(i * MS, queue=US, work=US)
    assert {(r["comm"], r["server"]["threads"]) for r in read(server)} == {
        ("nfsd", 3), ("lockd", 1)}


def test_filters_and_events(server, read):
    server.call(1, proc="WRITE").serve(0, queue=MS, work=MS)
    server.call(2, host="192.0.2.3").serve(5 * MS, queue=MS, work=MS)
    (request,) = read(server, "--peer", "192.0.2.3", "--comm", "nfsd", "-v")
    names = [event["name"] for event in request["events"]]
    assert (request["proc"], names[0], names[-1]) == ("READ", "svcrdma_wc_recv", "svc_send")


def test_names_from_the_trace_are_inert(server, reader, save):
    server.trace.comms[NFSD] = "\033[2Jnfsd"
    server.call(1, proc="\033]0;x\a", service="\033c").serve(0, queue=MS, work=MS)
    output = reader.run(save(server.trace)).stdout
    assert f"nfsd[{NFSD}]" in output and "\033" not in output and "\a" not in output
