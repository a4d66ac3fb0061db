# SPDX-License-Identifier: GPL-2.0
"""Saved lists of RPC tasks: from debugfs, from an sos report, and in a mail."""

import io
import lzma
import tarfile

import pytest

from packing import mail
from printed import calls, text_of

WRITE = ("  252 c825      0 0x1a 0xd2147cd2     2147 nfs_pgio_common_ops [nfs] nfsv4 WRITE "
         "a:call_status [sunrpc] q:xprt_pending\n")
SEQUENCE = ("    6 5285    -11 0x0 0x0        0 nfs41_sequence_ops [nfsv4] nfs4_cbv1 CB_RECALL "
            "a:rpc_prepare_task [sunrpc] q:ForeChannel Slot table\n")
RUNNING = "65535 0080 0 0x1a 0x1 -5 0xffffffffc0a1 nfsv3 READ a:0x0 q:none\n"

REPORT = {"rpc_clnt/1a/tasks": WRITE + RUNNING, "rpc_clnt/0/tasks": SEQUENCE,
          "rpc_clnt/2/tasks": "",
          "rpc_xprt/7/info": "netid: rdma\naddr:  192.0.2.1\nport:  20049\nstate: 0x12\n",
          "rpc_xprt/1a/info": "netid: tcp\naddr:  192.0.2.99\nport:  2049\nstate: 0x12\n"}


def tasks_of(result):
    assert {event["name"] for event in result.of("event")} == {"xprt_listed_task"}
    return {event["fields"]["task_id"]: event["fields"] for event in result.of("event")}


def write_report(root, files=REPORT):
    sunrpc = root / "sys/kernel/debug/sunrpc"
    for name, text in files.items():
        (sunrpc / name).parent.mkdir(parents=True, exist_ok=True)
        (sunrpc / name).write_text(text)
    if "rpc_clnt/1a/tasks" in files:
        (sunrpc / "rpc_clnt/1a/xprt").symlink_to("../../rpc_xprt/7")
    (root / "uptime").write_text("up 3 days\n")
    return root


def tar_of(*roots):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for root in roots:
            archive.add(root, root.name)
    return lzma.compress(out.getvalue())


@pytest.mark.parametrize("way", ["file", "pipe", "mail"])
def test_each_column(reader, save, way):
    text = (WRITE + SEQUENCE + RUNNING).encode()
    if way == "mail":
        text = mail(b"It hangs:\n" + text + b"> " + WRITE.encode(), cte="quoted-printable")
    result = reader.json("events", *(["-"] if way == "pipe" else [save(text)]), stdin=text)
    tasks = tasks_of(result)
    assert len(result.of("event")) == 3
    assert tasks[252] == {
        "client_id": 26, "task_id": 252, "xid": 0xd2147cd2, "flags": 0xc825, "status": 0,
        "progname": "nfs", "version": 4, "procname": "WRITE", "action": "call_status",
        "q_name": "xprt_pending", "netid": "", "addr": "", "port": ""}
    assert [tasks[6][key] for key in ("status", "progname", "version", "q_name")] == [
        -11, "nfs4_cb", 1, "ForeChannel Slot table"]
    assert tasks[65535]["q_name"] == ""


@pytest.mark.parametrize("way", ["archive", "directory", "its sunrpc directory"])
def test_an_sos_report_gives_each_tasks_server(reader, save, tmp_path, way):
    root = write_report(tmp_path / "sosreport-a")
    path = {"archive": save(tar_of(root)), "directory": root}.get(
        way, root / "sys/kernel/debug/sunrpc")
    tasks = tasks_of(reader.json("events", path))
    assert {task: (fields["netid"], fields["addr"], fields["port"])
            for task, fields in tasks.items()} == {
        252: ("rdma", "192.0.2.1", "20049"), 65535: ("rdma", "192.0.2.1", "20049"), 6: ("", "", "")}


def test_two_hosts_reports_stay_apart(reader, save, tmp_path):
    roots = [write_report(tmp_path / name) for name in ("a", "b")]
    assert len(reader.json("events", save(tar_of(*roots))).of("event")) == 6


def test_a_report_without_tasks_says_so(reader, save, tmp_path):
    root = write_report(tmp_path / "a", {"rpc_clnt/2/tasks": ""})
    for path in root, save(tar_of(root)):
        assert "no RPC task was open" in reader.run(path).stderr


def test_a_list_beside_a_trace_is_a_remark(reader, save):
    assert len(reader.json(save(WRITE.encode() + text_of(calls(2)))).requests) == 2
