# SPDX-License-Identifier: GPL-2.0
"""Acts out RPC tasks as the kernel reports them, and keeps the time spent in each phase.

    rpc = Rpc(trace, 5 * MS, task=7, xid=0x1234).call(rtt=2 * MS, backlog=300 * US)
    rpc.spent["rtt"], rpc.now

or step by step: begin(), wait(), prepare(), send(), reply(), end().
"""

from collections import Counter

from synth import US

QUEUES = {"session": "ForeChannel Slot table", "backlog": "xprt_backlog", "retry": "delayq",
          "credit": "xprt_sending", "connect": "xprt_pending"}
EBADSLT = 57
CALL_BYTES = 100
REPLY_BYTES = 200


class Rpc:
    """events is "stock", "module" or "both". tick is how long each small step takes."""

    def __init__(self, trace, now, task=1, xid=0x1000, client=0, proc="READ", version=3,
                 events="stock", xprt=0, generation=1, peer=("192.0.2.1", "20049"), pid=100,
                 comm="dd", worker=None, cpus=lambda: 0, tick=10 * US, credits=64):
        self.trace, self.now, self.start, self.tick = trace, now, now, tick
        self.task, self.xid, self.client, self.proc, self.version = task, xid, client, proc, version
        self.xprt, self.generation, self.peer, self.credits = xprt, generation, peer, credits
        self.pid, self.comm, self.cpus = pid, comm, cpus
        self.worker = worker or 1000 + task % 64
        self.has_stock, self.has_module = events != "module", events != "stock"
        self.spent = Counter()
        self.new_pass()
        trace.comms[pid] = comm

    def new_pass(self):
        self.pass_start, self.sent_at, self.rtt, self.attempts = self.now, None, None, 0

    def spend(self, phase, ns=None):
        ns = self.tick if ns is None else ns
        self.spent[phase] += ns
        self.now += ns

    def event(self, name, pid=None, **fields):
        self.trace.add(self.now, name, cpu=self.cpu, pid=pid or self.worker, **fields)

    def stock(self, name, **fields):
        if self.has_stock:
            self.event(name, task_id=self.task, client_id=self.client, **fields)

    def module(self, name, xid=None, **fields):
        if self.has_module:
            self.event(f"xprt_op_{name}", xprt_id=self.xprt, generation=self.generation,
                       client_id=self.client, task_id=self.task,
                       xid=self.xid if xid is None else xid, **fields)

    def move(self, phase, ns=None):
        """Let time pass, after which the task may be on another CPU."""
        self.spend(phase, ns)
        self.cpu = self.cpus()

    def begin(self):
        self.cpu = self.cpus()
        self.stock("rpc_task_begin", pid=self.pid, flags=1)
        self.module("begin", pid=self.pid, xid=0, program="nfs", proc=self.proc,
                    version=self.version, comm=self.comm)
        return self.run()

    def run(self, delay=None):
        self.move("sched", delay)
        self.stock("rpc_task_run_action")
        return self

    def wait(self, phase, ns):
        """Sleep on the queue that stands for the phase."""
        self.move("client")
        if phase == "credit":
            self.stock("xprt_transmit", xid=self.xid, status=-EBADSLT)
            self.module("send", status=-EBADSLT, send_ns=-1, credits_used=self.credits,
                        credits_granted=self.credits)
        self.stock("rpc_task_sleep", q_name=QUEUES[phase])
        self.move(phase, ns)
        self.stock("rpc_task_wakeup", q_name=QUEUES[phase])
        return self.run()

    def prepare(self, backlog=0):
        self.move("client")
        self.stock("rpc_request", progname="nfs", version=self.version, procname=self.proc)
        if backlog:
            self.wait("backlog", backlog)
        self.move("client")
        self.stock("xprt_reserve", xid=self.xid)
        self.stock("rpc_buf_alloc")
        self.module("allocate")
        return self

    def send(self, ack=None):
        """With ack, the Send is signalled and completes that much later."""
        self.move("client")
        self.stock("rpc_xdr_sendto", msg_len=CALL_BYTES)
        self.move("send")
        self.sent_at = self.now
        self.attempts += 1
        work = {"cq_id": self.xprt + 1, "completion_id": self.xid % (1 << 31)}
        self.stock("xprtrdma_post_send", signaled=ack is not None, **work)
        if ack is not None and self.has_stock:
            self.trace.add(self.now + ack, "xprtrdma_wc_send", cpu=self.cpu, pid=50, **work)
        self.stock("xprt_transmit", xid=self.xid)
        self.module("send", bytes=CALL_BYTES, send_ns=0, attempt=self.attempts, credits_used=1,
                    credits_granted=self.credits)
        self.stock("rpc_task_sleep", q_name="xprt_pending")
        return self

    def give_up(self, ns, status=-110):
        """Wait for a reply in vain."""
        self.move("retry", ns)
        self.stock("rpc_task_wakeup", q_name="xprt_pending", status=status)
        if status == -110:
            self.spend("retry")
            return self
        return self.run()

    def reply(self, rtt, phase="rtt"):
        self.move(phase, rtt)
        self.rtt = rtt
        if self.has_stock:
            self.event("xprt_lookup_rqst", pid=50, xid=self.xid, addr=self.peer[0],
                       port=self.peer[1])
        self.stock("xprtrdma_reply", pid=50, xid=self.xid, credits=self.credits)
        self.move("reply")
        self.module("reply", pid=50, bytes=REPLY_BYTES, rtt_ns=rtt, reply_ns=self.tick)
        self.stock("rpc_task_wakeup", pid=50, q_name="xprt_pending")
        self.run()
        self.move("reply")
        self.stock("rpc_xdr_recvfrom", msg_len=REPLY_BYTES)
        return self

    def end(self, status=0, restart_as=None, callback=0):
        """With restart_as, the task starts again under that XID.

        callback is how long the owner's callback runs between the task's end and its release.
        """
        self.move("client" if self.rtt is None else "reply")
        queue = -1 if self.sent_at is None else self.sent_at - self.pass_start
        total = self.now - self.pass_start
        self.stock("rpc_task_end", status=status)
        self.stock("rpc_stats_latency", xid=self.xid, progname="nfs", version=self.version,
                   procname=self.proc, backlog=max(queue, 0) // US, rtt=(self.rtt or 0) // US,
                   execute=total // US, xprt_id=self.xprt)
        self.now += callback
        self.module("free", status=status, queue_ns=queue, rtt_ns=self.rtt or -1,
                    execute_ns=total, total_ns=total + callback,
                    bytes_sent=CALL_BYTES * self.attempts, attempts=self.attempts,
                    bytes_received=REPLY_BYTES if self.rtt else 0, program="nfs", proc=self.proc,
                    version=self.version, transport=1, final=restart_as is None,
                    restart=restart_as is not None)
        if restart_as is not None:
            self.xid = restart_as
            self.new_pass()
        return self

    def call(self, rtt, session=0, backlog=0, credit=0, connect=0, status=0, ack=None):
        """One whole request, with the given waits."""
        self.begin()
        if session:
            self.wait("session", session)
        self.prepare(backlog)
        for phase, ns in (("connect", connect), ("credit", credit)):
            if ns:
                self.wait(phase, ns)
        return self.send(ack).reply(rtt).end(status)

    @property
    def total(self):
        return self.now - self.start
