# SPDX-License-Identifier: GPL-2.0
"""The module's events, held against stock events, mountstats and what was injected."""

import errno
import re
from collections import Counter

import pytest

from module_trace import load

ERESTARTSYS = 512
CM_REJECTED, CM_ESTABLISHED, CM_DISCONNECTED = 8, 9, 10
PEER = {"rdma": "192.0.2.1:20049", "tcp": "192.0.2.1:2049"}
# What a connection adds to the kernel's connect count, and a call to its bytes.
STEP = {"rdma": 1, "tcp": 2}
MARKER = {"rdma": 0, "tcp": 4}

REQUEST = "xprt_id generation client_id task_id xid "
CONNECTION = "xprt_id generation transport "
FIELDS = {
    "xprt_op_begin": REQUEST + "program version proc comm",
    "xprt_op_allocate": REQUEST + "call_size reply_size status",
    "xprt_op_send": REQUEST + "bytes attempt credits_used credits_granted status send_ns",
    "xprt_op_reply": REQUEST + "bytes rtt_ns reply_ns",
    "xprt_op_free": REQUEST + "program version proc transport final restart status attempts "
                              "bytes_sent bytes_received queue_ns rtt_ns execute_ns total_ns",
    "xprt_op_connect": CONNECTION + "peer",
    "xprt_op_close": CONNECTION + "connected cause detail peer",
    "xprt_op_destroy": CONNECTION + "connected cause detail failed_setup peer",
    "xprt_conn_create": CONNECTION + "peer",
    "xprt_conn_start": CONNECTION + "peer",
    "xprt_conn_done": CONNECTION + "status peer",
    "xprt_conn_qp_event": CONNECTION + "kind code status vendor_err peer",
    "xprt_conn_state": CONNECTION + "connected peer",
}

both = pytest.mark.parametrize("proto", ["rdma", "tcp"])


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("module-events.sh", "--no-mount", "--module-param", "allow_inject=1")


def ending(trace, **fields):
    """The record that ends the first established connection."""
    return trace.select("xprt_op_(close|destroy)", connected=1, **fields)[0]


def reconnection(generation):
    return [(step, generation) for step in ("connect", "start", "reconnect", "done")]


# Requests

@both
def test_each_task_begins_once_and_ends_once(run, proto):
    trace = load(run, f"traffic-{proto}")
    tasks = Counter(event.task for event in trace.select("rpc_task_begin"))
    assert sum(tasks.values()) > 20
    assert Counter(event.task for event in trace.select("xprt_op_begin")) == tasks
    assert Counter(event.task for event in trace.select("xprt_op_free", final=1)) == tasks


@both
def test_counts_and_bytes_equal_mountstats(run, proto):
    rows = re.findall(r"^\s+(\w+):((?: \d+){9})$", run.read(f"traffic-{proto}.mountstats"), re.M)
    expected = {}
    for proc, numbers in rows:
        ops, sends, _, sent, received, *_, errors = map(int, numbers.split())
        # A version 4 mount is left with a clone of the client that set it up.
        if ops and proc in ("READ", "WRITE", "LOOKUP", "OPEN", "CLOSE", "CREATE"):
            expected[proc] = ops, sends, sent, received, errors
    assert expected["WRITE"][0] == 16 and expected["LOOKUP"][-1] == 1

    trace = load(run, f"traffic-{proto}")
    counted = trace.one("tracing_mark_write").time
    for proc, numbers in expected.items():
        passes = [event for event in trace.select("xprt_op_free", program="nfs", proc=proc)
                  if event.time < counted]
        assert numbers == (len(passes),
                           sum(event.attempts for event in passes),
                           sum(event.bytes_sent for event in passes),
                           sum(event.bytes_received for event in passes),
                           sum(event.status < 0 for event in passes)), proc


