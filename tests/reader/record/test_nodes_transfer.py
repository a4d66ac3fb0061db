# SPDX-License-Identifier: GPL-2.0
"""What record-nodes sends to a host and fetches from it, through a stand-in for ssh."""

import os
import shutil
import subprocess

import pytest

from running import FIXTURES, ROOT

CAPTURE = FIXTURES / "server-restart.dat"

# Runs the command here, with the host's /var/tmp and /sys in a folder of its name.
# The name says how it misbehaves.
SSH = r"""#!/bin/bash
while [ "$1" != -- ]; do shift; done
export HOST=$HOSTS/$2
script=${3//\/var\/tmp/$HOST/tmp}
script=${script//\/sys\//$HOST/sys/}
script=${script//\/proc\//$HOST/proc/}
case $2:$3 in
chatty:*) printf 'Welcome\n\0\377 no newline'; sh -c "$script"; s=$?; echo Goodbye; exit $s ;;
cut:*"cat /"*) sh -c "$script" | head -c 3000 ;;
garbled:*"cat /"*) sh -c "$script" | tr '\1' '\2' ;;
growing:*"cat /"*) sh -c "$script"; echo more | tee -a "$HOST"/tmp/*/trace.dat >/dev/null ;;
mangled:*) sh -c "$script" < <(stdbuf -o0 tr e E) ;;
equipped:*) PATH=$HOST/bin:$PATH sh -c "$script" ;;
*) sh -c "$script" ;;
esac
"""

RECORDER = """#!/bin/sh
echo "$0 $5" >"$HOST/ran"
cp "$CAPTURE" "$3"
shift 6
exec "$@"
"""


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def nodes(reader, tmp_path):
    programs = tmp_path / "bin"
    write_program(programs / "ssh", SSH)
    write_program(programs / "sudo", '#!/bin/sh\nshift\nexec "$@"\n')
    write_program(programs / "recorder", RECORDER)
    (programs / "trace-reader").symlink_to(reader.path)
    shutil.copy(ROOT / "scripts" / "record-nodes", programs)

    def run(*hosts, options=("--reader", "recorder")):
        for host in hosts:
            (tmp_path / host / "tmp").mkdir(parents=True)
        return subprocess.run(
            ["record-nodes", "-o", "out", *options, *hosts, "--", "true"], cwd=tmp_path,
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120,
            env={**reader.env, "PATH": f"{programs}:{os.environ['PATH']}", "HOSTS": tmp_path,
                 "CAPTURE": CAPTURE})
    return run


def test_what_a_shell_prints_is_no_part_of_the_capture(nodes, tmp_path):
    done = nodes("chatty")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/chatty.dat").read_bytes() == CAPTURE.read_bytes()
    assert not os.listdir(tmp_path / "chatty/tmp")


@pytest.mark.parametrize("host", ["cut", "garbled"])
def test_a_host_keeps_a_capture_that_did_not_arrive_whole(nodes, tmp_path, host):
    done = nodes(host)
    (kept,) = (tmp_path / host).glob("tmp/*/trace.dat")
    assert kept.read_bytes() == CAPTURE.read_bytes()
    assert done.returncode == 1 and f"/var/tmp/{kept.parent.name}/trace.dat" in done.stderr
    assert "differs from the host's file" in done.stderr
    assert not list((tmp_path / "out").glob("*.dat"))


def test_a_host_keeps_a_capture_that_has_grown_since_it_was_fetched(nodes, tmp_path):
    done = nodes("growing")
    (kept,) = (tmp_path / "growing").glob("tmp/*/trace.dat")
    assert f"growing: /var/tmp/{kept.parent.name} is still there" in done.stderr


def test_the_reader_is_carried_only_to_a_host_that_lacks_it(nodes, tmp_path):
    carried = write_program(tmp_path / "static", RECORDER + "#" * 300_000)
    own = write_program(tmp_path / "equipped/bin/own", RECORDER)
    done = nodes("bare", "equipped", options=["--reader", "own", "--carry", carried])
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "bare/ran").read_text().startswith(f"{tmp_path}/bare/tmp/")
    assert (tmp_path / "equipped/ran").read_text().startswith(f"{own} ")
    for host in "bare", "equipped":
        assert (tmp_path / f"out/{host}.dat").read_bytes() == CAPTURE.read_bytes()
        assert not os.listdir(tmp_path / host / "tmp")


def test_a_carried_reader_that_is_damaged_is_not_run(nodes, tmp_path):
    carried = write_program(tmp_path / "static", RECORDER)
    done = nodes("mangled", options=["--reader", "own", "--carry", carried, "--timeout", "20"])
    assert done.returncode == 1 and "did not arrive whole" in done.stderr
    assert not (tmp_path / "mangled/ran").exists() and not os.listdir(tmp_path / "mangled/tmp")


def test_a_host_without_the_reader_is_told_of_carry(nodes, tmp_path):
    done = nodes("bare", options=["--reader", "own"])
    assert "own is not installed there; see --reader and --carry" in done.stderr
    assert not os.listdir(tmp_path / "bare/tmp")


@pytest.mark.parametrize("events, groups", [
    (["sunrpc", "nfs", "rpcrdma"], "rpc,rdma,nfs"),
    (["sunrpc", "nfs"], "rpc,nfs"),
    ([], "rpc,rdma,nfs"),
], ids=["stock", "rpcrdma-without-events", "tracefs-not-mounted"])
def test_only_groups_that_the_host_has_are_asked_for(nodes, tmp_path, events, groups):
    for name in "sunrpc", "nfs", "rpcrdma":
        (tmp_path / "host/sys/module" / name).mkdir(parents=True)
    for name in events:
        (tmp_path / "host/sys/kernel/tracing/events" / name).mkdir(parents=True)
    assert nodes("host").returncode == 0
    assert (tmp_path / "host/ran").read_text().split()[-1] == groups
