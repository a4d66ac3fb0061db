# SPDX-License-Identifier: GPL-2.0
"""A text trace that a test writes line by line, in the words of Linux 6.12."""

PEER = "peer=[192.0.2.1]:2049"
SOCKET_STATES = {"ESTABLISHED": 1, "SYN_SENT": 2, "FIN_WAIT1": 4, "CLOSE": 7, "CLOSE_WAIT": 8,
                 "LAST_ACK": 9}


class Lines:
    """Times are microseconds. A thread is "NAME-PID"."""

    def __init__(self):
        self.lines = []

    def add(self, us, name, text, thread="app-100"):
        seconds = f"{100 + us // 1000000}.{us % 1000000:06}"
        self.lines.append((us, f"{thread:>20} [000] ..... {seconds}: {name}: {text}\n"))

    def task(self, us, name, task, text="", thread="app-100"):
        self.add(us, name, f"task:{task:08x}@00000001 {text}".strip(), thread)

    def state(self, us, name, task, status=0, flags="DYNAMIC", rest="action=0x0", **thread):
        self.task(us, name, task, f"flags={flags} runstate=ACTIVE status={status} {rest}", **thread)

    def sleep(self, us, until, task, queue, status=0, **thread):
        rest = f"timeout=0 queue={queue}"
        self.state(us, "rpc_task_sleep", task, rest=rest, **thread)
        if until is not None:
            self.state(until, "rpc_task_wakeup", task, status, rest=rest, thread="kworker/0:1-9")

    def begin(self, us, task, proc, program="nfsv4", flags="DYNAMIC", **thread):
        self.state(us, "rpc_task_begin", task, flags=flags, **thread)
        self.task(us + 1, "rpc_request", task, f"{program} {proc} (sync)", **thread)

    def exchange(self, us, until, task, **thread):
        self.task(us, "xprt_reserve", task, f"xid={task:#010x}", **thread)
        self.task(us + 1, "xprt_transmit", task, f"xid={task:#010x} seqno=0 status=0", **thread)
        if until is not None:
            self.add(until, "xprt_lookup_rqst", f"{PEER} xid={task:#010x} status=0",
                     "kworker/0:1-9")
        self.sleep(us + 2, until, task, "xprt_pending", **thread)

    def end(self, us, task, status=0, **thread):
        self.state(us, "rpc_task_end", task, status, **thread)

    def request(self, us, until, task, proc, status=0, program="nfsv4", flags="DYNAMIC", **thread):
        self.begin(us, task, proc, program, flags, **thread)
        self.exchange(us + 2, until - 2, task, **thread)
        self.end(until, task, status, **thread)

    def transport(self, us, name, state, thread):
        self.add(us, f"xprt_{name}", f"{PEER} state={state}", thread)

    def socket(self, us, ino, state, thread="<idle>-0", name="state_change", error=None,
               socket_state=2, port=2049):
        self.add(us, f"rpc_socket_{name}",
                 f"{'' if error is None else f'error={error} '}socket:[{ino}] "
                 f"srcaddr=192.0.2.2:700 dstaddr=192.0.2.1:{port} state={socket_state} (X) "
                 f"sk_state={SOCKET_STATES[state]} ({state})", thread)

    def to_bytes(self):
        return "".join(line for _, line in sorted(self.lines, key=lambda line: line[0])).encode()