@both
def test_names_and_times_equal_the_kernels(run, proto):
    trace = load(run, f"traffic-{proto}")
    for stock in trace.select("rpc_stats_latency"):
        free = trace.one("xprt_op_free", xid=stock.xid, client_id=stock.client_id)
        assert f" {free.program}v{free.version} {free.proc} " in stock.text
        assert [ns // 1000 for ns in free.values("queue_ns rtt_ns execute_ns")] == \
            list(stock.values("backlog rtt execute"))
        assert free.queue_ns + free.rtt_ns <= free.execute_ns <= free.total_ns
        assert free.xprt_id == stock.fields.get("xprt_id", free.xprt_id)


@both
def test_allocations_equal_the_kernels(run, proto):
    trace = load(run, f"traffic-{proto}")
    assert sorted(trace.select("xprt_op_allocate").values("task call_size reply_size status")) == \
        sorted(trace.select("rpc_buf_alloc").values("task callsize recvsize status"))


@both
def test_sends_equal_the_kernels(run, proto):
    trace = load(run, f"traffic-{proto}")
    assert sorted(trace.select("xprt_op_send").values("task xid status")) == \
        sorted(trace.select("xprt_transmit").values("task xid status"))

    for free in trace.select("xprt_op_free", program="nfs", proc="WRITE"):
        send = trace.one("xprt_op_send", xid=free.xid, status=0)
        length = trace.select("rpc_xdr_sendto", task_id=free.task_id,
                              client_id=free.client_id)[-1].len
        assert send.values("bytes attempt") == (length + MARKER[proto], 1)
        if proto == "rdma":
            assert 0 <= send.credits_used <= send.credits_granted and send.credits_granted > 1
        else:
            assert send.values("credits_used credits_granted") == (-1, -1)


@both
def test_send_and_reply_point_back_to_the_kernels_stamps(run, proto):
    trace = load(run, f"traffic-{proto}")
    errors = []
    for free in trace.select("xprt_op_free", program="nfs", attempts=1):
        send = trace.one("xprt_op_send", xid=free.xid, status=0)
        reply = trace.one("xprt_op_reply", xid=free.xid)
        assert reply.values("bytes rtt_ns") == free.values("bytes_received rtt_ns")
        sent = free.time + (free.queue_ns - free.total_ns) / 1e9
        errors.append(abs(send.time - send.send_ns / 1e9 - sent))
        errors.append(abs(reply.time - (reply.reply_ns + reply.rtt_ns) / 1e9 - sent))
    # A record is stamped just before its fields are filled in; the host may stall there.
    assert sorted(errors)[len(errors) * 3 // 4] < 50e-6


def test_begin_names_the_submitter(run):
    begins = load(run, "traffic-tcp").select("xprt_op_begin", proc="WRITE")
    assert set(begins.values("comm program version xid")) == {("dd", "nfs", 3, 0)}


def test_backchannel(run):
    trace = load(run, "traffic-rdma")
    assert trace.select("xprt_op_free", program="nfs4_cb", proc="CB_RECALL", transport="rdma")
    mount = trace.select("xprt_op_free", proc="WRITE")[0].xprt_id
    replies = trace.select("xprt_op_free", client_id=-1)
    assert set(replies.values("xprt_id final attempts rtt_ns execute_ns")) == \
        {(mount, 1, 1, -1, -1)}


@both
def test_failed_allocation(run, proto):
    trace = load(run, f"no_memory-{proto}")
    allocations = trace.select("xprt_op_allocate")
    assert len(allocations) == len(trace.select("rpc_buf_alloc")) > 0
    assert all(event.status == -errno.ENOMEM and event.call_size > 256 << 20
               for event in allocations)
    assert trace.one("xprt_op_free").values("final status attempts queue_ns rtt_ns") == \
        (1, -ERESTARTSYS, 0, -1, -1)


@both
def test_task_without_a_slot(run, proto):
    free = load(run, f"no_slot-{proto}").one("xprt_op_free")
    assert free.values("final status xid transport execute_ns") == (1, -errno.EDOM, 0, proto, -1)


@both
def test_restart_keeps_the_status_that_caused_it(run, proto):
    trace = load(run, f"restart-{proto}")
    frees = trace.select("xprt_op_free")
    assert frees.values("final restart status bytes_sent") == \
        [(final, 1 - final, -errno.EOPNOTSUPP, 40 + MARKER[proto]) for final in (0, 1)]
    assert frees.values("xid") == trace.select("rpc_stats_latency").values("xid")


def test_rejected_credential_is_no_restart(run):
    trace = load(run, "rejected")
    *rejected, last = trace.select("xprt_op_free")
    assert [event.xid for event in rejected] == \
        [event.xid for event in trace.select("rpc__stale_creds")] != []
    assert {event.values("final restart bytes_sent") for event in rejected} == {(0, 0, 0)}
    assert last.values("final status bytes_sent") == (1, -errno.EACCES, 44)


def test_skipped_retransmission_is_no_send(run):
    trace = load(run, "late_reply")
    sends = len(trace.select("rpc_xdr_sendto"))
    assert len(trace.select("xprt_transmit", status=0)) == sends + 1
    assert len(trace.select("xprt_op_send")) == trace.one("xprt_op_free").attempts == sends


@both
def test_killed_while_pending(run, proto):
    trace = load(run, f"killed-{proto}")
    free = trace.one("xprt_op_free", proc="MKDIR")
    assert free.values("final status attempts bytes_received rtt_ns") == \
        (1, -ERESTARTSYS, 1, 0, -1)
    assert free.bytes_sent == trace.one("xprt_op_send", xid=free.xid).bytes
    assert not trace.select("xprt_op_reply", xid=free.xid)


# Connections

@both
def test_life_of_a_connection(run, proto):
    trace = load(run, f"restart-{proto}")
    first = STEP[proto]
    end = ["destroy"] if proto == "rdma" else ["close", "destroy"]
    assert trace.story(transport=proto, peer=PEER[proto]) == \
        [("create", 0)] + [(step, first) for step in ["connect", "start", "done"] + end]
    assert trace.one("xprt_conn_done").status == 0
    assert set(trace.select("xprt_op_(send|reply|free)").values("generation")) == {(first,)}
    assert trace.select("xprt_conn_qp_event").values("kind code") == \
        ([("cm", CM_ESTABLISHED)] if proto == "rdma" else [])


@both
def test_generation_is_the_connect_count(run, proto):
    numbers = re.search(rf"xprt:\s+{proto} (.*)", run.read(f"traffic-{proto}.mountstats"))[1]
    trace = load(run, f"traffic-{proto}")
    assert trace.one("xprt_conn_done", peer=PEER[proto]).generation == int(numbers.split()[2])


@both
def test_unmount(run, proto):
    trace = load(run, f"unmount-{proto}")
    assert ending(trace, peer=PEER[proto]).cause == "unmount"
    assert trace.one("xprt_op_destroy", peer=PEER[proto]).failed_setup == 0


@both
def test_idle(run, proto):
    trace = load(run, f"idle-{proto}")
    assert ending(trace).values("name cause") == ("xprt_op_close", "idle")
    assert trace.one("xprt_op_destroy").connected == 0


@both
def test_timeout(run, proto):
    trace = load(run, f"timeout-{proto}")
    assert ending(trace, peer=PEER[proto]).values("cause detail") == ("timeout", -errno.ETIMEDOUT)


def test_retransmission_counts_attempts(run):
    trace = load(run, "timeout-rdma")
    free = trace.one("xprt_op_free", proc="MKDIR")
    assert free.attempts > 1
    assert trace.select("xprt_op_send", xid=free.xid, status=0).values("attempt generation") == \
        [(n, n) for n in range(1, free.attempts + 1)]


@pytest.mark.parametrize("name, transport, peer", [
    ("bad_name-rdma", "rdma", PEER["rdma"]),
    ("bad_name-tcp", "tcp", PEER["tcp"]),
    ("bad_family", "other", ""),
])
def test_failed_setup(run, name, transport, peer):
    assert load(run, name).select().values("name failed_setup connected transport peer") == \
        [("xprt_op_destroy", 1, 0, transport, peer)]


@pytest.mark.parametrize("name, error, first, step, peer", [
    ("refused-rdma", errno.ECONNREFUSED, 1, 0, "192.0.2.1:9"),
    ("refused-tcp", errno.ECONNREFUSED, 2, 1, "192.0.2.1:9"),
    ("ipv6", errno.ECONNREFUSED, 2, 1, "[::1]:9"),
    ("abandon", errno.ECANCELED, 2, 1, "192.0.2.99:2049"),
    ("no_port", errno.EADDRINUSE, 2, 0, PEER["tcp"]),
])
def test_failed_connect(run, name, error, first, step, peer):
    """The kernel may try again.  Its count rises with each socket that began to connect."""
    trace = load(run, name)
    results = trace.select("xprt_conn_done")
    assert results
    assert results.values("status generation peer") == \
        [(-error, first + n * step, peer) for n in range(len(results))]
    assert len(results) == len(trace.select("xprt_conn_start"))
    assert not trace.select("xprt_conn_reconnect")
    assert set(trace.select("xprt_op_(close|destroy)").values("connected cause detail")) == \
        {(0, "connect_failed", -error)}


def test_rejection_by_the_connection_manager(run):
    """The kernel may try again, and the last attempt may outlast the transport's users."""
    trace = load(run, "refused-rdma")
    refusals = trace.select("xprtrdma_connect", rc=-errno.ECONNREFUSED)
    awaited = [event for event in refusals if event.time < trace.one("rpc_task_end").time]
    events = trace.select("xprt_conn_qp_event")
    assert set(events.values("kind code")) == {("cm", CM_REJECTED)}
    assert len(awaited) <= len(events) <= len(refusals)


@both
def test_injection(run, proto):
    trace = load(run, f"inject-{proto}")
    xprt = int(run.read(f"inject-{proto}.id"))
    first = STEP[proto]
    story = trace.story(xprt_id=xprt, peer=PEER[proto])
    assert story[:2] == [("inject_dsc", first), ("close", first)]
    assert story[-4:] == reconnection(2 * first)
    assert ending(trace).cause == "injected"


@both
def test_injection_errors(run, proto):
    errors = [line.rpartition(": ")[2] for line in run.read(f"inject-{proto}.errors").splitlines()]
    assert errors == 2 * ["Connection timed out"] + 2 * ["Invalid argument"]
    # An injection that timed out must not fire later.
    for name in (f"inject_idle-{proto}", f"server_restart-{proto}", f"unmount-{proto}"):
        assert not load(run, name).select("xprt_op_inject_dsc")


@both
def test_server_restart(run, proto):
    trace = load(run, f"server_restart-{proto}")
    close = ending(trace, peer=PEER[proto])
    assert close.values("cause generation") == ("peer", 2 * STEP[proto])
    assert trace.story(peer=PEER[proto])[-4:] == reconnection(3 * STEP[proto])
    again = trace.one("xprt_conn_reconnect", peer=PEER[proto])
    assert again.gap_ns / 1e9 == pytest.approx(again.time - close.time, rel=0.25)
    if proto == "rdma":
        assert trace.select("xprt_conn_qp_event")[0].code == CM_DISCONNECTED


def test_device_removal_and_return(run):
    trace = load(run, "removal")
    story = trace.story(peer=PEER["rdma"])
    assert story[:2] == [("remove", 3), ("close", 3)]
    assert story[-5:] == reconnection(4) + [("reinsert", 4)]
    assert ending(trace, peer=PEER["rdma"]).cause == "device_removal"


def test_local_socket(run):
    states = load(run, "removal").select("xprt_conn_state", transport="local")
    assert states and all(event.peer.endswith("rpcbind.sock") for event in states)


# Tracing interfaces

def calls_outside_own_work(trace):
    """The module's own work runs in per-CPU workers of normal priority, and RPCs do not."""
    return [line for line in trace.splitlines()
            if " <-" in line and not re.match(r" *kworker/\d+:\d+-", line)]


def test_probes_exist_only_while_enabled(run):
    """The work that removes the last kprobe, and one last check for losses, can outlast it."""
    for name in ("demand-none", "demand-none_again"):
        assert run.read(f"{name}.kprobes") == ""
        assert calls_outside_own_work(run.read(f"{name}.trace")) == []
        assert run.read(f"{name}.trace").count("loss_check_workfn <-") <= 1
    assert calls_outside_own_work(run.read("demand-free.trace"))
    assert re.findall(r"(\w+)\+0x", run.read("demand-free.kprobes")) == ["xprt_release"]
    assert set(re.findall(r": (on_\w+) <-", run.read("demand-free.trace"))) == \
        {"on_stats_latency", "on_release"}


def test_enabled_by_a_function_command(run):
    assert load(run, "demand-command").select("xprt_op_reply")


def test_filter_on_total(run):
    everything = load(run, "unfiltered").select("xprt_op_free")
    slow = [event.xid for event in everything if event.total_ns > 500_000_000]
    assert everything.one("xprt_op_free", proc="MKDIR").xid in slow
    assert len(slow) < len(everything)
    assert [event.xid for event in load(run, "filtered")] == slow


def test_histogram_counts_calls_and_pins_the_module(run):
    assert re.search(r"proc: FSSTAT *} hitcount: *2$", run.read("histogram"), re.MULTILINE)
    assert run.read("histogram.references").split() == ["1", "0"]


@pytest.mark.parametrize("name", ["set_event", "second_instance"])
def test_state_comes_first(run, name):
    state, begin, *_ = load(run, name).select()
    assert state.values("name connected transport peer") == \
        ("xprt_conn_state", 1, "rdma", PEER["rdma"])
    assert begin.values("name xprt_id generation") == \
        ("xprt_op_begin", state.xprt_id, state.generation)


def test_state_is_repeated_ever_more_slowly(run):
    times = [event.time for event in load(run, "repeated").select("xprt_conn_state")]
    assert 2 <= len(times) < 40
    # The pause is a quarter of the time since enabling, less one tick.
    assert all(later - time > min((time - times[0]) / 5, 0.9) - 0.02
               for time, later in zip(times, times[1:]))


@pytest.mark.parametrize("name", ["traffic-tcp", "trace-cmd", "perf"])
def test_tools_print_every_field(run, name):
    trace = load(run, name).select()
    assert {event.name for event in trace} | {"xprt_conn_qp_event"} == FIELDS.keys()
    for event in trace:
        assert re.fullmatch(r"(\w+=[\w.:/-]*( |$))+", event.text), event
        assert list(event.fields) == FIELDS[event.name].split()
        for enum in {"transport", "cause", "kind"} & event.fields.keys():
            assert re.fullmatch("[a-z_]+", str(event.fields[enum])), event
    assert len(trace.select("xprt_op_free", proc="READ", status=131072)) >= 8


@pytest.mark.parametrize("tool", ["trace-cmd", "perf"])
def test_tools_do_not_complain(run, tool):
    assert run.read(f"{tool}.errors") == ""
