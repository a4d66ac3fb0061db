# SPDX-License-Identifier: GPL-2.0
"""Kernels whose events differ from 6.12's. Each case runs as text and as a trace.dat."""

import re

import pytest

from printed import START, Event, read_call, steps_of, text_of
from running import check_phases
from synth import US, Trace

TASK = "task:{task_id}@{client_id}"
STATE = TASK + " flags={flags:04x} state={runstate:04x} status={status}"
PEER = "peer=[{addr}]:{port}"
R_XPRT = PEER + " r_xprt={r_xprt:016x}"
SOCKET = ("socket:[{ino}] dstaddr={dstaddr}/{dstport} state={socket_state} (CONNECTED,) "
          "sk_state={sock_state} (NAME)")

# What Linux 4.19 and 5.2 print. Where both have an event, it is 4.19's.
FORMS = {
    "rpc_task_begin rpc_task_run_action rpc_task_end": STATE + " action=call_start",
    "rpc_task_sleep rpc_task_wakeup": STATE + " timeout={timeout} queue={q_name}",
    "rpc_request": TASK + " {progname}v{version} {procname} (sync)",
    "rpc_stats_latency": (TASK + " xid=0x{xid:08x} {progname}v{version} {procname} "
                          "backlog={backlog} rtt={rtt} execute={execute}"),
    "xprt_transmit xprt_lookup_rqst": PEER + " xid=0x{xid:08x} status={status}",
    "rpc_socket_state_change": SOCKET,
    "rpc_socket_connect": "error={error} " + SOCKET,
    "xprtrdma_op_allocate": TASK + " req={req:016x} ({callsize}, {rcvsize})",
    "xprtrdma_op_free": TASK + " req={req:016x} rep={rep:016x}",
    "xprtrdma_post_send": TASK + " req={req:016x} ({signaled} SGE) signaled status={status}",
    "xprtrdma_wc_send": "req={req:016x}, unmapped 0 pages: SUCCESS ({status}/0x{vendor_err:x})",
    "xprtrdma_op_connect xprtrdma_op_close xprtrdma_op_destroy xprtrdma_op_inject_dsc "
    "xprtrdma_conn_start": R_XPRT,
    "xprtrdma_cm_event": R_XPRT + ": NAME ({event}/{status})",
    "xprtrdma_disconnect": R_XPRT + ": status={status} disconnected",
}
FORM_OF = {name: form for names, form in FORMS.items() for name in names.split()}

DEFAULTS = {"task_id": 351, "client_id": 5, "progname": "nfs", "version": 3, "procname": "READ",
            "addr": "192.0.2.1", "port": "2049", "dstaddr": "192.0.2.1", "dstport": "2049",
            "q_name": "xprt_pending", "xid": 0xabcd, "req": 0x1000, "r_xprt": 0x2000, "ino": 77,
            "signaled": 1, "runstate": 5}

SENT = 0x800
NEED_XMIT, NEED_RECV = 8, 16
REJECTED, ESTABLISHED, DISCONNECTED, DEVICE_REMOVAL = 8, 9, 10, 11


def at(us, name, **fields):
    known = re.findall(r"{(\w+)", FORM_OF[name])
    assert fields.keys() <= set(known)
    return us, name, {field: fields.get(field, DEFAULTS.get(field, 0)) for field in known}


def c_type(field, value):
    if isinstance(value, str):
        return "string"
    return "const void *" if field in ("req", "rep", "r_xprt") else "int"


@pytest.fixture(params=["text", "trace.dat"])
def read(request, reader, save):
    def run(events, *options):
        events = sorted(events, key=lambda event: event[0])
        trace = Trace()
        for us, name, fields in events:
            trace.define("rpcrdma" if "rdma" in name else "sunrpc", name,
                         ", ".join(f"{c_type(*item)} {item[0]}" for item in fields.items()))
            trace.add((START + us) * US, name, **fields)
        text = text_of(Event(us, name, FORM_OF[name].format(**f)) for us, name, f in events)
        result = reader.json(save(text if request.param == "text" else trace), *options)
        assert result.stderr == ""
        for operation in result.requests + result.connections:
            check_phases(operation)
        return result

    return run


def start(us=0, **key):
    return [at(us, "rpc_task_begin", **key), at(us + 10, "rpc_request", **key)]


