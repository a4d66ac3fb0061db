# SPDX-License-Identifier: GPL-2.0
"""Writes many clients' requests, and their server's, as printed traces: few events each, fast."""

from synth import S, US

SERVER_OFFSET = 7 * S
START = 100 * S


def line(comm, pid, ts, text):
    return ts, f"{comm}-{pid} [000] ..... {ts // S}.{ts % S:09d}: {text}\n"


class Crowd:
    """Client number n has its own address, and a clock that is n ms ahead."""

    def __init__(self):
        self.server, self.clients, self.count = [], {}, 0

    def request(self, client, ts, out=20 * US, queue=0, work=30 * US, back=20 * US,
                traced=True, shows_xid=False):
        """Without shows_xid, the client's only event is at the request's end."""
        self.count += 1
        xid, address = self.count, f"10.0.{client >> 8}.{client & 255}"
        self.serve(xid, address, START + SERVER_OFFSET + ts + out, queue, work)
        if not traced:
            return
        events = self.clients.setdefault(client, [])
        sent, rtt = START + client * 1000 * US + ts, out + queue + work + back
        task = f"task:{xid & 0xffff:08x}@{xid >> 16:08x} xid=0x{xid:08x}"
        if shows_xid:
            events.append(line("dd", 9, sent, f"xprt_transmit: {task} seqno=0 status=0"))
        events.append(line("kworker", 8, sent + rtt, f"rpc_stats_latency: {task} nfsv3 READ "
                           f"backlog=0 rtt={rtt // US} execute={rtt // US}"))

    def serve(self, xid, address, arrived, queue, work):
        pid, taken = 200 + xid % 512, arrived + queue
        if queue:
            key = f"cq.id=4 cid={xid}"
            self.server += [
                line("kworker", 40, arrived, f"svcrdma_wc_recv: {key} received=100"),
                line("nfsd", pid, taken, f"svcrdma_decode_rqst: {key} xid=0x{xid:08x} vers=1 "
                     "credits=1 proc=RDMA_MSG hdrlen=28")]
        self.server.append(line("nfsd", pid, taken + work, f"svc_stats_latency: addr={address} "
                                f"xid=0x{xid:08x} proc=READ execute-us={work // US}"))

    def save(self, folder):
        """Returns the clients' paths, and then the server's."""
        files = {f"client{number}.txt": events for number, events in self.clients.items()}
        for name, events in {**files, "server.txt": self.server}.items():
            (folder / name).write_text("".join(text for _, text in sorted(events)))
        return [folder / name for name in (*files, "server.txt")]
