# SPDX-License-Identifier: GPL-2.0
"""Calls from stock events, in traces whose every microsecond the test chose."""

import pytest

from printed_lines import Lines
from synth import US

FILE = "fileid=00:2f:77 fhandle=0x0000beef"
NAME = "name=00:2f:2/data"
OK = "error=0 (OK)"
WORKER = "kworker/u8:0-10"
SECOND = 1000000
GRACE, DELAY, DENIED, BADSESSION, JUKEBOX = -10013, -10008, -10010, -10052, -528


@pytest.fixture
def lines():
    return Lines()


@pytest.fixture
def read(reader, save, lines):
    def run():
        result = reader.json(save(lines.to_bytes()))
        assert result.summary["unparsed"] == 0
        calls = result.of("call")
        for call in calls:
            assert call["requests"] == sum(r["call"] == call["id"] for r in result.requests)
        assert {r["call"] for r in result.requests} <= {None, *(call["id"] for call in calls)}
        return calls

    return run


def phases(call):
    return {phase: ns // US for phase, ns in call["phases"].items()}


def write(lines, us, until, task, thread, file=FILE):
    lines.add(us - 1, "nfs_initiate_write", f"{file} offset=0 count=4096 stable=UNSTABLE", thread)
    lines.request(us, until, task, "WRITE", flags="ASYNC", thread=thread)


def test_requests_that_overlap_count_once(lines, read):
    lines.add(0, "nfs_fsync_enter", f"{FILE} version=1")
    write(lines, 100, 1100, 1, "app-100")
    write(lines, 600, 2100, 2, "app-100")
    lines.request(3000, 7000, 3, "COMMIT")
    lines.add(7500, "nfs_fsync_exit", f"error=-28 (ENOSPC) {FILE}")
    (call,) = read()
    assert (call["op"], call["pid"], call["comm"], call["status"]) == ("fsync", 100, "app", -28)
    assert (call["state"], call["requests"]) == ("complete", 3)
    assert phases(call) == {"rpc": 6000, "client": 1500}


def test_another_threads_writes_to_the_file_are_writeback(lines, read):
    write(lines, 100, 9000, 1, WORKER)
    write(lines, 200, 9900, 2, WORKER, "fileid=00:30:77 fhandle=0x00000001")
    lines.add(1000, "nfs_fsync_enter", f"{FILE} version=1")
    lines.add(10000, "nfs_fsync_exit", f"{OK} {FILE}")
    assert [phases(call) for call in read()] == [{"writeback": 8000, "client": 1000}]


def test_the_cache_leaves_no_record_and_the_outer_call_counts(lines, read):
    lines.add(0, "nfs_getattr_enter", f"{FILE} version=1")
    lines.add(5, "nfs_getattr_exit", f"{OK} {FILE}")
    lines.add(100, "nfs_atomic_open_enter", f"flags=0x0 (O_RDONLY) fmode=READ {NAME}")
    lines.add(110, "nfs_lookup_enter", f"flags=0x0 () {NAME}")
    lines.request(120, 420, 1, "LOOKUP")
    lines.add(430, "nfs_lookup_exit", f"{OK} flags=0x0 () {NAME}")
    lines.add(500, "nfs_atomic_open_exit", f"{OK} flags=0x0 (O_RDONLY) fmode=READ {NAME}")
    assert [(call["op"], phases(call)) for call in read()] == [
        ("open", {"rpc": 300, "client": 100})]


def test_a_call_that_hangs_is_unfinished(lines, read):
    lines.request(0, 100, 1, "GETATTR", thread="other-7")
    lines.add(1000, "nfs_getattr_enter", f"{FILE} version=1")
    lines.begin(1010, 2, "GETATTR")
    lines.exchange(1020, None, 2)
    lines.request(9 * SECOND, 9 * SECOND + 1010, 3, "GETATTR", thread="other-7")
    (call,) = read()
    assert (call["state"], phases(call)["rpc"]) == ("unfinished", 9 * SECOND)


def test_an_entry_without_its_kind_of_exit_is_no_hang(lines, read):
    for i in range(3):
        lines.add(i * SECOND, "nfs_getattr_enter", f"{FILE} version=1")
        lines.request(i * SECOND + 10, i * SECOND + 100, i + 1, "GETATTR")
    assert [call["state"] for call in read()] == ["partial"] * 3


@pytest.mark.parametrize("status, proc, program, op, phase", [
    (GRACE, "OPEN", "nfsv4", "open", "backoff"), (DELAY, "REMOVE", "nfsv4", "remove", "backoff"),
    (JUKEBOX, "CREATE", "nfsv3", "open", "backoff"), (DENIED, "LOCK", "nfsv4", "lock", "lock"),
    (BADSESSION, "GETATTR", "nfsv4", "stat", "recovery")])
def test_a_chain_of_tries_is_one_call(lines, read, status, proc, program, op, phase):
    for i, result in enumerate([status, status, 0]):
        lines.request(i * 5 * SECOND, i * 5 * SECOND + 100, i + 1, proc, result, program)
        lines.request(i * 5 * SECOND + 500, i * 5 * SECOND + 600, i + 9, proc, thread="other-7")
    (call,) = read()
    assert (call["op"], call["status"], call["state"]) == (op, 0, "complete")
    assert phases(call) == {"rpc": 300, phase: 10 * SECOND - 200}


@pytest.mark.parametrize("next_us, next_proc", [(SECOND, "CLOSE"), (60 * SECOND, "LOCK")])
def test_a_lock_that_does_not_wait(lines, read, next_us, next_proc):
    lines.request(0, 100, 1, "LOCK", DENIED)
    lines.request(next_us, next_us + 100, 2, next_proc)
    assert [(call["status"], phases(call)) for call in read()] == [(DENIED, {"rpc": 100})]


def test_a_chain_that_the_trace_cuts_is_unfinished(lines, read):
    lines.request(0, 100, 1, "OPEN", GRACE)
    lines.request(2 * SECOND, 2 * SECOND + 100, 2, "GETATTR", thread="other-7")
    (call,) = read()
    assert (call["state"], phases(call)["backoff"]) == ("unfinished", 2 * SECOND)


@pytest.mark.parametrize("waiters", [1, 2])
def test_a_grant_ends_the_wait_for_lockd_if_only_one_can_be_waiting(lines, read, waiters):
    for i in range(waiters):
        lines.request(0, 100, i + 1, "LOCK", 0, "lockdv4", thread=f"app-{100 + i}")
    lines.request(3 * SECOND + 100, 3 * SECOND + 200, 9, "GRANTED_RES", 0, "lockdv4",
                  thread="lockd-5")
    assert [phases(call).get("lock") for call in read()] == (
        [3 * SECOND] if waiters == 1 else [None, None])


def test_only_the_throttling_of_an_nfs_device_is_a_call(lines, read):
    write(lines, 10, 100, 1, WORKER)
    for bdi in "0:47", "8:0":
        lines.add(1000, "balance_dirty_pages", f"bdi {bdi}: limit=9 dirtied_pause=32 paused=0 "
                  "pause=200 period=200 think=0 cgroup_ino=1")
    assert [(call["op"], phases(call)) for call in read()] == [("write", {"throttle": 200000})]


def test_an_entry_that_the_kernel_leaves_without_an_exit_takes_no_later_io(lines, read):
    lines.add(0, "nfs_lookup_revalidate_enter", f"flags=0x141 (FOLLOW|RCU|OPEN) {NAME}")
    lines.add(10, "nfs_lookup_enter", f"flags=0x0 () {NAME}")
    write(lines, 100, 9 * SECOND, 1, "app-100")
    assert read() == []