def call_4_19(us=0, xid=0xabcd, status=0, **key):
    """Sent at +50, answered at +1050, and running again at +1100."""
    return [at(us + 55, "xprt_transmit", xid=xid),
            at(us + 60, "rpc_task_sleep", flags=SENT, **key),
            at(us + 1050, "xprt_lookup_rqst", xid=xid),
            at(us + 1060, "rpc_task_wakeup", flags=SENT, **key),
            at(us + 1100, "rpc_task_run_action", flags=SENT, **key),
            at(us + 1120, "rpc_task_run_action", flags=SENT, status=status, **key)]


def stamps(us=0, waited=0, **fields):
    return [at(us + waited + 1130, "rpc_stats_latency", backlog=waited + 50, rtt=1000,
               execute=waited + 1130, **fields)]


ANSWERED = [("rtt", 1000), ("reply", 10), ("sched", 40), ("reply", 30)]


def test_4_19_has_no_end_and_names_no_sender(read):
    (request,) = read(start() + call_4_19(status=-2) + stamps()).requests
    assert steps_of(request) == [("client", 50), *ANSWERED]
    assert [request[key] for key in ("state", "status", "xid", "peer", "attempts")] == [
        "complete", -2, "0x0000abcd", "192.0.2.1:2049", 1]


def test_4_19_waits_for_a_connection_on_the_queue_for_replies(read):
    waiting = [at(20, "rpc_task_sleep"), at(5000, "rpc_task_wakeup", status=-11),
               at(5010, "rpc_task_run_action")]
    (request,) = read(start() + waiting + call_4_19(5000) + stamps(waited=5000)).requests
    assert steps_of(request) == [("client", 20), ("connect", 4980), ("sched", 10), ("client", 40),
                                 *ANSWERED]


def test_4_19_cannot_tell_credits_from_the_send_lock(read):
    waiting = [at(2020, "rpc_task_sleep", task_id=352, q_name="xprt_sending"),
               at(7000, "rpc_task_wakeup", task_id=352, q_name="xprt_sending"),
               at(7000, "rpc_task_run_action", task_id=352)]
    second = start(2000, task_id=352) + waiting + call_4_19(7000, xid=1, task_id=352)
    second += stamps(2000, 5000, xid=1, task_id=352)
    requests = read(start() + call_4_19() + stamps() + second).requests
    assert steps_of(requests[1]) == [("client", 20), ("queue", 4980), ("client", 50), *ANSWERED]


def test_a_stuck_request_waits_for_its_reply_not_a_connection(read):
    events = start() + call_4_19()[:2] + [at(9000, "rpc_task_begin", task_id=352)]
    request = read(events).requests[0]
    assert (request["state"], steps_of(request)) == ("unfinished", [("client", 55), ("rtt", 8945)])


@pytest.mark.parametrize("has_end", [False, True], ids=["5.0", "5.2"])
def test_stamps_can_follow_the_sleep_before_a_restart(read, has_end):
    delay = [at(1125, "rpc_task_sleep", flags=SENT, q_name="delayq"),
             at(9000, "rpc_task_wakeup", flags=SENT, q_name="delayq"),
             at(9000, "rpc_task_run_action", flags=SENT)]
    ends = [at(1122, "rpc_task_end", status=-10008), at(10122, "rpc_task_end")] * has_end
    events = start() + call_4_19(status=-10008) + stamps() + delay + ends
    (request,) = read(events + call_4_19(9000, xid=1) + stamps(9000, xid=1)).requests
    assert (request["restarts"], request["attempts"], request["status"]) == (1, 2, 0)
    assert request["phases"]["retry"] == (1000 + 9000 - 1125) * US
    assert request["phases"]["rtt"] == 1000 * US


def test_5_0_lets_one_thread_send_for_others(read):
    events = start() + [
        at(20, "rpc_task_sleep", flags=SENT, runstate=NEED_XMIT | NEED_RECV),
        at(30, "rpc_task_wakeup", status=-11), at(30, "rpc_task_run_action"),
        at(55, "xprt_transmit"), at(58, "xprt_transmit", xid=1),
        at(60, "rpc_task_sleep", flags=SENT, runstate=NEED_RECV),
        at(500, "xprt_lookup_rqst", xid=1), *call_4_19()[2:], *stamps()]
    (request,) = read(events).requests
    assert steps_of(request) == [("client", 20), ("connect", 10), ("client", 20), *ANSWERED]
    assert (request["xid"], request["attempts"]) == ("0x0000abcd", None)


