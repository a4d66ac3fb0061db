# SPDX-License-Identifier: GPL-2.0
"""explain on what a server's thread waited for, and on lost packets."""

import ipaddress

import pytest

from explain_support import Report
from synth import MS, S, US
from synth_server import NFSD, Client, Server

HOLDER = 77
DISK = 254 << 20 | 3
CPU, IO, BLOCKED, INTERRUPTIBLE = range(4)
FORMATS = {
    "contention_begin": ("lock", "u64 lock_addr, u32 flags"),
    "cache_entry_upcall": ("sunrpc", "u64 h"),
    "block_bio_queue": ("block", "u32 dev"),
    "tcp_retransmit_skb": ("tcp", "u16 dport, u8 daddr_v6[16]"),
    "xprt_wait_server": ("xprt_wait", "s64 ns, int pid, u32 kind, int other_pid, "
                                      "char other_comm[16]"),
}

# The kind of finding, how the thread sleeps, and the event that comes before that.
CAUSES = {
    "server_disk": (IO, "block_bio_queue", {"dev": DISK}),
    "server_frozen": (BLOCKED, "contention_begin", {"lock_addr": 8, "flags": 18}),
    "server_lock": (BLOCKED, "contention_begin", {"lock_addr": 8, "flags": 4}),
    "server_upcall": (INTERRUPTIBLE, "cache_entry_upcall", {}),
    "server_cpu": (CPU, None, {}),
}


class Site:
    def __init__(self, tcp=False):
        self.server, self.now, self.xid = Server(offset=7 * S), MS, 0x1000
        self.client = Client(self.server, tcp=tcp)
        for machine in self.server, self.client:
            for name, (system, fields) in FORMATS.items():
                machine.trace.define(system, name, fields)

    def call(self, work=50 * US, out=20 * US):
        self.xid += 1
        truth = self.client.call(self.now, self.xid, work=work, out=out)
        self.now += work + out + MS
        return truth

    def sleep(self, kind, ns):
        """One request, for which the server's thread sleeps once."""
        how, event, fields = CAUSES[kind]
        asleep = self.now + 40 * US
        if event:
            self.server.event(asleep, event, **fields)
        self.server.trace.add(self.server.clock(asleep + ns), "xprt_wait_server", pid=HOLDER)
        self.server.trace.records[-1].fields.update(pid=NFSD, kind=how, ns=ns, other_pid=HOLDER,
                                                    other_comm="backup")
        return self.call(ns + 50 * US)

    def calm(self):
        for _ in range(40):
            self.sleep("server_disk", 100 * US)
        return self

    def retransmit(self, after):
        self.client.trace.add(self.client.clock(self.now + after), "tcp_retransmit_skb",
                              dport=20049, daddr_v6=ipaddress.ip_address("::ffff:192.0.2.1").packed)


@pytest.fixture
def explain(reader, save):
    def run(site, sides=("client", "server")):
        if site.client.tcp:
            trace = site.client.trace
            trace.records = [r for r in trace.records if not r.name.startswith("xprtrdma")]
        return Report(reader, *(save(getattr(site, side).trace) for side in sides))
    return run


@pytest.mark.parametrize("sides", [("client", "server"), ("server",)])
@pytest.mark.parametrize("kind", CAUSES)
def test_what_the_server_waited_for_is_the_root_cause(explain, kind, sides):
    site = Site().calm()
    slow = site.sleep(kind, 2 * S)
    report = explain(site.calm(), sides)
    assert report.story == [kind, f"{kind} > slow_server"]
    finding = report[kind]
    assert (finding["examples"], finding["time_ns"]) == ([slow.xid], 2 * S)
    assert finding["culprit"] == ("backup[77]" if kind in ("server_lock", "server_cpu") else None)
    assert kind != "server_disk" or finding["device"] == "254:3"


def test_a_slow_disk_over_many_requests_is_one_finding(explain):
    site = Site().calm()
    for _ in range(3):
        for _ in range(10):
            site.sleep("server_disk", 60 * MS)
        site.now += 20 * S
        site.calm()
    report = explain(site)
    assert report.story == ["server_disk", "server_disk > slow_server"]
    assert (report["server_disk"]["requests"], report["server_disk"]["episodes"]) == (30, 3)


def test_a_short_wait_does_not_explain_a_long_request(explain):
    site = Site().calm()
    site.server.event(site.now + 40 * US, "block_bio_queue", dev=DISK)
    site.call(2 * S)
    assert explain(site.calm()).story == ["slow_server"]


@pytest.mark.parametrize("sides", [("client", "server"), ("client",)])
def test_packet_loss(explain, sides):
    site = Site(tcp=True).calm()
    for _ in range(4):
        site.retransmit(after=204 * MS)
        site.call(out=205 * MS)
        site.calm()
    report = explain(site, sides)
    assert report.story == ["packet_loss", "packet_loss > slow_wire"]
    assert (report["packet_loss"]["requests"], report["packet_loss"]["retransmissions"]) == (4, 1)


def test_a_delay_that_sets_off_one_retransmission_is_no_loss(explain):
    site = Site(tcp=True).calm()
    site.retransmit(after=10 * MS)
    for _ in range(20):
        site.call(out=120 * MS)
    assert explain(site.calm()).story == ["slow_wire"]


@pytest.mark.parametrize("sides, story", [(("client", "server"), ["slow_server"]),
                                          (("client",), ["slow_rtt"])])
def test_a_retransmission_during_a_stall_is_not_its_cause(explain, sides, story):
    site = Site(tcp=True).calm()
    site.retransmit(after=10 * MS)
    site.call(3 * S)
    assert explain(site.calm(), sides).story == story
