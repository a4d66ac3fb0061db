# SPDX-License-Identifier: GPL-2.0
"""--source bpf without a kernel: the options that it refuses, and builds that lack it."""

import os
import shutil
import subprocess

import pytest

from running import FIXTURES, ROOT


@pytest.fixture
def make(tmp_path):
    """Runs make in a tree of links."""
    for entry in ROOT.iterdir():
        if entry.name != "build":
            (tmp_path / entry.name).symlink_to(entry)
    env = {name: value for name, value in os.environ.items() if name not in ("BPF", "MAKEFLAGS")}

    def run(*arguments):
        return subprocess.run(["make", "-s", "-C", tmp_path, *arguments], env=env,
                              capture_output=True, text=True)
    return run


@pytest.mark.parametrize("arguments, complaint", [
    ("--group op,rpc", "has no rpc events"),
    ("events -e sched_switch", "has only the xprt_* events"),
])
def test_events_that_it_lacks_are_refused(reader, arguments, complaint):
    result = reader.run(*arguments.split(), "--source", "bpf", status=1)
    assert complaint in result.stderr and result.stderr.count("\n") == 1


def test_build_without_bpf_works_and_says_so(make, tmp_path):
    """It starts from the objects of the usual build, and so must also notice the change."""
    for part in ("gen", "sanitized"):
        if (ROOT / "build" / part).exists():
            shutil.copytree(ROOT / "build" / part, tmp_path / "build" / part)
    built = make("sanitized", "BPF=0", "CLANG=false")
    assert (built.returncode, built.stderr) == (0, "")

    program = tmp_path / "build/sanitized/trace-reader"
    assert b"libbpf.so" not in subprocess.check_output(["ldd", program])
    assert b"READ" in subprocess.check_output([program, FIXTURES / "example.dat"])
    refused = subprocess.run([program, "--source", "bpf"], capture_output=True, text=True)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
    assert "built without BPF" in refused.stderr and "BPF=1" in refused.stderr


def test_plain_make_without_clang_leaves_it_out_and_says_so_once(make):
    first, second = (make("build/gen/with-bpf", "CLANG=false") for _ in range(2))
    assert (first.returncode, second.returncode, second.stderr) == (0, 0, "")
    assert "leaving out --source bpf" in first.stderr and "apt install clang" in first.stderr


def test_insisting_without_clang_fails_at_once(make):
    result = make("user", "BPF=1", "CLANG=false")
    assert (result.returncode, result.stdout) == (2, "")
    assert "BPF=1 needs clang and libbpf" in result.stderr