def test_a_send_is_matched_with_its_completion_by_pointer(read):
    events = start() + [at(50, "xprtrdma_post_send"), at(70, "xprtrdma_wc_send", req=0x3000),
                        at(90, "xprtrdma_wc_send")]
    (request,) = read(events + stamps()).requests
    assert (request["send_ack_ns"], request["transport"]) == (40 * US, "rdma")


def test_group_op_alone_claims_no_phase(read):
    events = [at(0, "xprtrdma_op_connect"), *start(990), at(1000, "xprtrdma_op_allocate"),
              at(3000, "xprtrdma_op_free"), at(4000, "xprtrdma_op_close"),
              at(5000, "xprtrdma_op_connect"), at(9000, "xprtrdma_op_destroy")]
    result = read(events, "--group", "op")
    (request,) = result.requests
    assert (request["task"], request["state"], request["status"]) == (351, "partial", None)
    assert steps_of(request) == [("unknown", 2000)]
    assert [(c["close_cause"], steps_of(c)) for c in result.connections] == [
        ("unknown", [("unknown", 4000)]), ("unmount", [("unknown", 4000)])]


def test_op_allocate_and_free_join_the_other_events(read):
    events = [at(20, "xprtrdma_op_allocate"), at(1130, "xprtrdma_op_free")]
    (request,) = read(start() + call_4_19() + stamps() + events).requests
    assert steps_of(request) == [("client", 50), *ANSWERED]
    assert (request["restarts"], request["transport"]) == (0, "rdma")


def connect(us, event=ESTABLISHED, **xprt):
    return [at(us, "xprtrdma_op_connect", **xprt), at(us + 10, "xprtrdma_disconnect", **xprt),
            at(us + 20, "xprtrdma_conn_start", **xprt),
            at(us + 300, "xprtrdma_cm_event", event=event, **xprt)]


@pytest.mark.parametrize("fault, cause", [
    (at(1000, "xprtrdma_cm_event", event=DISCONNECTED), "peer"),
    (at(1000, "xprtrdma_cm_event", event=DEVICE_REMOVAL), "device_removal"),
    (at(1000, "xprtrdma_op_inject_dsc"), "injected")])
def test_rdma_connections_before_5_8(read, fault, cause):
    close = [fault, at(1050, "xprtrdma_op_close"), at(1060, "xprtrdma_disconnect"),
             at(1070, "xprtrdma_cm_event", event=DISCONNECTED)]
    events = connect(0) + close + connect(2000, REJECTED) + connect(3000)
    connections = read(events + [at(4000, "xprtrdma_op_destroy")]).connections
    assert [(c["close_cause"], steps_of(c)) for c in connections] == [
        (cause, [("connecting", 300), ("connected", 700), ("closing", 50)]),
        ("connect_failed", [("connecting", 300)]),
        ("unmount", [("connecting", 300), ("connected", 700)])]


def test_pointers_tell_transports_to_one_peer_apart(read):
    events = connect(0) + connect(100, r_xprt=0x3000) + [
        at(1000, "xprtrdma_op_destroy", r_xprt=0x3000), at(2000, "xprtrdma_op_destroy")]
    assert [(c["state"], c["start_ns"], c["total_ns"]) for c in read(events).connections] == [
        ("complete", 100 * US, 900 * US), ("complete", 0, 2000 * US)]


def test_tcp_connections_before_5_8(read):
    events = [at(us, "rpc_socket_state_change", sock_state=state, ino=ino)
              for us, state, ino in [(0, 1, 77), (1000, 8, 77), (1200, 7, 77), (5000, 1, 78)]]
    first, second = read(events).connections
    assert (first["peer"], first["close_cause"]) == ("192.0.2.1:2049", "peer")
    assert steps_of(first) == [("connected", 1000), ("closing", 200)]
    assert second["close_cause"] is None


def test_later_kernels_add_flags_and_fields(reader, save):
    events = [e._replace(text=e.text.replace("DYNAMIC", "ASYNC|NETUNREACH_FATAL"))
              for e in read_call()]
    events[-1] = events[-1]._replace(text=events[-1].text + " novelty=1")
    result = reader.json(save(text_of(events)))
    assert steps_of(result.requests[0])[:2] == [("sched", 10), ("client", 20)]
    assert (result.requests[0]["xprt"], result.stderr) == (12, "")
