# SPDX-License-Identifier: GPL-2.0
"""cut --anonymize leaves no name, address or pointer in the file's bytes, and the same verdict."""

import re
import socket
import struct
import subprocess

import pytest

from printed import Event, read_call, text_of
from running import FIXTURES

EXPLAINED = ["delay.dat", "server-restart-tcp.dat", "removal-6.12.dat", "task-restart.dat",
             "recorded-0.1.0/killed.dat", "text/tracefs.txt.gz"]


def unpacked(path):
    """All of a capture's bytes, as trace-cmd unpacks them."""
    plain = path.with_suffix(".plain")
    subprocess.run(["trace-cmd", "convert", "-i", path, "-o", plain, "--compression", "none"],
                   check=True, capture_output=True)
    return plain.read_bytes()


@pytest.fixture
def cut(reader, tmp_path):
    def run(path, *options):
        output = tmp_path / f"cut{len(options)}.dat"
        reader.run("cut", "--force", "-o", output, *options, path)
        return output

    return run


def check_gone(cut, path, secrets):
    """A plain copy shows that the search can find each."""
    copy, anonymous = unpacked(cut(path)), unpacked(cut(path, "--anonymize"))
    assert [secret for secret in secrets if secret not in copy] == []
    assert [secret for secret in secrets if secret in anonymous] == []


def test_planted_names_in_text(save, cut):
    who = {"comm": "payroll-sync"}
    path = save(text_of([
        *read_call(peer="[2001:db8:5ec::7]:2049", **who),
        Event(1200, "rpc_clnt_new", "client=00000001 peer=[203.0.113.77]:2049 program=nfs "
              "server=filer.corp.example flags= xprtsec=none", **who),
        Event(1300, "nfs_lookup_enter", "flags=0x0 () name=00:2a:2/merger-plan.odt", **who),
        Event(1400, "sched_process_exec", "filename=/opt/tradebot pid=7 old_pid=7", **who),
        Event(1500, "xprt_app_begin", "call_id=1 op=read age_ns=5 dev=42 fileid=9 tgid=42 "
              "uid=31337 comm=payroll-sync cgroup=/slurm/job_secret mount=/mnt/lawsuit "
              "path=/mnt/lawsuit/witness.txt", **who)]))
    check_gone(cut, path, [
        b"payroll", b"2001:db8:5ec", b"203.0.113.77", b"filer.corp", b"merger-plan", b"tradebot",
        b"31337", struct.pack("<Q", 31337), b"job_secret", b"lawsuit", b"witness", b"deadbeef"])


@pytest.mark.parametrize("name", ["both-v4.dat", "server-restart-tcp.dat",
                                  "join/rdma-6.12-server.dat", "recorded-0.1.0/finished.dat"])
def test_a_real_captures_addresses_pointers_and_processes(reader, cut, name):
    printed = reader.run("events", FIXTURES / name).stdout
    fields = [value for event in reader.json("events", FIXTURES / name).of("event")
              for value in event["fields"].values()]
    pointers = {struct.pack("<Q", int(value, 16)) for value in fields
                if isinstance(value, str) and re.fullmatch(r"0xffff[0-9a-f]{12}", value)}
    check_gone(cut, FIXTURES / name, [b"192.0.2.", *sorted(pointers)[:200]])
    anonymous = cut(FIXTURES / name, "--anonymize")
    assert socket.inet_aton("192.0.2.1") not in unpacked(anonymous)
    assert socket.inet_aton("192.0.2.2") not in unpacked(anonymous)
    assert " dd-" not in reader.run("events", anonymous).stdout
    assert " dd-" in printed or "server" in name


def test_the_host_and_its_mounts(reader, cut):
    path = FIXTURES / "recorded-0.1.0/finished.dat"
    before, after = reader.json(path).header, reader.json(cut(path, "--anonymize")).header
    assert after["host"] != before["host"] is not None
    assert (after["base_wall"], after["kernel"]) == (before["base_wall"], before["kernel"])
    check_gone(cut, path, [b"/mnt", b"addr=192"])
    assert b"proto=rdma" in unpacked(cut(path, "--anonymize"))


def verdict(reader, *paths):
    return [(finding["kind"], finding["time_ns"], finding["severity"])
            for finding in reader.json("explain", *paths).of("finding")]


def numbers(result):
    return [[request[key] for key in ("xid", "proc", "state", "status", "phases", "fileid", "dev")]
            for request in result.requests]


@pytest.mark.parametrize("name", EXPLAINED)
def test_the_verdict_stays(reader, cut, name):
    anonymous = cut(FIXTURES / name, "--anonymize")
    assert verdict(reader, anonymous) == verdict(reader, FIXTURES / name)
    assert numbers(reader.json(anonymous)) == numbers(reader.json(FIXTURES / name)) != []


@pytest.mark.parametrize("name", ["rdma-6.12", "tcp-6.1"])
def test_a_client_and_its_server_still_join(reader, tmp_path, name):
    inputs = FIXTURES / f"join/{name}.dat", FIXTURES / f"join/{name}-server.dat"
    reader.run("cut", "--anonymize", "-o", tmp_path / "out", *inputs)
    copies = sorted((tmp_path / "out").iterdir())
    assert verdict(reader, *copies) == verdict(reader, *inputs) != []
    assert numbers(reader.json(*copies)) == numbers(reader.json(*inputs))


def test_equal_names_stay_equal_and_others_apart(reader, save, cut):
    path = save(text_of([
        *read_call(0, "1@1", "0x1", "[10.0.0.9]:2049", comm="a", pid=1),
        *read_call(2000, "2@2", "0x2", "[10.0.0.8]:2049", comm="b", pid=2),
        *read_call(4000, "3@1", "0x3", "[10.0.0.9]:2049", comm="a", pid=3)]))
    requests = reader.json(cut(path, "--anonymize")).requests
    for key in "comm", "peer":
        first, second, third = (request[key] for request in requests)
        assert first == third != second
