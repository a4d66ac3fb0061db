# SPDX-License-Identifier: GPL-2.0
"""scripts/guest itself: every other guest test trusts what it reports."""

import random
import shutil
import subprocess

import pytest

BARE = ("--no-module", "--no-mount")
FAULT = (*BARE, "--kmod", "tests/guest/fault")
NOISE = random.Random(1).randbytes(1 << 20)


@pytest.fixture(scope="module")
def lone(guest, kernel, tmp_path_factory):
    programs = tmp_path_factory.mktemp("programs")
    (programs / "noise").write_bytes(NOISE)
    shutil.copy(shutil.which("make"), programs / "host-make")
    script = """
        uname -r >release
        cat /proc/mounts >mounts
        cat /proc/modules >modules
        trace-reader --version >reader
        host-make --version >make
        printf '[%s]' "$@" >arguments
        sleep 1000 &
        cat /opt/bin/noise
        echo complaint >/dev/stderr
        exit 7
    """
    return guest("--kernel", kernel, "--vers", "3", "--proto=tcp", "--mount-options", "rsize=8192",
                 "--program", programs, "--", "sh", "-c", script, "sh", "a b", "", "'$x\n")


def test_status_and_both_streams_come_back_unchanged(lone):
    assert (lone.status, lone.stdout == NOISE) == (7, True)
    assert [line for line in lone.stderr.splitlines()
            if not line.startswith("guest: ")] == ["complaint"]


def test_arguments_arrive_unchanged(lone):
    assert lone.read("arguments") == "[a b][]['$x\n]"


def test_guest_is_as_the_options_ask(lone, kernel, kernel_dir):
    release = lone.read("release").strip()
    assert (kernel_dir / "boot" / f"vmlinuz-{release}").exists()
    assert not kernel[0].isdigit() or release.startswith(kernel + ".")
    mounts = {line.split()[1]: line.split() for line in lone.read("mounts").splitlines()}
    assert mounts["/export"][2] == "ext4"
    assert {"vers=3", "proto=tcp", "rsize=8192"} <= set(mounts["/mnt"][3].split(","))
    assert "xprt_trace " in lone.read("modules")
    assert lone.read("reader").startswith("trace-reader")
    assert lone.read("make").startswith("GNU Make")


def test_output_streams_and_a_closed_pipe_ends_the_guest(guest_script):
    command = [guest_script, *BARE, "--", "sh", "-c", "while echo tick; do sleep 0.1; done"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"tick\n"
        process.stdout.close()
    assert process.returncode == 141


def test_pair_runs_commands_on_the_server_and_watches_its_kernel(guest):
    run = guest(*FAULT, "--pair", "--", "sh", "-c", """
        on-server sh -c 'hostname >name; echo out; echo err >&2; exit 3' >out 2>err
        echo $? >status
        on-server insmod "$KMODS/fault.ko"
    """)
    assert [run.read(name) for name in ("name", "out", "err", "status")] == [
        "server\n", "out\n", "err\n", "3\n"]
    assert run.status == 125
    assert "the server's kernel reported a fault" in run.stderr


@pytest.mark.parametrize("script, evidence", [
    ("insmod $KMODS/fault.ko", "fault: as requested"),
    ("insmod $KMODS/fault.ko kind=oops", "NULL pointer dereference"),
    ("sysctl kernel.hung_task_timeout_secs=1; export-fs freeze; touch /export/file",
     "blocked for more than"),
], ids=["warning", "oops", "hung-task"])
def test_kernel_fault_fails_the_run(guest, script, evidence):
    run = guest(*FAULT, "--", "sh", "-c", script + "; true")
    assert run.status == 125
    assert evidence in run.stderr


def test_time_out_fails_the_run_and_shows_what_was_running(guest):
    run = guest(*BARE, "--timeout", "1", "--", "sleep", "987")
    assert run.status == 124
    assert "sleep 987" in run.stderr


def test_failed_set_up_says_why_and_runs_nothing(guest):
    run = guest("--no-module", "--mount-options", "nonsense", "--", "echo", "ran")
    assert (run.status, run.stdout) == (125, b"")
    assert "mount.nfs" in run.stderr


@pytest.mark.parametrize("arguments, message", [
    ([], "no command"),
    (["--kernel", "5.4", "true"], "--kernel takes"),
    (["--timeout", "soon", "true"], "not a positive"),
    (["--cpus"], "needs a value"),
    (["--frobnicate", "true"], "unknown option"),
])
def test_bad_usage(guest, arguments, message):
    run = guest(*arguments)
    assert run.status == 2
    assert message in run.stderr
