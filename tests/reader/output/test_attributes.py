# SPDX-License-Identifier: GPL-2.0
"""What the trace says about a request's file and its failure reaches every output."""

import csv
import os

import pytest

from running import FIXTURES

EXAMPLE = FIXTURES / "example.dat"


class Lines:
    """A trace as text, from one thread."""

    def __init__(self):
        self.lines = []

    def add(self, event, text):
        time = 100 + len(self.lines) / 1000
        self.lines.append(f"dd-100 [000] ..... {time:.6f}: {event}: {text}\n")

    def request(self, number, before=None, during=(), status=0):
        task = f"task:{number:08x}@00000001"
        state = "flags=DYNAMIC runstate=RUNNING|ACTIVE"
        if before:
            self.add(*before)
        self.add("rpc_task_begin", f"{task} {state} status=0 action=0x0")
        self.add("rpc_request", f"{task} nfsv4 READ (sync)")
        self.add("xprt_transmit", f"{task} xid=0x{number:08x} seqno=0 status=0")
        for event, text in during:
            self.add(event, f"{task} {text}")
        self.add("rpc_task_end", f"{task} {state} status={status} action=rpc_exit_task")
        return self

    def read(self, number, device, fileid):
        return self.request(number, before=(
            "nfs_initiate_read", f"fileid={os.major(device):02x}:{os.minor(device):02x}:{fileid} "
            f"fhandle=0x{number:08x} offset=0 count=4096"))

    def bytes(self):
        return "".join(self.lines).encode()


def table(reader, *args):
    return list(csv.DictReader(reader.run(*args, "-f", "csv").stdout.splitlines()))


def test_files_with_one_id_on_two_exports_stay_apart(reader, save):
    path = save(Lines().read(1, os.makedev(0, 45), 7).read(2, os.makedev(0, 46), 7)
                .read(3, os.makedev(0, 45), 7).bytes())
    rows = reader.json("stats", "--by", "file", path).of("stats")
    assert [(row["file"], row["dev"], row["count"]) for row in rows] == [
        (7, "0:45", 2), (7, "0:46", 1)]
    rows = table(reader, "stats", "--by", "file", path)
    assert [(row["file"], row["dev"], row["count"]) for row in rows] == [
        ("7", "0:45", "2"), ("7", "0:46", "1")]
    assert list(rows[0])[3:5] == ["file", "count"], "a new column has moved the old ones"
    assert 'requests_total{file="7",dev="0:46"} 1\n' in reader.run(
        "stats", "--by", "file", "-f", "prometheus", path).stdout
    assert [r["fhandle"] for r in reader.json("--where", "dev=0:46", path).requests] == [
        "0x00000002"]


def test_a_path_stands_for_its_device_and_inode(reader, save):
    file = EXAMPLE.stat()
    path = save(Lines().read(1, file.st_dev + 1, file.st_ino).read(2, file.st_dev, file.st_ino)
                .read(3, file.st_dev, 1).bytes())

    def tasks(*options):
        return [request["task"] for request in reader.json(path, *options).requests]

    assert tasks("--file", EXAMPLE) == [2]
    assert tasks("--file", str(file.st_ino)) == [1, 2]
    assert tasks("--file", EXAMPLE, "--file", "1") == [2, 3]


@pytest.mark.parametrize("output, expected", [
    ("text", b"the server answered ESTALE to PUTFH"),
    ("json", b'"failed_op":"PUTFH","nfs_status":-116'),
    ("csv", b",PUTFH,-116,"),
    ("html", b"<dt>failed operation</dt><dd>PUTFH</dd>"),
    ("perfetto", b"PUTFH"),
])
def test_the_operation_that_failed(reader, save, output, expected):
    reply = ("nfs4_xdr_status", "xid=0x00000001 error=-116 (ESTALE) operation=22")
    path = save(Lines().request(1, during=[reply], status=-116).bytes())
    assert expected in reader.run("-f", output, path).raw


def test_new_csv_columns_come_after_those_of_the_first_release(reader):
    columns = list(table(reader, EXAMPLE)[0])
    assert (columns.index("total_ns"), columns.index("server_dropped")) == (27, 55)
    columns = list(table(reader, "stats", EXAMPLE)[0])
    assert (columns.index("lost"), columns.index("span_cache_misses")) == (11, 134)
