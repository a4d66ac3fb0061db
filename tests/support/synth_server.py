# SPDX-License-Identifier: GPL-2.0
"""Acts out an NFS server as the kernel reports it, alone or together with its clients.

    server = Server(offset=3 * S)
    client = Client(server)
    truth = client.call(5 * MS, xid=7, out=US, queue=2 * US, work=3 * US, back=US)

Times that a test gives are true times.  Each machine stamps them with its own clock.
"""

import ipaddress
import itertools
from collections import namedtuple

from synth import S, US, Trace
from synth_rpc import Rpc

WORK = "u32 cq_id, int completion_id"
REQUEST = "bytes client, u32 xid"
FORMATS = {
    "sunrpc": {
        "svc_xprt_dequeue": "bytes client, unsigned long wakeup",
        "svc_xprt_accept": "bytes client",
        "svc_xdr_recvfrom svc_xdr_sendto": "u32 xid, u32 msg_len",
        "svc_process": "u32 xid, u32 vers, string service, string procedure, string addr",
        "svc_stats_latency": f"{REQUEST}, unsigned long execute, string procedure",
        "svc_send": f"{REQUEST}, int status",
        "svc_defer svc_drop": REQUEST,
        "svcsock_data_ready svcsock_tcp_recv svcsock_tcp_recv_eagain": "long result, string addr",
        "svcsock_tcp_recv_short": "u32 expected, u32 received, string addr",
    },
    "rpcrdma": {
        "svcrdma_wc_recv svcrdma_wc_recv_flush svcrdma_post_read_chunk svcrdma_wc_read "
        "svcrdma_post_send": WORK,
        "svcrdma_decode_rqst": f"{WORK}, u32 xid",
    },
}
HOST = "192.0.2.2"
PORT = 700
NFSD = 200
SEND = 7 * US  # from a reply's posting to the end of the call

# Rpc.begin().prepare().send() takes this many ticks.
TICKS_TO_SEND = 5

Truth = namedtuple("Truth", "xid wire server_queue server pid arrived")


class Machine:
    """Its clock reads offset at true time 0, and gains ppm."""

    def __init__(self, offset=0, ppm=0, trace=None):
        self.trace, self.offset, self.ppm = trace or Trace(), offset, ppm

    def clock(self, ts):
        return 100 * S + ts + self.offset + ts * self.ppm // 10**6


class Server(Machine):
    def __init__(self, **clock):
        super().__init__(**clock)
        self.ids = itertools.count(1)
        for system, events in FORMATS.items():
            for names, fields in events.items():
                for name in names.split():
                    self.trace.define(system, name, fields)

    def event(self, ts, name, pid=NFSD, **fields):
        self.trace.comms.setdefault(pid, "nfsd" if pid >= NFSD else "kworker")
        self.trace.add(self.clock(ts), name, pid=pid, **fields)

    def call(self, xid, **options):
        return Call(self, xid, **options)

    def pass_time(self, ts):
        """Let the capture last until then."""
        self.trace.define("test", "tick", "int value")
        self.event(ts, "tick", pid=1)


class Call:
    """One call's events, step by step.  Each step takes a true time and returns the call."""

    def __init__(self, server, xid, proc="READ", host=HOST, tcp=False, pid=NFSD, size=100,
                 service="nfsd"):
        self.server, self.xid, self.proc, self.pid, self.size = server, xid, proc, pid, size
        self.tcp, self.service = tcp, service
        self.work = {"cq_id": 4, "completion_id": next(server.ids)}
        self.read = {"cq_id": 3, "completion_id": next(server.ids)}
        address = ipaddress.ip_address(host)
        port = (PORT if tcp else 0).to_bytes(2, "big")
        self.client = (b"\2\0" + port + address.packed + bytes(8) if address.version == 4 else
                       b"\12\0" + port + bytes(4) + address.packed + bytes(4))
        self.addr = host
        if tcp:
            self.addr = f"{host}:{PORT}" if address.version == 4 else f"[{host}]:{PORT}"

    def event(self, ts, name, pid=None, **fields):
        self.server.event(ts, name, pid or self.pid, **fields)
        return self

    def named(self, ts, name, **fields):
        return self.event(ts, name, xid=self.xid, client=self.client, **fields)

    def arrive(self, ts):
        if self.tcp:
            return self.event(ts, "svcsock_data_ready", pid=40, addr=self.addr)
        return self.event(ts, "svcrdma_wc_recv", pid=40, **self.work)

    def dequeue(self, ts, pid=None):
        self.pid = pid or self.pid
        return self.event(ts, "svc_xprt_dequeue", client=self.client, wakeup=999999)

    def take(self, ts, pid=None, size=None):
        self.dequeue(ts, pid)
        if self.tcp:
            return self.event(ts, "svcsock_tcp_recv", addr=self.addr, result=size or self.size)
        return self.event(ts, "svcrdma_decode_rqst", xid=self.xid, **self.work)

    def pull(self, start, end):
        self.event(start, "svcrdma_post_read_chunk", **self.read)
        return self.event(end, "svcrdma_wc_read", pid=40, **self.read)

    def process(self, ts):
        self.began = ts
        self.event(ts, "svc_xdr_recvfrom", xid=self.xid, msg_len=self.size)
        return self.event(ts, "svc_process", xid=self.xid, vers=3, service=self.service,
                          procedure=self.proc, addr=self.addr)

    def reply(self, ts, status=0):
        self.event(ts, "svc_xdr_sendto", xid=self.xid, msg_len=200)
        self.named(ts, "svc_stats_latency", procedure=self.proc, execute=(ts - self.began) // US)
        if not self.tcp:
            self.event(ts, "svcrdma_post_send", **self.read)
        return self.named(ts + SEND, "svc_send", status=status or 204 * self.tcp)

    def serve(self, ts, queue, work):
        return self.arrive(ts).take(ts + queue).process(ts + queue).reply(ts + queue + work)


class Client(Machine):
    """rpc is for synth_rpc.Rpc.  The clock keeps true time, apart from its offset."""

    def __init__(self, server, host=HOST, tcp=False, offset=0, trace=None, **rpc):
        super().__init__(offset, trace=trace)
        self.server, self.host, self.tcp = server, host, tcp
        self.rpc = {"tick": US, **rpc}
        self.tasks = itertools.count(1)

    def send(self, ts, xid, **rpc):
        """A request that leaves at ts."""
        start = self.clock(ts) - TICKS_TO_SEND * self.rpc["tick"]
        request = Rpc(self.trace, start, task=next(self.tasks) % 65536, xid=xid,
                      **{**self.rpc, **rpc}).begin().prepare().send()
        assert request.now == self.clock(ts)
        return request

    def call(self, ts, xid, out=20 * US, queue=5 * US, work=50 * US, back=20 * US, pid=NFSD,
             server=None, seen_by="client server", **rpc):
        if "client" in seen_by:
            self.send(ts, xid, **rpc).reply(out + queue + work + back).end()
        if "server" in seen_by:
            (server or self.server).call(xid, host=self.host, tcp=self.tcp, pid=pid,
                                         proc=rpc.get("proc", "READ")).serve(ts + out, queue, work)
        return Truth(f"0x{xid:08x}", out + back, queue, work, pid, ts + out)
